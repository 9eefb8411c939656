"""The 141 frame features of the 2013 Social Signals sub-challenge: 47 contours, with moving deviations and means."""

from functools import cache

import numpy as np

from paraboost.features.acoustics.contours import deltas, voiced_deltas
from paraboost.features.acoustics.fourier import forward, inverse, transform
from paraboost.features.acoustics.framing import FULL_SCALE, as_signal, blocks, framing, levels
from paraboost.features.acoustics.lanes import padded
from paraboost.features.acoustics.mel import BANDS, cepstra, mel_bank
from paraboost.features.acoustics.moving import with_moving_statistics
from paraboost.features.acoustics.periodicity import follow_pitch, periodicity, power_spectra
from paraboost.features.naming import frames141_names
from paraboost.features.sets import FeatureSettings

_CONTOURS = 47
_ORDERS = 12
_STATIC, _DELTA, _ACCELERATION = slice(0, 13), slice(13, 26), slice(26, 39)  # the cepstrum, then energy
_VOICE, _VOICE_DELTA, _ZCR, _ZCR_DELTA = slice(39, 42), slice(42, 45), slice(45, 46), slice(46, 47)
_SURPLUS = np.repeat([0, 2, 4, 0, 2, 0, 2], [13, 13, 13, 3, 3, 1, 1])  # each delta is two frames longer than its source
_HIGHEST_PITCH_HZ = 500


class _Analyser:
    """The tables of one sample rate. It holds no state, so threads share it."""

    def __init__(self, rate: int) -> None:
        self.frames = framing(rate, 0.025)
        self.to_spectra, self.to_lags = forward(self.frames, emphasis=0.97), inverse(self.frames.fft_size)
        self.bank = mel_bank(self.frames, lowest_hz=0, orders=_ORDERS)
        padded_seconds = float(np.float32(1 / self.frames.bin_hz))  # rounded as in openSMILE: 31 at 16 kHz, not 32
        self.least_lag = int(self.frames.fft_size / padded_seconds / _HIGHEST_PITCH_HZ)

    def describe(self, signal: np.ndarray, count: int) -> np.ndarray:
        """The contours, with the rows of the deltas yet to be filled."""
        width = padded(count + _SURPLUS.max())
        contours = np.empty((_CONTOURS, width), np.float32)
        frame_levels, log_bands = np.empty((3, width), np.float32), np.empty((BANDS, width), np.float32)
        for first, groups, block in blocks(signal, self.frames.hop, count):
            levels(block, self.frames, first, groups, frame_levels)
            spectra = transform(block, self.to_spectra, groups)
            cepstra(spectra, self.bank, first, log_bands, contours)
            lagged = transform(power_spectra(spectra), self.to_lags, 2 * groups)
            periodicity(lagged, groups, self.least_lag, first, contours[_VOICE])
        follow_pitch(contours[_VOICE], count, self.frames.rate)
        energy = frame_levels[0, :count] ** 2 * float(FULL_SCALE**2 * len(self.frames.window))
        contours[_ORDERS, :count], contours[_ZCR] = np.log(np.maximum(energy, 1)), frame_levels[2]
        return contours


_analyser = cache(_Analyser)


def names(settings: FeatureSettings) -> list[str]:
    return frames141_names()


def compute(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    signal, analyser = as_signal(samples), _analyser(settings.rate)
    count = analyser.frames.count(signal)
    contours = analyser.describe(signal, count)
    deltas(contours[_STATIC], count, contours[_DELTA])
    deltas(contours[_DELTA], count + 2, contours[_ACCELERATION])
    voiced_deltas(contours[_VOICE], count, contours[_VOICE_DELTA])
    deltas(contours[_ZCR], count, contours[_ZCR_DELTA])
    lengths = count + _SURPLUS
    for rows in (_STATIC, _DELTA, _ACCELERATION):
        cepstrum = contours[rows][:_ORDERS, : lengths[rows.start]]
        cepstrum -= cepstrum.sum(axis=1, keepdims=True) / cepstrum.shape[1]
    out = np.empty((count, 3 * _CONTOURS), np.float32)
    with_moving_statistics(contours, lengths, settings.options["window"], out)
    return out
