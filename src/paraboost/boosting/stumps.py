"""The search for the best decision stump, by histograms of signed weights over the bins of the drawn features."""

from typing import NamedTuple

import numpy as np

from paraboost.boosting.bandits import Bandit, draw, reward
from paraboost.boosting.binning import Binned
from paraboost.boosting.vectors import Lanes, aligned_zeros, at, callee, lane_sum, width
from paraboost.jit import inlined
from paraboost.simd import load, splat, store

NO_CUT = 255  # no code is higher, so every example goes low
TIE = 1 + 1e-5  # edges closer than this differ only by float32 rounding
_GROUP = 5  # features filled in one pass, which share the loads of an example's place and weights
_STRIDE = 264  # bins from one histogram to the next; a power of two would crowd them into the same cache sets

# `parent` is the leaf that a tree's stump splits; `gain` is what it adds to the round's edge.
STUMP = np.dtype([("feature", "i4"), ("gain", "f4"), ("cut", "u1"), ("missing_high", "u1"), ("parent", "u1")], True)


class Searcher(NamedTuple):
    """One model's view of the binned features, and its scratch space."""

    lanes: Lanes
    codes: np.ndarray
    starts: np.ndarray  # here `starts` and `bins` list only the usable features, which are the bandit's arms
    bins: np.ndarray
    places: np.ndarray
    histograms: np.ndarray  # (blocks, _GROUP, _STRIDE, lanes)
    edges: np.ndarray  # (2, _STRIDE, lanes): by cut, with missing values sent low and sent high


def new_searcher(binned: Binned, chosen: np.ndarray, weights: np.ndarray) -> Searcher:
    blocks, _, lanes = weights.shape
    features = binned.starts[binned.usable], binned.bins[binned.usable]
    scratch = aligned_zeros(blocks, _GROUP, _STRIDE, lanes), aligned_zeros(2, _STRIDE, lanes)
    return Searcher((0,) * lanes, binned.codes.ravel(), *features, binned.places[chosen], *scratch)


@inlined
def goes_high(code: int, cut: int, missing_high: int) -> int:
    return (code > cut) | ((code == 0) & missing_high)


@callee
def best_stump(
    searcher: Searcher, bandit: Bandit, weights: np.ndarray, rows: np.ndarray, stump: np.void, sides: np.ndarray
) -> float:
    """Set `stump` to the best on `rows`, and `sides` to its low and high side's sums by class. Returns its edge."""
    draw(bandit)
    drawn, best = bandit.drawn, -1.0
    for first in range(0, len(drawn), _GROUP):
        _fill(searcher, drawn[first : first + _GROUP], weights, rows)
        for slot in range(min(_GROUP, len(drawn) - first)):
            feature = drawn[first + slot]
            edge, missing = _scan(searcher, slot, searcher.bins[feature])
            bandit.edges[first + slot] = edge
            if edge > best * TIE:
                best, stump["feature"] = edge, feature
                _settle(searcher, slot, edge, missing, stump, sides)
    reward(bandit)
    return best


@inlined
def _fill(searcher: Searcher, features: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    lanes, histograms, codes, last = width(searcher.lanes), searcher.histograms, searcher.codes, len(features) - 1
    starts = searcher.starts
    # A short group repeats its last feature.
    group = (
        starts[features[0]],
        starts[features[min(1, last)]],
        starts[features[min(2, last)]],
        starts[features[min(3, last)]],
        starts[features[last]],
    )
    for block in range(len(weights)):
        target, source = histograms[block], weights[block]
        for slot in range(_GROUP):
            for code in range(searcher.bins[features[min(slot, last)]] + 1):
                store(target, (slot * _STRIDE + code) * lanes, splat(np.float32(0), lanes))
        for index in range(len(rows)):
            row = at(rows, index)
            place, weight = at(searcher.places, row), load(source, row * lanes, lanes)
            for slot in range(_GROUP):
                cell = (slot * _STRIDE + at(codes, group[slot] + place)) * lanes
                store(target, cell, load(target, cell, lanes) + weight)


@inlined
def _scan(searcher: Searcher, slot: int, bins: int) -> tuple[float, bool]:
    """Make a histogram cumulative and score its cuts. Returns the best edge, and whether missing values count."""
    lanes, histograms, edges = width(searcher.lanes), searcher.histograms, searcher.edges
    zero, missing = splat(np.float32(0), lanes), False
    for block in range(len(histograms)):
        start = (block * _GROUP + slot) * _STRIDE * lanes
        running = load(histograms, start, lanes)
        missing |= lane_sum(abs(running)) > 0
        for code in range(1, bins + 1):
            running += load(histograms, start + code * lanes, lanes)
            store(histograms, start + code * lanes, running)
    best = np.float32(0)
    for side in range(1 + missing):
        for block in range(len(histograms)):
            start = (block * _GROUP + slot) * _STRIDE * lanes
            half = load(histograms, start + bins * lanes, lanes) * 0.5 + load(histograms, start, lanes) * side
            for cut in range(bins):
                cell = (side * _STRIDE + cut) * lanes
                before = load(edges, cell, lanes) if block else zero
                store(edges, cell, before + abs(half - load(histograms, start + cut * lanes, lanes)))
        for cut in range(_first_cut(missing, side), bins):
            best = max(best, lane_sum(load(edges, (side * _STRIDE + cut) * lanes, lanes)))
    return 2.0 * best, missing


@inlined
def _first_cut(missing: bool, side: int) -> int:
    """Cut 0 parts the missing values from the rest; otherwise it would part nothing."""
    return 0 if missing and side == 0 else 1


@inlined
def _settle(searcher: Searcher, slot: int, edge: float, missing: bool, stump: np.void, sides: np.ndarray) -> None:
    """Take the lowest cut that ties with the scanned feature's best."""
    lanes, histograms, bins = width(searcher.lanes), searcher.histograms, searcher.bins[stump["feature"]]
    best_cut, best_side = 0, 0
    for side in range(missing, -1, -1):
        for cut in range(bins - 1, _first_cut(missing, side) - 1, -1):
            if 2.0 * TIE * lane_sum(load(searcher.edges, (side * _STRIDE + cut) * lanes, lanes)) >= edge:
                best_cut, best_side = cut, side
    # With no missing values to learn from, later ones follow the majority.
    stump["cut"], stump["missing_high"] = best_cut, best_side if missing else 0 < 2 * best_cut < bins
    for block in range(len(histograms)):
        start = (block * _GROUP + slot) * _STRIDE * lanes
        low = load(histograms, start + best_cut * lanes, lanes) - load(histograms, start, lanes) * best_side
        store(sides[0], block * lanes, low)
        store(sides[1], block * lanes, load(histograms, start + bins * lanes, lanes) - low)


@inlined
def set_votes(sides: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for output in range(len(low)):
        high[output] = 1 if sides[1, output] > sides[0, output] else -1
        low[output] = -high[output]
