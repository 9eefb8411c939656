"""Products of stumps. A single stump is a product of one term.

An example's leaf is the parity of the terms that send it high. The terms' votes multiply into one vector.
"""

import numpy as np

from paraboost.boosting.bandits import Bandit
from paraboost.boosting.rounds import Round
from paraboost.boosting.stumps import NO_CUT, TIE, Searcher, best_stump, goes_high, set_votes
from paraboost.boosting.vectors import at, width
from paraboost.kernels.jit import inlined, pasted
from paraboost.kernels.simd import load, store


@pasted
def fit_product(searcher: Searcher, bandit: Bandit, weights: np.ndarray, built: Round, terms: np.ndarray) -> None:
    """Refit the terms in turn, each to the labels times the other terms, until one fails to raise the edge."""
    built.leaf_of[:] = 0
    candidate, virtual, best, visit = built.candidates[0], built.virtual, -1.0, 0
    while visit == 0 or len(terms) > 1:
        term = terms[visit % len(terms)]
        _toggle(searcher, term, built.leaf_of)
        if visit:
            _sign_by_leaf(searcher, weights, built.leaf_of, virtual)
        edge = best_stump(searcher, bandit, virtual if visit else weights, built.rows, candidate, built.sides[0])
        improved = edge > best * TIE
        if improved:
            best, candidate.gain = edge, 1
            terms[visit % len(terms)] = candidate
            set_votes(built.sides[0], built.votes[0], built.votes[1])
        _toggle(searcher, term, built.leaf_of)
        if not improved:
            break
        visit += 1


@inlined
def _toggle(searcher: Searcher, term: np.void, leaf_of: np.ndarray) -> None:
    """Multiply a term in, or out again."""
    start, cut, missing_high = searcher.starts[term["feature"]], term["cut"], term["missing_high"]
    if cut != NO_CUT:
        for row in range(len(leaf_of)):
            leaf_of[row] ^= goes_high(at(searcher.codes, start + at(searcher.places, row)), cut, missing_high)


@inlined
def _sign_by_leaf(searcher: Searcher, weights: np.ndarray, leaf_of: np.ndarray, virtual: np.ndarray) -> None:
    lanes = width(searcher.lanes)
    for block in range(len(weights)):
        for row in range(len(leaf_of)):
            cell = (block * len(leaf_of) + row) * lanes
            store(virtual, cell, load(weights, cell, lanes) * (1 - 2 * at(leaf_of, row)))
