"""Functionals of the lengths of a contour's segments."""

import math

import numpy as np

from paraboost.features.acoustics.framing import FRAME_SECONDS
from paraboost.features.acoustics.lanes import ZERO
from paraboost.features.naming import FUNCTIONALS
from paraboost.kernels.jit import borrowing_kernel

_MEAN, _NONZERO = map(FUNCTIONALS.index, ("meanSegLen", "nnz"))
_MOST_SEGMENTS = 100


def level_segments(contours: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    """Segments end where a running mean crosses a quarter or three quarters of the range."""
    lengths = np.zeros((len(contours), _MOST_SEGMENTS + 1), np.int32)
    _cut_at_levels(contours, counts, lengths)
    _summarise(lengths, table)


def voiced_segments(pitches: np.ndarray, table: np.ndarray) -> None:
    """Into the table's first row: the voiced share, and the stretches of three or more voiced frames."""
    lengths = np.zeros((1, _MOST_SEGMENTS + 1), np.int32)
    table[0, _NONZERO] = _cut_at_pauses(pitches, lengths) / len(pitches)
    _summarise(lengths, table)


def stretch_seconds(contour: np.ndarray) -> np.ndarray:
    """The lengths of all stretches of three or more non-zero frames, however many there are."""
    lengths = np.zeros((1, len(contour) // 3 + 1), np.int32)
    _cut_at_pauses(contour, lengths)
    return lengths[lengths > 0] * FRAME_SECONDS


@borrowing_kernel
def _cut_at_levels(contours: np.ndarray, counts: np.ndarray, lengths: np.ndarray) -> None:
    for row in range(len(contours)):
        count = counts[row]
        low = high = contours[row, 0]
        for index in range(count):
            value = contours[row, index]
            low, high = value if value < low else low, value if value > high else high
        lower, upper = low + np.float32(0.25) * (high - low), low + np.float32(0.75) * (high - low)
        gap = count // _MOST_SEGMENTS - 1 if count >= 3 * _MOST_SEGMENTS else 2
        boundary, found, total = -(gap // 2), 0, ZERO
        # A bit for each of: above the lower level, below it, above the upper, below it. A crossing sets a new one.
        sides = (lower < 0) + 2 * (lower > 0) + 4 * (upper < 0) + 8 * (upper > 0)
        for index in range(count):
            total += contours[row, index]
            if index >= 3:
                total -= contours[row, index - 3]
            mean = total / np.float32(index + 1 if index < 3 else 3)
            earlier, sides = sides, (mean > lower) + 2 * (mean < lower) + 4 * (mean > upper) + 8 * (mean < upper)
            if (sides & ~earlier != 0) & (index - boundary > gap):
                lengths[row, found] = index - boundary
                boundary, found = index, found + 1
                if found == _MOST_SEGMENTS:
                    break


@borrowing_kernel
def _cut_at_pauses(pitches: np.ndarray, lengths: np.ndarray) -> int:
    """It takes two unvoiced frames to end a stretch. Returns the number of voiced frames."""
    voiced = found = members = start = latest = 0
    for index in range(len(pitches) + 2):
        if index < len(pitches) and pitches[index] != 0:
            start = start if members else index
            voiced, members, latest = voiced + 1, members + 1, index
        elif index - latest == 2:
            if members >= 3 and found < lengths.shape[1] - 1:
                lengths[0, found] = latest - start
                found += 1
            members = 0
    return voiced


@borrowing_kernel
def _summarise(lengths: np.ndarray, table: np.ndarray) -> None:
    """Each row of lengths ends at a 0."""
    for row in range(len(lengths)):
        found = total = squares = 0
        longest = shortest = lengths[row, 0]
        while lengths[row, found]:
            length = lengths[row, found]
            found, total, squares = found + 1, total + length, squares + length * length
            longest, shortest = length if length > longest else longest, length if length < shortest else shortest
        if found:
            table[row, _MEAN] = total / found * FRAME_SECONDS
            table[row, _MEAN + 1], table[row, _MEAN + 2] = longest * FRAME_SECONDS, shortest * FRAME_SECONDS
            table[row, _MEAN + 3] = math.sqrt(squares * found - total * total) / found * FRAME_SECONDS
