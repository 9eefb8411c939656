"""Which clips share audio: equal samples, or overlapping parts of one recording under any name."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from paraboost.core.types import DEFAULT_RATE
from paraboost.corpus.clips import Clip


def _samples(clip: Clip) -> tuple[int, float]:
    """The first sample in the recording, and the one after the last."""
    rate = clip.rate or DEFAULT_RATE
    start, end = (clip.source.start, clip.source.end) if clip.source else (None, None)
    return round((start or 0) * rate), math.inf if end is None else round(end * rate)


def recording_of(clip: Clip) -> str:
    return clip.recording or (str(clip.source.path) if clip.source else clip.digest)


def sharing_pairs(clips: Sequence[Clip], sides: Sequence[object] | None = None) -> Iterator[tuple[int, int]]:
    """Pairs of clips that share audio. Digital silence is nobody's audio.

    Not every pair is given, as there may be millions. There are enough to link all clips that share any, and each
    clip that shares audio with an earlier one of another side is paired with a clip of that side.
    """
    sides = sides or [None] * len(clips)
    copies: dict[str, dict[object, int]] = defaultdict(dict)
    recordings: dict[str, list[int]] = defaultdict(list)
    for index, clip in enumerate(clips):
        if not clip.silent:
            yield from ((earlier, index) for earlier in copies[clip.digest].values())
            copies[clip.digest].setdefault(sides[index], index)
            recordings[recording_of(clip)].append(index)
    for members in recordings.values():
        if len(members) == 1:
            continue
        furthest: dict[object, tuple[float, int]] = {}  # for each side, the clip so far that ends last
        for (first, last), index in sorted((_samples(clips[index]), index) for index in members):
            yield from ((earlier, index) for end, earlier in furthest.values() if end > first)
            furthest[sides[index]] = max(furthest.get(sides[index], (last, index)), (last, index))


def describe(clip: Clip) -> str:
    return f"{clip.name} at {clip.source.start or 0:g} s" if clip.source and clip.is_segment else clip.name


def shared_audio(clips: Sequence[Clip], others: Sequence[Clip]) -> list[str]:
    """The audio that two corpora have in common, as `a.wav = b.wav`, with the name in `clips` first."""
    both = [*clips, *others]
    sides = [index < len(clips) for index in range(len(both))]
    pairs = sorted({(min(pair), max(pair)) for pair in sharing_pairs(both, sides) if sides[pair[0]] != sides[pair[1]]})
    return [f"{describe(both[one])} = {describe(both[other])}" for one, other in pairs]
