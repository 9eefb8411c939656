"""Putting a recording into another condition: random ones to augment training with, and fixed ones to test under."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import xxhash
from annotated_types import Interval

from paraboost.audio import distortions
from paraboost.audio.levels import active_rms, frame_length, frame_powers, power_ratio
from paraboost.audio.measurement import AUDIO_SUFFIXES
from paraboost.audio.preparing import sounding_span
from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest
from paraboost.core.types import Source

CONDITIONS = ("quiet", "padded", "telephone", "noise", "room")
CONDITION_WORDS = {
    "quiet": "12 dB less gain",
    "padded": "1 s of quiet before the clip",
    "telephone": "300 to 3400 Hz at 8 kHz, through an 8-bit mu-law codec",
    "noise": "synthetic murmur and mains hum, 10 dB below the speech",
    "room": "a simulated room with 0.55 s of reverberation",
}
COPY_KINDS = ("noise", "room", "channel")  # what copies 1, 2 and 3 chiefly suffer from; copy 4 starts again
CLEAN = "clean"  # the condition of a recording as it is
_COPY_PREFIX = "copy"
_PADDING_SECONDS = 1.0
_TELEPHONE_RATE = 8000
_OCTAVES = 31.25 * 2.0 ** np.arange(11)
_SUSTAINED_FRAME_SECONDS, _SUSTAINED_FRAMES, _SUSTAINED_RANGE_DB = 0.03, 10, 8
_ROOM_SECONDS = 3  # of a user's response; little is left after that


@dataclass(frozen=True)
class AugmentOptions:
    """How copies are made. Folders of the user's own recordings take the place of the synthetic ones."""

    noise: str | None = None
    rooms: str | None = None  # impulse responses
    # The share of a sustained vowel's copies that are degraded. A disorder shows in a vowel's faint noise, and models
    # learn to ignore that from even the mildest copies.
    vowels: Annotated[float, Interval(ge=0, le=1)] = 0.1


def augment_conditions(count: int) -> list[str]:
    """The conditions that `augment: count` adds to training: `copy1`, `copy2` and so on."""
    return [f"{_COPY_PREFIX}{number}" for number in range(1, count + 1)]


def delay_seconds(condition: str) -> float:
    """How much later everything happens in this condition."""
    return _PADDING_SECONDS if condition == "padded" else 0.0


def describe_augmenting(count: int, options: AugmentOptions) -> str:
    """A sentence for the methods paragraph."""
    kinds = [
        f"{'recorded' if options.noise else 'synthetic'} noise 5 to 22 dB below the speech",
        "a recorded room" if options.rooms else "synthetic reverberation of 0.2 to 1 s",
        "a band limit at 3 to 7 kHz, at times with a mu-law codec",
    ]
    copies = "one degraded copy" if count == 1 else f"{count} degraded copies, in turn"
    vowels = f" Of any sustained vowel's copies, {options.vowels:.0%} were degraded." if options.vowels < 1 else ""
    return f"Each training clip had {copies} with {'; '.join(kinds[:count])}.{vowels} Copies were never scored."


def options_identity(options: AugmentOptions) -> str:
    """A digest of the audio in the options' folders. Raises ParaboostError if they cannot be used."""
    from paraboost.audio.decoding import measure_audio

    found: dict[str, list[str]] = {}
    for key, folder in (("noise", options.noise), ("rooms", options.rooms)):
        for path in _recordings(key, folder) if folder else ():
            measured = measure_audio(Source(path))
            if measured.silent:
                raise ParaboostError(f"options.augment.{key}: {path} is digital silence; take it out of the folder")
            found.setdefault(key, []).append(measured.digest)
    return digest(found)


def degrade(samples: np.ndarray, rate: int, condition: str, options: AugmentOptions | None = None) -> np.ndarray:
    """Degrade a recording. The same samples and condition always give the same result.

    Parameters
    ----------
    samples : mono float32 in [-1, 1], which are left as they are
    rate : their sampling rate, in Hz
    condition : `copy1`, `copy2` and so on, or one of `CONDITIONS`
    options : how copies are made. The conditions ignore them.

    Returns
    -------
    Mono float32 in [-1, 1], with the same times but for `delay_seconds(condition)`. Only `quiet` changes the level.

    Examples
    --------
    >>> tone = np.cos(np.arange(16000, dtype=np.float32) / 10) / 4
    >>> len(degrade(tone, 16000, "copy1")), len(degrade(tone, 16000, "padded"))
    (16000, 32000)
    """
    number = condition.removeprefix(_COPY_PREFIX)
    if condition not in CONDITIONS and not (condition.startswith(_COPY_PREFIX) and number.isdecimal()):
        raise ParaboostError(f"there is no condition {condition!r}; choose copy1, copy2 or {', '.join(CONDITIONS)}")
    samples = np.ascontiguousarray(samples, np.float32)
    random = np.random.default_rng([xxhash.xxh3_64_intdigest(samples.data), *condition.encode()])
    level = active_rms(samples, rate)
    if condition == "quiet":
        return samples * np.float32(10 ** (-12 / 20))
    if condition == "padded":
        quiet = random.standard_normal(round(_PADDING_SECONDS * rate), np.float32) * np.float32(level / 300)
        return np.concatenate([quiet, samples])
    if not level:
        return samples
    if condition in CONDITIONS:
        degraded = _under_condition(samples, rate, condition, level, random)
    else:
        options = options or AugmentOptions()
        if is_sustained(samples, rate) and random.random() >= options.vowels:
            return samples
        kind = COPY_KINDS[(int(number) - 1) % len(COPY_KINDS)]
        degraded = _copy(samples, rate, kind, level, random, options)
    # The level is evidence for some users, so it is put back, as far as that clips nothing.
    gain = min(_restoring_gain(samples, degraded, rate), 1 / (float(np.abs(degraded).max()) or 1))
    return np.clip(degraded * np.float32(gain), -1, 1)


