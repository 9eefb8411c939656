"""Pitch candidates by subharmonic summation on a log-frequency spectrum."""

import math
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO, any_lane
from paraboost.kernels.jit import fast_kernel, inlined, kernel
from paraboost.kernels.simd import load, maximum, minimum, splat, store, where

SLOTS = 6
_AXIS_START = math.log2(25)
_HARMONICS = 15
_GAINS = (0.85 ** np.arange(_HARMONICS) / _HARMONICS).astype(np.float32)
_ALL_SLOTS = SLOTS * LANES
_RUN = 4 * LANES  # four points are summed at once, so that no addition waits for the one before


class OctaveAxis(NamedTuple):
    """A natural cubic spline from the bins to as many points equally spaced in octaves."""

    elimination: np.ndarray  # (bin, 4): its tridiagonal system, which depends on the knots alone, already factored
    knots: np.ndarray  # the bin below each point
    blend: np.ndarray  # (point, 4): the weights of two bins' values and curvatures
    shifts: np.ndarray  # points from a pitch to each of its harmonics
    octaves_a_point: float
    limits: tuple[float, float]  # of a candidate's pitch, in octaves


def _elimination(gaps: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(gaps) + 1, 4))
    for knot in range(1, len(gaps)):
        left, right = gaps[knot - 1], gaps[knot]
        pivot = 2 * (left + right) - left * rows[knot - 1, 3]
        rows[knot] = 6 / right / pivot, 6 / left / pivot, left / pivot, right / pivot
    return rows


def octave_axis(frames: Framing, lowest_hz: float = 52, highest_hz: float = 620) -> OctaveAxis:
    """The default limits of the pitch are ComParE's."""
    octaves = np.log2(np.maximum(frames.frequencies, frames.bin_hz / 2))
    count, gaps = len(octaves), np.diff(octaves)
    points, step = np.linspace(_AXIS_START, octaves[-1], count, retstep=True)
    knots = np.minimum(np.searchsorted(octaves, points, side="right") - 1, count - 2)
    upper = (points - octaves[knots]) / gaps[knots]
    lower, bend = 1 - upper, gaps[knots] ** 2 / 6
    density = count / (octaves[-1] - _AXIS_START)
    hearing = 0.5 + np.arctan(3 * (np.arange(count) + 2 - density * math.log2(1.3)) / density) / np.pi
    blend = np.column_stack([lower, upper, (lower**3 - lower) * bend, (upper**3 - upper) * bend]) * hearing[:, None]
    shifts = np.floor(density * np.log2(np.arange(1, _HARMONICS + 1))).astype(np.int64)
    elimination, limits = _elimination(gaps).astype(np.float32), (math.log2(lowest_hz), math.log2(highest_hz))
    return OctaveAxis(elimination, knots, blend.astype(np.float32), shifts, float(step), limits)


@inlined
def _isolate_peaks(magnitudes: np.ndarray, start: int, bins: int, out: np.ndarray) -> None:
    """Silence what lies between peaks and over two bins from any, then smooth. `out` has room for two bins more."""
    zero = splat(ZERO, LANES)
    far = zero + bins
    last_peak = -far
    current = load(magnitudes, start, LANES)
    left = current
    for index in range(bins):
        right = load(magnitudes, start + (index + 1) * LANES, LANES) if index + 1 < bins else zero
        peak = (current > left) & (current >= right) if index else current > right
        last_peak = where(peak, index, last_peak)
        store(out, index * LANES, last_peak)
        left, current = current, right
    next_peak, right, current = far + far, zero, zero
    for index in range(bins - 1, -1, -1):
        latest_peak = load(out, index * LANES, LANES)
        next_peak = where(latest_peak == index, index, next_peak)
        between = (latest_peak >= 0) & (latest_peak < index - 2) & (next_peak > index + 2) & (next_peak < far)
        left = where(between, 0, load(magnitudes, start + index * LANES, LANES))
        store(out, (index + 1) * LANES, (left + 2 * current + right) * 0.25 if index + 2 < bins else current)
        right, current = current, left
    store(out, 0, (2 * current + right) * 0.25)


