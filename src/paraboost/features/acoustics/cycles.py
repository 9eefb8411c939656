"""Measuring pitch cycles in a span of samples. It is float64: the 2013 set acts on a correlation's last digits."""

import math

import numpy as np

from paraboost.features.acoustics.framing import quantised
from paraboost.features.acoustics.lanes import LANES, even_lanes, narrow, wide
from paraboost.kernels.jit import inlined
from paraboost.kernels.simd import load, maximum, minimum, splat, sqrt, store, where

LEAST_HNR = -100.0
_LAGS = 16  # correlated at once, a lane each
_PAIRS = 2 * _LAGS
OVERRUN = 2 * _PAIRS  # vectors reach this far past a span, into lanes that are then ignored
_LAG_NUMBERS = np.arange(_LAGS, dtype=np.float64)
_FLAT = 1e-10  # below one 16-bit step squared: what is left of a constant's variance is rounding


@inlined
def read_span(samples: np.ndarray, span: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> None:
    """Copy the samples, with running sums of them and of their squares."""
    for index in range(len(samples)):
        span[index] = samples[index]
    for index in range(0, len(samples), LANES):
        store(span, index, wide(quantised(narrow(load(span, index, LANES)))))
    total = power = 0.0
    for index in range(len(samples)):
        total, power = total + span[index], power + span[index] * span[index]
        sums[index + 1], squares[index + 1] = total, power


@inlined
def correlate(span: np.ndarray, sums: np.ndarray, squares: np.ndarray, lags: tuple[int, int], out: np.ndarray) -> None:
    """For each lag in the range, Pearson's r between the span's first `lag` samples and as many after them."""
    numbers = load(_LAG_NUMBERS, 0, _LAGS)
    for lag in range(lags[0], lags[1], _LAGS):
        products = splat(0.0, _LAGS)
        for index in range(lag):
            products += load(span, index + lag, _LAGS) * span[index]
        for extra in range(_LAGS - 1):
            products += where(numbers > extra, load(span, 2 * lag + extra, _LAGS) * span[np.uint64(lag + extra)], 0)
        count, middle, middle_power = numbers + lag, load(sums, lag, _LAGS), load(squares, lag, _LAGS)
        first, second = middle - sums[0], even_lanes(load(sums, 2 * lag, _PAIRS)) - middle
        first_spread = (middle_power - squares[0]) * count - first * first
        second_spread = (even_lanes(load(squares, 2 * lag, _PAIRS)) - middle_power) * count - second * second
        varies = minimum(first_spread, second_spread) > _FLAT * count
        store(out, lag, where(varies, (products * count - first * second) / sqrt(first_spread * second_spread), 0))


@inlined
def highest_maximum(scores: np.ndarray, lags: tuple[int, int]) -> int:
    """The lag of the highest strict maximum inside the range, or 0."""
    best, best_score = 0, -np.inf
    for lag in range(lags[0] + 1, lags[1] - 1):
        score = scores[np.uint64(lag)]
        if (score > best_score) & (score > scores[np.uint64(lag - 1)]) & (score > scores[np.uint64(lag + 1)]):
            best, best_score = lag, score
    return best


@inlined
def amplitude(span: np.ndarray, start: int, length: int) -> np.float32:
    """Peak to peak, without the cycle's first and last sample. Even at 8 kHz those left fill a vector of four."""
    lows = highs = load(span, start + length - 5, 4)
    for index in range(start + 1, start + length - 5, 4):
        lows, highs = minimum(lows, load(span, index, 4)), maximum(highs, load(span, index, 4))
    low, high = lows[0], highs[0]
    for lane in range(1, 4):
        low, high = lows[lane] if lows[lane] < low else low, highs[lane] if highs[lane] > high else high
    return np.float32(high - low)


@inlined
def log_hnr(span: np.ndarray, starts: np.ndarray, cycles: int, period: int) -> float:
    """The mean cycle's power over that of what it leaves. `starts` goes on to where the last cycle ends."""
    harmonics = noises = counts = splat(0.0, LANES)
    for index in range(2, period - 2, LANES):
        places, template = load(_LAG_NUMBERS, 0, LANES) + index, splat(0.0, LANES)
        for cycle in range(cycles):
            template += load(span, starts[cycle] + index, LANES)
        template /= cycles
        harmonics += where((places > 2) & (places < period - 2), template * template, 0)
        for cycle in range(cycles):
            inside = (places < period - 2) & (places < starts[cycle + 1] - starts[cycle] - 2)
            residue = load(span, starts[cycle] + index, LANES) - template
            noises, counts = where(inside, noises + residue * residue, noises), where(inside, counts + 1, counts)
    harmonic = noise = count = 0.0
    for lane in range(LANES):
        harmonic, noise, count = harmonic + harmonics[lane], noise + noises[lane], count + counts[lane]
    if noise == 0:
        return 0.0
    decibels = 10 * math.log10(harmonic / (period - 4) / (noise / count))
    return decibels if decibels > LEAST_HNR else LEAST_HNR
