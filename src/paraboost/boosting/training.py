"""The boosting loop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from paraboost.boosting.bandits import Bandit, new_bandit
from paraboost.boosting.binning import Binned
from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.problem import Problem
from paraboost.boosting.products import fit_product
from paraboost.boosting.rounds import Round, new_round
from paraboost.boosting.settings import Base, BoostingSettings
from paraboost.boosting.stumps import NO_CUT, STUMP, Searcher, new_searcher
from paraboost.boosting.trees import fit_tree
from paraboost.boosting.vectors import aligned_zeros, padded
from paraboost.boosting.votes import cast_real_votes, discrete_alpha
from paraboost.boosting.weights import initial_weights, reweigh, tally
from paraboost.jit import borrowing_kernel, callee

_WORK_A_CALL = 200_000_000  # histogram additions between reports of progress, and chances to interrupt
_SHORTEST_BAG = 100  # rounds; on easy data, setting up bags would otherwise take longer than fitting them


class _Record(NamedTuple):
    stumps: np.ndarray
    votes: np.ndarray
    alphas: np.ndarray
    losses: np.ndarray

    def part(self, rounds: slice) -> "_Record":
        return _Record(*(array[rounds] for array in self))


class _Run(NamedTuple):
    searcher: Searcher
    bandit: Bandit
    weights: np.ndarray
    built: Round
    real_votes: bool
    loss_left: np.ndarray  # one number: what is still to be removed from this bag


def train(
    problem: Problem, base: Base, settings: BoostingSettings, seed: int, rounds: int, advance: Callable[[int], object]
) -> Ensemble:
    """Boost for `rounds`, telling `advance` of each batch of them. Fewer rounds give a prefix of the same model."""
    stumps = {"stump": 1, "product": settings.terms, "tree": settings.leaves - 1}[base]
    record = _Record(
        np.zeros((rounds, stumps), STUMP),
        np.zeros((rounds, settings.leaves if base == "tree" else 2, problem.outputs), np.int8),
        np.zeros(rounds, np.float32),
        np.zeros(rounds, np.float32),
    )
    record.stumps["cut"] = NO_CUT
    random = np.random.default_rng(seed)
    bandit = new_bandit(len(problem.binned.usable), settings, random)
    bags, done = problem.bags(random), 0
    while done < rounds:
        for more in _fit_bag(next(bags), base, settings, bandit, record.part(slice(done, None))):
            done += more
            advance(more)
    return _with_thresholds(record, problem.binned, base)


def _fit_bag(bag: Problem, base: Base, settings: BoostingSettings, bandit: Bandit, record: _Record) -> Iterator[int]:
    """Boost from fresh weights until the bag is fitted or the record is full, yielding the rounds of each batch."""
    weights = initial_weights(bag.positive(), bag.example_weights, bag.weighting)
    examples, leaves = len(bag.chosen), record.votes.shape[1]
    searcher = new_searcher(bag.binned, bag.chosen, weights, settings.random_cuts)
    built = new_round(examples, leaves, padded(bag.outputs))
    run = _Run(searcher, bandit, weights, built, settings.real_votes, np.array([bag.bag_loss]))
    tree_scratch = np.zeros((leaves, 2), np.int64), built.rows.copy()
    boost, scratch = (
        (_boost_trees, tree_scratch) if base == "tree" else (_boost_products, aligned_zeros(*weights.shape))
    )
    batch = max(1, _WORK_A_CALL // (len(weights) * examples * record.stumps.shape[1] * len(bandit.drawn)))
    done = 0
    while done < len(record.alphas) and (run.loss_left[0] > 0 or done < _SHORTEST_BAG):
        more = boost(run, record.part(slice(done, done + batch)), _SHORTEST_BAG - done, scratch)
        done += more
        yield more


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
def _boost_products(run: _Run, record: _Record, least: int, scratch: np.ndarray) -> int:
    done = 0
    while done < len(record.alphas) and (run.loss_left[0] > 0 or done < least):
        fit_product(run.searcher, run.bandit, run.weights, run.built, record.stumps[done], scratch)
        _finish_round(run, record, done)
        done += 1
    return done


@borrowing_kernel
def _boost_trees(run: _Run, record: _Record, least: int, scratch: tuple) -> int:
    done = 0
    while done < len(record.alphas) and (run.loss_left[0] > 0 or done < least):
        fit_tree(run.searcher, run.bandit, run.weights, run.built, record.stumps[done], scratch)
        _finish_round(run, record, done)
        done += 1
    return done


@callee
def _finish_round(run: _Run, record: _Record, index: int) -> None:
    tally(run.searcher.lanes, run.weights, run.built)
    record.alphas[index] = cast_real_votes(run.built) if run.real_votes else discrete_alpha(run.built)
    record.losses[index] = reweigh(run.searcher.lanes, run.weights, run.built, np.float64(record.alphas[index]))
    run.loss_left[0] -= record.losses[index]
    for leaf in range(record.votes.shape[1]):
        for output in range(record.votes.shape[2]):
            record.votes[index, leaf, output] = run.built.votes[leaf, output]
