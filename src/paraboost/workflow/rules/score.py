"""Score a task's predictions, and give its verdict. It needs no model and no features."""

from collections.abc import Sequence
from pathlib import Path

from paraboost.core.records import read_record
from paraboost.core.spreadsheet import read_columns
from paraboost.evaluation.familiarity import TrainingSound
from paraboost.evaluation.results import write_results
from paraboost.evaluation.scores import Scores
from paraboost.tasks.predictions import read_predictions
from paraboost.training.select import Selection
from paraboost.workflow.rules.inputs import SELECTION, read_properties, read_study
from paraboost.workflow.rules.job import Job, main


def read_scores(task: Path, table: Path, selection: Path, predictions: Path, groups: Sequence[Path] = ()) -> Scores:
    study, checked = read_study(task, table)
    cells = {name: columns[f"table:{name}"] for columns in map(read_columns, groups) for name in study.groups}
    predicted = read_predictions(predictions, checked.classes, checked.split_names)
    return Scores(study, checked, predicted, read_record(selection / SELECTION, Selection), cells)


def run(
    job: Job,
    tasks: list[Path],
    tables: list[Path],
    selections: list[Path],
    predictions: list[Path],
    groups: list[Path],
    properties: list[Path],
) -> None:
    """The first four hold the task's own file, and then one for each of its variants."""
    files, *of_variants = zip(tasks, tables, selections, predictions, strict=True)
    scores = read_scores(*files, groups)
    measured = read_properties(scores.task, properties)
    write_results(
        scores,
        job.output,
        properties=measured,
        training_sound=TrainingSound.of(scores.task, measured),
        variants=[read_scores(*variant) for variant in of_variants],
        threads=job.threads,
    )


if __name__ == "__main__":
    main(run)
