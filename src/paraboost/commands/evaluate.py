"""`paraboost evaluate`: a saved model predicts a labelled table, which is then scored and reported as a run's is."""

import argparse
import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from paraboost import __version__
from paraboost.audio.properties import properties_of_all
from paraboost.audio.speech import PAUSES
from paraboost.commands.inputs import Reading, as_list, feature_file_keys, input_paths, tell_user
from paraboost.config.provenance import data_digest, extractor_versions, versions
from paraboost.core.errors import ParaboostError
from paraboost.core.outputs import OutputFile
from paraboost.core.types import FilePath
from paraboost.core.words import Choices
from paraboost.corpus.clips import ClipTable
from paraboost.corpus.findings import Messages
from paraboost.evaluation.blocks import Verdict
from paraboost.evaluation.familiarity import TrainingSound
from paraboost.evaluation.files import SCORES
from paraboost.evaluation.records import SCORE_COLUMNS, score_rows
from paraboost.evaluation.results import write_results
from paraboost.evaluation.scores import Scores
from paraboost.features.sets import feature_set
from paraboost.ingest.reading import as_items, read_test_clips
from paraboost.kernels.threads import available_cores
from paraboost.model.predicting import cutting_warnings, usual_cut
from paraboost.model.saved import SavedModel
from paraboost.model.storage import read_model
from paraboost.model.testing import LabelOptions, ModelTest
from paraboost.report.page import write_page
from paraboost.training.settings import SELECTED
from paraboost.workflow.publishing import task_files

if TYPE_CHECKING:
    import pandas as pd

_COMMAND = "evaluate"
_PREDICTIONS = "predictions.csv"
_MAIN_FILES = ("report.html", SCORES, _PREDICTIONS)


def evaluate(
    model: SavedModel | FilePath,
    table: Any,
    *,
    output: FilePath | None = None,
    target: str | Sequence[str] = (),
    relabel: Mapping[str, str] | None = None,
    exclude: str | Sequence[str] = (),
    events: FilePath | None = None,
    columns: Choices | None = None,
    audio: FilePath | None = None,
    turns: FilePath | None = None,
    tier: str | Sequence[str] = (),
    corpus: str | None = None,
    extractor: str | Sequence[str] = (),
    force: bool = False,
) -> "pd.DataFrame":
    """Score a saved model on labelled recordings. Those that it was trained on are left out, with their speakers.

    Parameters
    ----------
    model : a `model.paraboost`, or what `paraboost.load` returned
    table : a table or DataFrame with `file`, the labels and, for intervals that hold for new people, `speaker`;
        or a config
    output : a folder for the page, its figures and the predictions; by default nothing is written
    target : the column of labels, if it is not named as in training
    relabel : the model's name for each label that the table spells otherwise
    exclude : labels to leave out
    events : for a model of events, the true ones, in any form that a corpus's `events` takes
    columns : which header of a table means what, as in `{"file": "Datei", "start": None}`
    audio : the folder that a table's `file` is relative to
    turns, tier : use only one talker's turns, as those keys of a corpus do
    corpus : which corpus, of a config that is given and has several
    extractor : your own `module:function`, if the model's features came from it
    force : replace files in `output` that an earlier evaluation did not write

    Returns
    -------
    A row for each `metric`, with its `value` and its 95% interval from `low` to `high`, as `selected` has in a
    run's `scores.csv`. Its `attrs` hold `verdict` and `weaknesses`, as in `verdict.json`.

    Examples
    --------
    >>> scores = evaluate("results/emotion/model.paraboost", "clinic.csv")  # doctest: +SKIP
    >>> scores.set_index("metric").loc["uar", ["value", "low", "high"]]  # doctest: +SKIP
    """
    import pandas as pd

    messages = Messages()
    scores, said = _evaluated(
        model if isinstance(model, SavedModel) else read_model(model),
        table,
        Reading(columns, audio, turns, tier, corpus),
        LabelOptions(as_list(target), relabel or {}, as_list(exclude)),
        messages,
        events=events,
        functions=as_list(extractor),
        folder=None if output is None else Path(output),
        force=force,
    )
    for message in messages.warnings:
        warnings.warn(message, stacklevel=2)
    rows = pd.DataFrame(score_rows(scores), columns=SCORE_COLUMNS)
    rows = rows[rows["system"] == SELECTED].astype(dict.fromkeys(["value", "low", "high"], float))
    rows.attrs = {"verdict": said.verdict, "weaknesses": msgspec.to_builtins(said.weaknesses)}
    return rows


