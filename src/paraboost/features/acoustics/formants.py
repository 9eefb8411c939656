"""eGeMAPS's "formants": each frame is resampled to 11 kHz, predicted linearly, and a polynomial of that is solved.

As in openSMILE the polynomial has the wrong signs, so its roots are not the resonances of the vocal tract.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO, any_lane, padded, wide
from paraboost.kernels.jit import fast_kernel, inlined, pasted
from paraboost.kernels.simd import load, splat, store, where

ORDER = 11
FORMANTS = 3
_RATE, _SAMPLES, _BINS = 11000, 220, 110
_LOWEST_HZ, _HIGHEST_HZ = 50, 5450
_AT_ONCE = 10  # new samples summed side by side, which fills the registers
_MOST_STEPS = 100
_SETTLED = 1e-3  # a step cubes the error, so after one this small nothing is left that float32 would show
# At speech's usual radius, and unlike their own mirror image, or they could never split into real roots and pairs.
_GUESSES = (0.7 * np.exp(1j * (2 * np.pi * np.arange(ORDER) / ORDER + 0.15))).view(np.float64)


class Resampler(NamedTuple):
    offsets: np.ndarray  # where in a block each sample of its first frame lies
    weights: np.ndarray  # (run of new samples, old sample, place in the run)


def resampler(frames: Framing) -> Resampler:
    """The window, the padding and the sum over the spectrum's lowest bins, as one linear map."""
    length, size = len(frames.window), frames.fft_size
    old, new = np.arange(length) + (size - length) // 2, np.arange(_SAMPLES) * length / _SAMPLES
    # The sum of cos(k * angle) over the bins k, in closed form.
    turns = (new[None, :] - old[:, None]) / size
    sums = _BINS * np.sinc(_BINS * turns) / np.sinc(turns) * np.cos(np.pi * (_BINS - 1) * turns)
    weights = (2 / size * sums * frames.window[:, None]).reshape(length, -1, _AT_ONCE).swapaxes(0, 1)
    return Resampler(frames.offsets, np.ascontiguousarray(weights, np.float32))


@pasted
def _autocorrelate(samples: np.ndarray, correlations: np.ndarray) -> None:
    """Four lags at once. Prediction is ill-conditioned, so from here on all is float64."""
    for lag in range(0, (ORDER + 1) * LANES, 4 * LANES):
        a = b = c = d = splat(0.0, LANES)
        for place in range(0, _SAMPLES * LANES, LANES):
            sample, later = load(samples, place, LANES), place + lag
            a += sample * load(samples, later, LANES)
            b += sample * load(samples, later + LANES, LANES)
            c += sample * load(samples, later + 2 * LANES, LANES)
            d += sample * load(samples, later + 3 * LANES, LANES)
        for place, total in enumerate((a, b, c, d)):
            store(correlations, lag + place * LANES, total)


