"""The boosting loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraboost.boosting.bandits import Bandit, new_bandit
from paraboost.boosting.binning import Binned
from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.products import fit_product
from paraboost.boosting.rounds import Round, new_round
from paraboost.boosting.settings import Base, BoostingSettings
from paraboost.boosting.stumps import NO_CUT, STUMP, Searcher, new_searcher
from paraboost.boosting.trees import fit_tree
from paraboost.boosting.vectors import aligned_zeros, borrowing_kernel, padded
from paraboost.boosting.weights import Weighting, initial_weights, reweigh
from paraboost.jit import inlined

_WORK_A_CALL = 200_000_000  # histogram additions between reports of progress, and chances to interrupt


@dataclass(frozen=True)
class Problem:
    """What one model learns from."""

    binned: Binned
    chosen: np.ndarray  # distinct examples
    positive: np.ndarray  # bool (chosen, outputs)
    example_weights: np.ndarray  # positive, one for each of `chosen`
    weighting: Weighting


class _Record(NamedTuple):
    stumps: np.ndarray
    votes: np.ndarray
    alphas: np.ndarray
    losses: np.ndarray


def one_against_all(labels: np.ndarray, classes: int) -> np.ndarray:
    """Boolean targets. The two problems of two classes mirror each other, so only the second is kept."""
    return labels[:, None] == np.arange(1 if classes == 2 else 0, classes)


def train(
    problem: Problem, base: Base, settings: BoostingSettings, seed: int, rounds: int, advance: Callable[[int], object]
) -> Ensemble:
    """Boost for `rounds`, telling `advance` of each batch of them. Fewer rounds give a prefix of the same model."""
    weights = initial_weights(problem.positive, problem.example_weights, problem.weighting)
    examples, outputs = problem.positive.shape
    stumps = {"stump": 1, "product": settings.terms, "tree": settings.leaves - 1}[base]
    leaves = settings.leaves if base == "tree" else 2
    record = _Record(
        np.zeros((rounds, stumps), STUMP),
        np.zeros((rounds, leaves, outputs), np.int8),
        np.zeros(rounds, np.float32),
        np.zeros(rounds, np.float32),
    )
    record.stumps["cut"] = NO_CUT
    searcher = new_searcher(problem.binned, problem.chosen, weights)
    bandit = new_bandit(len(problem.binned.usable), settings, np.random.SeedSequence(seed))
    built = new_round(examples, leaves, padded(outputs))
    if base == "tree":
        boost, scratch = _boost_trees, (np.zeros((leaves, 2), np.int64), built.rows.copy())
    else:
        boost, scratch = _boost_products, aligned_zeros(*weights.shape)
    batch = max(1, _WORK_A_CALL // (len(weights) * examples * stumps * max(1, len(bandit.drawn))))
    for start in range(0, rounds, batch):
        part = _Record(*(array[start : start + batch] for array in record))
        if len(bandit.drawn):
            boost(searcher, bandit, weights, built, part, scratch)
        advance(len(part.alphas))
    if not len(bandit.drawn):
        _vote_for_the_prior(record, weights)
    return _with_thresholds(record, problem.binned, base)


def _vote_for_the_prior(record: _Record, weights: np.ndarray) -> None:
    """Where every feature is constant, the first rounds vote, without a stump, for the heaviest classes."""
    balance = weights.sum(axis=1).ravel()[: record.votes.shape[2]]
    favoured = balance > 0 if len(balance) == 1 else balance == balance.max()
    record.votes[0, 0], record.alphas[0] = np.where(favoured, 1, -1), min(np.ptp([*balance, 0]), 1)


def _with_thresholds(record: _Record, binned: Binned, base: Base) -> Ensemble:
    stumps = record.stumps
    used = stumps["cut"] != NO_CUT
    features, thresholds = np.zeros(stumps.shape, np.int32), np.full(stumps.shape, np.inf, np.float32)
    features[used] = binned.usable[stumps["feature"][used]]
    thresholds[used] = binned.thresholds[features[used] % len(binned.thresholds), stumps["cut"][used]]
    shares = stumps["gain"] / np.maximum(stumps["gain"].sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    parents = stumps["parent"][:, : None if base == "tree" else 0].copy()
    losses = shares * record.losses[:, None]
    return Ensemble(features, thresholds, stumps["missing_high"].copy(), parents, losses, record.votes, record.alphas)


@borrowing_kernel
def _boost_products(
    searcher: Searcher, bandit: Bandit, weights: np.ndarray, built: Round, record: _Record, scratch: np.ndarray
) -> None:
    for index in range(len(record.alphas)):
        fit_product(searcher, bandit, weights, built, record.stumps[index], scratch)
        _finish_round(searcher, weights, built, record, index)


@borrowing_kernel
def _boost_trees(
    searcher: Searcher, bandit: Bandit, weights: np.ndarray, built: Round, record: _Record, scratch: tuple
) -> None:
    for index in range(len(record.alphas)):
        fit_tree(searcher, bandit, weights, built, record.stumps[index], scratch)
        _finish_round(searcher, weights, built, record, index)


@inlined
def _finish_round(searcher: Searcher, weights: np.ndarray, built: Round, record: _Record, index: int) -> None:
    record.alphas[index], record.losses[index] = reweigh(searcher.lanes, weights, built)
    for leaf in range(record.votes.shape[1]):
        for output in range(record.votes.shape[2]):
            record.votes[index, leaf, output] = built.votes[leaf, output]
