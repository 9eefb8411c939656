"""Means and deviations over a moving window."""

import numpy as np

from paraboost.features.acoustics.lanes import LANES, ZERO
from paraboost.kernels.jit import kernel
from paraboost.kernels.simd import load, splat, sqrt, store


@kernel
def with_moving_statistics(contours: np.ndarray, lengths: np.ndarray, window: int, out: np.ndarray) -> None:
    """Fill a row a frame: each contour's value, then each one's deviation and mean over `window` frames.

    A contour is continued by its end values before 0 and from its own length on. An even window reaches further back.
    """
    count, back = len(contours), window // 2
    width = (count + LANES - 1) // LANES * LANES
    # A ring of the latest frames, a contour a lane, written twice so that a window never wraps.
    recent, statistics = np.empty(2 * window * width, np.float32), np.empty(2 * width, np.float32)
    for step in range(len(out) + window - 1):
        newest, source = step % window * width, step - back if step > back else 0
        for row in range(count):
            value = contours[row, np.uint64(source if source < lengths[row] else lengths[row] - 1)]
            recent[np.uint64(newest + row)] = recent[np.uint64(newest + window * width + row)] = value
        frame, oldest = step - (window - 1), newest + width
        if frame < 0:
            continue
        for lane in range(0, width, LANES):
            # Measuring from the frame's own value keeps the squares from cancelling.
            own = load(recent, oldest + back * width + lane, LANES)
            total = squares = splat(ZERO, LANES)
            for member in range(window):
                distance = load(recent, oldest + member * width + lane, LANES) - own
                total, squares = total + distance, squares + distance * distance
            shift = total / window
            store(statistics, lane, sqrt(abs(squares / window - shift * shift)))
            store(statistics, width + lane, own + shift)
        for row in range(count):
            out[frame, row] = recent[np.uint64(oldest + back * width + row)]
            out[frame, np.uint64(count + 2 * row)] = statistics[row]
            out[frame, np.uint64(count + 2 * row + 1)] = statistics[np.uint64(width + row)]