@inlined
def _levinson(correlations: np.ndarray, coefficients: np.ndarray) -> None:
    """Fill (order, lane) from (lag, lane). A silent lane gets zeros."""
    error = load(correlations, 0, LANES)
    for order in range(ORDER):
        total = load(correlations, (order + 1) * LANES, LANES)
        for index in range(order):
            total += load(coefficients, index * LANES, LANES) * load(correlations, (order - index) * LANES, LANES)
        reflection = where(error > 0, -total / error, 0)
        for index in range((order + 1) // 2):
            low, high = index * LANES, (order - 1 - index) * LANES
            lower, higher = load(coefficients, low, LANES), load(coefficients, high, LANES)
            store(coefficients, low, lower + reflection * higher)
            store(coefficients, high, higher + reflection * lower)
        store(coefficients, order * LANES, reflection)
        error *= 1 - reflection * reflection


@pasted
def _resample(frames: np.ndarray, weights: np.ndarray, samples: np.ndarray) -> None:
    """From (old sample, lane) to (new sample, lane)."""
    for run in range(len(weights)):
        a = b = c = d = e = f = g = h = i = j = splat(ZERO, LANES)
        for index in range(weights.shape[1]):
            old, row = load(frames, index * LANES, LANES), weights[run, np.uint64(index)]
            a, b, c, d, e = a + old * row[0], b + old * row[1], c + old * row[2], d + old * row[3], e + old * row[4]
            f, g, h, i, j = f + old * row[5], g + old * row[6], h + old * row[7], i + old * row[8], j + old * row[9]
        for place, new in enumerate((a, b, c, d, e, f, g, h, i, j)):
            store(samples, (run * _AT_ONCE + place) * LANES, wide(new))


@fast_kernel
def predictors(block: np.ndarray, plan: Resampler, columns: np.ndarray) -> np.ndarray:
    """The prediction coefficients, as (frame, order), of the frames that begin in these columns of a block."""
    offsets, weights = plan
    frames, samples = np.zeros(len(offsets) * LANES, np.float32), np.zeros((_SAMPLES + ORDER) * LANES)
    correlations, coefficients = np.empty((ORDER + 1) * LANES), np.empty(ORDER * LANES)
    out = np.empty((len(columns), ORDER))
    for first in range(0, len(columns), LANES):
        lanes = min(LANES, len(columns) - first)
        if lanes == LANES and columns[first + LANES - 1] - columns[first] == LANES - 1:  # neighbours load as one
            for index in range(len(offsets)):
                store(frames, index * LANES, load(block, offsets[index] + columns[first], LANES))
        else:
            for lane in range(lanes):
                for index in range(len(offsets)):
                    frames[index * LANES + lane] = block[np.uint64(offsets[index] + columns[first + lane])]
        _resample(frames, weights, samples)
        _autocorrelate(samples, correlations)
        _levinson(correlations, coefficients)
        for lane in range(lanes):
            for order in range(ORDER):
                out[first + lane, order] = coefficients[order * LANES + lane]
    return out


@pasted
def _aberth_step(terms: np.ndarray, real: np.ndarray, imaginary: np.ndarray, root: int) -> Any:
    """Move one root by Newton's step, repelled by the others. Returns the square of the distance moved."""
    x, y = load(real, root * LANES, LANES), load(imaginary, root * LANES, LANES)
    value_im = slope_re = slope_im = push_re = push_im = splat(0.0, LANES)
    value_re = splat(1.0, LANES)
    for index in range(ORDER):
        slope_re, slope_im = slope_re * x + (value_re - slope_im * y), slope_re * y + (value_im + slope_im * x)
        term = load(terms, index * LANES, LANES)
        value_re, value_im = value_re * x + (term - value_im * y), value_re * y + value_im * x
        if index != root:
            across, up = x - load(real, index * LANES, LANES), y - load(imaginary, index * LANES, LANES)
            scale = 1 / (across * across + up * up)
            push_re, push_im = push_re + across * scale, push_im - up * scale
    below_re = slope_re - (value_re * push_re - value_im * push_im)
    below_im = slope_im - (value_re * push_im + value_im * push_re)
    scale = 1 / (below_re * below_re + below_im * below_im)
    step_re = (value_re * below_re + value_im * below_im) * scale
    step_im = (value_im * below_re - value_re * below_im) * scale
    store(real, root * LANES, x - step_re)
    store(imaginary, root * LANES, y - step_im)
    return step_re * step_re + step_im * step_im


@inlined
def _note_lowest(real: np.ndarray, imaginary: np.ndarray, lane: int, out: np.ndarray) -> None:
    """Fill `out`, which starts as zeros, with frequency and bandwidth of the lane's lowest roots, in order."""
    filled = 0
    for place in range(lane, ORDER * LANES, LANES):
        x, y = real[place], imaginary[place]
        hertz = math.atan2(y, x) * (_RATE / (2 * math.pi)) if y > 0 else 0.0
        if not _LOWEST_HZ <= hertz <= _HIGHEST_HZ or (filled == FORMANTS and hertz >= out[FORMANTS - 1, 0]):
            continue
        rank = filled if filled < FORMANTS else FORMANTS - 1
        filled = rank + 1
        while rank and out[rank - 1, 0] > hertz:
            out[rank, 0], out[rank, 1] = out[rank - 1, 0], out[rank - 1, 1]
            rank -= 1
        out[rank, 0], out[rank, 1] = hertz, abs(math.log(x * x + y * y)) * (_RATE / (2 * math.pi))


@fast_kernel
def _solve(coefficients: np.ndarray, out: np.ndarray) -> None:
    terms, real, imaginary = np.empty(ORDER * LANES), np.empty(ORDER * LANES), np.empty(ORDER * LANES)
    for first in range(0, len(coefficients), LANES):
        for index in range(ORDER):
            store(real, index * LANES, splat(_GUESSES[2 * index], LANES))
            store(imaginary, index * LANES, splat(_GUESSES[2 * index + 1], LANES))
            for lane in range(LANES):
                terms[index * LANES + lane] = -coefficients[first + lane, index]
        for _ in range(_MOST_STEPS):
            moved = splat(0.0, LANES)
            for root in range(ORDER):
                moved += _aberth_step(terms, real, imaginary, root)
            if not any_lane(moved > _SETTLED * _SETTLED):
                break
        for lane in range(LANES):
            if coefficients[first + lane, 0] != 0:  # a silent frame has no formants
                _note_lowest(real, imaginary, lane, out[first + lane])


def formants(coefficients: np.ndarray) -> np.ndarray:
    """From (frame, order) to (frame, formant, frequency and bandwidth). Both are 0 for a missing formant."""
    rows = np.minimum(np.arange(padded(len(coefficients))), len(coefficients) - 1)
    out = np.zeros((len(rows), FORMANTS, 2), np.float32)
    _solve(coefficients[rows], out)
    return out[: len(coefficients)]