def main(arguments: argparse.Namespace) -> int:
    messages = Messages()
    _, said = _evaluated(
        read_model(arguments.model),
        arguments.table,
        Reading.of(arguments),
        LabelOptions(arguments.target, dict(arguments.relabel), arguments.exclude),
        messages,
        events=arguments.events,
        functions=arguments.extractor,
        folder=arguments.output,
        force=arguments.force,
    )
    tell_user(messages)
    print(said.score, said.verdict, f"Report: {arguments.output / 'report.html'}", sep="\n")
    return 0


def _evaluated(
    model: SavedModel,
    given: Any,
    reading: Reading,
    labels: LabelOptions,
    messages: Messages,
    *,
    events: FilePath | None,
    functions: Sequence[str],
    folder: Path | None,
    force: bool,
) -> tuple[Scores, Verdict]:
    """Predict, score and, if there is a `folder`, report."""
    items, keys = reading.resolved(given)
    keys |= {"events": Path(events)} if events else {}
    inputs = input_paths([*as_items(given), *items], keys)
    if folder and folder.exists() and not folder.is_dir():
        raise ParaboostError(f"{folder}: this is a file; name a folder for the report")
    for name in _MAIN_FILES if folder else ():  # before any work
        OutputFile(Path(folder or "", name), _COMMAND, force).check(inputs)

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        table = _read(model, items, keys, scratch, messages)
        test = ModelTest(model, table, labels, functions, messages)
        scores = test.scores(keys.get("segment") or usual_cut(model))
        if test.warnings:
            answers = len(scores.task.truth(scores.task.tested).clips)
            messages.warnings.append(
                f"{len(test.warnings)} of the {answers} answers came with a warning; see predictions.csv."
            )
        cores = available_cores()
        said = write_results(
            scores,
            scratch / "score",
            properties=properties_of_all([clip.audio for clip in scores.clips], cores) if model.hears_audio else None,
            training_sound=TrainingSound(model.familiarity, model.facts.bandwidths, model.facts.probes),
            warnings=test.warnings,
            threads=cores,
        )
        if folder:
            _publish(_report(model, scores, table, scratch), folder, inputs, force)
    return scores, said


def _read(model: SavedModel, items: list[Any], keys: dict[str, Any], scratch: Path, messages: Messages) -> ClipTable:
    features, names = model.feature_sets[0]
    if not model.hears_audio:
        return read_test_clips(None, feature_file_keys(names, items, keys, scratch), None)
    if len(items) != 1:
        raise ParaboostError(f"table: {len(items)} were given; give one table with all the recordings")
    shortest = max(feature_set(settings.name).shortest_seconds for settings, _ in model.feature_sets)
    asked = keys.get("segment")
    table = read_test_clips(items[0], keys | {"segment": asked or usual_cut(model), "rate": features.rate}, shortest)
    uncut = [clip for clip in table.clips if clip.whole is None or keys.get("turns")]
    messages.warnings += cutting_warnings(model, asked, uncut)
    return table


def _report(model: SavedModel, scores: Scores, table: ClipTable, scratch: Path) -> dict[str, Path]:
    """The files to publish, by their names."""
    from paraboost.report.task import draw_task  # matplotlib is slow to import

    name = scores.study.name
    draw_task(scratch / "score", None, name, scratch / "drawn", available_cores())
    features = [settings for settings, _ in model.feature_sets]
    run = {
        "version": __version__,
        "versions": versions() | extractor_versions(features, finds_speech=usual_cut(model) == PAUSES),
        "seed": model.facts.seed,
        "data_digest": data_digest(table),
        "synthetic_tasks": [],
    }
    write_page({name: scratch / "drawn"}, {}, run, scratch)
    files = task_files(name, scratch / "score", scratch / "drawn")
    files[_PREDICTIONS] = files.pop(f"{name}/{_PREDICTIONS}")
    return files | {"report.html": scratch / "report.html", SCORES: scratch / "score" / SCORES}


def _publish(files: Mapping[str, Path], folder: Path, inputs: list[Path], force: bool) -> None:
    outputs = {path: OutputFile(folder / name, _COMMAND, force) for name, path in files.items()}
    for output in outputs.values():
        output.check(inputs)
    for path, output in outputs.items():
        with path.open("rb") as source, output.binary() as stream:
            shutil.copyfileobj(source, stream)
