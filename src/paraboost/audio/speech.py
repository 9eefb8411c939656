"""Cutting a long recording into pieces: its speech between pauses, or windows of one length."""

import math
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from paraboost.audio.levels import active_power, power_ratio
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source

if TYPE_CHECKING:
    from paraboost.audio.voicing import SpeechEvidence

PAUSES = "pauses"
SHORTEST_PIECE_SECONDS = 0.25
LONGEST_PIECE_SECONDS = 15  # speech that runs on for longer is cut where it is quietest
PAUSE_SECONDS = 0.5
_MARGIN_SECONDS = 0.15  # the detector misses the faint start and end of a word
_SURELY_SPEECH, _STILL_SPEECH = 0.5, 0.2
_VOWEL_FRAMES = 9  # periodicity is averaged over this many
_VOWEL_PERIODICITY = 0.3
_VOWEL_DB = -20  # relative to the recording's active level; a fainter tone is background
_MAINS_CORRELATION = 0.8

Span = tuple[float, float]


class Cut(NamedTuple):
    """Times are those of the recording, also when a segment of it was cut."""

    pieces: list[Span]
    end: float  # of what was cut
    remarks: tuple[str, ...]  # as in `decoding.read_clip`


def parse_segment(how: object) -> str | float:
    """`pauses`, or the seconds of a window, from what a user wrote."""
    if how == PAUSES:
        return PAUSES
    try:
        seconds = float(str(how))
    except ValueError:
        seconds = math.nan
    if not SHORTEST_PIECE_SECONDS <= seconds < math.inf:
        raise ParaboostError(
            f"segment: {how!r} is no way to cut", cure=f"give `{PAUSES}`, or seconds ({SHORTEST_PIECE_SECONDS} or more)"
        )
    return seconds


def cut_recording(source: Source, how: str | float = PAUSES) -> Cut:
    """The start and end of each piece of a recording, in the recording's seconds.

    Parameters
    ----------
    source : a recording of any length, or a segment of one. Its audio is never held whole.
    how : `pauses` finds speech and sustained vowels, and may find none. A number gives windows of so many seconds;
        a remainder of less than half a window joins the last one.

    Examples
    --------
    >>> cut_recording(Source(Path("seven-seconds.wav")), 3).pieces  # doctest: +SKIP
    [(0.0, 3.0), (3.0, 7.0)]
    """
    from paraboost.audio import voicing
    from paraboost.audio.decoding import at_rate
    from paraboost.audio.recording import Recording

    how = parse_segment(how)
    with closing(Recording(source.path)) as recording:
        blocks = recording.blocks(source, limited=False)
        if isinstance(how, float):
            seconds = sum(map(len, blocks)) / recording.rate
            pieces = _windows(seconds, how)
        else:
            evidence, seconds = voicing.gather_evidence(at_rate(blocks, recording.rate, voicing.RATE))
            pieces = speech_pieces(evidence, voicing.FRAME_SECONDS, seconds)
        remarks = recording.remarks()
    origin = source.start or 0.0
    times = [(round(origin + start, 6), round(origin + end, 6)) for start, end in pieces]
    return Cut(times, round(origin + seconds, 6), remarks)


def _windows(seconds: float, window: float) -> list[Span]:
    starts = [index * window for index in range(max(1, math.floor(seconds / window + 0.5)))]
    return list(zip(starts, [*starts[1:], seconds], strict=True)) if seconds else []


def speech_pieces(evidence: "SpeechEvidence", frame_seconds: float, seconds: float) -> list[Span]:
    """The stretches of speech or of a sustained vowel, from the evidence of each frame."""
    if not len(evidence.speech):
        return []
    vowel = _is_vowel(evidence)
    sure = vowel | (evidence.speech > _SURELY_SPEECH)
    joined: list[list[int]] = []
    for first, last in _stretches(vowel | (evidence.speech > _STILL_SPEECH)):
        if not sure[first:last].any():
            continue
        if joined and (first - joined[-1][1]) * frame_seconds < PAUSE_SECONDS:
            joined[-1][1] = last
        else:
            joined.append([first, last])
    margin, longest = round(_MARGIN_SECONDS / frame_seconds), round(LONGEST_PIECE_SECONDS / frame_seconds)
    power = _running_mean(evidence.power, 5)
    pieces = [
        (start * frame_seconds, min(end * frame_seconds, seconds))
        for first, last in joined
        if (last - first) * frame_seconds >= SHORTEST_PIECE_SECONDS
        for start, end in _no_longer_than(longest, max(0, first - margin), min(last + margin, len(sure)), power)
    ]
    return pieces


def _is_vowel(evidence: "SpeechEvidence") -> np.ndarray:
    """Silero takes a sustained vowel for a machine. It is periodic and loud, and unlike hum its pitch wanders."""
    loud = evidence.power > active_power(evidence.power) * power_ratio(_VOWEL_DB)
    periodic = _running_mean(evidence.periodicity * loud, _VOWEL_FRAMES) > _VOWEL_PERIODICITY
    for first, last in _stretches(periodic):
        if np.median(evidence.mains[first:last]) > _MAINS_CORRELATION:
            periodic[first:last] = False
    return periodic


def _running_mean(values: np.ndarray, count: int) -> np.ndarray:
    return np.convolve(np.pad(values, count // 2, mode="edge"), np.ones(count) / count, "valid")


def _stretches(marked: np.ndarray) -> list[list[int]]:
    """The first frame of each run of marked ones, and the frame after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()


def _no_longer_than(longest: int, first: int, last: int, power: np.ndarray) -> Iterator[tuple[int, int]]:
    while last - first > longest:
        earliest, latest = first + longest // 3, min(first + longest, last - longest // 3)
        cut = earliest + int(power[earliest:latest].argmin())
        yield first, cut
        first = cut
    yield first, last
