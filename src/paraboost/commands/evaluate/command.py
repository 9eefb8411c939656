"""`paraboost evaluate`: scoring a saved model on labelled recordings, with the report's own intervals and page."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paraboost import __version__
from paraboost.audio.speech import PAUSES
from paraboost.commands.evaluate.saved_model import Evaluation, Request, evaluation_of
from paraboost.core.errors import ParaboostError
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import write_csv
from paraboost.ingest.table.roles import Choices
from paraboost.kernels.threads import available_cores
from paraboost.model.predictor import Predictor
from paraboost.model.storage import load
from paraboost.report.page import SCORE_COLUMNS, write_page

if TYPE_CHECKING:
    import pandas as pd

_COMMAND = "evaluate"
_MAIN_FILES = ("report.html", "scores.csv", "predictions.csv")


def evaluate(
    model: Predictor | str | os.PathLike[str],
    table: Any,
    *,
    output: str | os.PathLike[str] | None = None,
    target: str | Sequence[str] = (),
    relabel: Mapping[str, str] | None = None,
    exclude: str | Sequence[str] = (),
    events: str | os.PathLike[str] | None = None,
    columns: Choices | None = None,
    extractor: str | Sequence[str] = (),
    force: bool = False,
) -> "pd.DataFrame":
    """Score a saved model on labelled recordings. Those that it was trained on are left out, with their speakers.

    Parameters
    ----------
    model : a `model.paraboost`, or what `paraboost.load` returned
    table : a table or DataFrame with `file`, the labels and, for intervals that hold for new people, `speaker`
    output : a folder for the page, its figures and the predictions; by default nothing is written
    target : the column of labels, if it is not named as in training
    relabel : the model's name for each label that the table spells otherwise
    exclude : labels to leave out
    events : for a model of events, the true ones, in any form that a corpus's `events` takes
    columns : which header of the table means what, as in `{"file": "Datei"}`
    extractor : your own `module:function`, if the model's features came from it
    force : replace files in `output` that an earlier evaluation did not write

    Returns
    -------
    A row for each `metric`, with its `value` and its 95% interval from `low` to `high`, as in a run's `scores.csv`.

    Examples
    --------
    >>> scores = evaluate("results/emotion/model.paraboost", "clinic.csv")  # doctest: +SKIP
    >>> scores.set_index("metric").loc["uar", ["value", "low", "high"]]  # doctest: +SKIP
    """
    import pandas as pd

    from paraboost.report.task import score_rows
    from paraboost.tasks.scorings import scores_of

    request = Request(
        table,
        _listed(target),
        relabel or {},
        _listed(exclude),
        Path(events) if events else None,
        columns,
        _listed(extractor),
    )
    predictor = model if isinstance(model, Predictor) else load(model)
    if output is None:
        evaluation = evaluation_of(predictor, request)
        rows = score_rows(scores_of(evaluation.outcome, available_cores()))
    else:
        evaluation, summary = evaluate_to_folder(predictor, request, Path(output), force)
        rows = summary["scores"]
    for message in evaluation.warnings:
        warnings.warn(message, stacklevel=2)
    scores = pd.DataFrame([[evaluation.outcome.name, *row] for row in rows], columns=SCORE_COLUMNS)
    return scores.astype(dict.fromkeys(["value", "low", "high"], float))


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def evaluate_to_folder(
    model: Predictor, request: Request, folder: Path, force: bool
) -> tuple[Evaluation, dict[str, Any]]:
    """Score the model and write its report. Returns the page's summary too, whose `headline` is for the terminal."""
    if folder.exists() and not folder.is_dir():
        raise ParaboostError(f"{folder}: this is a file; name a folder for the report")
    inputs = [Path(path) for path in (request.table, request.events) if isinstance(path, str | os.PathLike)]
    for name in _MAIN_FILES:  # before any work
        OutputFile(folder / name, _COMMAND, force).check(inputs)
    evaluation = evaluation_of(model, request)
    with tempfile.TemporaryDirectory() as scratch:
        summary = _write_report(model, evaluation, Path(scratch))
        written = [path for path in Path(scratch).rglob("*") if path.is_file()]
        outputs = [OutputFile(folder / path.relative_to(scratch), _COMMAND, force) for path in written]
        for output in outputs:
            output.check(inputs)
        for path, output in zip(written, outputs, strict=True):
            with path.open("rb") as source, output.binary() as stream:
                shutil.copyfileobj(source, stream)
    return evaluation, summary


def _write_report(model: Predictor, evaluation: Evaluation, folder: Path) -> dict[str, Any]:
    from paraboost.config.provenance import extractor_versions, versions
    from paraboost.report.task import write_task

    outcome = evaluation.outcome
    summary = write_task(outcome, folder / outcome.name, threads=available_cores())
    features = [settings for settings, _ in model.feature_sets]
    run = {
        "version": __version__,
        "versions": versions() | extractor_versions(features, finds_speech=model.study.segment == PAUSES),
        "seed": outcome.seed,
        "data_digest": evaluation.data_digest,
        "synthetic_tasks": [],
    }
    write_page({outcome.name: folder / outcome.name}, run, folder)
    write_csv(folder / "predictions.csv", evaluation.header, evaluation.rows)
    return summary
