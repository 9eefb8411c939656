"""Fifteen descriptors of a spectrum's shape. The DC bin counts in none of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO, log, narrow, wide
from paraboost.kernels.jit import fast_kernel, inlined
from paraboost.kernels.simd import load, maximum, splat, sqrt, store, where

(LOW_BAND, HIGH_BAND, ROLL_OFF, _, _, _, FLUX, CENTROID, ENTROPY) = range(9)
(VARIANCE, SKEWNESS, KURTOSIS, SLOPE, SHARPNESS, HARMONICITY) = range(9, 15)
_LEAST_POWER = 1e-7
_LN2 = math.log(2)
_SILENT_ENTROPY = 1.6859474e-8  # a bin; rounding leaves this in openSMILE, and `flatness` tells it from 0
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class ShapeWeights(NamedTuple):
    """For each descriptor that is a weighted sum of power, every bin's weight."""

    hertz: np.ndarray
    low_band: np.ndarray
    high_band: np.ndarray
    slope: np.ndarray
    sharpness: np.ndarray


def band_weights(frames: Framing, low_hz: float, high_hz: float) -> np.ndarray:
    """How much of each bin counts as inside the band."""
    low, high = low_hz / frames.bin_hz, high_hz / frames.bin_hz
    bins = np.arange(len(frames.frequencies))
    weights = np.clip(bins + 1 - low, 0, 1) * (bins <= high)
    weights[bins == math.floor(high)] = high % 1 or 1
    return weights


def shape_weights(frames: Framing) -> ShapeWeights:
    hertz = frames.frequencies
    centred = hertz - hertz[1:].mean()
    slope = (len(hertz) - 2) * centred / (centred[1:] ** 2).sum()
    bark = 26.81 * hertz / (hertz + 1960) - 0.53
    bark = np.select([bark < 2, bark > 20.1], [0.85 * bark + 0.3, 1.22 * bark - 4.422], bark)
    sharpness = 0.11 * bark * (1 + (np.maximum(bark - 16, 0) / 4) ** 1.5849625)
    low, high = (band_weights(frames, *edges) / (len(hertz) - 1) for edges in ((250, 650), (1000, 4000)))
    return ShapeWeights(hertz, low, high, slope, sharpness)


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


@inlined
def _roll_offs(power: np.ndarray, bins: int, total: Any) -> tuple[Any, Any, Any, Any]:
    """The bins at which the running power reaches 25, 50, 75 and 90% of the total."""
    running, one = splat(0.0, LANES), splat(np.float32(1), LANES)
    first = second = third = fourth = one
    for index in range(1, bins - 1):
        running += wide(load(power, index * LANES, LANES))
        first += where(running < total * 0.25, one, 0)
        second += where(running < total * 0.5, one, 0)
        third += where(running < total * 0.75, one, 0)
        fourth += where(running < total * 0.9, one, 0)
    return first, second, third, fourth


@inlined
def _entropy(power: np.ndarray, bins: int, total: Any) -> Any:
    entropy, scale = splat(0.0, LANES), narrow(1 / maximum(total, _LEAST_POWER))
    for index in range(1, bins):
        share = maximum(load(power, index * LANES, LANES), _LEAST_POWER) * scale
        entropy -= wide(share * log(share))
    return narrow(where(total > _LEAST_POWER, entropy / _LN2, (bins - 1) * _SILENT_ENTROPY))


@fast_kernel
def spectral_shape(
    magnitudes: np.ndarray, weights: ShapeWeights, before: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Write a row a descriptor from column `first`. `before` carries the latest spectrum from call to call.

    Sums are float64: near silence spectra repeat, and float32 noise would turn the contours' plateaus into peaks.
    """
    hertz, low_weights, high_weights, slope_weights, sharpness_weights = weights
    bins, width, zero = len(hertz), out.shape[1], splat(0.0, LANES)
    power = np.empty(bins * LANES, np.float32)
    first_lane = load(_LANE_NUMBERS, 0, LANES) == 0
    for group in range(len(magnitudes) // (bins * LANES)):
        column = first + group * LANES
        total = slope = sharpness = centroid = second = third = fourth = zero
        low = high = flux = splat(ZERO, LANES)
        for index in range(1, bins):
            place = (group * bins + index) * LANES
            magnitude = load(magnitudes, place, LANES)
            change = magnitude - where(first_lane, before[index], load(magnitudes, place - 1, LANES))
            before[index] = magnitude[LANES - 1]
            flux += change * change
            square = magnitude * magnitude
            store(power, index * LANES, square)
            low, high = low + square * low_weights[index], high + square * high_weights[index]
            term = wide(square)
            total, centroid = total + term, centroid + term * hertz[index]
            slope, sharpness = slope + term * slope_weights[index], sharpness + term * sharpness_weights[index]
        scale = where(total > 0, 1 / total, 0)
        centroid *= scale
        for index in range(1, bins):
            distance = hertz[index] - centroid
            term = wide(load(power, index * LANES, LANES)) * distance * distance
            second, third, fourth = second + term, third + term * distance, fourth + term * distance * distance
        variance = second * scale
        store(out, LOW_BAND * width + column, low)
        store(out, HIGH_BAND * width + column, high)
        for rank, edge in enumerate(_roll_offs(power, bins, total)):
            store(out, (ROLL_OFF + rank) * width + column, narrow(wide(edge) * hertz[1]))
        store(out, FLUX * width + column, sqrt(flux / (bins - 1)))
        store(out, CENTROID * width + column, narrow(centroid))
        store(out, ENTROPY * width + column, _entropy(power, bins, total))
        store(out, VARIANCE * width + column, narrow(variance))
        store(out, SKEWNESS * width + column, narrow(where(variance > 0, third / second / sqrt(variance), 0)))
        store(out, KURTOSIS * width + column, narrow(where(variance > 0, fourth / second / variance, 0)))
        store(out, SLOPE * width + column, narrow(slope))
        store(out, SHARPNESS * width + column, narrow(sharpness * scale))
        store(out, HARMONICITY * width + column, _harmonicity(power, bins))
