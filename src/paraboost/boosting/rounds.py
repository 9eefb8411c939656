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
    sides: np.ndarray  # (leaves, 2, padded outputs): the sums on either side of each candidate
    scratch: np.ndarray  # the same shape
    totals: np.ndarray  # float64, the same shape: the weight of each leaf's positive and negative labels
    spans: np.ndarray  # for trees: where each leaf's examples start and stop in `rows`
    spare_rows: np.ndarray  # for trees
    virtual: np.ndarray  # for products: the weights times the other terms' signs


def new_round(weights: np.ndarray, searched: np.ndarray, leaves: int) -> Round:
    """`searched` is what the search sums: the weights, or a copy of them with one more lane."""
    blocks, examples, lanes = weights.shape
    return Round(
        leaf_of=np.zeros(examples, np.uint8),
        votes=aligned_zeros(leaves, blocks * lanes),
        rows=np.arange(examples, dtype=np.uint32),
        candidates=np.zeros(leaves, STUMP),
        sides=aligned_zeros(leaves, 2, len(searched) * lanes),
        scratch=aligned_zeros(leaves, 2, blocks * lanes),
        totals=np.zeros((leaves, 2, blocks * lanes)),
        spans=np.zeros((leaves, 2), np.int64),
        spare_rows=np.zeros(examples, np.uint32),
        virtual=aligned_zeros(*weights.shape),
    )
