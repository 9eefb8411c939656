"""Mel bands and their cepstrum."""

import math
from typing import NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import FULL_SCALE, Framing, nearest
from paraboost.features.acoustics.lanes import LANES, ZERO, log
from paraboost.kernels.jit import fast_kernel
from paraboost.kernels.simd import load, maximum, splat, store

BANDS = 26
_HIGHEST_HZ = 8000
_LEAST_POWER = 9.3e-10
_LOG_FULL_POWER = 2 * math.log(FULL_SCALE)
_LIFTER = 22


class MelBank(NamedTuple):
    centres_hz: np.ndarray
    weights: np.ndarray  # (band, bin)
    starts: np.ndarray  # each band's first bin
    stops: np.ndarray
    cosines: np.ndarray  # (order, band), liftered


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(hertz / 700)


def mel_bank(frames: Framing, lowest_hz: float, orders: int) -> MelBank:
    frequencies = frames.frequencies
    highest_hz = min(_HIGHEST_HZ, frequencies[-1])
    points, spacing = np.linspace(_mel(lowest_hz), _mel(highest_hz), BANDS + 2, retstep=True)
    weights = np.maximum(0, 1 - abs(_mel(frequencies) - points[1:-1, None]) / spacing)
    weights[:, : nearest(lowest_hz / frames.bin_hz) + 1] = weights[:, nearest(highest_hz / frames.bin_hz) :] = 0
    starts = (weights > 0).argmax(axis=1)
    order = np.arange(1, orders + 1)[:, None]
    lifter = 1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER)
    cosines = lifter * math.sqrt(2 / BANDS) * np.cos(np.pi * order * (np.arange(BANDS) + 0.5) / BANDS)
    centres_hz = 700 * np.expm1(points[1:-1] / 1127)
    stops = starts + (weights > 0).sum(axis=1)
    return MelBank(centres_hz, weights.astype(np.float32), starts, stops, cosines.astype(np.float32))


@fast_kernel
def cepstra(magnitudes: np.ndarray, bank: MelBank, first: int, log_bands: np.ndarray, mfcc: np.ndarray) -> None:
    """Write each band's log power and the cepstral coefficients, a row each, from column `first`."""
    _, weights, starts, stops, cosines = bank
    bins, width = weights.shape[1], mfcc.shape[1]
    for group in range(len(magnitudes) // (bins * LANES)):
        column = first + group * LANES
        for band in range(BANDS):
            power = splat(ZERO, LANES)
            for index in range(starts[band], stops[band]):
                magnitude = load(magnitudes, (group * bins + index) * LANES, LANES)
                power += magnitude * magnitude * weights[band, np.uint64(index)]
            store(log_bands, band * width + column, log(maximum(power, _LEAST_POWER)))
        for order in range(len(cosines)):
            total = splat(ZERO, LANES)
            for band in range(cosines.shape[1]):
                level = load(log_bands, band * width + column, LANES) + _LOG_FULL_POWER
                total += maximum(level, 0) * cosines[order, band]
            store(mfcc, order * width + column, total)
