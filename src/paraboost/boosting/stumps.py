"""The search for the best decision stump, by histograms of signed weights over the bins of the drawn features."""

import math
from typing import NamedTuple

import numpy as np

from paraboost.boosting.bandits import Bandit, draw, random_share, reward
from paraboost.boosting.binning import Binned
from paraboost.boosting.vectors import CACHE_LINE, Lanes, aligned_zeros, at, lane_sum, prefetch, width
from paraboost.kernels.jit import callee, inlined
from paraboost.kernels.simd import load, maximum, splat, store

NO_CUT = 255  # no code is higher, so every example goes low
BY_EDGE = 0  # in place of a weight lane: cuts are scored by their edge, not by the squared error that they remove
TIE = 1 + 1e-5  # edges closer than this differ only by float32 rounding
# A light side's mean is drawn toward zero, as if it held this many more examples, but at most 0.5% of them all.
_DAMPING_EXAMPLES, _DAMPING_FLOOR = 20, 4000
_GROUP = 5  # features filled in one pass, which share the loads of an example's place and weights
_FETCHED = 2048  # bytes
_STRIDE = 264  # bins from one histogram to the next; a power of two would crowd them into the same cache sets

# `parent` is the leaf that a tree's stump splits; `gain` is what it adds to the round's edge.
STUMP = np.dtype([("feature", "i4"), ("gain", "f4"), ("cut", "u1"), ("missing_high", "u1"), ("parent", "u1")], True)


class Searcher(NamedTuple):
    """One model's view of the binned features, and its scratch space."""

    lanes: Lanes
    random_cuts: bool  # try one cut of each drawn feature instead of all
    weight_lane: int  # where, after the signed weights, vectors hold their example's whole weight; or BY_EDGE
    damping: float  # added to the weight of each side, when cuts are scored by the squared error
    signed: np.ndarray  # 1 for each lane of each block that holds a signed weight, and otherwise 0
    codes: np.ndarray
    starts: np.ndarray  # here `starts` and `bins` list only the usable features, which are the bandit's arms
    bins: np.ndarray
    places: np.ndarray
    histograms: np.ndarray  # (blocks, _GROUP, _STRIDE, lanes)
    edges: np.ndarray  # (2, _STRIDE, lanes): by cut, with missing values sent low and sent high


class _Histogram(NamedTuple):
    slot: int
    bins: int
    missing: int  # 1 if missing values have weight; then each cut is scored again with them sent high
    first_cut: int
    end_cut: int


def new_searcher(
    binned: Binned, chosen: np.ndarray, weights: np.ndarray, random_cuts: bool, weight_lane: int
) -> Searcher:
    blocks, _, lanes = weights.shape
    features = binned.starts[binned.usable], binned.bins[binned.usable]
    scratch = aligned_zeros(blocks, _GROUP, _STRIDE, lanes), aligned_zeros(2, _STRIDE, lanes)
    damping = _DAMPING_EXAMPLES / max(len(chosen), _DAMPING_FLOOR)
    scoring = weight_lane, damping, (np.arange(blocks * lanes) < weight_lane).astype(np.float32)
    return Searcher(
        (0,) * lanes, random_cuts, *scoring, binned.codes.ravel(), *features, binned.places[chosen], *scratch
    )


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
            bins = searcher.bins[feature]
            if first + slot + _GROUP < len(drawn):
                _fetch_ahead(searcher, drawn[first + slot + _GROUP])
            missing = _accumulate(searcher, slot, bins)
            low, high = 1 - missing, bins  # cut 0 parts the missing values from the rest
            if searcher.random_cuts:
                low += int(random_share(bandit.state[0]) * (high - low))
                high = min(high, low + 1)
            histogram = _Histogram(slot, bins, missing, low, high)
            if searcher.weight_lane == BY_EDGE:
                edge = bandit.edges[first + slot] = _score_edges(searcher, histogram)
            else:
                edge = _score_squares(searcher, histogram)
                bandit.edges[first + slot] = math.sqrt(edge)  # an edge removes its square of the loss
            if edge > best * TIE:
                best, stump["feature"] = edge, feature
                _settle(searcher, histogram, edge, stump, sides)
    reward(bandit)
    return best


@inlined
def _fetch_ahead(searcher: Searcher, feature: int) -> None:
    """A short column ends before the processor notices that it is being read in order."""
    for place in range(0, min(len(searcher.places), _FETCHED), CACHE_LINE):
        prefetch(searcher.codes, searcher.starts[feature] + place)


