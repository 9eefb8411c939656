"""The files of record, as users read them: what each system predicted, what dev chose, and where each clip was."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import folder_name
from paraboost.core.spreadsheet import write_csv
from paraboost.core.types import Event
from paraboost.corpus.clips import Clip, has_channels
from paraboost.evaluation.blocks import csv_numbers, fraction
from paraboost.evaluation.scores import PARTITIONS, Scores
from paraboost.ingest.events.writing import write_events
from paraboost.ingest.locating import track_name
from paraboost.learners.table import learner
from paraboost.stats.catalogue import in_order
from paraboost.tasks.predictions import DECIMALS, Predictions, threshold_columns
from paraboost.training.settings import SELECTED

BLOCK_ROWS = 50_000
SCORE_SETTINGS = ("features", "context", "normalise", "resample", "learner")
SCORE_COLUMNS = ("task", "system", *SCORE_SETTINGS, "partition", "metric", "value", "low", "high")

Columns = dict[str, np.ndarray]


def score_rows(scores: Scores) -> list[list[Any]]:
    """The rows of scores.csv. `selected` shows a setting only if all its members share it."""
    rows = []
    for name in scores.names:
        members = scores.members(name) if name == SELECTED or name in scores.systems else []
        values = {key: {member.shown(key) for member in members} for key in SCORE_SETTINGS}
        settings = {key: found.pop() if len(found) == 1 else None for key, found in values.items()}
        if name not in scores.systems:
            settings["learner"] = name
        for partition in PARTITIONS:
            for metric in in_order(scores.metrics(name, partition)):
                numbers = csv_numbers(metric, scores.of(name, metric, partition))
                rows.append([scores.study.name, name, *settings.values(), partition, metric, *numbers])
    return rows


def write_records(scores: Scores, folder: Path, warnings: Mapping[int, str] | None = None) -> None:
    """`warnings` are a saved model's, by the clip that stands for each decision."""
    for name in scores.names:
        place = folder if name == SELECTED else folder / "systems" / folder_name(name)
        _write_predictions(scores, name, place, warnings)
    if scores.has_training:
        _write_selection(scores, folder / "selection.csv")
        _write_splits(scores, folder / "splits.csv")
    if (found := scores.kind.found_events(scores.answers(SELECTED, "test"))) is not None:
        _write_events(scores, found, folder)


def _of_clips(scores: Scores, field: str, places: np.ndarray) -> np.ndarray:
    return np.array([getattr(clip, field) for clip in scores.clips], object)[places]


def _needs_start(clips: Sequence[Clip]) -> bool:
    """Whether a file's name is not enough to tell which row is meant. Pieces are reported as the row that was cut."""
    if any(clip.start is not None and clip.whole is None for clip in clips):
        return True
    wholes = {(clip.corpus, clip.name, clip.whole) for clip in clips if clip.whole}
    return len(wholes) > len({whole[:2] for whole in wholes})


def _unit_columns(scores: Scores, system: str, warnings: Mapping[int, str] | None) -> Columns:
    test = scores.answers(system, "test")
    truth, answer = scores.kind.truth_columns(test), scores.kind.answer_columns(test)
    columns = {
        "speaker": _of_clips(scores, "speaker", test.clips),
        "split": np.array(scores.task.split_names, object)[test.splits],
        "truth": truth["truth"],
        "prediction": answer["prediction"],
    }
    columns |= truth | answer
    deciders = scores.selection.deciders[system]
    by_split = [threshold_columns(scores.question, decider.cutoffs.operating_point) for decider in deciders]
    for name in by_split[0]:
        columns[name] = np.array([cells[name] for cells in by_split], object)[test.splits]
    if warnings is not None:
        columns["warning"] = np.array([warnings.get(place) for place in range(len(scores.clips))], object)[test.clips]
    return columns


