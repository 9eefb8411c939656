"""What the terminal shows: the counts after a check, and the scores after a run."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from paraboost.core.errors import listing
from paraboost.core.files import read_json
from paraboost.core.types import UNKNOWN
from paraboost.evaluation.outcome import SELECTED, TaskClip
from paraboost.experiment.checked import CheckedTask


def _size(clips: Sequence[TaskClip]) -> str:
    speakers = len({clip.speaker for clip in clips} - {None}) or "unknown"
    return f"{len(clips)} clips, {speakers} speakers, {sum(clip.seconds for clip in clips) / 60:.1f} min"


def _class_counts(clips: Sequence[TaskClip], classes: list[str]) -> str:
    labels = Counter(classes[clip.label] for clip in clips if clip.label != UNKNOWN)
    events = Counter(event.label for clip in clips for event in clip.events or [])
    return ", ".join(f"{label} {count}" for label, count in sorted((labels + events).items())) or "no labels"


def summary(checked: CheckedTask) -> Iterator[str]:
    task, classes, splits = checked.description, checked.data.target.classes, checked.data.splits
    yield f"{task.name}: {_size(task.clips)}"
    if len(splits) == 1:
        for partition in ("train", "dev", "test"):
            clips = [task.clips[clip] for clip in getattr(splits[0], partition)]
            yield f"  {partition}: {_size(clips)}; {_class_counts(clips, classes)}"
    else:
        yield f"  {len(splits)} folds; {_class_counts(task.clips, classes)}"
    yield f"  systems: {listing(system.name for system in task.systems)}"
    yield from (f"  note: {note}" for note in task.notes)


def headline_scores(results: Path) -> Iterator[str]:
    """A line for each task of a finished run: the selected system on test."""
    synthetic = read_json(results / "run.json")["synthetic_tasks"]
    with (results / "scores.csv").open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream) if (row["system"], row["partition"]) == (SELECTED, "test")]
    by_metric = [row for metric in ("uar", "uaauc") for row in rows if row["metric"] == metric and row["value"]]
    for task, row in {row["task"]: row for row in by_metric}.items():  # frames have both, and UAAUC is theirs
        interval = f" (95% interval {float(row['low']):.1%} to {float(row['high']):.1%})" if row["low"] else ""
        caution = ", on synthetic voices" if task in synthetic else ""
        yield f"{task}: test {row['metric'].upper()} {float(row['value']):.1%}{interval}{caution}"
