"""Loudness and the RASTA-filtered auditory spectrum."""

import math

import numpy as np

from paraboost.features.acoustics.mel import BANDS, MelBank
from paraboost.kernels.jit import borrowing_kernel

_COMPRESSION = 0.33
_SETTLING_FRAMES = 5
_POLE = 1 - math.sin(0.02 * math.pi)
_ZERO = math.cos(0.58 * math.pi)
_FAR_GAIN = 2 / math.sqrt(320 * _ZERO**2 + 80)
_NEAR_GAIN = -2 * _ZERO * _FAR_GAIN


def equal_loudness(bank: MelBank) -> np.ndarray:
    """The logarithm of each band's weight."""
    w = 2 * np.pi * bank.centres_hz
    return np.log(1e32 * w**4 * (w**2 + 5.68e7) / ((w**2 + 6.3e6) ** 2 * (w**2 + 3.8e8) * (w**7 + 1.7e31)))


def auditory_spectrum(log_bands: np.ndarray, log_weights: np.ndarray, filtered: np.ndarray, means: np.ndarray) -> None:
    """Write the filtered bands, and two rows of means over bands: unfiltered and filtered. Spoils `log_bands`."""
    _filter_and_compress(log_bands, log_weights, filtered)
    for bands, mean in zip((log_bands, filtered), means, strict=True):
        np.add.reduce(np.exp(bands, out=bands), axis=0, out=mean)
    means /= BANDS


@borrowing_kernel
def _filter_and_compress(log_bands: np.ndarray, log_weights: np.ndarray, filtered: np.ndarray) -> None:
    for band in range(len(log_bands)):
        output = back1 = back2 = back3 = back4 = 0.0
        for frame in range(log_bands.shape[1]):
            level = np.float64(log_bands[band, frame])
            if frame >= _SETTLING_FRAMES:
                output = _POLE * output + (_FAR_GAIN * (level - back4) + _NEAR_GAIN * (back1 - back3))
            back1, back2, back3, back4 = level, back1, back2, back3
            filtered[band, frame] = _COMPRESSION * (output + log_weights[band])
            log_bands[band, frame] = _COMPRESSION * (level + log_weights[band])
