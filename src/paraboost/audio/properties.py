"""A few numbers about an unprepared recording: how it was recorded, and what kind of sound it holds."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paraboost.audio.levels import active_power, frame_length, frame_powers, power_ratio
from paraboost.audio.preparing import sounding_span
from paraboost.audio.spectra import FRAME, RATE, WINDOW, bin_at, correlation, magnitudes, periodicity
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.spans import even_spans
from paraboost.core.types import Source
from paraboost.kernels.threads import thread_map

if TYPE_CHECKING:
    from paraboost.audio.recording import Recording

# What a recording gives away without the voice. Levels are in dB, and but for `level` relative to the active level.
RECORDING_PROPERTIES = {
    "sampling rate": ("rate",),
    "format": ("format", "channels"),
    "bandwidth": ("fall_at_3k", "fall_at_4k", "fall_at_5k", "fall_at_6k", "fall_at_7k", "fall_below_100"),
    "level": ("level",),
    "DC offset": ("offset",),
    "length": ("seconds", "sounding_seconds"),
    "edge silence": ("leading_seconds", "trailing_seconds"),
    "background": ("floor", "absolute_floor", "floor_low", "floor_middle", "floor_high"),
    "hum": ("hum_first", "hum_second", "hum_third"),
}
# What tells speech, vowels, coughs, noise and music apart. Neither a gain nor quiet ends change these.
# Saved models hold their means and covariances, so a change to any needs a new model format.
SOUND_PROPERTIES = {
    "changes of loudness": ("modulation", "loudness_change"),
    "changes of timbre": ("timbre_spread", "timbre_change"),
    "voicing": ("periodicity", "peak_periodicity", "peakiness_low", "peakiness_high"),
    "pitch": ("pitch", "pitch_jumps"),
    "steadiness of pitch": ("steadiness_low", "steadiness_high"),
    "spectrum": ("band_bass", "band_low", "band_middle", "band_high", "band_top"),
}
PROPERTIES = tuple(chain(*RECORDING_PROPERTIES.values(), *SOUND_PROPERTIES.values()))

_LONGEST_SECONDS = 30  # spectra are taken of this much, from just before the sound begins
_SILENCE = 1e-14
_PAUSE_DB = -12  # if the quietest frames are louder than this they are the voice itself, as in a sustained vowel
_SOUND_BANDS = (20, 100, 400, 1000, 2000, 3400, 8000)
_HUM_RATE = 500


def measure_properties(source: Source) -> np.ndarray:
    """A float32 value for each of `PROPERTIES`, all finite.

    Examples
    --------
    >>> dict(zip(PROPERTIES, measure_properties(Source(Path("a.wav")))))["rate"]  # doctest: +SKIP
    16000.0
    """
    from paraboost.audio.recording import Recording

    with closing(Recording(source.path)) as recording:
        return _of_recording(recording, source)


def measure_many(sources: Iterable[Source]) -> Iterator[np.ndarray | ParaboostError]:
    """`measure_properties` of each source, or its error. A file's segments, together and by start, cost one pass."""
    from paraboost.audio.decoding import each_source

    return each_source(sources, _of_recording)


def _of_recording(recording: "Recording", source: Source) -> np.ndarray:
    from paraboost.audio.decoding import samples_of

    return properties_of(samples_of(recording, source, RATE), recording.rate, recording.format, recording.channels)


