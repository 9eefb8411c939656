"""Short-time spectra at 16 kHz, fine enough to show a voice's harmonics."""

import numpy as np

RATE = 16000
FRAME = 512  # from one window to the next
WINDOW = 2 * FRAME
MAINS_LAG = RATE // 10  # a whole number of cycles at both 50 and 60 Hz
_FFT_SIZE = WINDOW * 3 // 2  # room for the longest period
_PITCH_HERTZ = (60, 600)
_HARMONICS_HERTZ = (80, 2000)


def bin_at(hertz: float) -> int:
    """The column of `magnitudes` at this frequency."""
    return round(hertz * _FFT_SIZE / RATE)


def magnitudes(windows: np.ndarray) -> np.ndarray:
    """The spectrum of each row of `WINDOW` samples."""
    return np.abs(np.fft.rfft(windows * np.hanning(WINDOW).astype(np.float32), _FFT_SIZE))


def periodicity(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How clearly each spectrum shows the harmonics of one pitch, from 0 to 1, and that pitch in Hz."""
    low, high = map(bin_at, _HARMONICS_HERTZ)
    # Magnitudes in place of powers, so that one resonance in a noise does not pass for a pitch.
    harmonics = spectra[:, :high].copy()
    harmonics[:, :low] = 0
    similarity = np.fft.irfft(harmonics, _FFT_SIZE // 2)  # at half the rate
    longest, shortest = (RATE // 2 // hertz for hertz in _PITCH_HERTZ)
    periods = shortest + similarity[:, shortest:longest].argmax(axis=1)
    strengths = similarity[np.arange(len(periods)), periods] / np.maximum(similarity[:, 0], 1e-12)
    return strengths, RATE / 2 / periods


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each row with its counterpart; 0 where either is constant."""
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    scale = np.sqrt(np.vecdot(first, first) * np.vecdot(second, second))
    return np.vecdot(first, second) / np.maximum(scale, 1e-12)
