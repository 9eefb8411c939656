"""The 2018 paper's front end: spectral subtraction, then 13 MFCCs with their first and second derivatives.

Without denoising these are librosa's values. Its own call is slower: it rebuilds its filters for every clip.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paraboost.core.types import HOP_SECONDS
from paraboost.features.interface import FeatureSet
from paraboost.features.sets import FeatureSettings

WINDOW_SECONDS = 0.02
FILTERS = 24
COEFFICIENTS = 13
DELTA_REACH = 4  # frames on each side
LEAST_POWER = 1e-10
RANGE_DB = 80  # below the clip's loudest band
BLOCK_FRAMES = 256

QUIET_SHARE = 0.1  # of the frames: the quietest, which are taken for noise
OVER_SUBTRACTION = 2.0  # noise swings about its mean, so taking off the mean alone leaves much of it
LEAST_KEPT = 0.02  # of a bin's power


@dataclass(frozen=True)
class MfccOptions:
    denoise: bool = True


class Mfcc(FeatureSet):
    frames = True
    shortest_seconds = WINDOW_SECONDS
    acoustic = True
    options = MfccOptions
    default_augment = 0
    width = 3 * COEFFICIENTS
    cpu_seconds = 0.001
    libraries = ("librosa", "scipy")

    def words(self, settings: FeatureSettings) -> str:
        denoised = "after spectral subtraction of the noise" if settings.options["denoise"] else "without denoising"
        return f"13 MFCCs with their first and second derivatives, every 10 ms, {denoised}"

    def hop_seconds(self, rate: int) -> float:
        return _hop_length(rate) / rate

    def names(self, settings: FeatureSettings) -> list[str]:
        return [f"mfcc{suffix}[{order}]" for suffix in ("", "_de", "_de_de") for order in range(COEFFICIENTS)]

    def compute(self, samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
        frames = framed(samples, settings.rate)
        noise = noise_power(frames) if settings.options["denoise"] else None
        bands = np.empty((len(frames), FILTERS), np.float32)
        for start in range(0, len(frames), BLOCK_FRAMES):
            power = power_spectra(frames[start : start + BLOCK_FRAMES])
            power = power if noise is None else subtract_noise(power, noise)
            np.matmul(power, _mel_filters(settings.rate), out=bands[start : start + BLOCK_FRAMES])
        np.maximum(bands, max(LEAST_POWER, bands.max() * 10 ** (-RANGE_DB / 10)), out=bands)
        return _with_derivatives(10 * np.log10(bands) @ _cosines())


def framed(samples: np.ndarray, rate: int) -> np.ndarray:
    return sliding_window_view(samples, _window_length(rate))[:: _hop_length(rate)]


def power_spectra(frames: np.ndarray) -> np.ndarray:
    from scipy.fft import rfft

    parts = rfft(frames * _hann(frames.shape[1]), overwrite_x=True).view(np.float32)
    np.square(parts, out=parts)
    return parts[:, ::2] + parts[:, 1::2]


def noise_power(frames: np.ndarray) -> np.ndarray:
    """The mean spectrum of the quietest frames. Digital silence is padding, and says nothing of the noise."""
    energies = np.vecdot(frames, frames)
    silent = min(int(np.count_nonzero(energies == 0)), len(frames) - 1)
    count = max(1, round(QUIET_SHARE * (len(frames) - silent)))
    quietest = np.argsort(energies, kind="stable")[silent : silent + count]
    blocks = (quietest[start : start + BLOCK_FRAMES] for start in range(0, count, BLOCK_FRAMES))
    return np.sum([power_spectra(frames[block]).sum(axis=0) for block in blocks], axis=0) / count


def subtract_noise(power: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return np.maximum(power - OVER_SUBTRACTION * noise, LEAST_KEPT * power)


def _with_derivatives(cepstra: np.ndarray) -> np.ndarray:
    padded = cepstra.take(np.arange(-DELTA_REACH, len(cepstra) + DELTA_REACH), axis=0, mode="clip")
    shifted = np.array([padded[lag : lag + len(cepstra)].ravel() for lag in range(2 * DELTA_REACH + 1)])
    return np.hstack([cepstra, *(_derivatives() @ shifted).reshape(2, *cepstra.shape)])


def _window_length(rate: int) -> int:
    return round(WINDOW_SECONDS * rate)


def _hop_length(rate: int) -> int:
    return round(HOP_SECONDS * rate)


@cache
def _cosines() -> np.ndarray:
    from scipy.fft import dct

    return dct(np.eye(FILTERS, dtype=np.float32), norm="ortho")[:, :COEFFICIENTS].copy()


@cache
def _derivatives() -> np.ndarray:
    """The first and second derivatives of a parabola fitted to the frames within reach (Savitzky and Golay)."""
    square, linear, _ = np.linalg.pinv(np.vander(np.arange(-DELTA_REACH, DELTA_REACH + 1), 3))
    return np.array([linear, 2 * square], np.float32)


@cache
def _hann(length: int) -> np.ndarray:
    return np.hanning(length + 1)[:-1].astype(np.float32)


@cache
def _mel_filters(rate: int) -> np.ndarray:
    """(bins, filters): triangles of equal area, up to half the rate."""
    from librosa import mel_frequencies  # librosa.filters would take four times as long to import

    bins = np.fft.rfftfreq(_window_length(rate), 1 / rate)
    corners = sliding_window_view(mel_frequencies(FILTERS + 2, fmax=rate / 2), 3)
    triangles = [np.interp(bins, (low, peak, high), (0, 2 / (high - low), 0)) for low, peak, high in corners]
    return np.stack(triangles, axis=1, dtype=np.float32)