def properties_of(samples: np.ndarray, file_rate: float = RATE, file_format: str = "", channels: int = 1) -> np.ndarray:
    """`measure_properties` of mono float32 at 16 kHz, with what the header of its file said."""
    first, last = sounding_span(samples, RATE)
    found = {
        "rate": file_rate,
        "format": zlib.crc32(file_format.encode()) % 2**24,  # exact in float32
        "channels": channels,
        "seconds": len(samples) / RATE,
        "sounding_seconds": (last - first) / RATE,
        "leading_seconds": first / RATE,
        "trailing_seconds": (len(samples) - last) / RATE,
    }
    samples = np.pad(samples, (0, max(0, WINDOW - len(samples))))
    offset = float(samples.mean())
    level = max(active_power(frame_powers(samples, frame_length(RATE))), _SILENCE)
    found |= {"level": _decibels(level), "offset": _decibels(offset**2 / level + 1e-4)}

    # Windows are laid out from the start of the sound, so that quiet before it does not move them.
    before = min(first // FRAME, 2 * RATE // FRAME)
    excerpt = samples[first - before * FRAME :][: _LONGEST_SECONDS * RATE]
    excerpt = (excerpt - np.float32(offset)) / np.float32(level**0.5)
    spectra = magnitudes(sliding_window_view(excerpt, WINDOW)[::FRAME])
    powers = spectra**2 / np.float32(0.28 * WINDOW**2)  # a row adds up to its window's power
    sounding = slice(before, before + max(1, (last - first - WINDOW) // FRAME + 1))
    found |= _bandwidth(powers[sounding].mean(axis=0)) | _background(powers, found["level"]) | _hum(excerpt)
    found |= _sound(spectra[sounding], powers[sounding])
    return np.array([found[name] for name in PROPERTIES], np.float32)


def _decibels(power: np.ndarray | float) -> Any:
    return 10 * np.log10(np.maximum(power, _SILENCE))


def _band(powers: np.ndarray, low: float, high: float) -> np.ndarray:
    return powers[..., bin_at(low) : bin_at(high)].sum(axis=-1)


def _bandwidth(spectrum: np.ndarray) -> dict[str, float]:
    """How far the spectrum falls from each kilohertz to the next. Its tilt would tell more of the voice than that."""
    bands = _decibels(np.array([_band(spectrum, low, low + 1000) for low in range(2000, 8000, 1000)]))
    falls = dict(zip(RECORDING_PROPERTIES["bandwidth"], -np.diff(bands), strict=False))
    return falls | {"fall_below_100": _decibels(_band(spectrum, 20, 400)) - _decibels(_band(spectrum, 20, 60))}


def _background(powers: np.ndarray, level_db: float) -> dict[str, float]:
    totals = powers.sum(axis=1)
    quietest = powers[np.argsort(totals)[: 1 + len(totals) // 20]].mean(axis=0)
    floor = _decibels(quietest.sum())
    if floor > _PAUSE_DB:
        return dict.fromkeys(RECORDING_PROPERTIES["background"], 0.0) | {"floor": floor}
    low, middle, high = (_decibels(_band(quietest, *edges)) - floor for edges in pairwise((100, 500, 3000, 8000)))
    return {
        "floor": floor,
        "absolute_floor": floor + level_db,
        "floor_low": low,
        "floor_middle": middle,
        "floor_high": high,
    }


def _hum(excerpt: np.ndarray) -> dict[str, float]:
    """How far the first three harmonics of the mains stand above the frequencies around them."""
    step = RATE // _HUM_RATE
    slow = excerpt[: len(excerpt) // step * step].reshape(-1, step).mean(axis=1)
    size = _HUM_RATE * (1 + len(slow) // _HUM_RATE)  # puts a bin at every whole hertz
    spectrum = _decibels(np.abs(np.fft.rfft(slow * np.hanning(len(slow)), size)) ** 2)
    lines = np.outer((1, 2, 3), (50, 60))
    around = lines[..., None] + np.array([-9, -7, -5, -3, 3, 5, 7, 9])
    per_hertz = size // _HUM_RATE
    prominence = spectrum[lines * per_hertz] - spectrum[around * per_hertz].max(axis=-1)
    return dict(zip(RECORDING_PROPERTIES["hum"], prominence.max(axis=1).clip(0), strict=True))


def _sound(spectra: np.ndarray, powers: np.ndarray) -> dict[str, float]:
    bands = np.stack([_band(powers, *edges) for edges in pairwise(_SOUND_BANDS)], axis=1)
    loudness = _decibels(bands[:, 1:].sum(axis=1) + power_ratio(-30))
    weights = np.minimum(10 ** (loudness / 20), 1)  # pauses count for little
    timbre = _decibels(bands[:, 1:] + power_ratio(-45)) - loudness[:, None]
    later = np.minimum(np.arange(len(bands)) + 3, len(bands) - 1)  # by about 100 ms
    both = weights * weights[later]
    periodic, pitch = periodicity(spectra)
    octaves = np.log2(pitch)
    following = np.r_[octaves[1:], octaves[-1]]
    timbre_variance = np.average((timbre - np.average(timbre, 0, weights)) ** 2, 0, weights).mean()
    found = {
        "modulation": np.log(0.5 + loudness.std()),
        "loudness_change": np.log(0.5 + np.abs(loudness - loudness[later]).mean()),
        "timbre_spread": np.log(0.5 + timbre_variance**0.5),
        "timbre_change": np.log(0.5 + np.average(np.abs(timbre - timbre[later]).mean(axis=1), 0, both)),
        "periodicity": np.average(periodic, 0, weights),
        "peak_periodicity": np.sort(periodic)[-1 - len(periodic) // 10],
        "pitch": np.average(octaves, 0, weights),
        "pitch_jumps": np.average(np.abs(octaves - following) > 0.25, 0, weights),
    }
    for name, low, high in (("low", 80, 1000), ("high", 1000, 3400)):
        ripple = _ripple(spectra[:, bin_at(low) : bin_at(high)])
        found[f"peakiness_{name}"] = np.average(ripple.std(axis=1), 0, weights)
        found[f"steadiness_{name}"] = np.average(correlation(ripple, ripple[later]), 0, both)
    shares = bands.mean(axis=0) / max(bands.mean(axis=0).sum(), _SILENCE)
    levels = _decibels(np.array([shares[0] + 0.01, *shares[1:4] + 1e-4, shares[4:].sum() + 1e-4]))
    return found | dict(zip(SOUND_PROPERTIES["spectrum"], levels, strict=True))


def _ripple(spectra: np.ndarray) -> np.ndarray:
    """Log spectra less their mean over the 250 Hz around, which leaves the harmonics."""
    width = bin_at(250)
    logs = np.log(spectra + np.float32(0.05))
    sums = np.cumsum(logs, axis=1)
    return logs[:, width // 2 : -width // 2] - (sums[:, width:] - sums[:, :-width]) / width


def properties_of_all(sources: Sequence[Source], threads: int) -> np.ndarray:
    """A row of `PROPERTIES` for each. Raises one error that names every recording that cannot be read."""
    runs = [sources[span.start : span.stop] for span in even_spans(len(sources), threads)]
    measured = list(chain.from_iterable(thread_map(lambda run: list(measure_many(run)), runs, threads)))
    raise_all(str(found) for found in measured if isinstance(found, ParaboostError))
    return np.array(measured)
