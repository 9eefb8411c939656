"""What a round's leaves add to the margins: a coefficient, alpha, times whole-number votes that fit in a byte."""

import math

import numpy as np

from paraboost.boosting.rounds import Round
from paraboost.kernels.jit import inlined

SMOOTHING = 0.01  # over the number of examples: keeps a perfect classifier's coefficient finite
DAMPING = 0.01  # of a class's weight, added to each leaf's: a light leaf's vote is drawn toward zero
_LARGEST_VOTE = 127


@inlined
def discrete_alpha(built: Round) -> float:
    """The coefficient that minimises the loss for the votes of 1 and -1 that the search chose."""
    right = wrong = SMOOTHING / len(built.leaf_of)
    for leaf in range(built.votes.shape[0]):
        for output in range(built.votes.shape[1]):
            against = np.int64(built.votes[leaf, output] < 0)
            right += built.totals[leaf, against, output]
            wrong += built.totals[leaf, 1 - against, output]
    return 0.5 * math.log(right / wrong)


@inlined
def cast_real_votes(built: Round) -> float:
    """Replace the votes by a damped Newton step for each leaf and class, as in GentleBoost. Returns their unit."""
    votes, totals = built.votes, built.totals
    for output in range(votes.shape[1]):
        damping = 1e-30
        for leaf in range(len(votes)):
            damping += DAMPING * (totals[leaf, 0, output] + totals[leaf, 1, output])
        for leaf in range(len(votes)):
            positive, negative = totals[leaf, 0, output], totals[leaf, 1, output]
            votes[leaf, output] = (positive - negative) / (positive + negative + damping)
    return round_votes(votes)


@inlined
def round_votes(votes: np.ndarray) -> float:
    """Replace real votes by whole numbers that fit in a byte. Returns their unit."""
    largest = 1e-20
    for vote in votes.flat:
        largest = max(largest, abs(vote))
    unit = largest / _LARGEST_VOTE
    for leaf in range(len(votes)):
        for output in range(votes.shape[1]):
            votes[leaf, output] = np.rint(votes[leaf, output] / unit)
    return unit
