"""Smoothing and deltas. A contour is a row, and is continued at both ends by its end values.

The arithmetic is float32, in openSMILE's order: many contours are quantised, and rounding decides their ties.
"""

import numpy as np

from paraboost.features.acoustics.lanes import ZERO
from paraboost.kernels.jit import borrowing_kernel, inlined

_DELTA_NORM = 10


@inlined
def _at(contours: np.ndarray, row: int, frame: int, length: int) -> np.float32:
    return contours[row, np.uint64(0 if frame < 0 else frame if frame < length else length - 1)]


@borrowing_kernel
def smooth(contours: np.ndarray, length: int, skip_zeros: bool) -> None:
    """Replace the first `length` values by means of three, and continue them to the end of the row."""
    for row in range(len(contours)):
        before = current = contours[row, 0]
        for frame in range(contours.shape[1]):
            after = contours[row, frame + 1] if frame + 1 < length else current
            total = (current + before) + after
            if skip_zeros:
                contours[row, frame] = total / np.float32(1 + (before != 0) + (after != 0)) if current else ZERO
            else:
                contours[row, frame] = total / np.float32(3)
            before, current = current, after


@borrowing_kernel
def deltas(contours: np.ndarray, length: int, out: np.ndarray) -> None:
    """Fill `out` with the slopes, over five frames, of contours that end at `length`."""
    for row in range(len(contours)):
        back2 = back1 = current = contours[row, 0]
        ahead1 = contours[row, 1] if length > 1 else current
        for frame in range(out.shape[1]):
            ahead2 = contours[row, frame + 2] if frame + 2 < length else ahead1
            out[row, frame] = ((ahead1 - back1) + np.float32(2) * (ahead2 - back2)) / np.float32(_DELTA_NORM)
            back2, back1, current, ahead1 = back1, current, ahead1, ahead2


@borrowing_kernel
def voiced_deltas(contours: np.ndarray, length: int, out: np.ndarray) -> None:
    """As `deltas`, between non-zero values only. The divisor is shared by the rows and grows through the clip."""
    norm = _DELTA_NORM
    for frame in range(out.shape[1]):
        for row in range(len(contours)):
            total = ZERO
            for reach in range(1, 3):
                back, ahead = _at(contours, row, frame - reach, length), _at(contours, row, frame + reach, length)
                if back != 0 and ahead != 0:
                    total += np.float32(reach) * (ahead - back)
                    norm += reach * reach
            out[row, frame] = total / np.float32(norm)


@borrowing_kernel
def drop_zeros(contours: np.ndarray, length: int, counts: np.ndarray) -> None:
    """Close up the non-zero values among each row's first `length`, and count them."""
    for row in range(len(contours)):
        kept = 0
        for frame in range(length):
            value = contours[row, frame]
            contours[row, np.uint64(kept)] = value
            kept += value != 0
        counts[row] = kept
