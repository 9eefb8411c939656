"""What the terminal shows: what a check found."""

from collections import Counter
from collections.abc import Iterator, Sequence

from paraboost.config.checked import CheckedTask
from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.evaluation.outcome import TaskClip


def _size(clips: Sequence[TaskClip], has_audio: bool) -> str:
    speakers = len({clip.speaker for clip in clips} - {None}) or "unknown"
    length = f", {sum(clip.seconds for clip in clips) / 60:.1f} min" if has_audio else ""
    return f"{len(clips)} clips, {speakers} speakers{length}"


def _class_counts(clips: Sequence[TaskClip], classes: list[str]) -> str:
    if not classes:
        values = [clip.value for clip in clips if clip.value is not None]
        return f"values from {min(values):g} to {max(values):g}" if values else "no labels"
    labels = Counter(classes[clip.label] for clip in clips if clip.label != UNKNOWN)
    events = Counter(event.label for clip in clips for event in clip.events or [])
    return ", ".join(f"{label} {count}" for label, count in sorted((labels + events).items())) or "no labels"


def summary(checked: CheckedTask) -> Iterator[str]:
    task, classes, splits = checked.described, checked.described.classes, checked.data.splits
    yield f"{task.name}: {_size(task.clips, task.has_audio)}"
    yield f"  kind: {task.kind.replace('_', ' ')}" + (", one decision a speaker" if task.unit == "speaker" else "")
    if len(splits) == 1:
        for partition in ("train", "dev", "test"):
            clips = [task.clips[clip] for clip in getattr(splits[0], partition)]
            yield f"  {partition}: {_size(clips, task.has_audio)}; {_class_counts(clips, classes)}"
    else:
        yield f"  {len(splits)} folds; {_class_counts(task.clips, classes)}"
    yield f"  systems: {listing(system.name for system in checked.systems)}"
    yield from (f"  note: {note}" for note in checked.notes)
    yield from (f"  warning: {warning}" for warning in checked.warnings)
