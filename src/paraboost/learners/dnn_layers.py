"""A network's layers, as views of one flat array of parameters."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights (inputs, outputs) and biases


def parameter_count(widths: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def layers_of(parameters: np.ndarray, widths: Sequence[int]) -> Layers:
    """Views of one flat vector. `widths` runs from the input to the output."""
    layers, start = [], 0
    for inputs, outputs in pairwise(widths):
        layer = parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        layers.append((layer[:-1], layer[-1]))
        start += layer.size
    return layers
