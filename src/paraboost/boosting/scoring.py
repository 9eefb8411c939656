"""Margins of fitted boosters, round by round. Stumps are applied to many examples at once, as vectors."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from paraboost.boosting.columns import feature_starts, reach, transposed
from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.vectors import Lanes, aligned_zeros, at, lanes_for, padded, width
from paraboost.core.examples import Examples
from paraboost.kernels.jit import borrowing_kernel, inlined
from paraboost.kernels.simd import load, splat, store, where

_RUN = 32  # examples that pass through a stump together
_TILE = 8 * _RUN  # examples whose values stay in the cache for a batch of rounds
_BATCH = 100  # rounds


def staged_margins(
    ensembles: Sequence[Ensemble], examples: Examples, stops: Sequence[int], threads: int = 1
) -> Iterator[np.ndarray]:
    """The float32 (models, examples, outputs) sums of votes after each of the ascending `stops`."""
    rows, places = reach(examples)
    columns = transposed(examples.values, rows, spare=_RUN)
    # Every place between the first example and the last is scored: skipping the few others would cost more.
    starts, places = feature_starts(columns, examples.context) + examples.context, places - examples.context
    count = -(-max(0, len(rows) - 2 * examples.context) // _RUN) * _RUN
    outputs = ensembles[0].votes.shape[2]
    sums = aligned_zeros(len(ensembles), count, padded(outputs))
    share = max(1, -(-count // (_TILE * -(-threads // len(ensembles))))) * _TILE
    parts = [(model, first) for model in range(len(ensembles)) for first in range(0, count, share)]

    def advance(rounds: slice, some: list[tuple[int, int]]) -> None:
        table = aligned_zeros(_BATCH, max(ensemble.votes.shape[1] for ensemble in ensembles), sums.shape[2])
        scratch = table, np.empty((_BATCH, _TILE), np.uint8)
        for model, first in some:
            part = Ensemble(*(np.ascontiguousarray(array[rounds]) for array in ensembles[model]))
            _add_votes(lanes_for(outputs), part, columns.ravel()[first:], starts, sums[model, first:][:share], scratch)

    with ThreadPoolExecutor(threads) as pool:
        run = pool.map if threads > 1 else map
        for done, stop in zip([0, *stops], stops, strict=False):
            list(run(partial(advance, slice(done, stop)), [parts[thread::threads] for thread in range(threads)]))
            yield sums.take(places, axis=1)[:, :, :outputs]


def logit_scales(ensemble: Ensemble, stops: Sequence[int]) -> np.ndarray:
    """What turns margins into logits at each stop.

    A margin is half the log odds until the training set is fitted; after that it grows with the loss removed while
    the classifier gets no surer.
    """
    removed = np.concatenate([[0], np.cumsum(ensemble.losses.sum(axis=1), dtype=float)])
    return (1 / (1 + removed[np.minimum(stops, len(ensemble.alphas))] / 1.5)).astype(np.float32)


def to_logits(margins: np.ndarray) -> np.ndarray:
    """Scaled margins as logits, whose softmax is each class's one-against-all probability over their sum."""
    if margins.shape[-1] == 1:
        return np.concatenate([-margins, margins], axis=-1)
    return 2 * np.minimum(margins, 0) - np.log1p(np.exp(-2 * np.abs(margins)))


def margins_by_feature(ensemble: Ensemble, examples: Examples, rounds: int) -> np.ndarray:
    """float64 (examples, features, outputs): the sum of the votes of the stumps that test each feature."""
    if ensemble.features.shape[1] != 1:
        raise ValueError("a vote of a product or a tree belongs to no single feature")
    sums = np.zeros((len(examples), examples.width, ensemble.votes.shape[2]))
    _add_by_feature(Ensemble(*(np.ascontiguousarray(array[:rounds]) for array in ensemble)), examples.dense(), sums)
    return sums


@borrowing_kernel
def _add_by_feature(ensemble: Ensemble, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(values)):
        for index in range(len(ensemble.alphas)):
            feature, threshold = ensemble.features[index, 0], ensemble.thresholds[index, 0]
            value = values[row, feature]
            high = not value <= threshold if ensemble.missing_high[index, 0] else value > threshold
            for output in range(sums.shape[2]):
                sums[row, feature, output] += ensemble.alphas[index] * ensemble.votes[index, int(high), output]


@borrowing_kernel
def _add_votes(
    vector: Lanes, ensemble: Ensemble, values: np.ndarray, starts: np.ndarray, sums: np.ndarray, scratch: tuple
) -> None:
    table, leaf_of = scratch
    for first in range(0, len(ensemble.alphas), _BATCH):
        rounds = min(_BATCH, len(ensemble.alphas) - first)
        for index in range(rounds):
            votes, alpha = ensemble.votes[first + index], ensemble.alphas[first + index]
            for leaf in range(votes.shape[0]):
                for output in range(votes.shape[1]):
                    table[index, leaf, output] = alpha * votes[leaf, output]
        for tile in range(0, len(sums), _TILE):
            some = sums[tile : tile + _TILE]
            for index in range(rounds):
                _find_leaves(ensemble, first + index, values[tile:], starts, leaf_of[index][: len(some)])
            _add_leaves(vector, table[:rounds], leaf_of, some)


@inlined
def _find_leaves(ensemble: Ensemble, index: int, values: np.ndarray, starts: np.ndarray, leaf_of: np.ndarray) -> None:
    features, thresholds = ensemble.features[index], ensemble.thresholds[index]
    missing_high, parents = ensemble.missing_high[index], ensemble.parents[index]
    for run in range(0, len(leaf_of), _RUN):
        leaves = splat(np.uint8(0), _RUN)
        for stump in range(len(features)):
            tested = load(values, at(starts, at(features, stump)) + run, _RUN)
            high = ~(tested <= thresholds[stump]) if missing_high[stump] else tested > thresholds[stump]
            if len(parents):
                leaves = where(high & (leaves == parents[stump]), stump + 1, leaves)
            else:
                leaves = where(high, leaves ^ 1, leaves)
        store(leaf_of, run, leaves)


@inlined
def _add_leaves(vector: Lanes, table: np.ndarray, leaf_of: np.ndarray, sums: np.ndarray) -> None:
    lanes, outputs = width(vector), sums.shape[1]
    for block in range(0, outputs, lanes):
        for row in range(0, len(sums), 4):  # four sums at once hide the latency of an addition
            cell = row * outputs + block
            first, second = load(sums, cell, lanes), load(sums, cell + outputs, lanes)
            third, fourth = load(sums, cell + 2 * outputs, lanes), load(sums, cell + 3 * outputs, lanes)
            for index in range(len(table)):
                votes, leaves = index * table.shape[1] * outputs + block, index * _TILE + row
                first += load(table, votes + at(leaf_of, leaves) * outputs, lanes)
                second += load(table, votes + at(leaf_of, leaves + 1) * outputs, lanes)
                third += load(table, votes + at(leaf_of, leaves + 2) * outputs, lanes)
                fourth += load(table, votes + at(leaf_of, leaves + 3) * outputs, lanes)
            store(sums, cell, first)
            store(sums, cell + outputs, second)
            store(sums, cell + 2 * outputs, third)
            store(sums, cell + 3 * outputs, fourth)
