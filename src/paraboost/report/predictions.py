"""The files of record: what the selected system predicted, and why it was selected."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.spreadsheet import write_csv
from paraboost.core.types import HOP_SECONDS, Event
from paraboost.evaluation.metrics import uaauc, uar
from paraboost.evaluation.outcome import Predictions, SplitOutcome, TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.report import systems
from paraboost.tasks.columns import DECIMALS, class_columns, rounded_probabilities
from paraboost.report.tables import fraction

BLOCK_ROWS = 50_000


def _starts(outcome: TaskOutcome, clips: np.ndarray) -> np.ndarray:
    """Each unit's start within its recording."""
    starts = np.array([clip.start or 0.0 for clip in outcome.clips])[clips]
    if outcome.kind == "frames":
        places = np.arange(len(clips))
        firsts = np.maximum.accumulate(np.where(np.diff(clips, prepend=-1) != 0, places, 0))
        starts += (places - firsts) * HOP_SECONDS
    return starts.round(DECIMALS)


def _columns(outcome: TaskOutcome, split: str, test: Predictions) -> dict[str, np.ndarray]:
    def of_clips(field: str) -> np.ndarray:
        return np.array([getattr(clip, field) for clip in outcome.clips], object)[test.clips]

    labels = np.array([*outcome.classes, None], object)  # UNKNOWN, being -1, takes the last
    columns = {
        "file": of_clips("name"),
        "speaker": of_clips("speaker"),
        "split": np.full(len(test.clips), split, object),
    }
    columns |= {"truth": labels[test.truth], "prediction": labels[test.probabilities.argmax(axis=1)]}
    if outcome.kind == "frames" or any(clip.start is not None for clip in outcome.clips):
        columns["start"] = _starts(outcome, test.clips)
    if test.values is not None:
        columns |= {"true_value": of_clips("value"), "value": np.char.mod("%.7g", test.values).astype(float)}
    return columns | dict(zip(class_columns(outcome.classes), rounded_probabilities(test.probabilities).T, strict=True))


def write_predictions(scores: TaskScores, path: Path) -> None:
    outcome = scores.outcome
    tests = scores.sets(scores.selected, "test")
    tables = [_columns(outcome, split.name, test) for split, test in zip(outcome.splits, tests, strict=True)]

    def rows() -> Iterator[Sequence[Any]]:
        for table in tables:
            for first in range(0, len(table["file"]), BLOCK_ROWS):
                yield from zip(*(column[first : first + BLOCK_ROWS].tolist() for column in table.values()), strict=True)

    write_csv(path, list(tables[0]), rows())


def write_selection(scores: TaskScores, path: Path) -> None:
    outcome = scores.outcome

    def score(one: Predictions) -> float | None:
        frames = scores.headline == "uaauc"
        return fraction(
            uaauc(one.truth, one.probabilities) if frames else uar(one.truth, one.probabilities.argmax(axis=1))
        )

    def chosen(result: SplitOutcome) -> list[float | None]:
        stops = [int(curve.chosen) if curve.chosen % 1 == 0 else curve.chosen for curve in result.curves]
        return [*stops, *[None] * steps][:steps] + [result.choices.get(name) for name in others]

    steps = 2 if outcome.kind == "two_steps" else 1
    others = list(dict.fromkeys(name for system in outcome.systems for one in system.splits for name in one.choices))
    rows = (
        [
            *(split.name, system.name, systems.stop_name(system) if result.curves else None, *chosen(result)),
            *(scores.headline, fraction(result.dev_score), score(result.test), index == outcome.selected[at]),
        ]
        for at, split in enumerate(outcome.splits)
        for index, system in enumerate(outcome.systems)
        for result in [system.splits[at]]
    )
    choices = [*("chosen", "chosen_step2")[:steps], *others]
    write_csv(path, ["split", "system", "parameter", *choices, "metric", "dev", "test", "selected"], rows)


def write_predicted_events(scores: TaskScores, folder: Path) -> None:
    """Times count from the start of the recording, whose segments share one TextGrid."""
    from paraboost.corpus.events import write_events

    events: dict[str, list[Event]] = {}
    seconds: dict[str, float] = {}
    for split, test in zip(scores.outcome.splits, scores.sets(scores.selected, "test"), strict=True):
        for at in split.test:
            clip = scores.outcome.clips[at]
            origin = clip.start or 0
            seconds[clip.name] = max(seconds.get(clip.name, 0), origin + clip.seconds)
            events.setdefault(clip.name, []).extend(
                Event(round(origin + start, DECIMALS), round(origin + end, DECIMALS), label)
                for start, end, label in (test.events or {}).get(at, [])
            )
    rows = ([name, *event] for name, found in events.items() for event in sorted(found))
    write_csv(folder / "events.csv", ["file", "start", "end", "label"], rows)
    write_events(events, seconds, folder / "events")
