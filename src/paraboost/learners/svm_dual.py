"""The SVM through the Gram matrix, by coordinate descent on its dual (Hsieh et al., 2008)."""

import numpy as np

from paraboost.kernels.jit import fast_kernel
from paraboost.kernels.threads import thread_map
from paraboost.learners.design import FEW_ROWS

TOLERANCE = 1e-4  # on every example's margin
ROUGH_TOLERANCE = 5e-3  # for many examples, where the last digits would take most of the time
MOST_SWEEPS = 2000
ORDERS = 31  # sweeps in one unchanging order converge far more slowly


def solve_dual(gram: np.ndarray, duals: np.ndarray, threads: int) -> np.ndarray:
    """(examples, stops * outputs): how much of each example is in each weight vector.

    `duals` is (outputs, stops, 4, examples): each example's target, its slack, and the least and most of it to use.
    """
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(gram)), (ORDERS, 1)), axis=1)
    precision, tolerance = (np.float64, TOLERANCE) if len(gram) <= FEW_ROWS else (np.float32, ROUGH_TOLERANCE)

    def path(by_stop: np.ndarray) -> list[np.ndarray]:
        amounts = [np.zeros(len(gram), precision)]
        for dual in by_stop:
            amounts.append(_descend(gram, np.ascontiguousarray(dual), amounts[-1], orders, tolerance))
        return amounts[1:]

    return np.transpose(thread_map(path, duals, threads)).reshape(len(gram), -1)


@fast_kernel
def _descend(gram: np.ndarray, dual: np.ndarray, start: np.ndarray, orders: np.ndarray, tolerance: float) -> np.ndarray:
    targets, slack, least, most = dual[0], dual[1], dual[2], dual[3]
    amounts, margins = np.zeros_like(start), np.zeros_like(start)
    for row in range(len(gram)):
        _add(gram, row, start[row], amounts, margins)
    for sweep in range(MOST_SWEEPS):
        settled = True
        for row in orders[sweep % len(orders)]:
            bend = gram[row, row] + slack[row]
            best = amounts[row] + (targets[row] - margins[row] - slack[row] * amounts[row]) / bend
            change = min(max(best, least[row]), most[row]) - amounts[row]
            if abs(change) * bend > tolerance:
                _add(gram, row, change, amounts, margins)
                settled = False
        if settled:
            break
    return amounts


@fast_kernel
def _add(gram: np.ndarray, row: int, change: float, amounts: np.ndarray, margins: np.ndarray) -> None:
    step, products = margins.dtype.type(change), gram[row]
    amounts[row] += step
    for other in range(len(margins)):
        margins[other] += step * products[other]