@inlined
def _fill(searcher: Searcher, features: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    lanes, histograms, codes, last = width(searcher.lanes), searcher.histograms, searcher.codes, len(features) - 1
    first, second, third, fourth, fifth = (  # a short group repeats its last feature
        searcher.starts[features[0]],
        searcher.starts[features[min(1, last)]],
        searcher.starts[features[min(2, last)]],
        searcher.starts[features[min(3, last)]],
        searcher.starts[features[last]],
    )
    whole = len(rows) == len(searcher.places)  # then the rows are in order, which saves a load
    for block in range(len(weights)):
        target, source = histograms[block], weights[block]
        for slot in range(_GROUP):
            for code in range(searcher.bins[features[min(slot, last)]] + 1):
                store(target, (slot * _STRIDE + code) * lanes, splat(np.float32(0), lanes))
        for index in range(len(rows)):
            row = index if whole else at(rows, index)
            place, weight = at(searcher.places, row), load(source, row * lanes, lanes)
            found = (  # all are read before the first write, which the processor could not tell apart from them
                at(codes, first + place),
                at(codes, second + place),
                at(codes, third + place),
                at(codes, fourth + place),
                at(codes, fifth + place),
            )
            for slot in range(_GROUP):
                cell = (slot * _STRIDE + found[slot]) * lanes
                store(target, cell, load(target, cell, lanes) + weight)


@inlined
def _accumulate(searcher: Searcher, slot: int, bins: int) -> int:
    """Make a histogram cumulative. Returns 1 if missing values have weight in it."""
    lanes, histograms, missing = width(searcher.lanes), searcher.histograms, 0
    for block in range(len(histograms)):
        start = (block * _GROUP + slot) * _STRIDE * lanes
        running = load(histograms, start, lanes)
        missing |= lane_sum(abs(running)) > 0
        for code in range(1, bins + 1):
            running += load(histograms, start + code * lanes, lanes)
            store(histograms, start + code * lanes, running)
    return missing


@inlined
def _score_edges(searcher: Searcher, histogram: _Histogram) -> float:
    """Write half of each cut's edge, by lane, to `edges`. Returns the best edge."""
    lanes, histograms, edges = width(searcher.lanes), searcher.histograms, searcher.edges
    slot, bins, missing, first_cut, end_cut = histogram
    zero = splat(np.float32(0), lanes)
    for side in range(1 + missing):
        for block in range(len(histograms)):
            start = (block * _GROUP + slot) * _STRIDE * lanes
            half = load(histograms, start + bins * lanes, lanes) * 0.5 + load(histograms, start, lanes) * side
            for cut in range(first_cut, end_cut):
                cell = (side * _STRIDE + cut) * lanes
                before = load(edges, cell, lanes) if block else zero
                store(edges, cell, before + abs(half - load(histograms, start + cut * lanes, lanes)))
    return _best_score(searcher, histogram)


@inlined
def _score_squares(searcher: Searcher, histogram: _Histogram) -> float:
    """Write half of the squared error that each cut removes, by lane, to `edges`. Returns the most removed."""
    lanes, histograms, edges = width(searcher.lanes), searcher.histograms, searcher.edges
    slot, bins, missing, first_cut, end_cut = histogram
    zero, damping = splat(np.float32(0), lanes), np.float32(searcher.damping)
    weights = histograms[searcher.weight_lane // lanes, slot, :, searcher.weight_lane % lanes]
    for side in range(1 + missing):
        for block in range(len(histograms)):
            start, signed = (block * _GROUP + slot) * _STRIDE * lanes, load(searcher.signed, block * lanes, lanes)
            whole, moved = load(histograms, start + bins * lanes, lanes), load(histograms, start, lanes) * side
            uncut = whole * whole / (weights[bins] + damping)
            for cut in range(first_cut, end_cut):
                low, low_weight = load(histograms, start + cut * lanes, lanes) - moved, weights[cut] - weights[0] * side
                high, high_weight = whole - low, weights[bins] - low_weight
                removed = low * low / (low_weight + damping) + high * high / (high_weight + damping) - uncut
                cell = (side * _STRIDE + cut) * lanes
                before = load(edges, cell, lanes) if block else zero
                store(edges, cell, before + maximum(removed, 0) * signed * 0.5)
    return _best_score(searcher, histogram)


@inlined
def _best_score(searcher: Searcher, histogram: _Histogram) -> float:
    lanes, best = width(searcher.lanes), np.float32(0)
    for side in range(1 + histogram.missing):
        for cut in range(max(histogram.first_cut, side), histogram.end_cut):
            best = max(best, lane_sum(load(searcher.edges, (side * _STRIDE + cut) * lanes, lanes)))
    return 2.0 * np.float64(best)


@inlined
def _settle(searcher: Searcher, histogram: _Histogram, edge: float, stump: np.void, sides: np.ndarray) -> None:
    """Take the lowest cut that ties with the feature's best."""
    lanes, histograms = width(searcher.lanes), searcher.histograms
    slot, bins, missing, first_cut, end_cut = histogram
    best_cut, best_side = 0, 0
    for side in range(missing, -1, -1):
        for cut in range(end_cut - 1, max(first_cut, side) - 1, -1):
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
