"""`paraboost check`: list everything wrong with a config and its corpus, or else describe its tasks."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

from paraboost.config.checked import CheckedTask
from paraboost.config.reading import find_config
from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import Clip, speakers_of
from paraboost.workflow.project import Project


def _size(clips: Sequence[Clip], has_audio: bool) -> str:
    speakers = len(speakers_of(clips)) or "unknown"
    length = f", {sum(clip.seconds for clip in clips) / 60:.1f} min" if has_audio else ""
    return f"{len(clips)} clips, {speakers} speakers{length}"


def _class_counts(clips: Sequence[Clip], classes: list[str]) -> str:
    if not classes:
        values = [clip.value for clip in clips if clip.value is not None]
        return f"values from {min(values):g} to {max(values):g}" if values else "no labels"
    labels = Counter(classes[clip.label] for clip in clips if clip.label != UNKNOWN)
    events = Counter(event.label for clip in clips for event in clip.events or [])
    return ", ".join(f"{label} {count}" for label, count in sorted((labels + events).items())) or "no labels"


def summary(checked: CheckedTask) -> Iterator[str]:
    task, study = checked.task, checked.study
    yield f"{study.name}: {_size(task.clips, study.has_audio)}"
    by_speaker = ", one decision a speaker" if task.settings.unit == "speaker" else ""
    yield f"  kind: {task.settings.question.kind.replace('_', ' ')}{by_speaker}"
    if len(task.splits) == 1:
        for partition in ("train", "dev", "test"):
            clips = [task.clips[place] for place in getattr(task.splits[0], partition)]
            yield f"  {partition}: {_size(clips, study.has_audio)}; {_class_counts(clips, task.classes)}"
    else:
        yield f"  {len(task.splits)} folds; {_class_counts(task.clips, task.classes)}"
    yield f"  systems: {listing(system.name for system in study.systems)}"
    yield from (f"  note: {note}" for note in checked.notes)
    yield from (f"  warning: {warning}" for warning in checked.warnings)


def main(arguments: argparse.Namespace) -> int:
    project = Project(*find_config(arguments.config, arguments.results, arguments.data))
    project.refuse_to_overwrite()
    tasks = project.experiment.tasks.values()
    warned = any(task.warnings for task in tasks)
    conclusion = "It can run, but heed the warnings first." if warned else "No problems found."
    print(*(line for task in tasks for line in summary(task)), conclusion, sep="\n")
    return 0