def is_sustained(samples: np.ndarray, rate: int) -> bool:
    """Whether the sound holds one level from its start to its end, as a vowel does and speech does not."""
    first, last = sounding_span(samples, rate)
    powers = frame_powers(samples[first:last], round(_SUSTAINED_FRAME_SECONDS * rate))
    if len(powers) < _SUSTAINED_FRAMES:
        return False
    soft, loud = np.quantile(powers, (0.15, 0.85))
    return bool(loud < soft * power_ratio(_SUSTAINED_RANGE_DB))


def _restoring_gain(clean: np.ndarray, degraded: np.ndarray, rate: int) -> float:
    """The gain that matches the two levels where the clean sound is loud, so that noise in the pauses is left out."""
    before, after = (frame_powers(samples, min(frame_length(rate), len(clean))) for samples in (clean, degraded))
    weights = np.sqrt(before)
    return float(np.sqrt((weights @ before) / (weights @ after))) if weights @ after else 1.0


def _under_condition(
    samples: np.ndarray, rate: int, condition: str, level: float, random: np.random.Generator
) -> np.ndarray:
    count = len(samples)
    if condition == "room":
        return distortions.convolve(samples, distortions.box_room(rate))
    if condition == "noise":
        speech_shape = np.array([-30, -15, -4, 0, 0, -7, -14, -20, -28, -40, -50])
        murmur = distortions.shaped_noise(random, rate, count, _OCTAVES, speech_shape)
        murmur *= distortions.swell(random, rate, count, changes_a_second=8, depth_db=2)
        noise = distortions.at_rms(murmur, 1) + distortions.at_rms(distortions.mains_hum(rate, count), 0.5)
        return samples + distortions.at_rms(noise, level * 10 ** (-10 / 20))
    import soxr

    narrow = soxr.resample(np.pad(samples, (0, rate // 100)), rate, _TELEPHONE_RATE)
    line = distortions.compand(distortions.band_pass(narrow, _TELEPHONE_RATE, 300, 3400, (4, 8)), bits=8)
    return soxr.resample(line, _TELEPHONE_RATE, rate)[:count]


def _copy(
    samples: np.ndarray, rate: int, kind: str, level: float, random: np.random.Generator, options: AugmentOptions
) -> np.ndarray:
    """One strong distortion and at times a mild second one, in the order that sound meets them."""
    if kind == "room":
        samples = distortions.convolve(samples, *_room(random, rate, options))
    if kind == "noise" or random.random() < 0.25:
        below_db = random.uniform(5, 22) if kind == "noise" else random.uniform(20, 40)
        noise = _noise(random, rate, len(samples), options)
        samples = samples + distortions.at_rms(noise, level * 10 ** (-below_db / 20))
    if kind == "channel":
        if random.random() < 0.3:
            samples = distortions.compand(samples, bits=int(random.integers(6, 9)))
        low, high = random.uniform(100, 450), 3000 * 2 ** random.triangular(0, 0, 1.2)
        samples = distortions.band_pass(samples, rate, low, high, (random.uniform(2, 8), 2 ** random.uniform(3, 5.5)))
    return samples


def _room(random: np.random.Generator, rate: int, options: AugmentOptions) -> tuple[np.ndarray, int]:
    """A response, and the sample at which its direct sound comes."""
    if not options.rooms:
        return distortions.diffuse_room(random, rate, random.uniform(0.2, 1.0), random.uniform(-12, 6)), 0
    response = _one_of("rooms", options.rooms, random, rate)
    direct = int(np.abs(response).argmax())
    return response[: direct + _ROOM_SECONDS * rate] / np.linalg.norm(response), direct


def _noise(random: np.random.Generator, rate: int, count: int, options: AugmentOptions) -> np.ndarray:
    if options.noise:
        recording = _one_of("noise", options.noise, random, rate)
        return recording.take(random.integers(len(recording)) + np.arange(count), mode="wrap")
    slope_db = random.uniform(-7, 1) * np.arange(len(_OCTAVES))
    noise = distortions.shaped_noise(random, rate, count, _OCTAVES, slope_db + random.normal(0, 4, len(_OCTAVES)))
    noise *= distortions.swell(random, rate, count, 2 ** random.uniform(0, 4), random.uniform(0, 3))
    if random.random() < 0.25:
        clicks = distortions.crackle(random, rate, count, 2 ** random.uniform(1, 6))
        return distortions.at_rms(noise, 1) + distortions.at_rms(clicks, 2 ** random.uniform(-2, 1))
    return noise


def _one_of(key: str, folder: str, random: np.random.Generator, rate: int) -> np.ndarray:
    paths = _listed_once(key, folder)
    return _read(paths[random.integers(len(paths))], rate)


@lru_cache(maxsize=16)
def _read(path: Path, rate: int) -> np.ndarray:
    from paraboost.audio.decoding import read_audio

    return read_audio(Source(path), rate)


def _recordings(key: str, folder: str) -> list[Path]:
    if not Path(folder).is_dir():
        raise ParaboostError(f"options.augment.{key}: {folder} is not a folder; give a folder of recordings")
    paths = sorted(path for path in Path(folder).rglob("[!.]*") if path.suffix.lower() in AUDIO_SUFFIXES)
    if not paths:
        raise ParaboostError(f"options.augment.{key}: {folder} holds no audio; give a folder of recordings")
    return paths


_listed_once = cache(_recordings)
