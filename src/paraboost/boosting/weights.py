"""The weights of (example, class) pairs, stored times their labels as float32 (blocks, examples, lanes)."""

import math
from typing import Literal

import numpy as np

from paraboost.boosting.rounds import Round
from paraboost.boosting.vectors import Lanes, aligned_zeros, at, lane_sum, lanes_for, padded, width
from paraboost.kernels.jit import inlined
from paraboost.kernels.simd import load, maximum, minimum, splat, store, where

Weighting = Literal["uniform", "balanced"] | None

FLOOR = 1e-20  # a weight below this falls no further, so that no sum is a slow denormal number
_SHARE_HIGH = np.array([0, 1], np.float32)  # by leaf; a load is cheaper than a conversion
_CHUNK = 256  # float32 sums are moved into float64 this often


def initial_weights(positive: np.ndarray, example_weights: np.ndarray, weighting: Weighting) -> np.ndarray:
    """Weights that sum to 1, for boolean (examples, outputs) labels. None is the paper's equation 2."""
    shares = (example_weights / example_weights.max()).astype(np.float32)[:, None]
    kinds = [positive * shares, ~positive * shares]
    if weighting == "balanced":
        kinds = [kind / np.maximum(kind.sum(axis=0, dtype=np.float64), FLOOR).astype(np.float32) for kind in kinds]
    elif weighting is None:
        positives = positive.sum(axis=1, keepdims=True, dtype=np.float32)
        negatives = positive.shape[1] - positives
        parts = np.sign(positives) + np.sign(negatives)
        kinds = [kinds[0] / np.maximum(positives * parts, 1), kinds[1] / np.maximum(negatives * parts, 1)]
    sizes = kinds[0] + kinds[1]
    sizes = np.maximum(sizes / np.float32(sizes.sum(dtype=np.float64)), FLOOR)
    return _in_blocks(np.where(positive, sizes, -sizes))


def _in_blocks(signed: np.ndarray) -> np.ndarray:
    examples, outputs = signed.shape
    lanes = len(lanes_for(outputs))
    weights = aligned_zeros(padded(outputs) // lanes, examples, lanes)
    for block, start in zip(weights, range(0, outputs, lanes), strict=True):
        block[:, : outputs - start] = signed[:, start : start + lanes]
    return weights


def with_weight_lane(weights: np.ndarray, outputs: int) -> np.ndarray:
    """Room for the weights and for one lane after them."""
    _, examples, lanes = weights.shape
    return aligned_zeros(outputs // lanes + 1, examples, lanes)


@inlined
def fill_weight_lane(vector: Lanes, weights: np.ndarray, extended: np.ndarray, outputs: int) -> None:
    """Copy the weights to `extended`, and put each example's whole weight in the lane after them."""
    lanes, (blocks, examples, _) = width(vector), weights.shape
    wholes = extended[outputs // lanes, :, outputs % lanes]
    for row in range(examples):
        whole = np.float32(0)
        for block in range(blocks):
            weight = load(weights, (block * examples + row) * lanes, lanes)
            store(extended, (block * examples + row) * lanes, weight)
            whole += lane_sum(abs(weight))
        wholes[row] = whole


@inlined
def tally(vector: Lanes, weights: np.ndarray, built: Round) -> None:
    """Sum the weights of the positive and of the negative labels by leaf and class."""
    lanes, (blocks, examples, _), sums = width(vector), weights.shape, built.scratch
    outputs, totals, partial = blocks * lanes, built.totals.flat, sums.flat
    for cell in range(sums.size):
        totals[cell] = partial[cell] = 0
    for start in range(0, examples, _CHUNK):
        for block in range(blocks):
            if len(sums) == 2:
                _tally_two_leaves(vector, weights, built, block, start)
                continue
            for row in range(start, min(start + _CHUNK, examples)):
                weight = load(weights, (block * examples + row) * lanes, lanes)
                cell = 2 * outputs * at(built.leaf_of, row) + block * lanes
                store(sums, cell, load(sums, cell, lanes) + maximum(weight, 0))
                store(sums, cell + outputs, load(sums, cell + outputs, lanes) + maximum(-weight, 0))
        for cell in range(sums.size):
            totals[cell] += partial[cell]
            partial[cell] = 0


@inlined
def _tally_two_leaves(vector: Lanes, weights: np.ndarray, built: Round, block: int, start: int) -> None:
    """A chunk's four sums, kept in registers: through memory, each addition would wait for the store before it."""
    lanes, (blocks, examples, _) = width(vector), weights.shape
    low_positive = low_negative = high_positive = high_negative = splat(np.float32(0), lanes)
    for row in range(start, min(start + _CHUNK, examples)):
        weight = load(weights, (block * examples + row) * lanes, lanes)
        high = weight * _SHARE_HIGH[np.uint64(at(built.leaf_of, row))]
        low = weight - high
        low_positive += maximum(low, 0)
        low_negative -= minimum(low, 0)
        high_positive += maximum(high, 0)
        high_negative -= minimum(high, 0)
    for index, part in enumerate((low_positive, low_negative, high_positive, high_negative)):
        store(built.scratch, (index * blocks + block) * lanes, part)


@inlined
def reweigh(vector: Lanes, weights: np.ndarray, built: Round, alpha: float) -> float:
    """Move weight to the pairs that the tallied round got wrong. Returns the fall in the log of the loss."""
    lanes, (blocks, examples, _), factors = width(vector), weights.shape, built.scratch
    outputs, before, after = blocks * lanes, 0.0, 0.0
    for leaf in range(len(factors)):
        for output in range(outputs):
            growth = math.exp(alpha * built.votes[leaf, output])
            positive, negative = built.totals[leaf, 0, output], built.totals[leaf, 1, output]
            before, after = before + positive + negative, after + positive / growth + negative * growth
            factors[leaf, 0, output], factors[leaf, 1, output] = 1 / growth, growth
    for cell in range(0, factors.size, lanes):
        store(factors, cell, load(factors, cell, lanes) / after)
    for block in range(blocks):
        for row in range(examples):
            place, cell = (block * examples + row) * lanes, 2 * outputs * at(built.leaf_of, row) + block * lanes
            old = load(weights, place, lanes)
            factor = where(old > 0, load(factors, cell, lanes), load(factors, cell + outputs, lanes))
            store(weights, place, old * where(abs(old) < FLOOR, maximum(factor, 1), factor))
    return max(0.0, math.log(before / after))
