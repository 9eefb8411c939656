"""Functionals of a contour's values, whatever their order, and of where its extremes lie.

Like every functional kernel, these take contours as rows, how many leading values of each count, and a table with a
row a contour and a column for each of `naming.FUNCTIONALS`. They leave an empty contour's cells as they are: 0.
"""

import math

import numpy as np

from paraboost.features.naming import FUNCTIONALS
from paraboost.kernels.jit import borrowing_kernel, fast_kernel, inlined

_RANGE, _QUARTILE, _IQR, _PERCENTILE, _STDDEV, _UPLEVEL = map(
    FUNCTIONALS.index, ("range", "quartile1", "iqr1-2", "percentile1.0", "stddev", "upleveltime25")
)
_LEVELS = (0.25, 0.5, 0.75, 0.9)
_SORTED_AT_ONCE = 2**20


def distribution(contours: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    """Range, positions of extremes, percentiles, moments and times above levels."""
    step = max(1, _SORTED_AT_ONCE // contours.shape[1])
    for first in range(0, len(contours), step):
        rows = slice(first, first + step)
        ordered = contours[rows].copy()
        _blank_tails(ordered, counts[rows])
        ordered.sort()  # numpy's sort is vectorised and releases the GIL
        _order_statistics(contours[rows], ordered, counts[rows], table[rows])
    _moments(contours, counts, table)


@borrowing_kernel
def _blank_tails(contours: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(contours)):
        for index in range(counts[row], contours.shape[1]):
            contours[row, index] = np.inf


@inlined
def _percentile(ordered: np.ndarray, row: int, count: int, share: float) -> float:
    position = share * (count - 1)
    below = np.int64(position)
    low = np.float64(ordered[row, below])
    return low + (position - below) * (ordered[row, below + (position > below)] - low)


@borrowing_kernel
def _order_statistics(contours: np.ndarray, ordered: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(contours)):
        count = counts[row]
        if count == 0:
            continue
        low, high = ordered[row, 0], ordered[row, count - 1]
        table[row, _RANGE] = high - low
        for rank, extreme in enumerate((high, low)):
            index = 0
            while index < count and contours[row, np.uint64(index)] != extreme:
                index += 1
            table[row, _RANGE + 1 + rank] = index / count
        for rank in range(3):
            table[row, _QUARTILE + rank] = _percentile(ordered, row, count, 0.25 * (rank + 1))
        first, median, third = table[row, _QUARTILE], table[row, _QUARTILE + 1], table[row, _QUARTILE + 2]
        table[row, _IQR], table[row, _IQR + 1], table[row, _IQR + 2] = median - first, third - median, third - first
        bottom, top = _percentile(ordered, row, count, 0.01), _percentile(ordered, row, count, 0.99)
        table[row, _PERCENTILE], table[row, _PERCENTILE + 1], table[row, _PERCENTILE + 2] = bottom, top, top - bottom
        index = 0
        for rank, share in enumerate(_LEVELS):
            level = np.float32(low + np.float32(share) * (high - low))
            while index < count and ordered[row, np.uint64(index)] <= level:
                index += 1
            table[row, _UPLEVEL + rank] = (count - index) / count


@fast_kernel
def _moments(contours: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(contours)):
        if table[row, _RANGE] == 0:
            continue
        count = counts[row]
        total = second = third = fourth = 0.0
        for index in range(count):
            total += contours[row, index]
        mean = total / count
        for index in range(count):
            distance = contours[row, index] - mean
            square = distance * distance
            second, third, fourth = second + square, third + square * distance, fourth + square * square
        deviation = math.sqrt(second / count)
        table[row, _STDDEV] = deviation
        table[row, _STDDEV + 1], table[row, _STDDEV + 2] = (
            third / second / deviation,
            fourth * count / (second * second),
        )
