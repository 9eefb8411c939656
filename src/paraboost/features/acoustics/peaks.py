"""Functionals of a contour's prominent peaks and valleys.

A list of extrema holds their frame numbers, negated for valleys.
"""

import math

import numpy as np

from paraboost.features.acoustics.framing import FRAME_SECONDS
from paraboost.features.acoustics.trends import MEAN, soft_limit
from paraboost.features.naming import FUNCTIONALS
from paraboost.kernels.jit import borrowing_kernel, inlined

_DISTANCE, _PEAK_RANGE, _PEAK_MEAN, _RELATIVE_MEAN, _VALLEY_RANGE, _RISING, _FALLING = map(
    FUNCTIONALS.index,
    (
        "meanPeakDist",
        "peakRangeAbs",
        "peakMeanAbs",
        "peakMeanRel",
        "minRangeRel",
        "meanRisingSlope",
        "meanFallingSlope",
    ),
)
_RATIO_LIMIT = 10.0
_DROPPED = 0  # no extremum lies in the first frame


@inlined
def _find(values: np.ndarray, extrema: np.ndarray) -> int:
    found = 0
    for index in range(2, len(values) - 2):
        before, value, after = values[index - 1], values[index], values[index + 1]
        peak, valley = (value > before) & (value > after), (value < before) & (value < after)
        extrema[np.uint64(found)] = index if peak else -index
        found += peak | valley
    return found


@inlined
def _drop_minor_peaks(values: np.ndarray, extrema: np.ndarray, found: int, threshold: np.float32) -> None:
    previous = valley = peak = values[0]
    latest, dipped = -1, False
    for rank in range(found):
        value = values[np.uint64(abs(extrema[rank]))]
        abrupt, previous = abs(value - previous) >= threshold, value
        if extrema[rank] < 0:
            valley, dipped = value if abrupt else valley, dipped | abrupt
            continue
        if not abrupt:
            higher = value > 1.05 * peak
            if value - valley < threshold or not (higher or dipped):
                extrema[rank] = _DROPPED
                continue
            if higher and latest >= 0:
                extrema[latest] = _DROPPED
        peak, latest, dipped = value, rank, False


@inlined
def _alternate(values: np.ndarray, extrema: np.ndarray, found: int, threshold: np.float32) -> int:
    """Drop shallow valleys, keep the most extreme of each run of one kind, and close up; return how many are left."""
    kept, last, peak = 0, 0, values[0]
    for rank in range(found):
        extremum = extrema[rank]
        value = values[np.uint64(abs(extremum))]
        if extremum == _DROPPED or (extremum < 0 and peak - value < threshold):
            continue
        peak = value if extremum > 0 else peak
        if last * extremum <= 0:
            kept += 1
        elif value <= values[last] if extremum > 0 else value >= values[-last]:
            continue
        extrema[kept - 1] = last = extremum
    return kept


@inlined
def _heights(values: np.ndarray, extrema: np.ndarray, first: int, kept: int) -> tuple[float, float]:
    """The mean and range of every second extremum."""
    if first >= kept:
        return 0.0, 0.0
    total = 0.0
    low = high = values[abs(extrema[first])]
    for rank in range(first, kept, 2):
        value = values[np.uint64(abs(extrema[rank]))]
        total, low, high = total + value, value if value < low else low, value if value > high else high
    return total / ((kept - first + 1) // 2), np.float64(high - low)


@inlined
def _distances(extrema: np.ndarray, first: int, kept: int) -> tuple[float, float]:
    """The mean distance between peaks, and how far the distances from valley to peak lie from it."""
    gaps = (kept - first - 1) // 2
    if gaps < 1:
        return 0.0, 0.0
    mean, squares = (extrema[first + 2 * gaps] - extrema[first]) / gaps, 0.0
    for rank in range(first + 2, kept, 2):
        distance = extrema[rank] + extrema[rank - 1] - mean
        squares += distance * distance
    return mean * FRAME_SECONDS, math.sqrt(squares / gaps) * FRAME_SECONDS


@inlined
def _slopes(values: np.ndarray, extrema: np.ndarray, first: int, kept: int, sign: float) -> tuple[float, float]:
    """The mean and deviation of the legs that end at every second extremum.

    As in openSMILE, the leg to the contour's end keeps its sign, and adds to the deviation's count but not its sum.
    """
    total = squares = final = 0.0
    legs = inner = 0
    for rank in range(first, kept + 1, 2):
        start, end = abs(extrema[rank - 1]) if rank else 0, abs(extrema[rank]) if rank < kept else len(values) - 1
        slope = (values[np.uint64(end)] - values[np.uint64(start)]) / ((end - start) * FRAME_SECONDS)
        legs += 1
        if rank < kept:
            total, squares, inner = total + sign * slope, squares + slope * slope, inner + 1
        else:
            final = slope
    mean = (total + final) / legs
    return mean, math.sqrt(abs(squares - 2 * mean * total + inner * mean * mean) / legs) if legs > 1 else 0.0


def peaks(contours: np.ndarray, counts: np.ndarray, table: np.ndarray, bounds: np.ndarray, limited: bool) -> np.ndarray:
    """Follows `trends.means`, and returns each contour's number of peaks.

    `limited` is the 2016 set's bound on the peaks' mean over the contour's.
    """
    numbers = np.zeros(len(contours), np.int64)
    _peaks(contours, counts, table, bounds, limited, np.empty(contours.shape[1], np.int64), numbers)
    return numbers


@borrowing_kernel
def _peaks(
    contours: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
    bounds: np.ndarray,
    limited: bool,
    extrema: np.ndarray,
    numbers: np.ndarray,
) -> None:
    for row in range(len(contours)):
        if counts[row] == 0:
            continue
        values, mean, extent = contours[row, : counts[row]], table[row, MEAN], bounds[row, 1] - bounds[row, 0]
        threshold = np.float32(extent) * np.float32(0.1)
        found = _find(values, extrema)
        _drop_minor_peaks(values, extrema, found, threshold)
        kept = _alternate(values, extrema, found, threshold)
        height = 0.0
        if kept:
            first = 1 if extrema[0] < 0 else 0
            numbers[row] = (kept - first + 1) // 2
            height, peak_range = _heights(values, extrema, first, kept)
            table[row, _PEAK_RANGE], table[row, _PEAK_RANGE + 1] = peak_range, peak_range / extent
            table[row, _VALLEY_RANGE] = _heights(values, extrema, 1 - first, kept)[1] / extent
            table[row, _DISTANCE], table[row, _DISTANCE + 1] = _distances(extrema, first, kept)
            table[row, _RISING], table[row, _RISING + 1] = _slopes(values, extrema, first, kept, 1.0)
            table[row, _FALLING], table[row, _FALLING + 1] = _slopes(values, extrema, 1 - first, kept, -1.0)
        else:
            slope = (values[-1] - values[0]) / len(values)
            table[row, _RISING if slope > 0 else _FALLING] = slope
        table[row, _PEAK_MEAN], table[row, _PEAK_MEAN + 1] = height, height - mean
        if limited:
            ratio = soft_limit(height / mean, _RATIO_LIMIT, _RATIO_LIMIT) if mean else 2 * _RATIO_LIMIT
        else:
            ratio = height / mean if mean else height
        table[row, _RELATIVE_MEAN] = ratio
