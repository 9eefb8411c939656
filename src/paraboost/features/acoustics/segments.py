"""Functionals of the lengths of a contour's segments."""

import math

import numpy as np

from paraboost.features.acoustics.framing import FRAME_SECONDS
from paraboost.features.acoustics.lanes import ZERO
from paraboost.features.naming import FUNCTIONALS
from paraboost.jit import inlined, kernel

_MEAN, _NONZERO = map(FUNCTIONALS.index, ("meanSegLen", "nnz"))
_MOST_SEGMENTS = 100


@inlined
def _summarise(lengths: np.ndarray, found: int, table: np.ndarray, row: int) -> None:
    if found == 0:
        return
    total = squares = 0
    longest = shortest = lengths[0]
    for index in range(found):
        length = lengths[index]
        total, squares = total + length, squares + length * length
        longest, shortest = max(longest, length), min(shortest, length)
    table[row, _MEAN] = total / found * FRAME_SECONDS
    table[row, _MEAN + 1], table[row, _MEAN + 2] = longest * FRAME_SECONDS, shortest * FRAME_SECONDS
    table[row, _MEAN + 3] = math.sqrt(squares * found - total * total) / found * FRAME_SECONDS


@kernel
def level_segments(contours: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    """Segments end where a running mean crosses a quarter or three quarters of the range."""
    lengths = np.empty(_MOST_SEGMENTS, np.int64)
    for row in range(len(contours)):
        count = counts[row]
        low = high = contours[row, 0]
        for index in range(count):
            value = contours[row, index]
            low, high = value if value < low else low, value if value > high else high
        lower, upper = low + np.float32(0.25) * (high - low), low + np.float32(0.75) * (high - low)
        gap = max(2, count // _MOST_SEGMENTS - 1)
        boundary, found = -(gap // 2), 0
        total = previous = ZERO
        for index in range(count):
            total += contours[row, index]
            if index >= 3:
                total -= contours[row, index - 3]
            mean = total / np.float32(min(index + 1, 3))
            rose = ((mean > lower) & (previous <= lower)) | ((mean > upper) & (previous <= upper))
            fell = ((mean < lower) & (previous >= lower)) | ((mean < upper) & (previous >= upper))
            previous = mean
            if (rose | fell) & (index - boundary > gap):
                lengths[found] = index - boundary
                boundary, found = index, found + 1
                if found == _MOST_SEGMENTS:
                    break
        _summarise(lengths, found, table, row)


@kernel
def voiced_segments(pitches: np.ndarray, table: np.ndarray) -> None:
    """Into the table's first row: the voiced share, and stretches of three voiced frames or more that no pause splits."""
    lengths = np.empty(_MOST_SEGMENTS, np.int64)
    voiced = found = members = start = latest = 0
    for index in range(len(pitches) + 2):
        if index < len(pitches) and pitches[index] != 0:
            start = start if members else index
            voiced, members, latest = voiced + 1, members + 1, index
        elif index - latest == 2:
            if members >= 3 and found < _MOST_SEGMENTS:
                lengths[found] = latest - start
                found += 1
            members = 0
    table[0, _NONZERO] = voiced / len(pitches)
    _summarise(lengths, found, table, 0)
