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
_FAINT_DB = -10  # a breath or a rustle stays below this, and is cut if a gap parts it from the rest
_GAP_FRAMES = 30
_BACKGROUND_FRAMES = 50  # an end is noise if it lasts this long,
_BACKGROUND_DB = -7  # lies this far below the active level, unlike a sustained vowel,
_FLOOR_DB = 8  # and is within this of the quietest frames, unlike a soft syllable
_LOUDEST_FRAMES, _BELOW_LOUDEST_DB = 20, -10
_ABOVE_BACKGROUND_DB = 5
_CLEAR_DB = -2  # what is surely no noise comes this near the active level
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
    shortest, length = round(SHORTEST_SECONDS * rate), frame_length(rate)
    if len(samples) <= shortest:
        return 0, len(samples)
    # Frames are laid out from the highest sample, and those at the ends are filled up with zeros. So they hold the
    # same samples however much quiet is added.
    origin = int(samples.argmax()) % length - length
    powers = frame_powers(np.pad(samples, (-origin, length - 1)), length)
    level = active_power(powers)
    quiet, faint = level * power_ratio(QUIET_DB), level * power_ratio(_FAINT_DB)
    if not len(_runs(powers > faint, _SOUND_FRAMES)):
        return 0, len(samples)
    start = _onset(powers, quiet, faint, _SOUND_FRAMES)
    end = len(powers) - _onset(powers[::-1], quiet, faint, _SOUND_FRAMES)
    # The outermost frames may be part sound and part added quiet, which would show in a vowel that was cut tight.
    start, end = start + 1, end - 1
    # Only now is the background judged, so that added quiet cannot pass for it.
    leading, trailing = _background_frames(powers[start:end], level)
    first, last = origin + (start + leading) * length, origin + (end - trailing) * length
    if last - first < shortest:
        first = min(first, len(samples) - shortest)
        last = first + shortest
    return first, last


def _onset(powers: np.ndarray, low: float, high: float, frames: int) -> int:
    """Where power first passes `low` for so many frames, and goes on to pass `high` with no long gap."""
    loud = _runs(powers > max(low, high), frames)
    if not len(loud):
        return 0
    sounds = _runs(powers[: loud[0] + frames] > low, frames)
    gaps = np.flatnonzero(np.diff(sounds) > _GAP_FRAMES + frames)
    return int(sounds[gaps[-1] + 1 if len(gaps) else 0])


def _background_frames(powers: np.ndarray, level: float) -> tuple[int, int]:
    """How many frames at each end hold only background noise."""
    if len(powers) < 2 * _BACKGROUND_FRAMES:
        return 0, 0
    smooth = np.convolve(powers, np.ones(_SOUND_FRAMES) / _SOUND_FRAMES, "same")  # a rumble flickers between frames
    floor = np.sort(smooth)[len(smooth) // 20]
    ceiling, ordered = level * power_ratio(_BACKGROUND_DB), np.sort(powers)
    # Long noise around one cough draws the active level down to its own. Then the loudest frames stand in for it.
    below_loudest = ordered[-_LOUDEST_FRAMES:].mean() * power_ratio(_BELOW_LOUDEST_DB)
    if ordered[len(ordered) * 2 // 3] < below_loudest:
        ceiling = max(ceiling, below_loudest)
    ceiling = min(ceiling, floor * power_ratio(_FLOOR_DB))
    return _leading_background(smooth, level, ceiling), _leading_background(smooth[::-1], level, ceiling)


def _leading_background(powers: np.ndarray, level: float, ceiling: float) -> int:
    background = np.sort(powers[:_BACKGROUND_FRAMES])[_BACKGROUND_FRAMES // 2]
    if background > ceiling:
        return 0
    above, clear = background * power_ratio(_ABOVE_BACKGROUND_DB), level * power_ratio(_CLEAR_DB)
    onset = _onset(powers, above, clear, _BURST_FRAMES)
    if onset < _BACKGROUND_FRAMES:
        return 0
    # The sound began where it last rose out of the background.
    return int(np.flatnonzero(powers[:onset] <= background * power_ratio(_ABOVE_BACKGROUND_DB / 2))[-1]) + 1


def _runs(marked: np.ndarray, frames: int) -> np.ndarray:
    """The frames at which `frames` marked ones in a row begin."""
    return np.flatnonzero(np.convolve(marked, np.ones(frames), "valid") == frames)
