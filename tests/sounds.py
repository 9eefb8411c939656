"""Synthetic sounds whose parts lie at known times."""

import numpy as np

RATE = 16000


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * RATE), np.float32)


def vowel(seconds=1.0, pitch=130.0):
    """Cut tight, with a slightly wandering pitch."""
    times = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * pitch * (times + 0.0006 * np.sin(2 * np.pi * 4.3 * times))
    hertz = pitch * np.arange(1, int(5000 / pitch))
    gains = sum(
        weight / (1 + ((hertz - centre) / 120) ** 2)
        for centre, weight in ((200, 0.5), (700, 1), (1200, 0.6), (2600, 0.15))
    )
    wave = gains @ np.sin(np.outer(hertz / pitch, phase))
    return (0.07 * wave / wave.std() + 0.001 * hiss(seconds, 1)).astype(np.float32)


def sentence(seconds=2.0, pitch=130.0):
    """Four syllables a second."""
    voice = vowel(seconds, pitch)
    return (voice * np.sin(4 * np.pi * np.arange(len(voice)) / RATE) ** 2).astype(np.float32)


def cough():
    return (0.1 * hiss(0.5, 2) * np.exp(-4 * np.linspace(0, 1, RATE // 2))).astype(np.float32)
