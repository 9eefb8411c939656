"""A round's base classifier while it is being built: each example's leaf, and each leaf's votes."""

from typing import NamedTuple

import numpy as np

from paraboost.boosting.stumps import STUMP
from paraboost.boosting.vectors import aligned_zeros


class Round(NamedTuple):
    leaf_of: np.ndarray  # uint8, one an example
    votes: np.ndarray  # float32 (leaves, padded outputs)
    rows: np.ndarray  # every example; a tree keeps each leaf's together
    candidates: np.ndarray  # a STUMP a leaf
    sides: np.ndarray  # (leaves, 2, padded outputs): the sums on either side of each candidate; later, scratch
    totals: np.ndarray  # float64, the same shape: the weight of each leaf's positive and negative labels


def new_round(examples: int, leaves: int, outputs: int) -> Round:
    return Round(
        np.zeros(examples, np.uint8),
        aligned_zeros(leaves, outputs),
        np.arange(examples, dtype=np.uint32),
        np.zeros(leaves, STUMP),
        aligned_zeros(leaves, 2, outputs),
        np.zeros((leaves, 2, outputs)),
    )
