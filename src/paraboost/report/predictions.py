"""The files of record: what each system predicted, what dev chose, and where each clip was."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import folder_name
from paraboost.core.spreadsheet import write_csv
from paraboost.core.types import HOP_SECONDS, Event, Split
from paraboost.evaluation.outcome import SplitOutcome, SystemOutcome, TaskOutcome
from paraboost.report.systems import stop_name
from paraboost.report.tables import fraction
from paraboost.tasks.answers import Answers
from paraboost.tasks.columns import DECIMALS, threshold_columns
from paraboost.tasks.kind import Kind
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.scorings import scoring_of
from paraboost.tasks.target import Question

BLOCK_ROWS = 50_000
Columns = dict[str, np.ndarray]


def write_records(outcome: TaskOutcome, folder: Path) -> None:
    kind = kind_of(Question(outcome.kind, outcome.classes, outcome.metric, outcome.threshold, outcome.positive))
    selected, *others = outcome.systems
    _write_predictions(outcome, kind, selected, folder)
    for system in others:
        _write_predictions(outcome, kind, system, folder / "systems" / folder_name(system.name))
    _write_selection(outcome, kind, folder / "selection.csv")
    _write_splits(outcome, folder / "splits.csv")
    if kind.by_frame:
        _write_events(outcome, folder)


def _of_clips(outcome: TaskOutcome, field: str, clips: np.ndarray) -> np.ndarray:
    return np.array([getattr(clip, field) for clip in outcome.clips], object)[clips]


def _starts(outcome: TaskOutcome, kind: Kind, clips: np.ndarray) -> np.ndarray:
    """Each row's start within its recording."""
    starts = np.array([clip.start or 0.0 for clip in outcome.clips])[clips]
    if kind.by_frame:
        places = np.arange(len(clips))
        firsts = np.maximum.accumulate(np.where(np.diff(clips, prepend=-1) != 0, places, 0))
        starts += (places - firsts) * HOP_SECONDS
    return starts.round(DECIMALS)


def _has_segments(outcome: TaskOutcome) -> bool:
    """Whether a file's name is not enough to tell which row is meant. Pieces are reported as the row that was cut."""
    if any(clip.start is not None and clip.whole is None for clip in outcome.clips):
        return True
    wholes = {(clip.corpus, clip.name, clip.whole) for clip in outcome.clips if clip.whole}
    return len(wholes) > len({whole[:2] for whole in wholes})


def _unit_columns(outcome: TaskOutcome, kind: Kind, split: Split, result: SplitOutcome) -> Columns:
    test = result.test
    answers = Answers(test.predicted, test.probabilities, values=test.values, bounds=test.bounds)
    truth, answer = kind.truth_columns(test.truth, test.true_values), kind.answer_columns(answers)
    who = {"speaker": _of_clips(outcome, "speaker", test.clips), "split": np.full(len(test.clips), split.name, object)}
    for name, cell in threshold_columns(kind.question, result.choices.get("operating_point")).items():
        answer[name] = np.full(len(test.clips), cell, object)
    return who | {"truth": truth["truth"], "prediction": answer["prediction"]} | truth | answer


def _clip_columns(outcome: TaskOutcome, kind: Kind, split: Split, result: SplitOutcome) -> Columns:
    """With `unit: speaker`, each of a person's recordings carries that person's one decision."""
    columns, clips = _unit_columns(outcome, kind, split, result), result.test.clips
    if outcome.unit == "speaker":
        unit_of = {speaker: unit for unit, speaker in enumerate(columns["speaker"])}
        clips = np.array(sorted({outcome.clips[clip].whole or clip: clip for clip in split.test[::-1]}.values()))
        units = [unit_of[speaker] for speaker in _of_clips(outcome, "speaker", clips)]
        columns = {name: column[units] for name, column in columns.items()}
    leading = {"file": _of_clips(outcome, "name", clips)}
    leading |= {name: columns[name] for name in ("speaker", "split", "truth", "prediction")}
    if len(outcome.corpora) > 1:
        leading["corpus"] = _of_clips(outcome, "corpus", clips)
    if kind.by_frame or _has_segments(outcome):
        leading["start"] = _starts(outcome, kind, clips)
    if any(clip.channel for clip in outcome.clips):
        leading["channel"] = _of_clips(outcome, "channel", clips)
    return leading | columns