@fast_kernel
def harmonic_sums(magnitudes: np.ndarray, axis: OctaveAxis) -> None:
    """Replace each spectrum by the sum of its harmonics at every point of the octave axis."""
    elimination, knots, blend, shifts, _, _ = axis
    bins, zero = len(knots), splat(ZERO, LANES)
    values = np.empty((bins + 4) * LANES, np.float32)
    curvatures = np.empty(bins * LANES, np.float32)
    spectrum = np.empty((bins + shifts[-1] + 4) * LANES, np.float32)
    for index in range(bins * LANES, len(spectrum)):
        spectrum[index] = 0
    for group in range(len(magnitudes) // (bins * LANES)):
        start = group * bins * LANES
        _isolate_peaks(magnitudes, start, bins, values)
        running = zero
        for index in range(1, bins - 1):
            value = load(values, index * LANES, LANES)
            rise = (load(values, (index + 1) * LANES, LANES) - value) * elimination[index, 0]
            rise -= (value - load(values, (index - 1) * LANES, LANES)) * elimination[index, 1]
            running = rise - running * elimination[index, 2]
            store(curvatures, index * LANES, running)
        running = zero
        store(curvatures, 0, zero)
        store(curvatures, (bins - 1) * LANES, zero)
        for index in range(bins - 2, 0, -1):
            running = load(curvatures, index * LANES, LANES) - running * elimination[index, 3]
            store(curvatures, index * LANES, running)
        for point in range(bins):
            knot = knots[point] * LANES
            value = load(values, knot, LANES) * blend[point, 0] + load(values, knot + LANES, LANES) * blend[point, 1]
            value += load(curvatures, knot, LANES) * blend[point, 2]
            value += load(curvatures, knot + LANES, LANES) * blend[point, 3]
            store(spectrum, point * LANES, maximum(value, 0))
        for place in range(0, (bins - 1) * LANES, _RUN):
            total = splat(ZERO, _RUN)
            for harmonic in range(_HARMONICS):
                total += load(spectrum, place + shifts[harmonic] * LANES, _RUN) * _GAINS[harmonic]
            store(magnitudes, start + place, total)
        last = (bins - 1) * LANES  # has no harmonic on the axis
        store(magnitudes, start + last, load(spectrum, last, LANES) * _GAINS[0])


@inlined
def vertex(left: float, middle: float, right: float) -> tuple[float, float]:
    """The offset and height of the parabola through a maximum and its neighbours."""
    offset = 0.5 * (right - left) / ((middle - left) + (middle - right))
    return offset, middle + 0.25 * (right - left) * offset


@inlined
def _highest_maxima(sums: np.ndarray, start: int, bins: int, heights: np.ndarray, points: np.ndarray) -> Any:
    """Fill (slot, lane) with the highest maxima, highest first, and then zeros. Returns the mean of the sums."""
    store(heights, 0, splat(ZERO, _ALL_SLOTS))
    store(points, 0, splat(ZERO, _ALL_SLOTS))
    total = left = load(sums, start, LANES)
    for index in range(1, bins, 2):  # of two neighbours, only the higher can be a maximum
        first, second = load(sums, start + index * LANES, LANES), load(sums, start + (index + 1) * LANES, LANES)
        right = load(sums, start + (index + 2) * LANES, LANES) if index + 2 < bins else second + np.inf
        # A tie at the top is an accident of rounding, and must not cost a frame its pitch.
        height = where(first >= second, where(first > left, first, 0), where(second >= right, second, 0))
        point = where(first >= second, splat(np.float32(index), LANES), index + 1)
        total, left = total + (first + second), second
        if any_lane(height > load(heights, (SLOTS - 1) * LANES, LANES)):
            for place in range(0, _ALL_SLOTS, LANES):
                held_height, held_point = load(heights, place, LANES), load(points, place, LANES)
                higher = height > held_height
                store(heights, place, maximum(height, held_height))
                store(points, place, where(higher, point, held_point))
                height, point = minimum(height, held_height), where(higher, held_point, point)
    return total / bins


@kernel
def pick_candidates(sums: np.ndarray, axis: OctaveAxis, pitches: np.ndarray, voicings: np.ndarray) -> None:
    """Fill each frame's slots, which start as zeros, from the highest maxima of its harmonic sums."""
    bins, step = len(axis.knots), axis.octaves_a_point
    heights, points = np.empty(SLOTS * LANES, np.float32), np.empty(SLOTS * LANES, np.float32)
    for group in range(len(sums) // (bins * LANES)):
        means = _highest_maxima(sums, group * bins * LANES, bins, heights, points)
        for lane in range(LANES):
            frame, filled, best, best_height = group * LANES + lane, 0, 0, 0.0
            for slot in range(SLOTS):
                index = np.int64(points[slot * LANES + lane])
                if index == 0:
                    break
                place = (group * bins + index) * LANES + lane
                left, right = np.float64(sums[place - LANES]), np.float64(sums[place + LANES])
                offset, height = vertex(left, np.float64(sums[place]), right)
                octave = _AXIS_START + (index + offset) * step
                if axis.limits[0] <= octave <= axis.limits[1]:
                    pitches[frame, filled] = math.exp2(octave)
                    voicings[frame, filled] = 1 - means[lane] / height if means[lane] < height else 0.0
                    if height > best_height:
                        best, best_height = filled, height
                    filled += 1
            pitches[frame, 0], pitches[frame, best] = pitches[frame, best], pitches[frame, 0]
            voicings[frame, 0], voicings[frame, best] = voicings[frame, best], voicings[frame, 0]