def _rows_by_recording(scores: Scores, test: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """With `unit: speaker`: the first clip of each tested row of the table, and the unit whose decision it carries."""
    unit_at = {key: unit for unit, key in enumerate(zip(test.splits.tolist(), test.clips.tolist(), strict=True))}
    firsts: dict[object, tuple[int, int]] = {}
    for number, split in enumerate(scores.splits):
        for place in split.test:
            firsts.setdefault(scores.clips[place].whole or place, (place, unit_at[number, scores.unit_clips[place]]))
    places, units = np.transpose(list(firsts.values()))
    return places, units


def _write_predictions(scores: Scores, system: str, folder: Path, warnings: Mapping[int, str] | None) -> None:
    test = scores.answers(system, "test")
    columns, places = _unit_columns(scores, system, warnings), test.clips
    if scores.task.settings.unit == "speaker":
        _write_columns(folder / "speaker_predictions.csv", columns)
        places, units = _rows_by_recording(scores, test)
        columns = {name: column[units] for name, column in columns.items()}

    leading = {"file": _of_clips(scores, "name", places)}
    leading |= {name: columns[name] for name in ("speaker", "split", "truth", "prediction")}
    if len(scores.study.corpora) > 1:
        leading["corpus"] = _of_clips(scores, "corpus", places)
    within_clips = scores.kind.unit_starts(test)
    if within_clips is not None or _needs_start(scores.clips):
        starts = np.array([clip.start or 0.0 for clip in scores.clips])[places]
        leading["start"] = (starts if within_clips is None else starts + within_clips).round(DECIMALS)
    if has_channels(scores.clips):
        leading["channel"] = _of_clips(scores, "channel_name", places)
    _write_columns(folder / "predictions.csv", leading | columns)


def _write_columns(path: Path, columns: Columns) -> None:
    def rows() -> Iterator[Sequence[Any]]:
        for first in range(0, len(columns["split"]), BLOCK_ROWS):
            yield from zip(*(column[first : first + BLOCK_ROWS].tolist() for column in columns.values()), strict=True)

    write_csv(path, list(columns), rows())


def _write_selection(scores: Scores, path: Path) -> None:
    selection, kind = scores.selection, scores.kind
    stop_columns = ["chosen", "chosen_step2"][: len(kind.step_sizes())]
    by_split = {
        (name, partition): scores.answers(name, partition).grouped(scores.answers(name, partition).splits)
        for name in scores.names[1:]
        for partition in PARTITIONS
    }

    def row(split: int, name: str) -> dict[str, Any]:
        decider, selected = selection.deciders[name][split], selection.deciders[SELECTED][split].combination.weights
        cells: dict[str, Any] = {"split": scores.splits[split].name, "system": name, "metric": scores.headline}
        cells |= {partition: fraction(kind.score(by_split[name, partition][split])) for partition in PARTITIONS}
        cells |= decider.cutoffs.thresholds()
        if name not in scores.systems:
            return cells | {"selected": decider.combination.weights == selected}
        decision = selection.votes[name][split].decision
        stops = [int(stop) if stop % 1 == 0 else stop for stop in decision.stops]
        cells |= dict(zip(stop_columns, stops, strict=True)) | kind.choices_shown(decision)
        weight = selected.get(name, 0.0)
        return cells | {
            "parameter": learner(scores.systems[name].learner).stop,
            "selected": weight > 0,
            "weight": fraction(weight),
        }

    rows = [row(split, name) for split in range(len(scores.splits)) for name in scores.names[1:]]
    others = [
        *selection.deciders[SELECTED][0].cutoffs.thresholds(),
        *kind.choices_shown(selection.decision(scores.names[1])),
    ]
    header = ["split", "system", "parameter", *stop_columns, *others, "metric", "dev", "test", "selected", "weight"]
    write_csv(path, header, ([cells.get(column) for column in header] for cells in rows))


def _write_splits(scores: Scores, path: Path) -> None:
    more = {"corpus": "corpus"} if len(scores.study.corpora) > 1 else {}
    more |= {"channel": "channel_name"} if has_channels(scores.clips) else {}
    rows = (
        [clip.name, clip.start, clip.speaker, split.name, partition, *(getattr(clip, field) for field in more.values())]
        for split in scores.splits
        for partition in ("train", "dev", "test")
        for clip in map(scores.clips.__getitem__, getattr(split, partition))
    )
    write_csv(path, ["file", "start", "speaker", "split", "partition", *more], rows)


def _write_events(scores: Scores, found: Mapping[int, list[Event]], folder: Path) -> None:
    """Times count from the start of the recording, whose segments share one TextGrid."""
    events: dict[str, list[Event]] = defaultdict(list)
    seconds: dict[str, float] = {}
    tracks: dict[str, tuple[str, str | None]] = {}  # the file and the channel
    for place, in_clip in found.items():
        clip = scores.clips[place]
        name = f"{clip.corpus}/{clip.name}" if len(scores.study.corpora) > 1 else clip.name
        track, origin = track_name(name, clip.channel_name), clip.start or 0
        tracks[track] = name, clip.channel_name
        seconds[track] = max(seconds.get(track, 0), origin + clip.seconds)
        events[track] += [
            Event(round(origin + start, DECIMALS), round(origin + end, DECIMALS), label)
            for start, end, label in in_clip
        ]
    header = ["file", "start", "end", "label"] + (["channel"] if has_channels(scores.clips) else [])
    rows = ([name, *event, channel] for track, (name, channel) in tracks.items() for event in sorted(events[track]))
    write_csv(folder / "events.csv", header, (row[: len(header)] for row in rows))
    write_events(events, seconds, folder / "events")
