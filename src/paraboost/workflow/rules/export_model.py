"""Fit the selected combination for use, and save it."""

from pathlib import Path

from paraboost.core.records import read_record
from paraboost.model.exporting import export
from paraboost.model.storage import save
from paraboost.training.select import Selection
from paraboost.workflow.rules.inputs import SELECTION, read_properties, read_study, read_systems
from paraboost.workflow.rules.job import Job, main


def run(
    job: Job, task: Path, table: Path, systems: list[Path], stores: Path, selection: Path, properties: list[Path]
) -> None:
    study, checked = read_study(task, table)
    chosen, stored = read_record(selection / SELECTION, Selection), read_systems(checked, systems, stores)
    save(export(study, chosen, stored, read_properties(checked, properties), job.threads, job.progress), job.output)


if __name__ == "__main__":
    main(run)
