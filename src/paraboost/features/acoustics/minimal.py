"""The 25 descriptors of eGeMAPS, the "minimalistic" set: a value every 10 ms, before smoothing."""

from functools import cache

import numpy as np

from paraboost.features.acoustics.auditory import auditory_spectrum, equal_loudness
from paraboost.features.acoustics.balance import balance_bins, spectral_balance
from paraboost.features.acoustics.descriptors import Lengths
from paraboost.features.acoustics.formants import FORMANTS, formants, predictors, resampler
from paraboost.features.acoustics.fourier import forward, inverse, transform
from paraboost.features.acoustics.framing import blocks, framing, levels
from paraboost.features.acoustics.harmonics import NO_LEVEL, ROWS_A_FORMANT, harmonic_levels, harmonics_to_noise
from paraboost.features.acoustics.lanes import LANES, padded
from paraboost.features.acoustics.mel import BANDS, cepstra, mel_bank
from paraboost.features.acoustics.periods import JITTER, SHIMMER, PeriodRules, voice_quality
from paraboost.features.acoustics.subharmonics import SLOTS, harmonic_sums, octave_axis, pick_candidates
from paraboost.features.acoustics.viterbi import track_pitch

PITCH = "F0semitoneFrom27.5Hz"
VOICE = (
    *("jitterLocal", "shimmerLocaldB", "HNRdBACF", "logRelF0-H1-H2", "logRelF0-H1-A3"),
    *(f"F{number}{name}" for number in (1, 2, 3) for name in ("frequency", "bandwidth", "amplitudeLogRelF0")),
)
BALANCE = ("alphaRatio", "hammarbergIndex", "slope0-500", "slope500-1500", "spectralFlux")
MFCCS = ("mfcc1", "mfcc2", "mfcc3", "mfcc4")
DESCRIPTORS = (PITCH, *VOICE, *BALANCE, *MFCCS, "loudness")
_JITTER, _SHIMMER, _HNR, _LEVELS, _FORMANTS, _BALANCE, _MFCC, _LOUDNESS = map(
    DESCRIPTORS.index, (*VOICE[:4], "F1frequency", BALANCE[0], MFCCS[0], "loudness")
)
_LAG = 39
_KEPT_FRAMES = 3000  # the spectra of later ones are computed twice, since keeping all would cost 700 MB an hour
_PERIODS = PeriodRules(leeway=0.1, with_hnr=False)
_LOWEST_SEMITONE_HZ = 27.5


class MinimalAnalyser:
    """The tables of one sample rate. It holds no state, so threads share it."""

    def __init__(self, rate: int) -> None:
        self.short, self.long = framing(rate, 0.02), framing(rate, 0.06, gaussian=True)
        self.short_transform, self.long_transform = forward(self.short), forward(self.long)
        self.to_lags = inverse(self.long.fft_size)
        self.bank = mel_bank(self.short, lowest_hz=20, orders=len(MFCCS))
        self.loudness = equal_loudness(self.bank)
        self.edges = balance_bins(self.short)
        self.axis = octave_axis(self.long, lowest_hz=55, highest_hz=1000)
        self.resampler = resampler(self.short)

    def describe(self, signal: np.ndarray) -> tuple[np.ndarray, Lengths, float]:
        """A row for each of `DESCRIPTORS`, their lengths, and the mean power. Unvoiced frames have no formants."""
        long, short = self.long.count(signal), self.short.count(signal)
        width = padded(short)
        out = np.zeros((len(DESCRIPTORS), width), np.float32)
        short_levels, long_levels = np.empty((2, 3, width), np.float32)
        log_bands, filtered = np.empty((2, BANDS, width), np.float32)
        candidates, voicings = np.zeros((2, width, SLOTS), np.float32)
        latest_spectrum = np.zeros(self.short.fft_size // 2 + 1, np.float32)
        kept = {}
        for first, groups, block in blocks(signal, self.short.hop, short):
            levels(block, self.short, first, groups, short_levels)
            levels(block, self.long, first, groups, long_levels)
            spectra = transform(block, self.short_transform, groups)
            cepstra(spectra, self.bank, first, log_bands, out[_MFCC:_LOUDNESS])
            spectral_balance(spectra, self.edges, latest_spectrum, first, out[_BALANCE:_MFCC])
            spectra = transform(block, self.long_transform, groups)
            if first < _KEPT_FRAMES:
                kept[first] = spectra.copy()
            harmonic_sums(spectra, self.axis)
            pick_candidates(spectra, self.axis, candidates[first:], voicings[first:])
        out[_MFCC - 1, 0] = 0  # the flux, with no frame before it
        loudness, track = np.zeros((2, 2, width), np.float32)
        auditory_spectrum(log_bands, self.loudness, filtered, loudness)
        out[_LOUDNESS] = loudness[0]
        undecided = track_pitch(candidates[:long], voicings[:long], long_levels[1], track, _LAG)
        self._describe_periods(signal, track[0], long, out)
        self._describe_harmonics(signal, track[0], kept, out)
        power = np.square(short_levels[0, :short], dtype=np.float64).sum() / short
        return out, Lengths(short, long, undecided), float(power)

    def _describe_periods(self, signal: np.ndarray, pitches: np.ndarray, long: int, out: np.ndarray) -> None:
        quality = np.zeros((4, len(pitches)), np.float32)
        voice_quality(signal, pitches[:long], self.long, _PERIODS, quality)
        out[0] = 12 * np.log2(np.maximum(pitches / _LOWEST_SEMITONE_HZ, 1))
        out[_JITTER], out[_SHIMMER] = quality[JITTER], 20 * np.log10(1 + quality[SHIMMER])

    def _describe_harmonics(
        self, signal: np.ndarray, pitches: np.ndarray, kept: dict[int, np.ndarray], out: np.ndarray
    ) -> None:
        """A second pass, now that the pitch is known. `kept` holds some blocks' spectra, by their first frame."""
        by_formant = out[_FORMANTS:_BALANCE].reshape(FORMANTS, ROWS_A_FORMANT, -1)
        by_formant[:, 2] = NO_LEVEL
        bins, bin_hz = self.long.fft_size // 2 + 1, self.long.bin_hz
        for first, groups, block in blocks(signal, self.long.hop, len(pitches)):
            own = pitches[first : first + groups * LANES]
            voiced = first + np.flatnonzero(own)
            if not len(voiced):
                continue
            coefficients = predictors(block, self.resampler, voiced - first)
            by_formant[:, :2, voiced] = formants(coefficients).transpose(1, 2, 0)
            spectra = kept.pop(first) if first in kept else transform(block, self.long_transform, groups)
            harmonic_levels(spectra, own, bins, bin_hz, first, out[_LEVELS:_BALANCE])
            out[_HNR, voiced] = self._harmonics_to_noise(spectra, own)

    def _harmonics_to_noise(self, spectra: np.ndarray, pitches: np.ndarray) -> np.ndarray:
        """Of each voiced frame of a block. Groups without one are spared their transform."""
        by_group = pitches.reshape(-1, LANES)
        needed = by_group.any(axis=1)
        powers, pitches = spectra.reshape(len(by_group), -1)[needed].ravel(), by_group[needed].ravel()
        correlations = transform(np.square(powers, out=powers), self.to_lags, len(pitches) // LANES)
        ratios, size = np.zeros(len(pitches), np.float32), self.long.fft_size
        harmonics_to_noise(correlations, pitches, size // 2 + 1, size * self.long.bin_hz, ratios)
        return ratios[pitches > 0]


minimal_analyser = cache(MinimalAnalyser)
