"""The boosting loop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from paraboost.boosting.bandits import Bandit, new_bandit
from paraboost.boosting.binning import Binned
from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.problem import Problem
from paraboost.boosting.products import fit_product
from paraboost.boosting.residuals import initial_residuals, step_votes, take_step
from paraboost.boosting.rounds import Round, new_round
from paraboost.boosting.settings import Base, BoostingSettings
from paraboost.boosting.stumps import BY_EDGE, NO_CUT, STUMP, Searcher, new_searcher
from paraboost.boosting.target_scale import REGRESSION
from paraboost.boosting.trees import fit_tree
from paraboost.boosting.votes import cast_real_votes, discrete_alpha
from paraboost.boosting.weights import fill_weight_lane, initial_weights, reweigh, tally, with_weight_lane
from paraboost.kernels.jit import borrowing_kernel

_WORK_A_CALL = 200_000_000  # histogram additions between reports of progress, and chances to interrupt
_SHORTEST_BAG = 100  # rounds; on easy data, setting up bags would otherwise take longer than fitting them


class _Record(NamedTuple):
    stumps: np.ndarray
    votes: np.ndarray
    alphas: np.ndarray
    losses: np.ndarray

    def part(self, rounds: slice) -> "_Record":
        return _Record(*(array[rounds] for array in self))


class _Rules(NamedTuple):
    regression: bool
    is_tree: bool
    real_votes: bool
    shrinkage: float
    huber: float


class _Run(NamedTuple):
    searcher: Searcher
    bandit: Bandit
    weights: np.ndarray  # for regression, the residuals' vectors
    searched: np.ndarray  # what the search sums: `weights`, or a copy with each example's whole weight beside them
    built: Round
    rules: _Rules
    loss_left: np.ndarray  # one number: what is still to be removed from this bag


def train(
    problem: Problem, base: Base, settings: BoostingSettings, seed: int, rounds: int, advance: Callable[[int], object]
) -> Ensemble:
    """Boost for `rounds`, telling `advance` of each batch of them. Fewer rounds give a prefix of the same model."""
    stumps = {"stump": 1, "product": settings.terms, "tree": settings.leaves - 1}[base]
    leaves = settings.leaves if base == "tree" else 2
    record = _Record(
        np.zeros((rounds, stumps), STUMP),
        np.zeros((rounds, leaves, problem.outputs), np.int8),
        np.zeros(rounds, np.float32),
        np.zeros(rounds, np.float32),
    )
    record.stumps["cut"] = NO_CUT
    random = np.random.default_rng(seed)
    regression = problem.classes == REGRESSION
    bandit = new_bandit(len(problem.binned.usable), settings, random, gentle=regression)
    rules = _Rules(
        regression, base == "tree", settings.real_votes, settings.step(base, regression), float(settings.huber)
    )
    squares = regression or len(problem.chosen) >= settings.squares_from(base)
    bags, done = problem.bags(random), 0
    while done < rounds:
        run = _start(next(bags), bandit, rules, leaves, squares, settings.draws_cuts(base))
        for more in _fit_bag(run, record.part(slice(done, None))):
            done += more
            advance(more)
    return _with_thresholds(record, problem.binned, base)


def _start(bag: Problem, bandit: Bandit, rules: _Rules, leaves: int, squares: bool, random_cuts: bool) -> _Run:
    """Fresh weights for a bag, and scratch space of its size."""
    if rules.regression:
        weights = searched = initial_residuals(bag.targets, bag.example_weights, rules.huber)
    else:
        weights = initial_weights(bag.positive(), bag.example_weights, bag.weighting)
        searched = with_weight_lane(weights, bag.outputs) if squares else weights
    searcher = new_searcher(bag.binned, bag.chosen, searched, random_cuts, bag.outputs if squares else BY_EDGE)
    built = new_round(weights, searched, leaves)
    return _Run(searcher, bandit, weights, searched, built, rules, np.array([bag.bag_loss]))


def _fit_bag(run: _Run, record: _Record) -> Iterator[int]:
    """Boost until the bag is fitted or the record is full, yielding the rounds of each batch."""
    blocks, examples, _ = run.searched.shape
    batch = max(1, _WORK_A_CALL // (blocks * examples * record.stumps.shape[1] * len(run.bandit.drawn)))
    done, more = 0, batch
    while more == batch and done < len(record.alphas):
        more = _boost(run, record.part(slice(done, done + batch)), _SHORTEST_BAG - done)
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
def _boost(run: _Run, record: _Record, least: int) -> int:
    """Fill the record, or stop once the bag is fitted and `least` rounds are done. Returns the rounds done."""
    searcher, bandit, weights, searched, built, rules, loss_left = run
    for index in range(len(record.alphas)):
        if loss_left[0] <= 0 and index >= least:
            return index
        if searcher.weight_lane != BY_EDGE and not rules.regression:
            fill_weight_lane(searcher.lanes, weights, searched, searcher.weight_lane)
        if rules.is_tree:
            fit_tree(searcher, bandit, searched, built, record.stumps[index])
        else:
            fit_product(searcher, bandit, searched, built, record.stumps[index])
        if rules.regression:
            record.alphas[index] = rules.shrinkage * step_votes(weights, built, searcher.damping)
            record.losses[index] = take_step(weights, built, np.float64(record.alphas[index]), rules.huber)
        else:
            tally(searcher.lanes, weights, built)
            unit = cast_real_votes(built) if rules.real_votes else discrete_alpha(built)
            record.alphas[index] = rules.shrinkage * unit
            record.losses[index] = reweigh(searcher.lanes, weights, built, np.float64(record.alphas[index]))
        loss_left[0] -= record.losses[index]
        for leaf in range(record.votes.shape[1]):
            for output in range(record.votes.shape[2]):
                record.votes[index, leaf, output] = built.votes[leaf, output]
    return len(record.alphas)
