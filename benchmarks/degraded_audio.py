"""Test audio for robustness.py. It shares no code with paraboost's own degradations."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from commands import CORPORA
from scipy import signal

RATE = 16000


def read(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


@cache
def recordings(corpus: str) -> list[np.ndarray]:
    return [read(path) for path in sorted((CORPORA / corpus / "audio").iterdir())]


def filtered(samples: np.ndarray, kind: str, hertz: float | tuple[float, float], order: int = 4) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, hertz, kind, fs=RATE, output="sos"), samples)


def mixed(samples: np.ndarray, noise: np.ndarray, below_db: float) -> np.ndarray:
    noise = np.resize(np.trim_zeros(noise), len(samples))  # some recordings were padded with zeros
    return samples + noise * samples.std() / noise.std() / 10 ** (below_db / 20)


def gain(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return samples * min(10 ** (random.uniform(-20, 6) / 20), 0.999 / np.abs(samples).max())


def padded(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Up to 2 s in all, of digital silence or of hiss at -70 dB."""
    quiet = random.normal(0, random.choice([0, 3e-4]), random.integers(RATE // 10, 2 * RATE))
    before, after = np.split(quiet, [random.integers(len(quiet))])
    return np.concatenate([before, samples, after])


def telephone(samples: np.ndarray, _: np.random.Generator) -> np.ndarray:
    return soxr.resample(soxr.resample(filtered(samples, "bandpass", (300, 3400)), RATE, 8000), 8000, RATE)


def noisy(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return mixed(samples, recordings("noise")[random.integers(len(recordings("noise")))], below_db=10)


def in_a_room(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    response = recordings("rooms")[random.integers(len(recordings("rooms")))]
    wet = signal.fftconvolve(samples, response)[np.abs(response).argmax() :][: len(samples)]
    return wet * samples.std() / wet.std()


def hum(random: np.random.Generator, seconds: float = 3) -> np.ndarray:
    phase = 2 * np.pi * random.normal(random.choice([50, 60]), 0.02) * np.arange(round(seconds * RATE)) / RATE
    harmonics = range(1, 1 + random.choice([1, 3, 6, 20]))
    wave = sum(
        np.sin(number * phase + random.uniform(0, 6)) / number ** random.uniform(0.5, 1.5) for number in harmonics
    )
    return 0.05 * wave + random.normal(0, 10 ** random.uniform(-5, -2.3), len(phase))


def tune(random: np.random.Generator) -> np.ndarray:
    """Three seconds of synthetic notes or chords, held or plucked, with or without vibrato."""
    seconds, fading = random.uniform(0.15, 0.8), random.choice([0, 3, 6])
    times = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * (times + random.choice([0, 2e-4]) * np.sin(2 * np.pi * 5.5 * times))
    chord = 2 ** (np.array([0, 4, 7][: random.choice([1, 3])]) / 12)
    harmonics = np.arange(1, 1 + random.choice([1, 3, 6, 10]))
    notes = [
        sum((1 / harmonics) @ np.sin(np.outer(harmonics * pitch, phase)) for pitch in 130 * 2 ** (key / 12) * chord)
        for key in random.integers(24, size=int(3 / seconds))
    ]
    return 0.05 * np.concatenate(np.array(notes) * np.exp(-fading * times) * np.minimum(100 * times, 1))


def save(path: Path, samples: np.ndarray, subtype: str | None = None, rate: int = RATE) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples / max(1, np.abs(samples).max()), rate, subtype)
    return path
