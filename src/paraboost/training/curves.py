"""Choosing a stop from a noisy dev curve."""

import numpy as np

from paraboost.tasks.events.smoothing import smooth

_FEWEST_TO_SMOOTH = 10  # a grid of C has a few far-apart values, not a curve
_TIE = 1e-9


def _smooth_curve(scores: np.ndarray) -> np.ndarray:
    """Before its first stop a model counts as at its worst, or that stop would take the credit for later ones."""
    reach = len(scores) // 4
    untrained = np.repeat(scores.min(axis=0, keepdims=True), reach, axis=0)
    return smooth(np.concatenate([untrained, scores]), 2 * reach + 1)[reach:]


def choose_stops(scores: np.ndarray, *, smoothed: bool) -> tuple[int, ...]:
    """The best index along each axis of `scores`, which has an axis for each step.

    On a smoothed curve a tie goes to more rounds. The plain best is the first.
    """
    scores = np.nan_to_num(scores)
    smoothed = smoothed and len(scores) >= _FEWEST_TO_SMOOTH
    if smoothed:
        for axis in range(scores.ndim):
            scores = _smooth_curve(scores.swapaxes(0, axis)).swapaxes(0, axis)
    tied = np.argwhere(scores >= scores.max() - _TIE)
    return tuple(tied[-1 if smoothed else 0].tolist())
