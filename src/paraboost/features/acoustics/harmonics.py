"""eGeMAPS's descriptors of a voiced frame's harmonics: their ratio to noise, and their levels.

As in openSMILE, "H1" is the second harmonic and "H2" the third.
"""

import math

import numpy as np

from paraboost.features.acoustics.formants import FORMANTS
from paraboost.features.acoustics.lanes import LANES
from paraboost.features.acoustics.subharmonics import vertex
from paraboost.kernels.jit import borrowing_kernel, inlined, kernel

H1_H2, H1_A3, F1_FREQUENCY, F1_BANDWIDTH, F1_LEVEL = range(5)
ROWS_A_FORMANT = 3
NO_LEVEL = -201.0  # of a formant in an unvoiced frame, and of a harmonic that is its neighbour over again
_LEAST_LEVEL = -200.0
_HARMONICS = 100
_MISSING, _DUPLICATE = 0, -1  # in place of a harmonic's bin
_LEAST_RATIO, _GREATEST_RATIO = 1e-9, 1e11


@inlined
def _size(values: np.ndarray, start: int, index: int) -> np.float32:
    """The absolute value at an index of one frame, among frames laid out as (index, lane)."""
    return abs(values[np.uint64(start + index * LANES)])


@inlined
def _nearest_maximum(values: np.ndarray, start: int, centre: int, limits: tuple[int, int], side: int) -> int:
    """The index of the strict maximum nearest to `centre` within the limits, or 0. A tie goes to `side`, 1 or -1."""
    low, high = limits
    for distance in range(max(centre - low, high - centre) + 1):
        for index in (centre + side * distance, centre - side * distance):
            if low <= index <= high:
                size = _size(values, start, index)
                if (size > _size(values, start, index - 1)) & (size > _size(values, start, index + 1)):
                    return index
    return _MISSING


@borrowing_kernel
def harmonics_to_noise(correlations: np.ndarray, pitches: np.ndarray, lags: int, rate: float, out: np.ndarray) -> None:
    """In dB, from the autocorrelation's peak nearest the pitch period. Unvoiced frames are left as they are."""
    for frame in range(len(pitches)):
        if pitches[frame] == 0:
            continue
        start = frame // LANES * lags * LANES + frame % LANES
        lag = _nearest_maximum(correlations, start, np.int64(rate / pitches[frame]), (1, lags - 2), -1)
        if lag:
            harmonic = np.float64(_size(correlations, start, lag))
            noise = _size(correlations, start, 0) - harmonic
            ratio = harmonic / noise if noise else _GREATEST_RATIO
            out[frame] = 10 * math.log10(min(max(ratio, _LEAST_RATIO), _GREATEST_RATIO))


@inlined
def _find_harmonics(magnitudes: np.ndarray, start: int, bins: int, spacing: float, found: np.ndarray) -> None:
    """Fill in each harmonic's bin from `found[1]` on, given the pitch in bins."""
    previous = _MISSING
    for harmonic in range(1, len(found)):
        low, centre = np.int64((harmonic - 0.5) * spacing + 0.5), np.int64(harmonic * spacing + 0.5)
        high = np.int64((harmonic + 0.5) * spacing + 0.5) if (harmonic + 0.5) * spacing < bins - 1 else centre
        index = _MISSING
        if harmonic * spacing < bins - 1:
            index = _nearest_maximum(magnitudes, start, centre, (max(low, 1), min(high, bins - 2)), 1)
        found[harmonic] = _DUPLICATE if index != _MISSING and index == previous else index
        previous = index


@inlined
def _refined(magnitudes: np.ndarray, start: int, index: int) -> tuple[float, float]:
    """A peak's place in bins, and its height."""
    left, right = np.float64(_size(magnitudes, start, index - 1)), np.float64(_size(magnitudes, start, index + 1))
    offset, height = vertex(left, np.float64(_size(magnitudes, start, index)), right)
    return index + offset, height


@inlined
def _level(magnitudes: np.ndarray, start: int, found: np.ndarray, harmonic: int) -> float:
    """In dB above the first harmonic."""
    if harmonic == 1:
        return 0.0
    if found[1] == _MISSING or found[harmonic] == _DUPLICATE:
        return NO_LEVEL
    if found[harmonic] == _MISSING:
        return _LEAST_LEVEL
    height = _refined(magnitudes, start, found[harmonic])[1]
    return max(_LEAST_LEVEL, 20 * math.log10(height / _size(magnitudes, start, found[1])))


@inlined
def _strongest_near(magnitudes: np.ndarray, start: int, found: np.ndarray, place: float) -> int:
    """The strongest harmonic within a fifth of `place`, in bins, or 0."""
    best, best_size, low, high = 0, np.float32(0), 0.8 * place, 1.2 * place
    for harmonic in range(1, len(found)):
        index = found[harmonic]
        # Refining moves a peak by under a bin, so it is spared for those that are further off.
        if index <= 0 or not low - 1 < index < high + 1:
            continue
        size = _size(magnitudes, start, index)
        if size > best_size and low <= _refined(magnitudes, start, index)[0] <= high:
            best, best_size = harmonic, size
    return best


@inlined
def _clipped(level: float) -> float:
    return min(max(level, NO_LEVEL), -NO_LEVEL)


@kernel
def harmonic_levels(
    magnitudes: np.ndarray, pitches: np.ndarray, bins: int, bin_hz: float, first: int, out: np.ndarray
) -> None:
    """Write the voiced frames' levels from column `first`, in rows that already hold the formants' frequencies."""
    room = np.empty(_HARMONICS + 1, np.int64)
    for frame in range(len(pitches)):
        if pitches[frame] == 0:
            continue
        start, column, pitch = frame // LANES * bins * LANES + frame % LANES, first + frame, np.float64(pitches[frame])
        highest = np.float32(0)
        for formant in range(FORMANTS):
            highest = max(highest, out[F1_FREQUENCY + formant * ROWS_A_FORMANT, column])
        found = room[: np.int64(1.2 * highest / pitch) + 4]  # no later harmonic is near a formant
        _find_harmonics(magnitudes, start, bins, pitch / bin_hz, found)
        harmonic, level = 0, 0.0
        for row in range(0, FORMANTS * ROWS_A_FORMANT, ROWS_A_FORMANT):
            harmonic = _strongest_near(magnitudes, start, found, out[F1_FREQUENCY + row, column] / bin_hz)
            level = _level(magnitudes, start, found, harmonic) if harmonic else 0.0
            out[F1_LEVEL + row, column] = level
        second = _level(magnitudes, start, found, 2)
        out[H1_H2, column] = _clipped(second - _level(magnitudes, start, found, 3))
        out[H1_A3, column] = _clipped(second - level if harmonic else second + NO_LEVEL)
