"""Jitter, shimmer and harmonics-to-noise ratio, from pitch periods matched in the waveform."""

import math
from typing import NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import quantised
from paraboost.features.acoustics.lanes import ZERO
from paraboost.features.acoustics.subharmonics import vertex
from paraboost.jit import inlined, kernel
from paraboost.simd import load, splat, store, where

JITTER, JITTER_DDP, SHIMMER, LOG_HNR = range(4)
_LEAST_HNR = -100.0
_LEAST_CORRELATION = 0.5
_LAGS = 16  # correlated at once, a lane each
_LAG_NUMBERS = np.arange(_LAGS, dtype=np.float64)
_FLAT = 1e-10  # below one 16-bit step squared: what is left of a constant's variance is rounding


class PeriodSearch(NamedTuple):
    rate: int
    hop: int
    advance: int  # the hop rounded up
    frame_length: int
    relative: bool  # 2013: accept a period if it beats the frame's worst so far


@inlined
def _read_span(signal: np.ndarray, start: int, length: int, span: np.ndarray, sums: np.ndarray) -> None:
    """Copy samples, with running sums of them and of their squares."""
    total = squares = sums[0, 0] = sums[1, 0] = 0.0
    for index in range(length):
        sample = np.float64(quantised(signal[np.uint64(start + index)]))
        total, squares = total + sample, squares + sample * sample
        span[index], sums[0, index + 1], sums[1, index + 1] = sample, total, squares


@inlined
def _best_lag(span: np.ndarray, sums: np.ndarray, start: int, shortest: int, longest: int, scores: np.ndarray) -> int:
    """Correlate the samples from `start` with as many after them, for each lag; the highest maximum's lag, or 0."""
    for lag in range(shortest, longest, _LAGS):
        products = splat(0.0, _LAGS)
        for index in range(start, start + lag):
            products += load(span, index + lag, _LAGS) * span[np.uint64(index)]
        for extra in range(_LAGS - 1):
            product = load(span, start + 2 * lag + extra, _LAGS) * span[np.uint64(start + lag + extra)]
            products += where(load(_LAG_NUMBERS, 0, _LAGS) > extra, product, 0)
        store(scores, lag, products)
    for lag in range(shortest, longest):
        middle, end = np.uint64(start + lag), np.uint64(start + 2 * lag)
        first, second = sums[0, middle] - sums[0, start], sums[0, end] - sums[0, middle]
        first_spread = (sums[1, middle] - sums[1, start]) * lag - first * first
        second_spread = (sums[1, end] - sums[1, middle]) * lag - second * second
        varies = (first_spread > _FLAT * lag) & (second_spread > _FLAT * lag)
        covariance = scores[np.uint64(lag)] * lag - first * second
        scores[np.uint64(lag)] = covariance / math.sqrt(first_spread * second_spread) if varies else 0.0
    best, best_score = 0, -np.inf
    for lag in range(shortest + 1, longest - 1):
        score = scores[np.uint64(lag)]
        if (score > best_score) & (score > scores[np.uint64(lag - 1)]) & (score > scores[np.uint64(lag + 1)]):
            best, best_score = lag, score
    return best


@inlined
def _amplitude(span: np.ndarray, start: int, length: int) -> float:
    low = high = span[start + 1]
    for index in range(start + 2, start + length - 1):
        sample = span[np.uint64(index)]
        low, high = sample if sample < low else low, sample if sample > high else high
    return np.float32(high - low)


@inlined
def _log_hnr(span: np.ndarray, starts: np.ndarray, cycles: int, period: int, template: np.ndarray) -> float:
    """`starts` holds where each cycle starts, and then where the last one ends."""
    harmonic = noise = 0.0
    for index in range(2, period - 2):
        total = 0.0
        for cycle in range(cycles):
            total += span[np.uint64(starts[cycle] + index)]
        template[index] = total / cycles
        harmonic += template[index] * template[index] * (index > 2)
    count = 0
    for cycle in range(cycles):
        length = starts[cycle + 1] - starts[cycle]
        for index in range(2, (length if length < period else period) - 2):
            residue = span[np.uint64(starts[cycle] + index)] - template[index]
            noise += residue * residue
            count += 1
    if noise == 0:
        return 0.0
    decibels = 10 * math.log10(harmonic / (period - 4) / (noise / count))
    return decibels if decibels > _LEAST_HNR else _LEAST_HNR


