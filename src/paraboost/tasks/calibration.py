"""From margins to probabilities that mean what they say."""

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.tasks.tally import softmax

_MOST_UNITS = 50_000
_LEAD = 1.001  # survives rounding when the probabilities are written


def fit_scale(margins: np.ndarray, truth: np.ndarray, *, balanced: bool) -> float:
    """The factor on the margins that gives the least log loss. One factor cannot change a prediction."""
    learnt = np.isfinite(margins[0])
    units = np.flatnonzero((truth != UNKNOWN) & learnt[truth])
    if not len(units):
        return 1.0
    units = units[:: len(units) // _MOST_UNITS + 1]
    labels = (np.cumsum(learnt) - 1)[truth[units]]
    known = margins[units][:, learnt].astype(np.float64)
    known -= known.mean(axis=1, keepdims=True)
    if not known.any():
        return 1.0
    weights = 1 / np.bincount(labels)[labels] if balanced else np.ones(len(labels))
    # Soft targets, as in Platt's method: a small dev set with no error is no proof of certainty.
    aimed = (1 - 2 / (len(labels) + 2)) * known[np.arange(len(labels)), labels]
    low, high = 1e-2 / known.std(), 1e3 / known.std()
    for _ in range(24):  # the loss is convex in the scale, so bisect its slope
        scale = np.sqrt(low * high)
        slope = weights @ ((softmax(scale * known) * known).sum(axis=1) - aimed)
        low, high = (low, scale) if slope > 0 else (scale, high)
    return float(scale)


def favour(probabilities: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Lift each winner just above the other classes where a vote, or step 1, has overruled the margins."""
    units = np.arange(len(winners))
    lifted = probabilities.copy()
    lifted[units, winners] = 0
    lifted[units, winners] = np.maximum(probabilities[units, winners], _LEAD * lifted.max(axis=1))
    return lifted / lifted.sum(axis=1, keepdims=True)
