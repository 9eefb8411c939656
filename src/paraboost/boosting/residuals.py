"""Regression: what is left of each example's target, and the step that a round's leaves take toward it.

The loss is Huber's, whose slope, the pull, is the residual cut off at a limit.
An example's vector holds its weighted pull and its weight, so that the classifier's histograms serve here too.
"""

import math

import numpy as np

from paraboost.boosting.rounds import Round
from paraboost.boosting.vectors import aligned_zeros, at
from paraboost.boosting.votes import round_votes
from paraboost.kernels.jit import inlined

PULL, WEIGHT, RESIDUAL = range(3)  # the lanes
LANES = 4
_NEGLIGIBLE = 1e-8  # a smaller residual counts as none, so that no sum is a slow denormal number


def initial_residuals(targets: np.ndarray, example_weights: np.ndarray, huber: float) -> np.ndarray:
    """float32 (1, examples, lanes), for standardised targets. The weights sum to 1."""
    vectors, weights = aligned_zeros(1, len(targets), LANES), example_weights / example_weights.sum()
    vectors[0, :, WEIGHT], vectors[0, :, RESIDUAL] = weights, targets
    vectors[0, :, PULL] = weights * targets.clip(-huber, huber)
    return vectors


@inlined
def step_votes(vectors: np.ndarray, built: Round, damping: float) -> float:
    """Set each leaf's vote to its damped mean pull. Returns the votes' unit."""
    totals, rows = built.totals, vectors[0]
    for leaf in range(len(totals)):
        totals[leaf, 0, PULL] = totals[leaf, 0, WEIGHT] = 0
    for row in range(len(rows)):
        leaf = at(built.leaf_of, row)
        totals[leaf, 0, PULL] += rows[row, PULL]
        totals[leaf, 0, WEIGHT] += rows[row, WEIGHT]
    built.votes[:] = 0
    for leaf in range(len(totals)):
        built.votes[leaf, 0] = totals[leaf, 0, PULL] / (totals[leaf, 0, WEIGHT] + damping)
    return round_votes(built.votes)


@inlined
def take_step(vectors: np.ndarray, built: Round, alpha: float, huber: float) -> float:
    """Take the round's votes off the residuals. Returns the fall in the log of the loss."""
    rows, before, after = vectors[0], 1e-30, 1e-30
    for row in range(len(rows)):
        old = rows[row, RESIDUAL]
        new = old - alpha * built.votes[at(built.leaf_of, row), 0]
        old_pull, new_pull = min(max(old, -huber), huber), min(max(new, -huber), huber)
        before += rows[row, WEIGHT] * old_pull * (old - old_pull / 2)
        after += rows[row, WEIGHT] * new_pull * (new - new_pull / 2)
        rows[row, RESIDUAL] = new if abs(new) > _NEGLIGIBLE else 0
        rows[row, PULL] = rows[row, WEIGHT] * new_pull if abs(new) > _NEGLIGIBLE else 0
    return max(0.0, math.log(before / after))
