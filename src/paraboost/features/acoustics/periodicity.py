"""Voicing, harmonicity and pitch from a frame's autocorrelation and cepstrum, for the 141 frame features."""

import numpy as np

from paraboost.features.acoustics.lanes import LANES, ZERO, log
from paraboost.kernels.jit import borrowing_kernel, kernel
from paraboost.kernels.simd import load, maximum, splat, store, where

VOICING, HNR, PITCH = range(3)
_LEAST_VOICING = 0.55
_LEAST_RATIO, _PURE_RATIO = 1e-11, 1e20


@kernel
def power_spectra(magnitudes: np.ndarray) -> np.ndarray:
    """Every P, then every ln(1 + P): their inverse transforms are the autocorrelations and the cepstra."""
    out = np.empty(2 * len(magnitudes), np.float32)
    for place in range(0, len(magnitudes), LANES):
        magnitude = load(magnitudes, place, LANES)
        power = magnitude * magnitude
        raised = power + 1
        store(out, place, power)
        # The second term restores what adding 1 rounded away, which is most of a quiet frame.
        store(out, len(magnitudes) + place, log(raised) + (power - (raised - 1)) / raised)
    return out


@borrowing_kernel
def periodicity(lagged: np.ndarray, groups: int, least_lag: int, first: int, out: np.ndarray) -> None:
    """From the transforms of `power_spectra`, write three rows from column `first`: voicing, HNR and lag (or 0)."""
    size, width, zero = len(lagged) // (2 * groups), out.shape[1], splat(ZERO, LANES)
    lags = size // LANES - 1
    for group in range(groups):
        correlations, cepstrum, column = group * size, (groups + group) * size, first + group * LANES
        energy = abs(load(lagged, correlations, LANES))
        best = abs(load(lagged, correlations + (lags - 1) * LANES, LANES))
        highest, total = load(lagged, cepstrum + (lags - 1) * LANES, LANES), zero
        for lag in range(lags):
            value = load(lagged, cepstrum + lag * LANES, LANES)
            total += abs(value)
            if lag > least_lag:
                highest = maximum(highest, value)
        threshold = 0.6 * (highest + total / lags)
        for lag in range(least_lag, lags):
            value = abs(load(lagged, correlations + lag * LANES, LANES))
            best = maximum(best, where(value > abs(load(lagged, correlations + (lag - 1) * LANES, LANES)), value, 0))
        chosen, harmonic = zero, energy
        for lag in range(lags - 2, least_lag + 1, -1):
            place = cepstrum + lag * LANES
            neighbours = maximum(load(lagged, place - LANES, LANES), load(lagged, place + LANES, LANES))
            peak = load(lagged, place, LANES) > maximum(neighbours, threshold)
            chosen = where(peak, lag, chosen)
            harmonic = where(peak, abs(load(lagged, correlations + lag * LANES, LANES)), harmonic)
        ratio = where(energy == harmonic, _PURE_RATIO, maximum(harmonic / (energy - harmonic), _LEAST_RATIO))
        store(out, VOICING * width + column, where(energy > 0, best / energy, 0))
        store(out, HNR * width + column, 10 * log(ratio))
        store(out, PITCH * width + column, chosen)


@borrowing_kernel
def follow_pitch(rows: np.ndarray, frames: int, rate: int) -> None:
    """Turn the lags into a pitch that resists octave jumps and lone voiced frames. It runs one frame late."""
    reference = back1 = back2 = 0.0
    for frame in range(frames):
        pitch = 0.0
        if rows[PITCH, frame] > 0 and rows[VOICING, frame] >= _LEAST_VOICING:
            raw = rate / np.float64(rows[PITCH, frame])
            reference = reference or raw
            pitch, pull = (raw, 0.3) if 0.6 * reference < raw < 1.4 * reference else (reference, 0.1)
            reference += pull * (raw - reference)
        if pitch == 0 and back2 == 0:
            back1 = 0.0
        rows[PITCH, frame] = (back1 + back2) / 2 if back1 and back2 else back1
        back1, back2 = pitch, back1
