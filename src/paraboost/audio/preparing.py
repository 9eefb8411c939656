"""Trimming a recording's ends and setting its level, so that neither can sway a model."""

import numpy as np

from paraboost.audio.levels import active_power, active_rms, frame_length, frame_powers, power_ratio
from paraboost.core.errors import ParaboostError

PREPARATIONS = ("trim+level", "trim", "level", "none")
DEFAULT_PREPARATION, UNPREPARED = "trim+level", "none"
LEVEL_DB = -26  # of the active part, relative to full scale: the customary level of test speech
QUIET_DB = -25  # relative to the active level; ends below this are cut
SHORTEST_SECONDS = 0.25  # trimming leaves at least this, which is more than any feature set's window

_SOUND_FRAMES = 3  # anything briefer is a click
_BACKGROUND_FRAMES = 30  # a noisy end is told from a soft syllable by lasting this long
_BACKGROUND_DB = -8  # and from a sustained vowel by lying this far below the active level
_FLOOR_DB = 4  # a background is within this of the recording's quietest frames,
_STEADY_DB = 2  # or else varies by less than this
_ABOVE_BACKGROUND_DB = 6
_BURST_FRAMES = 7  # noise crackles, so a sound must stand above it for longer than above quiet


def prepare(samples: np.ndarray, rate: int, how: str = DEFAULT_PREPARATION) -> np.ndarray:
    """Cut quiet or noisy ends, remove any constant offset, and set the level.

    Parameters
    ----------
    samples : mono float32 in [-1, 1], which are left as they are
    rate : their sampling rate, in Hz
    how : `trim+level`, `trim`, `level` or `none`. All but `none` remove the offset.

    Returns
    -------
    Mono float32 in [-1, 1]. A gain, or quiet added to either end, does not change the result of `trim+level`.

    Examples
    --------
    >>> tone = np.cos(np.arange(16000, dtype=np.float32) / 10)
    >>> len(prepare(np.pad(tone, 8000), 16000)) == len(prepare(tone, 16000))
    True
    """
    if how not in PREPARATIONS:
        raise ParaboostError(f"prepare: there is no {how!r}; choose from {', '.join(PREPARATIONS)}")
    if how == UNPREPARED or not len(samples):
        return samples
    if trims(how):
        first, last = sounding_span(samples, rate)
        samples = samples[first:last]
    prepared = samples - samples.mean()
    if levels(how) and samples.min() < samples.max() and (level := active_rms(prepared, rate)):
        prepared *= np.float32(10 ** (LEVEL_DB / 20) / level)
    return np.clip(prepared, -1, 1, out=prepared)


def trims(how: str) -> bool:
    """Whether this preparation cuts the ends."""
    return "trim" in how.split("+")


def levels(how: str) -> bool:
    """Whether this preparation sets the level."""
    return "level" in how.split("+")


def without_trimming(how: str) -> str:
    """What is left of a preparation when times must stay those of the recording."""
    return "level" if levels(how) else UNPREPARED


def describe_preparation(how: str) -> str:
    """A sentence for the methods paragraph."""
    if how == UNPREPARED:
        return "Recordings were neither trimmed nor levelled."
    steps = ["any DC offset was removed"]
    if trims(how):
        steps.insert(0, f"ends more than {-QUIET_DB} dB below the active level, or of background alone, were cut")
    if levels(how):
        steps.append(f"the active level was set to {LEVEL_DB} dB re full scale")
    return f"In each recording, {', '.join(steps[:-1])} and {steps[-1]}."


def sounding_span(samples: np.ndarray, rate: int) -> tuple[int, int]:
    """The first sample that trimming keeps, and the one after the last."""
    shortest = round(SHORTEST_SECONDS * rate)
    if len(samples) <= shortest:
        return 0, len(samples)
    first, last = _without_quiet(samples, frame_length(rate))
    # Only now is the background judged, so that added quiet cannot pass for it.
    start, end = _without_background(samples[first:last], frame_length(rate))
    if end - start < last - first:
        first, last = first + start, first + end
        start, end = _without_quiet(samples[first:last], frame_length(rate))
        first, last = first + start, first + end
    if last - first < shortest:
        first = max(0, min(first, len(samples) - shortest))
        last = first + shortest
    return first, last


def _without_quiet(samples: np.ndarray, length: int) -> tuple[int, int]:
    if len(samples) < (_SOUND_FRAMES + 1) * length:
        return 0, len(samples)
    # Frames are laid out from the highest sample, so they hold the same samples whatever is added in front.
    origin = int(samples.argmax()) % length
    powers = frame_powers(samples[origin:], length)
    threshold = active_power(powers) * power_ratio(QUIET_DB)
    runs = _runs(powers > threshold, _SOUND_FRAMES)
    if not len(runs):
        return 0, len(samples)
    first, last = origin + runs[0] * length, origin + (runs[-1] + _SOUND_FRAMES) * length
    # Each cut falls on the outermost loud sample nearby. A margin would let quiet into a vowel that was cut tight.
    offset, loud = samples[first:last].mean(), threshold**0.5
    before, after = max(0, first - length), min(len(samples), last + length)
    head = np.abs(samples[before : first + length] - offset) > loud
    tail = np.abs(samples[last - length : after] - offset) > loud
    return before + int(head.argmax()), after - int(tail[::-1].argmax())


def _without_background(samples: np.ndarray, length: int) -> tuple[int, int]:
    powers = frame_powers(samples, length)
    if len(powers) < 2 * _BACKGROUND_FRAMES:
        return 0, len(samples)
    level = active_power(powers)
    powers = np.convolve(
        powers, np.ones(_SOUND_FRAMES) / _SOUND_FRAMES, "same"
    )  # a rumble flickers from frame to frame
    floor = np.sort(powers)[len(powers) // 20]
    leading, trailing = _background_frames(powers, level, floor), _background_frames(powers[::-1], level, floor)
    if leading + trailing >= len(powers):
        return 0, len(samples)
    return leading * length, (len(powers) - trailing) * length if trailing else len(samples)


def _background_frames(powers: np.ndarray, level: float, floor: float) -> int:
    """How many frames at the start hold only background."""
    edge = np.sort(powers[:_BACKGROUND_FRAMES])
    low, background, high = edge[len(edge) // 10], edge[len(edge) // 2], edge[-len(edge) // 10]
    # A soft syllable is neither: it rises and falls, and the consonants and pauses after it are quieter still.
    is_floor, is_steady = background < floor * power_ratio(_FLOOR_DB), high < low * power_ratio(_STEADY_DB)
    if background > level * power_ratio(_BACKGROUND_DB) or not (is_floor or is_steady):
        return 0
    margin = power_ratio(_ABOVE_BACKGROUND_DB)
    changes = _runs((powers > background * margin) | (powers < background / margin), _BURST_FRAMES)
    if not len(changes) or changes[0] < _BACKGROUND_FRAMES:
        return 0
    if powers[changes[0]] < background:
        return int(changes[0])
    # The sound began where it last rose out of the background.
    return int(np.flatnonzero(powers[: changes[0]] <= background * power_ratio(_STEADY_DB))[-1]) + 1


def _runs(marked: np.ndarray, frames: int) -> np.ndarray:
    """The frames at which `frames` marked ones in a row begin."""
    return np.flatnonzero(np.convolve(marked, np.ones(frames), "valid") == frames)
