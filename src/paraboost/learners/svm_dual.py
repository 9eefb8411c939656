"""The SVM through the Gram matrix, by coordinate descent on its dual (Hsieh et al., 2008)."""

from collections.abc import Sequence

import numpy as np

from paraboost.kernels.jit import fast_kernel
from paraboost.kernels.threads import thread_map
from paraboost.learners.sample import Sample

TOLERANCE = 1e-4  # on every example's margin
MOST_SWEEPS = 2000
ORDERS = 31  # sweeps in one unchanging order converge far more slowly


def solve_dual(gram: np.ndarray, sample: Sample, stops: Sequence[float]) -> np.ndarray:
    """(examples, stops * classes): how much of each example is in each weight vector."""
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(gram)), (ORDERS, 1)), axis=1)
    weights = sample.weights.astype(np.float64)

    def path(label: int) -> list[np.ndarray]:
        signs, amounts = np.where(sample.labels == label, 1.0, -1.0), [np.zeros(len(gram))]
        for c in stops:
            amounts.append(_descend(gram, signs, 1 / (2 * c * weights), amounts[-1], orders))
        return amounts[1:]

    return np.transpose(thread_map(path, range(sample.classes), sample.threads)).reshape(len(gram), -1)


@fast_kernel
def _descend(
    gram: np.ndarray, signs: np.ndarray, slack: np.ndarray, start: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    amounts, margins = np.zeros(len(gram)), np.zeros(len(gram))
    for row in range(len(gram)):
        _add(gram, row, start[row], amounts, margins)
    for sweep in range(MOST_SWEEPS):
        settled = True
        for row in orders[sweep % len(orders)]:
            bend = gram[row, row] + slack[row]
            best = amounts[row] + (signs[row] - margins[row] - slack[row] * amounts[row]) / bend
            change = (best if best * signs[row] > 0 else 0.0) - amounts[row]
            if abs(change) * bend > TOLERANCE:
                _add(gram, row, change, amounts, margins)
                settled = False
        if settled:
            break
    return amounts


@fast_kernel
def _add(gram: np.ndarray, row: int, change: float, amounts: np.ndarray, margins: np.ndarray) -> None:
    amounts[row] += change
    products = gram[row]
    for other in range(len(margins)):
        margins[other] += change * products[other]
