"""Hamming trees, grown best first.

Stump k splits leaf `parent`: the low side stays there, the high side is leaf k + 1.
"""

import numpy as np

from paraboost.boosting.bandits import Bandit
from paraboost.boosting.rounds import Round
from paraboost.boosting.stumps import BY_EDGE, TIE, Searcher, best_stump, goes_high, set_votes
from paraboost.boosting.vectors import at
from paraboost.kernels.jit import inlined, pasted


@pasted
def fit_tree(searcher: Searcher, bandit: Bandit, weights: np.ndarray, built: Round, nodes: np.ndarray) -> None:
    """Each step installs the candidate that raises the tree's edge most."""
    spans, spare = built.spans, built.spare_rows
    for row in range(len(built.rows)):
        built.rows[row], built.leaf_of[row] = row, 0
    built.votes[0] = 0
    spans[0, 0], spans[0, 1], parent = 0, len(built.rows), 0
    for newest in range(len(nodes)):
        for side in range(2 if newest else 1):
            leaf = newest if side else parent
            _propose(searcher, bandit, weights, built, leaf, built.rows[spans[leaf, 0] : spans[leaf, 1]])
        for leaf in range(newest + 1):
            if built.candidates[leaf].gain > built.candidates[parent].gain:
                parent = leaf
        if newest and built.candidates[parent].gain <= 0:
            break
        nodes[newest] = built.candidates[parent]
        set_votes(built.sides[parent], built.votes[parent], built.votes[newest + 1])
        start, stop = spans[parent, 0], spans[parent, 1]
        middle = start + _partition(searcher, nodes[newest], built.rows[start:stop], spare)
        spans[parent, 1], spans[newest + 1, 0], spans[newest + 1, 1] = middle, middle, stop
        for index in range(middle, stop):
            built.leaf_of[built.rows[np.uint64(index)]] = newest + 1


@pasted
def _propose(
    searcher: Searcher, bandit: Bandit, weights: np.ndarray, built: Round, leaf: int, rows: np.ndarray
) -> None:
    candidate, sides = built.candidates[leaf], built.sides[leaf]
    candidate.parent, candidate.gain = leaf, 0
    if len(rows):
        edge, present = best_stump(searcher, bandit, weights, rows, candidate, sides), 0.0
        if searcher.weight_lane == BY_EDGE:  # the leaf's votes have an edge already; a squared error is a net gain
            for output in range(built.votes.shape[1]):
                present += built.votes[leaf, output] * (sides[0, output] + sides[1, output])
        if edge > present * TIE:
            candidate.gain = edge - present


@inlined
def _partition(searcher: Searcher, stump: np.void, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the low side's rows to the front, keeping both sides in order. Returns their number."""
    start, cut, missing_high = searcher.starts[stump["feature"]], stump["cut"], stump["missing_high"]
    lows = 0
    for index in range(len(rows)):
        row = at(rows, index)
        rows[np.uint64(lows)] = spare[np.uint64(index - lows)] = row
        lows += 1 - goes_high(at(searcher.codes, start + at(searcher.places, row)), cut, missing_high)
    high = rows[lows:]
    for index in range(len(high)):
        high[index] = spare[index]
    return lows