def _write_tables(path: Path, tables: list[Columns]) -> None:
    def rows() -> Iterator[Sequence[Any]]:
        for table in tables:
            for first in range(0, len(table["split"]), BLOCK_ROWS):
                yield from zip(*(column[first : first + BLOCK_ROWS].tolist() for column in table.values()), strict=True)

    write_csv(path, list(tables[0]), rows())


def _write_predictions(outcome: TaskOutcome, kind: Kind, system: SystemOutcome, folder: Path) -> None:
    tests = list(zip(outcome.splits, system.splits, strict=True))
    _write_tables(folder / "predictions.csv", [_clip_columns(outcome, kind, *test) for test in tests])
    if outcome.unit == "speaker":
        _write_tables(folder / "speaker_predictions.csv", [_unit_columns(outcome, kind, *test) for test in tests])


def _write_selection(outcome: TaskOutcome, kind: Kind, path: Path) -> None:
    scoring, steps = scoring_of(outcome), len(kind.step_sizes())
    others = list(dict.fromkeys(name for system in outcome.systems for own in system.splits for name in own.choices))

    def stops(result: SplitOutcome) -> list[float | None]:
        chosen = [int(curve.chosen) if curve.chosen % 1 == 0 else curve.chosen for curve in result.curves]
        return [chosen[step] if chosen else None for step in range(steps)]

    def row(split: int, system: SystemOutcome) -> list[Any]:
        result, weights = system.splits[split], outcome.systems[0].splits[split].weights
        weight = weights.get(system.name, 0.0) if result.curves else None
        return [
            *(outcome.splits[split].name, system.name, stop_name(system) if result.curves else None),
            *stops(result),
            *map(result.choices.get, others),
            *(outcome.metric, fraction(scoring.score(result.dev)), fraction(scoring.score(result.test))),
            result.weights == weights if weight is None else weight > 0,
            None if weight is None else fraction(weight),
        ]

    header = ["split", "system", "parameter", *("chosen", "chosen_step2")[:steps], *others]
    rows = (row(split, system) for split in range(len(outcome.splits)) for system in outcome.systems[1:])
    write_csv(path, [*header, "metric", "dev", "test", "selected", "weight"], rows)


def _write_splits(outcome: TaskOutcome, path: Path) -> None:
    more = ["corpus"] if len(outcome.corpora) > 1 else []
    more += ["channel"] if any(clip.channel for clip in outcome.clips) else []
    rows = (
        [clip.name, clip.start, clip.speaker, split.name, partition, *(getattr(clip, column) for column in more)]
        for split in outcome.splits
        for partition in ("train", "dev", "test")
        for clip in map(outcome.clips.__getitem__, getattr(split, partition))
    )
    write_csv(path, ["file", "start", "speaker", "split", "partition", *more], rows)


def _write_events(outcome: TaskOutcome, folder: Path) -> None:
    """Times count from the start of the recording, whose segments share one TextGrid."""
    from paraboost.ingest.events.writing import write_events
    from paraboost.ingest.sources import track_name

    events: dict[str, list[Event]] = {}
    seconds: dict[str, float] = {}
    tracks: dict[str, tuple[str, str | None]] = {}  # the file and the channel
    for split, own in zip(outcome.splits, outcome.systems[0].splits, strict=True):
        for at in split.test:
            clip = outcome.clips[at]
            name, origin = f"{clip.corpus}/{clip.name}" if len(outcome.corpora) > 1 else clip.name, clip.start or 0
            track = track_name(name, clip.channel)
            tracks[track] = name, clip.channel
            seconds[track] = max(seconds.get(track, 0), origin + clip.seconds)
            events.setdefault(track, []).extend(
                Event(round(origin + start, DECIMALS), round(origin + end, DECIMALS), label)
                for start, end, label in (own.test.events or {}).get(at, [])
            )
    header = ["file", "start", "end", "label"] + (["channel"] if any(clip.channel for clip in outcome.clips) else [])
    rows = ([name, *event, channel] for track, (name, channel) in tracks.items() for event in sorted(events[track]))
    write_csv(folder / "events.csv", header, (row[: len(header)] for row in rows))
    write_events(events, seconds, folder / "events")
