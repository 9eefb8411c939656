"""Features as one byte each. Code 0 is a missing value, and `code > cut` exactly when `value > thresholds[cut]`."""

from typing import NamedTuple

import numpy as np

from paraboost.boosting.columns import blocks, feature_starts, reach, transposed
from paraboost.boosting.vectors import store_bytes
from paraboost.core.examples import Examples
from paraboost.kernels.jit import borrowing_kernel
from paraboost.kernels.simd import load, splat, where
from paraboost.kernels.threads import thread_map

SAMPLE_ROWS = 100_000  # thresholds come from at most this many examples
_SORTED_VALUES = 2**22  # sorted at a time
_RUN = 32  # values coded at a time


class Binned(NamedTuple):
    codes: np.ndarray  # uint8 (columns, places)
    starts: np.ndarray  # a feature's code is codes.flat[starts[feature] + place]
    bins: np.ndarray  # a feature's highest code
    usable: np.ndarray  # the features that are not constant; never empty
    thresholds: np.ndarray  # float32 (columns, max_bins), from minus infinity, padded with infinity
    places: np.ndarray  # one an example


def bin_examples(examples: Examples, max_bins: int, wanted: np.ndarray | None = None, threads: int = 1) -> Binned:
    """Choose thresholds on all the examples, and code the `wanted` ones (default: all)."""
    thresholds, varies = _choose_thresholds(examples, max_bins, threads)
    chosen = slice(None) if wanted is None else wanted
    places = np.zeros(len(examples), np.uint32)
    rows, places[chosen] = reach(examples.take(chosen))
    bins = (thresholds < np.inf).sum(axis=1)
    codes = np.empty((len(thresholds), len(rows)), np.uint8)

    def code_block(block: slice) -> None:
        columns = transposed(examples.values, rows[block], spare=_RUN)
        _code(columns, thresholds, bins, codes, block.start)

    thread_map(code_block, blocks(len(rows)), threads)
    offsets = 2 * examples.context + 1
    starts, usable = feature_starts(codes, examples.context), np.flatnonzero(np.tile(varies, offsets))
    usable = usable if len(usable) else np.zeros(1, np.int64)  # a constant feature can still vote for the prior
    return Binned(codes, starts, np.tile(bins, offsets), usable, thresholds, places)


def _choose_thresholds(examples: Examples, max_bins: int, threads: int) -> tuple[np.ndarray, np.ndarray]:
    rows, count = examples.rows, examples.values.shape[1]
    if len(rows) > SAMPLE_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False))
    thresholds = np.full((count, max_bins), np.inf, np.float32)
    thresholds[:, 0] = -np.inf
    varies = np.empty(count, bool)
    step = max(1, _SORTED_VALUES // len(rows))

    def choose(start: int) -> None:
        some = slice(start, start + step)
        ordered = transposed(examples.values[:, some], rows)
        ordered.sort()
        _cut_evenly(ordered, thresholds[some])
        varies[some] = ~np.isnan(ordered[:, 0]) & (ordered[:, 0] != ordered[:, -1])

    thread_map(choose, range(0, count, step), threads)
    return thresholds, varies


@borrowing_kernel
def _cut_evenly(ordered: np.ndarray, thresholds: np.ndarray) -> None:
    """A bin a value where there are few; otherwise each bin takes an equal share of the values still left."""
    max_bins = thresholds.shape[1]
    for column in range(len(ordered)):
        values = ordered[column]
        present, distinct = 0, 1
        for index in range(len(values)):
            present += values[index] == values[index]
        for index in range(len(values) - 1):
            distinct += values[index] < values[index + 1]
        end = 0
        for cut in range(1, max_bins):
            start = end
            end += 1 if distinct <= max_bins else max(1, (present - end) // (max_bins - cut + 1))
            reached = end
            while end < present and values[end] == values[end - 1]:
                end += 1
            if end >= present:  # a run of ties at the top still gets a bin of its own
                end = min(reached, present) - 1
                while end > start and values[end] == values[end - 1]:
                    end -= 1
                if end <= start:
                    break
            below, above = values[end - 1], values[end]
            middle = np.float32(0.5 * below + 0.5 * above)
            thresholds[column, cut] = middle if middle < above else below


@borrowing_kernel
def _code(columns: np.ndarray, thresholds: np.ndarray, bins: np.ndarray, codes: np.ndarray, first: int) -> None:
    count = columns.shape[1] - _RUN
    for column in range(len(columns)):
        limits, target = thresholds[column], codes[column]
        for start in range(0, count, _RUN):
            values = load(columns, column * columns.shape[1] + start, _RUN)
            passed = splat(np.int32(0), _RUN)
            for cut in range(bins[column]):
                passed -= where(values > limits[cut], splat(np.int32(-1), _RUN), 0)
            if start + _RUN <= count:
                store_bytes(target, first + start, passed)
            else:
                for lane in range(count - start):
                    target[first + start + lane] = passed[lane]
