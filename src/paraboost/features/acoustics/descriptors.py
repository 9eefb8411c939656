"""ComParE's 65 low-level descriptors, a value every 10 ms, before smoothing."""

from functools import cache
from typing import NamedTuple

import numpy as np

from paraboost.features.acoustics.auditory import auditory_spectrum, equal_loudness
from paraboost.features.acoustics.fourier import forward, transform
from paraboost.features.acoustics.framing import blocks, framing, levels
from paraboost.features.acoustics.lanes import padded
from paraboost.features.acoustics.mel import BANDS, cepstra, mel_bank
from paraboost.features.acoustics.periods import PeriodRules, voice_quality
from paraboost.features.acoustics.shape import FLUX, shape_weights, spectral_shape
from paraboost.features.acoustics.subharmonics import SLOTS, harmonic_sums, octave_axis, pick_candidates
from paraboost.features.acoustics.viterbi import track_pitch
from paraboost.features.naming import ENERGY, SPECTRAL, VOICE

DESCRIPTORS = VOICE + ENERGY + SPECTRAL
_QUALITY, _LOUDNESS, _RMS, _ZCR, _RASTA, _SHAPE, _MFCC = map(
    DESCRIPTORS.index,
    ("jitterLocal", ENERGY[0], "pcm_RMSenergy", "pcm_zcr", SPECTRAL[0], "pcm_fftMag_fband250-650", "mfcc[1]"),
)


class Lengths(NamedTuple):
    short: int  # 20 ms frames, which most descriptors use
    long: int  # 60 ms frames, for the voice and the zero-crossing rate
    undecided: int  # last frames whose pitch was still open when the clip ended


class Analyser:
    """The tables of one sample rate. It holds no state, so threads share it."""

    def __init__(self, rate: int) -> None:
        self.short, self.long = framing(rate, 0.02), framing(rate, 0.06, gaussian=True)
        self.short_transform, self.long_transform = forward(self.short), forward(self.long)
        self.bank = mel_bank(self.short, lowest_hz=20, orders=len(DESCRIPTORS) - _MFCC)
        self.loudness = equal_loudness(self.bank)
        self.weights = shape_weights(self.short)
        self.axis = octave_axis(self.long)

    def width(self, signal: np.ndarray) -> int:
        """The columns that `describe` needs."""
        return padded(max(self.long.count(signal), self.short.count(signal)))

    def describe(self, signal: np.ndarray, out: np.ndarray, *, is13: bool) -> Lengths:
        """Write a row for each of `DESCRIPTORS`."""
        short, long, width = self.short.count(signal), self.long.count(signal), out.shape[1]
        short_levels, long_levels = np.empty((2, 3, width), np.float32)
        log_bands = np.empty((BANDS, width), np.float32)
        pitches, voicings = np.zeros((2, width, SLOTS), np.float32)
        latest_spectrum = np.zeros(len(self.weights.hertz), np.float32)
        for first, groups, block in blocks(signal, self.short.hop, short):
            levels(block, self.short, first, groups, short_levels)
            levels(block, self.long, first, groups, long_levels)
            spectra = transform(block, self.short_transform, groups)
            cepstra(spectra, self.bank, first, log_bands, out[_MFCC:])
            spectral_shape(spectra, self.weights, latest_spectrum, first, out[_SHAPE:_MFCC])
            spectra = transform(block, self.long_transform, groups)
            harmonic_sums(spectra, self.axis)
            pick_candidates(spectra, self.axis, pitches[first:], voicings[first:])
        out[_SHAPE + FLUX, 0] = 0
        auditory_spectrum(log_bands, self.loudness, out[_RASTA:_SHAPE], out[_LOUDNESS:_RMS])
        out[_RMS] = short_levels[0]
        out[_ZCR, :long], out[_ZCR, long:] = long_levels[2, :long], long_levels[2, long - 1]
        undecided = track_pitch(pitches[:long], voicings[:long], long_levels[1], out)
        voice_quality(signal, out[0, :long], self.long, PeriodRules(relative=is13), out[_QUALITY:_LOUDNESS])
        return Lengths(short, long, undecided)


analyser = cache(Analyser)
