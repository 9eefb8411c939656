"""Running a saved model on a labelled table, and describing the result as a task's outcome."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.commands.evaluate.new_labels import NewLabels
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.fingerprint import digest
from paraboost.core.types import Event, Split
from paraboost.core.words import counted
from paraboost.corpus.clips import Clip
from paraboost.evaluation.outcome import (
    SELECTED,
    CorpusFacts,
    SplitOutcome,
    SystemOutcome,
    TaskClip,
    TaskOutcome,
)
from paraboost.features.sets import feature_set
from paraboost.ingest.audio_clips import measure_all
from paraboost.ingest.events.clip_events import read_events
from paraboost.ingest.findings import Findings
from paraboost.ingest.settings import Corpus
from paraboost.ingest.table.roles import Choices
from paraboost.kernels.threads import available_cores
from paraboost.model.answering import Unit
from paraboost.model.contents import Contents, clip_mark
from paraboost.model.feature_tables import FeatureTable
from paraboost.model.predicting import Options, Prediction
from paraboost.model.queries import Messages, Query
from paraboost.model.table import Row
from paraboost.tasks.answers import Answers
from paraboost.tasks.target import Target
from paraboost.training.gather import as_predictions

_CORPUS = "under test"


@dataclass(frozen=True)
class Request:
    """As `paraboost.evaluate` describes its arguments."""

    table: Any
    target: Sequence[str] = ()
    relabel: Mapping[str, str] = field(default_factory=dict)
    exclude: Sequence[str] = ()
    events: Path | None = None
    columns: Choices | None = None
    functions: Sequence[str] = ()


@dataclass(frozen=True)
class Evaluation:
    outcome: TaskOutcome
    header: list[str]  # of the table of predictions
    rows: list[Row]
    warnings: list[str]
    data_digest: str


def evaluation_of(model: Contents, request: Request) -> Evaluation:
    """Raises ParaboostError if any recording cannot be used, since a score of the rest would pass for that of all."""
    messages, labels = Messages(), NewLabels(model, request.target, request.relabel, request.exclude)
    options = Options(columns=request.columns, functions=request.functions)
    prediction = Prediction(model, request.table, options, messages)
    prediction.listed.require_clear_speakers()
    target = None if model.kind.by_frame else labels.from_columns(prediction.listed.column)
    queries = prediction.clips()
    clips = _measured(prediction, queries, messages)
    target = target or labels.from_events(_true_events(request, clips, len(prediction.queries)))
    labelled = {query.row for query in queries if model.kind.classes_in(target, query.row)}
    scored = _unseen(model, labelled, clips, labels.notes)
    units, answers, rows = _answers(model, prediction, queries, scored)
    raise_all(messages.problems)
    if not answers:
        raise ParaboostError("none of the labelled recordings holds anything to hear; check the table's files")
    notes = [*labels.notes, *_unit_notes(units)]
    outcome = _outcome(model, labels.columns, target, [unit for unit in units if unit.audible], _joined(answers))
    outcome = replace(outcome, unit="speaker" if prediction.by_speaker else "clip", notes=notes)
    header, rows = _with_truth(model, target, units, prediction.table.header, rows)
    data_digest = digest([clip.digest for _, clip in clips], target.labels, target.values, target.events)
    return Evaluation(outcome, header, rows, [*messages.warnings, *notes], data_digest)


def _answers(
    model: Contents, prediction: Prediction, queries: list[Query], scored: set[int]
) -> tuple[list[Unit], list[Answers], list[Row]]:
    """The units of the `scored` rows, each batch's answers, and the rows of the table of predictions."""
    if not (model.normalises("speaker") or model.normalises("corpus")):  # standardising uses the other rows too
        queries = [query for query in queries if query.row in scored]
    units, answers, rows = [], [], list[Row]()
    for batch in prediction.batches(queries, only_rows=scored):
        rows += prediction.table.rows(batch)
        units += [unit.without_values() for unit in batch.units]
        if batch.answers:
            answers.append(batch.answers)
    return units, answers, rows


def _with_truth(
    model: Contents, target: Target, units: list[Unit], header: list[str], rows: list[Row]
) -> tuple[list[str], list[Row]]:
    if model.kind.by_frame:  # its rows are the events that were found, which have no true label of their own
        return header, rows
    truth = model.kind.truth(target, [unit.first.row for unit in units], [0] * len(units))
    columns, place = model.kind.truth_columns(truth.labels, truth.values), header.index("prediction")
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    rows = [[*row[:place], *own, *row[place:]] for row, own in zip(rows, cells, strict=True)]
    return [*header[:place], *columns, *header[place:]], rows


def _measured(prediction: Prediction, queries: Sequence[Query], messages: Messages) -> list[tuple[int, Clip]]:
    """Each clip with its row of the table."""
    if isinstance(prediction.listed, FeatureTable):
        return list(enumerate(prediction.listed.digested_clips()))
    clips, to_decode = [], [query for query in queries if not query.empty]
    found = measure_all([query.source for query in to_decode], None, available_cores())
    for query, measured in zip(to_decode, found, strict=True):
        if isinstance(measured, ParaboostError):
            messages.problems.append(str(measured))
        else:
            clips.append((query.row, Clip(query.name, query.source, measured.digest, measured.seconds, query.speaker)))
    raise_all(messages.problems)
    return clips