@inlined
def _capped(ratio: float) -> float:
    return ratio if ratio < 1 else np.float32(1)


@kernel
def voice_quality(signal: np.ndarray, pitches: np.ndarray, search: PeriodSearch, out: np.ndarray) -> None:
    """Write the four rows, given each frame's pitch: 0 or within the candidates' limits."""
    rate, hop, advance, frame_length, relative = search
    room = 2 * frame_length  # the backlog stays under three of the longest periods
    span, scores, template = np.zeros(room + 2 * _LAGS), np.empty(room), np.empty(room)
    sums, starts = np.empty((2, room + 1)), np.empty(room, np.int64)
    backlog, last_period, last_change, jitter, jitter_ddp, shimmer = 0, ZERO, ZERO, ZERO, ZERO, ZERO
    for frame in range(len(pitches)):
        log_hnr = _LEAST_HNR
        if pitches[frame] == 0:
            backlog, last_period, last_change, jitter, jitter_ddp, shimmer = 0, ZERO, ZERO, ZERO, ZERO, ZERO
        else:
            expected = rate / np.float64(pitches[frame])
            usual, shortest, longest = int(expected + 0.5), int(0.75 * expected), math.ceil(1.25 * expected)
            due, reach = advance + backlog, backlog if advance == hop else 0
            length = min(max(due, 2 * longest + 2), frame_length + reach, room)
            _read_span(signal, frame * hop - reach, length, span, sums)
            offset = consumed = cycles = step = accepted = changes = bends = 0
            periods = change_sum = bend_sum = swing = level = ZERO
            worst = np.float32(np.inf)
            while offset < length - 2 * longest - 1:
                lag = _best_lag(span, sums, offset, shortest, longest, scores)
                if lag:
                    starts[cycles] = offset
                    cycles += 1
                    shift, score = vertex(scores[lag - 1], scores[lag], scores[lag + 1])
                    worst = np.float32(score) if score < worst else worst  # the rounding decides, as in openSMILE
                    if score > (worst if relative else _LEAST_CORRELATION):
                        period = np.float32((lag + shift) / rate)
                        if last_period > 0:
                            change = abs(period - last_period)
                            if last_change > 0:
                                bend_sum, bends = bend_sum + abs(change - last_change), bends + 1
                            change_sum, changes, last_change = change_sum + change, changes + 1, change
                        last_period = period
                        periods, accepted = periods + last_period, accepted + 1
                        first, second = _amplitude(span, offset, lag), _amplitude(span, offset + lag, lag)
                        swing, level = swing + abs(first - second), level + (first + second) / np.float32(2)
                step = lag if lag else usual
                offset += step
                consumed = offset if offset < due - 1 else consumed
            backlog = due - consumed
            starts[cycles], starts[cycles + 1] = offset, offset + step
            log_hnr = _log_hnr(span, starts, cycles + 1, usual, template)
            if accepted:
                jitter = (
                    _capped(change_sum / np.float32(changes) / (periods / np.float32(accepted))) if changes else ZERO
                )
                jitter_ddp = _capped(bend_sum / np.float32(bends) / (periods / np.float32(accepted))) if bends else ZERO
                shimmer = _capped(swing / np.float32(accepted) / (level / np.float32(accepted))) if level > 0 else ZERO
        out[JITTER, frame], out[JITTER_DDP, frame], out[SHIMMER, frame] = jitter, jitter_ddp, shimmer
        out[LOG_HNR, frame] = log_hnr
