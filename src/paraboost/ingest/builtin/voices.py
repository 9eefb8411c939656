"""Synthetic voices: glottal pulses and breath through three formants. Speech-like, but nobody's speech."""

from dataclasses import dataclass, replace

import numpy as np

from paraboost.core.types import Event

RATE = 16000
FORMANTS = {  # Hz
    "a": (730, 1150, 2450),
    "e": (500, 1850, 2500),
    "i": (310, 2200, 2950),
    "o": (520, 880, 2400),
    "u": (340, 900, 2250),
    "schwa": (520, 1400, 2450),
}
BANDWIDTHS = (90, 120, 170)
SPOKEN_VOWELS = ("a", "e", "i", "o", "u", "schwa")
RAMP_SECONDS = 0.025


@dataclass(frozen=True)
class Voice:
    pitch: float  # Hz
    level: float  # dB below full scale
    jitter: float  # deviation of a period, as a share of it
    shimmer: float  # deviation of a pulse's height, as a share of it
    breath: float  # amplitude of the noise, as a share of the pulses'
    formants: float  # factor on every formant's frequency
    brightness: float  # Hz at which the source's spectrum starts to fall
    syllable: float  # seconds


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / np.sqrt(np.mean(samples**2))


def _pulses(voice: Voice, length: int, glide: float, rng: np.random.Generator) -> np.ndarray:
    """A pulse for each period, while the pitch moves by `glide` semitones."""
    count = int(2 * voice.pitch * length / RATE) + 2
    periods = RATE / voice.pitch * 2 ** (-glide * np.linspace(-0.5, 1.5, count) / 12)
    periods *= np.exp(rng.normal(0, voice.jitter, count))
    times = np.cumsum(periods) - periods[0]
    times = times[times < length - 1]
    heights = np.exp(rng.normal(0, voice.shimmer, len(times)))
    # Sharing a pulse between two samples keeps rounding from passing for jitter.
    before, late = times.astype(int), times % 1
    return np.bincount(before, heights * (1 - late), length) + np.bincount(before + 1, heights * late, length)


def _shaped(samples: np.ndarray, level: float) -> np.ndarray:
    """At this level, faded in and out."""
    from_edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    return _unit(samples) * 10 ** (level / 20) * np.minimum(1, from_edge / (RAMP_SECONDS * RATE))


def _vowel(voice: Voice, name: str, seconds: float, glide: float, rng: np.random.Generator) -> np.ndarray:
    length = round(seconds * RATE)
    size = 1 << length.bit_length()
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    source = _unit(_pulses(voice, length, glide, rng)) + voice.breath * rng.standard_normal(length)
    spectrum = np.fft.rfft(source, size) * hertz / (hertz + 60) / (1 + 1j * hertz / voice.brightness)
    for centre, bandwidth in zip(np.multiply(FORMANTS[name], voice.formants), BANDWIDTHS, strict=True):
        spectrum *= centre**2 / (centre**2 - hertz**2 + 1j * bandwidth * hertz)
    return _shaped(np.fft.irfft(spectrum, size)[:length], voice.level + rng.normal(0, 1.5))


def _hiss(level: float, seconds: float, rng: np.random.Generator) -> np.ndarray:
    return _shaped(np.diff(rng.standard_normal(round(seconds * RATE) + 1)), level)


def _pause(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE))


def _syllable(voice: Voice, rng: np.random.Generator) -> np.ndarray:
    seconds = voice.syllable * rng.lognormal(0, 0.15)
    onset = _hiss(voice.level - 16, 0.3 * seconds, rng) if rng.random() < 0.5 else _pause(0.3 * seconds)
    stressed = replace(voice, pitch=voice.pitch * 2 ** (rng.normal(0, 1) / 12))
    return np.concatenate([onset, _vowel(stressed, rng.choice(SPOKEN_VOWELS), 0.7 * seconds, rng.normal(0, 1.5), rng)])


def _filler(voice: Voice, rng: np.random.Generator) -> np.ndarray:
    """An "uh": long, flat and a little low."""
    low = replace(voice, pitch=0.92 * voice.pitch, level=voice.level - 2)
    return _vowel(low, "schwa", rng.uniform(0.25, 0.45), -0.5, rng)


def _laughter(voice: Voice, rng: np.random.Generator) -> np.ndarray:
    """A "ha ha ha": short, high, falling calls with breath between them."""
    high = replace(voice, pitch=1.35 * voice.pitch, breath=voice.breath + 0.3)
    exhaled = replace(high, breath=20, level=voice.level - 10)
    calls = [
        _vowel(part, "a", seconds * rng.uniform(0.85, 1.15), -3, rng)
        for _ in range(rng.integers(2, 4))
        for part, seconds in ((exhaled, 0.07), (high, 0.08))
    ]
    return np.concatenate(calls)


SOUNDS = {"filler": _filler, "laughter": _laughter}


def utterance(
    voice: Voice, seconds: float, interjections: list[str], rng: np.random.Generator
) -> tuple[np.ndarray, list[Event]]:
    """About `seconds` of syllables with the named `SOUNDS` among them, and where those fell."""
    labels: list[str | None] = [None] * round(seconds / voice.syllable)
    for label in interjections:
        labels.insert(rng.integers(len(labels) + 1), label)
    parts, events = [_pause(0.12)], []
    for sound in labels:
        start = sum(map(len, parts))
        parts.append(SOUNDS[sound](voice, rng) if sound else _syllable(voice, rng))
        if sound:
            events.append(Event(start / RATE, (start + len(parts[-1])) / RATE, sound))
    return np.concatenate([*parts, _pause(0.12)]), events