def _true_events(request: Request, clips: list[tuple[int, Clip]], rows: int) -> list[list[Event] | None]:
    if request.events is None:
        raise ParaboostError("this model finds events; name the file or folder of the true ones with --events")
    findings = Findings()
    found = read_events(Corpus.model_validate({"events": request.events}), [clip for _, clip in clips], findings)
    raise_all(findings.problems)
    by_row = {row: events for (row, _), events in zip(clips, found, strict=True)}
    return [by_row.get(row) for row in range(rows)]


def _unseen(model: Contents, labelled: set[int], clips: list[tuple[int, Clip]], notes: list[str]) -> set[int]:
    """The labelled rows that are a fair test: the model learnt neither from them nor from their speakers."""
    if not labelled:
        raise ParaboostError("no recording in the table has a label; fill some in, or name their column with --target")
    if not len(model.learnt_clips):
        notes.append("This model does not record its training clips. Make sure that none of their speakers is here.")
    marks = set(model.learnt_clips.tolist())
    learnt = [(row, clip) for row, clip in clips if not clip.silent and clip_mark(clip.digest) in marks]
    new, speakers = labelled - {row for row, _ in learnt}, {clip.speaker for _, clip in learnt} - {None}
    if not new:
        raise ParaboostError(
            "the model was trained on every labelled recording in this table, so its score here would mean nothing; "
            "give recordings that it has not heard. Its own report has its honest score on these"
        )
    of_strangers = new - {row for row, clip in clips if clip.speaker in speakers}
    if not of_strangers:
        notes.append("The model was trained on other recordings of these speakers, so new people may score lower.")
    if left_out := len(labelled) - len(of_strangers or new):
        whom = " or on their speakers" if of_strangers else ""
        notes.append(f"Left out, because the model was trained on them{whom}: {counted(left_out, 'recording')}.")
    return of_strangers or new


def _unit_notes(units: Sequence[Unit]) -> list[str]:
    notes = []
    if silent := sum(not unit.audible for unit in units):
        notes.append(f"Left out, because they hold nothing to hear: {silent} of {len(units)}.")
    if warned := sum(bool(unit.audible and unit.warning) for unit in units):
        notes.append(f"{warned} of the {len(units) - silent} answers came with a warning; see predictions.csv.")
    return notes


def _joined(batches: Sequence[Answers]) -> Answers:
    def joined(parts: list[Any]) -> Any:
        if parts[0] is None:
            return None
        return [events for part in parts for events in part] if isinstance(parts[0], list) else np.concatenate(parts)

    return Answers(**{name: joined([getattr(batch, name) for batch in batches]) for name in vars(batches[0])})


def _refuse_mixed_labels(target: Target, units: Sequence[Unit]) -> None:
    truths = target.values or target.labels
    if mixed := [unit.first.speaker for unit in units if len({truths[clip.query.row] for clip in unit.clips}) > 1]:
        raise ParaboostError(
            f"this model gives one answer a speaker, but these have several labels: {listing(mixed)}; "
            "give each visit a speaker name of its own"
        )


def _outcome(model: Contents, columns: list[str], target: Target, units: list[Unit], answers: Answers) -> TaskOutcome:
    _refuse_mixed_labels(target, units)
    question, study = model.question, model.study
    clips = [
        TaskClip(
            query.name,
            query.speaker,
            clip.seconds,
            target.labels[query.row],
            corpus=_CORPUS,
            whole=str(query.row) if query.cut_until else None,
            start=query.source.start,
            value=target.values[query.row] if target.values else None,
            events=target.events[query.row] if target.events else None,
        )
        for unit in units
        for clip in unit.audible
        for query in [clip.query]
    ]
    firsts = np.cumsum([0, *(len(unit.audible) for unit in units[:-1])])
    truth = model.kind.truth(target, [unit.first.row for unit in units], [clips[first].seconds for first in firsts])
    test = as_predictions(answers, truth, firsts.tolist(), study.training_mean)
    emptied: dict[str, Any] = {name: own[:0] for name, own in vars(test).items() if isinstance(own, np.ndarray)}
    no_dev = replace(test, **emptied)
    choices = model.cutoffs.thresholds()
    two_classes = model.kind.step_sizes() == [2] and not model.kind.by_frame
    if two_classes and all(member.system.class_weight == "balanced" for member in model.members):
        choices["prevalence"] = 0.5
    split = SplitOutcome(no_dev, test, np.nan, choices=choices)
    features, _ = model.feature_sets[0]
    rate = features.rate if feature_set(features.name).from_audio else None
    facts = CorpusFacts(rate, segment=None if study.segment is None else str(study.segment))
    return TaskOutcome(
        re.sub(r"[^\w-]+", "_", "-".join(columns)).strip("_") or "model",
        question.kind,
        columns or ["events"],
        question.classes,
        clips,
        [Split("test", [], [], list(range(len(clips))))],
        [SystemOutcome(SELECTED, {"learner": SELECTED}, [split])],
        metric=question.metric,
        protocol="external",
        threshold=question.threshold,
        positive=question.positive,
        corpora={_CORPUS: facts},
    )
