"""Jitter, shimmer and harmonics-to-noise ratio, from pitch periods matched in the waveform.

Jitter and shimmer are float32 in openSMILE's order of operations: they repeat, and rounding decides their ties.
"""

import math
from typing import NamedTuple

import numpy as np

from paraboost.features.acoustics.cycles import (
    LEAST_HNR,
    OVERRUN,
    amplitude,
    correlate,
    highest_maximum,
    log_hnr,
    read_span,
)
from paraboost.features.acoustics.framing import FRAME_SECONDS, Framing
from paraboost.features.acoustics.lanes import ZERO
from paraboost.features.acoustics.subharmonics import vertex
from paraboost.kernels.jit import borrowing_kernel, inlined

JITTER, JITTER_DDP, SHIMMER, LOG_HNR = range(4)
_PERIOD, _SWING, _LEVEL = range(3)  # of an accepted cycle: seconds, change of amplitude to the next, their mean
_LEAST_CORRELATION = 0.5


class PeriodRules(NamedTuple):
    """Where the feature sets differ. The defaults are those of ComParE 2016."""

    leeway: float = 0.25  # a period is sought this far either side of the pitch's own, as a share of it
    relative: bool = False  # a period counts if it correlates better than its frame's worst so far, as in 2013
    with_hnr: bool = True  # otherwise that row is left at its least


def voice_quality(
    signal: np.ndarray, pitches: np.ndarray, frames: Framing, rules: PeriodRules, out: np.ndarray
) -> None:
    """Write the four rows, given each frame's pitch: 0 or within the candidates' limits."""
    room = 2 * len(frames.window) + OVERRUN  # a span is a hop and a backlog of under three periods
    scratch = np.zeros((4, room)), np.empty(room, np.int64), np.empty((room, 3), np.float32)
    sizes = frames.rate, frames.hop, math.ceil(FRAME_SECONDS * frames.rate), len(frames.window)
    _follow_cycles(signal, pitches, sizes, tuple(rules), scratch, out)


@inlined
def _ratio(part: np.float32, parts: int, whole: np.float32, wholes: int) -> np.float32:
    """One mean over another, capped at 1."""
    if parts == 0 or whole == 0:
        return ZERO
    ratio = part / np.float32(parts) / (whole / np.float32(wholes))
    return ratio if ratio < 1 else np.float32(1)


@inlined
def _perturbations(accepted: np.ndarray, history: tuple, out: np.ndarray, frame: int) -> tuple:
    """Write a frame's jitters and shimmer. `history`, which is returned anew, is the latest period and change."""
    period, change = history
    periods = change_sum = bend_sum = swing = level = ZERO
    changes = bends = np.int64(0)
    for cycle in range(len(accepted)):
        if period > 0:
            earlier, change = change, abs(accepted[cycle, _PERIOD] - period)
            change_sum, changes = change_sum + change, changes + 1
            if earlier > 0:
                bend_sum, bends = bend_sum + abs(change - earlier), bends + 1
        period = accepted[cycle, _PERIOD]
        periods, swing, level = periods + period, swing + accepted[cycle, _SWING], level + accepted[cycle, _LEVEL]
    out[JITTER, frame] = _ratio(change_sum, changes, periods, len(accepted))
    out[JITTER_DDP, frame] = _ratio(bend_sum, bends, periods, len(accepted))
    out[SHIMMER, frame] = _ratio(swing, len(accepted), level, len(accepted))
    return period, change


@borrowing_kernel
def _follow_cycles(
    signal: np.ndarray, pitches: np.ndarray, sizes: tuple, rules: tuple, scratch: tuple, out: np.ndarray
) -> None:
    rate, hop, advance, frame_length = sizes
    leeway, relative, with_hnr = rules
    rows, starts, accepted = scratch
    span, sums, squares, scores = rows[0], rows[1], rows[2], rows[3]
    backlog, history = 0, (ZERO, ZERO)
    for frame in range(len(pitches)):
        for row in range(LOG_HNR):  # a voiced frame without an accepted period repeats the one before
            out[row, frame] = out[row, frame - 1] if frame and pitches[frame] else ZERO
        if pitches[frame] == 0:
            backlog, history, out[LOG_HNR, frame] = 0, (ZERO, ZERO), LEAST_HNR
            continue
        expected = rate / np.float64(pitches[frame])
        usual, lags = np.int64(expected + 0.5), (np.int64((1 - leeway) * expected), math.ceil((1 + leeway) * expected))
        due, reach = advance + backlog, backlog if advance == hop else 0
        length = due if due > 2 * lags[1] + 2 else 2 * lags[1] + 2
        length = length if length < frame_length + reach else frame_length + reach
        read_span(signal[frame * hop - reach : frame * hop - reach + length], span, sums, squares)
        offset = consumed = cycles = step = count = np.int64(0)
        worst = np.float32(np.inf)
        while offset < length - 2 * lags[1] - 1:
            correlate(span[offset:], sums[offset:], squares[offset:], lags, scores)
            lag = highest_maximum(scores, lags)
            if lag:
                starts[cycles], cycles = offset, cycles + 1
                shift, score = vertex(scores[lag - 1], scores[lag], scores[lag + 1])
                worst = np.float32(score) if score < worst else worst  # the rounding decides, as in openSMILE
                if score > (worst if relative else _LEAST_CORRELATION):
                    first, second = amplitude(span, offset, lag), amplitude(span, offset + lag, lag)
                    accepted[count, _PERIOD], accepted[count, _SWING] = (lag + shift) / rate, abs(first - second)
                    accepted[count, _LEVEL], count = (first + second) / 2, count + 1
            step = lag if lag else usual
            offset += step
            consumed = offset if offset < due - 1 else consumed
        backlog = due - consumed
        starts[cycles], starts[cycles + 1] = offset, offset + step
        out[LOG_HNR, frame] = log_hnr(span, starts, cycles + 1, usual) if with_hnr else LEAST_HNR
        if count:
            history = _perturbations(accepted[:count], history, out, frame)
