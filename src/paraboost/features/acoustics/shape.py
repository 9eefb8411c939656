"""Fifteen descriptors of a spectrum's shape. The DC bin counts in none of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO, log
from paraboost.jit import fast_kernel, inlined
from paraboost.simd import load, maximum, splat, sqrt, store, where

(LOW_BAND, HIGH_BAND, ROLL_OFF, _, _, _, FLUX, CENTROID, ENTROPY) = range(9)
(VARIANCE, SKEWNESS, KURTOSIS, SLOPE, SHARPNESS, HARMONICITY) = range(9, 15)
_ROLL_OFF_SHARES = (0.25, 0.5, 0.75, 0.9)
_LEAST_POWER = 1e-7
_LN2 = math.log(2)
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class ShapeWeights(NamedTuple):
    """For each descriptor that is a weighted sum of power, every bin's weight."""

    hertz: np.ndarray
    low_band: np.ndarray
    high_band: np.ndarray
    slope: np.ndarray
    sharpness: np.ndarray


def _band(frames: Framing, low_hz: float, high_hz: float) -> np.ndarray:
    low, high = low_hz / frames.bin_hz, high_hz / frames.bin_hz
    bins = np.arange(len(frames.frequencies))
    weights = np.clip(bins + 1 - low, 0, 1) * (bins <= high)
    weights[bins == math.floor(high)] = high % 1 or 1
    return weights / bins[-1]


def shape_weights(frames: Framing) -> ShapeWeights:
    hertz = frames.frequencies
    centred = hertz - hertz[1:].mean()
    slope = (len(hertz) - 2) * centred / (centred[1:] ** 2).sum()
    bark = 26.81 * hertz / (hertz + 1960) - 0.53
    bark = np.select([bark < 2, bark > 20.1], [0.85 * bark + 0.3, 1.22 * bark - 4.422], bark)
    sharpness = 0.11 * bark * (1 + (np.maximum(bark - 16, 0) / 4) ** 1.5849625)
    rows = hertz, _band(frames, 250, 650), _band(frames, 1000, 4000), slope, sharpness
    return ShapeWeights(*np.array(rows, np.float32))


@inlined
def _harmonicity(power: np.ndarray, bins: int) -> Any:
    total, latest = splat(ZERO, LANES), splat(np.float32(-1), LANES)
    a, b = load(power, LANES, LANES), load(power, 2 * LANES, LANES)
    middle, c = load(power, 3 * LANES, LANES), load(power, 4 * LANES, LANES)
    for index in range(5, bins):
        d = load(power, index * LANES, LANES)
        above = middle > maximum(maximum(a, b), maximum(c, d))
        extreme = above | ((middle < a) & (middle < b) & (middle < c) & (middle < d))
        total += where(extreme & (latest >= 0), abs(middle - latest), 0)
        latest = where(extreme, middle, latest)
        a, b, middle, c = b, middle, c, d
    return total / (2 * (bins - 1))


@fast_kernel
def spectral_shape(
    magnitudes: np.ndarray, weights: ShapeWeights, before: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Write a row a descriptor from column `first`. `before` carries the latest spectrum from call to call."""
    hertz, low_weights, high_weights, slope_weights, sharpness_weights = weights
    bins, width, zero = len(hertz), out.shape[1], splat(ZERO, LANES)
    power = np.empty(bins * LANES, np.float32)
    first_lane = load(_LANE_NUMBERS, 0, LANES) == 0
    for group in range(len(magnitudes) // (bins * LANES)):
        column = first + group * LANES
        total = low = high = slope = sharpness = centroid = flux = zero
        for index in range(1, bins):
            place = (group * bins + index) * LANES
            magnitude = load(magnitudes, place, LANES)
            change = magnitude - where(first_lane, before[index], load(magnitudes, place - 1, LANES))
            before[index] = magnitude[LANES - 1]
            flux += change * change
            square = magnitude * magnitude
            store(power, index * LANES, square)
            total += square
            low += square * low_weights[index]
            high += square * high_weights[index]
            slope += square * slope_weights[index]
            sharpness += square * sharpness_weights[index]
            centroid += square * hertz[index]
        scale = where(total > 0, 1 / total, 0)
        centroid *= scale
        store(out, LOW_BAND * width + column, low)
        store(out, HIGH_BAND * width + column, high)
        store(out, FLUX * width + column, sqrt(flux / (bins - 1)))
        store(out, CENTROID * width + column, centroid)
        store(out, SLOPE * width + column, slope)
        store(out, SHARPNESS * width + column, sharpness * scale)
        store(out, HARMONICITY * width + column, _harmonicity(power, bins))

        entropy = second = third = fourth = zero
        floored_scale = 1 / maximum(total, _LEAST_POWER)
        for index in range(1, bins):
            square = load(power, index * LANES, LANES)
            share = maximum(square, _LEAST_POWER) * floored_scale
            entropy -= share * log(share)
            distance = hertz[index] - centroid
            term = square * distance * distance
            second += term
            third += term * distance
            fourth += term * distance * distance
        variance = second * scale
        store(out, ENTROPY * width + column, entropy / _LN2)
        store(out, VARIANCE * width + column, variance)
        store(out, SKEWNESS * width + column, where(variance > 0, third / second / sqrt(variance), 0))
        store(out, KURTOSIS * width + column, where(variance > 0, fourth / second / variance, 0))

        for rank, portion in enumerate(_ROLL_OFF_SHARES):
            running, edge, goal = zero, splat(hertz[1], LANES), total * portion
            for index in range(1, bins - 1):
                running += load(power, index * LANES, LANES)
                edge = where(running < goal, hertz[index + 1], edge)
            store(out, (ROLL_OFF + rank) * width + column, edge)
