"""Fit the selected combination for use. With one split this repeats its refit; with folds it takes all clips."""

from pathlib import Path

from paraboost.core.files import read_json, read_record
from paraboost.core.records import read_settings
from paraboost.model.exporting import export
from paraboost.model.storage import save
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import clip_properties, stored_inputs


def run(
    job: Job, task: Path, study: Path, systems: list[Path], stores: Path, selection: Path, properties: list[Path]
) -> None:
    data = read_settings(task, TaskData)
    stored, measured = stored_inputs(data, systems, stores), clip_properties(data, properties)
    model = export(data, read_record(selection), stored, measured, job.threads, job.progress, **read_json(study))
    save(model, job.output)


if __name__ == "__main__":
    main(run)
