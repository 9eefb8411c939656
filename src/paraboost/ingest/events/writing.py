"""Events: putting them in order, and writing them for Praat and Audacity."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from paraboost.core.files import whole
from paraboost.core.types import Event
from paraboost.corpus.spelling import text_key
from paraboost.ingest.locating import is_audio

TIER = "events"
_LONGEST_STEM_BYTES = 200


def write_events(events_by_clip: dict[str, list[Event]], seconds: dict[str, float], folder: Path) -> None:
    """A `.TextGrid` and an Audacity `.txt` for each clip, named after it."""
    for name, stem in safe_stems(events_by_clip).items():
        events = settle(events_by_clip[name])
        with whole(folder / f"{stem}.TextGrid") as partial:
            partial.write_text(textgrid_text(events, seconds[name], TIER), encoding="utf-8")
        with whole(folder / f"{stem}.txt") as partial:
            lines = (f"{start:.6f}\t{end:.6f}\t{' '.join(label.split())}\n" for start, end, label in events)
            partial.write_text("".join(lines), encoding="utf-8")


def safe_stems(names: Iterable[str]) -> dict[str, str]:
    """A file name for each clip: its own where that is enough, with its folders where not, and numbered at worst."""
    paths = {name: re.split(r"[\\/]", _without_audio_suffix(name)) for name in names}
    distinct = len({text_key(parts[-1]) for parts in paths.values()}) == len(paths)
    stems, taken = {}, set()
    for name, parts in paths.items():
        wanted = re.sub(r"[^\w .+-]", "_", parts[-1] if distinct else "_".join(parts)).lstrip(". -")
        stem = wanted = wanted.encode()[-_LONGEST_STEM_BYTES:].decode(errors="ignore") or "clip"
        copy = 1
        while text_key(stem) in taken:
            copy += 1
            stem = f"{wanted}-{copy}"
        taken.add(text_key(stem))
        stems[name] = stem
    return stems


def _without_audio_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_audio(name) else name


def settle(events: Iterable[Event]) -> list[Event]:
    """Sort events and resolve overlaps: at each moment, the event that began last holds.

    A filler inside a long laugh therefore splits it in two. Overlapping events of one label join, and events of no
    length vanish.
    """
    waiting = sorted({event for event in events if event.end > event.start}, key=lambda e: (-e.start, e.end, e.label))
    moments = sorted({time for event in waiting for time in event[:2]})
    settled: list[Event] = []
    active: list[Event] = []
    holder = None
    for start, end in pairwise(moments):
        while waiting and waiting[-1].start <= start:
            active.append(waiting.pop())
        while active and active[-1].end <= start:
            active.pop()
        if not active:
            continue
        previous, holder = holder, active[-1]
        if previous and previous.label == holder.label and (previous.end > start or holder.start < start):
            settled[-1] = settled[-1]._replace(end=end)
        else:
            settled.append(Event(start, end, holder.label))
    return settled


def textgrid_text(intervals: Sequence[Event], end: float, tier: str) -> str:
    """A TextGrid of one tier from 0 to `end`. The intervals are in order, and do not overlap."""
    from praatio import textgrid

    end = max([end, *(interval.end for interval in intervals)])
    grid = textgrid.Textgrid(0, end)
    grid.addTier(textgrid.IntervalTier(tier, list(intervals), 0, end))
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to a path
        path = Path(folder) / "intervals.TextGrid"
        grid.save(str(path), format="long_textgrid", includeBlankSpaces=True)
        return path.read_text(encoding="utf-8")
