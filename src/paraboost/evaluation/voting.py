"""Choosing a stop from a noisy dev curve."""

import numpy as np

from paraboost.evaluation.smoothing import smooth

_FEWEST_TO_SMOOTH = 10  # a grid of C has a few far-apart values, not a curve
_TIE = 1e-9


def choose_stops(scores: np.ndarray, *, smoothed: bool) -> tuple[int, ...]:
    """The best index along each axis of `scores`, which has an axis for each step.

    On a smoothed curve a tie goes to more rounds. The plain best is the first.
    """
    scores = np.nan_to_num(scores)
    smoothed = smoothed and len(scores) >= _FEWEST_TO_SMOOTH
    if smoothed:
        for axis in range(scores.ndim):
            scores = smooth(scores.swapaxes(0, axis), len(scores) // 2 | 1).swapaxes(0, axis)
    tied = np.argwhere(scores >= scores.max() - _TIE)
    return tuple(tied[-1 if smoothed else 0].tolist())
