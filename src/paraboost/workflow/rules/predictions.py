"""Turn every system's tallies into the table of predictions, by the choices that dev made."""

from pathlib import Path

from paraboost.core.records import read_record
from paraboost.tasks.predictions import write_predictions
from paraboost.training.select import Selection, prediction_table
from paraboost.training.tallies import read_outputs, read_test_tallies
from paraboost.workflow.rules.inputs import DEV_OUTPUTS, SELECTION, read_robustness_clips, read_study
from paraboost.workflow.rules.job import Job, main


def run(job: Job, task: Path, table: Path, robustness: list[Path], selection: Path, tests: list[Path]) -> None:
    _, checked = read_study(task, table)
    predictions = prediction_table(
        checked,
        read_record(selection / SELECTION, Selection),
        read_outputs([selection / DEV_OUTPUTS]),
        read_test_tallies(tests),
        set(read_robustness_clips(robustness)),
    )
    write_predictions(job.output, predictions, checked.classes, checked.split_names)


if __name__ == "__main__":
    main(run)
