"""A fully connected ReLU network with a softmax output, on standardised inputs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from paraboost.core.examples import Examples
from paraboost.learners.arrays import check_scaling_and_stops, checked, stop_indices, stops_up_to
from paraboost.learners.blocks import margins_by_stop
from paraboost.learners.interface import Model, Options, Training
from paraboost.learners.sample import samples, standardised

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights (inputs, outputs) and biases


def stops(options: Options) -> list[float]:
    return stops_up_to(options["epochs"], options["every"])


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    from paraboost.learners.dnn_training import train  # numba is slow to import, and prediction needs none

    return [train(sample, options, stops) for sample in samples(training)]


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


def _forward(layers: Layers, values: np.ndarray) -> np.ndarray:
    for weights, biases in layers[:-1]:
        values = values @ weights
        values += biases
        np.maximum(values, 0, out=values)
    return values @ layers[-1][0] + layers[-1][1]


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    networks = [
        [layers_of(model["parameters"][index], model["widths"].tolist()) for index in stop_indices(model, stops)]
        for model in models
    ]

    def margins(group: slice, block: slice) -> np.ndarray:
        inputs = (standardised(examples.take(block), model) for model in models)
        by_model = [[_forward(net, values) for net in own[group]] for own, values in zip(networks, inputs, strict=True)]
        return np.swapaxes(by_model, 0, 1)

    widths = models[0]["widths"].tolist()
    return margins_by_stop(margins, (len(stops), len(models), len(examples), widths[-1]), max(widths), threads)


def check(model: Model, width: int, classes: int) -> None:
    widths = checked(model, "widths", (None,), np.int64).tolist()
    if len(widths) < 2 or min(widths) < 1 or (widths[0], widths[-1]) != (width, classes):
        raise ValueError(f"widths must be positive, and lead from {width} features to {classes} classes")
    checked(model, "parameters", (check_scaling_and_stops(model, width), parameter_count(widths)))
