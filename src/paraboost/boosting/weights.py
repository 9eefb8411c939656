"""The weights of (example, class) pairs, stored times their labels as float32 (blocks, examples, lanes)."""

import math
from typing import Literal

import numpy as np

from paraboost.boosting.rounds import Round
from paraboost.boosting.vectors import Lanes, aligned_zeros, at, lane_sum, lanes_for, padded, width
from paraboost.jit import inlined
from paraboost.simd import load, maximum, splat, store, where

Weighting = Literal["uniform", "balanced"] | None

FLOOR = 1e-20  # no weight falls below this, so none underflows and no sum is a slow denormal number
SMOOTHING = 0.01  # over the number of examples: keeps a perfect classifier's coefficient finite
_CHUNK = 128  # float32 sums are moved into float64 this often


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


@inlined
def reweigh(vector: Lanes, weights: np.ndarray, built: Round) -> tuple[float, float]:
    """Move weight to the pairs that the round got wrong. Returns its coefficient, and the log loss that it removed."""
    lanes, examples, outputs = width(vector), weights.shape[1], built.votes.shape[1]
    right = wrong = 0.0
    for block in range(len(weights)):
        source = weights[block]
        for start in range(0, examples, _CHUNK):
            won = lost = splat(np.float32(0), lanes)
            for row in range(start, min(start + _CHUNK, examples)):
                votes = load(built.votes, at(built.leaf_of, row) * outputs + block * lanes, lanes)
                margin = load(source, row * lanes, lanes) * votes
                won, lost = won + maximum(margin, 0), lost + maximum(-margin, 0)
            right, wrong = right + lane_sum(won), wrong + lane_sum(lost)
    smoothing = SMOOTHING / examples
    alpha = 0.5 * math.log((right + smoothing) / (wrong + smoothing))
    growth = math.exp(alpha)
    total = right / growth + wrong * growth
    down, up = splat(np.float32(1 / (growth * total)), lanes), np.float32(growth / total)
    for block in range(len(weights)):
        source = weights[block]
        for row in range(examples):
            votes = load(built.votes, at(built.leaf_of, row) * outputs + block * lanes, lanes)
            old = load(source, row * lanes, lanes)
            new = old * where(old * votes > 0, down, up)
            store(source, row * lanes, where(abs(new) < FLOOR, old, new))
    return alpha, max(0.0, math.log((right + wrong) / total))
