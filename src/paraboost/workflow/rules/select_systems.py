"""Combine the systems, on each split's dev set, into the one that is reported."""

from pathlib import Path

from paraboost.core.records import json_bytes, read_record
from paraboost.training.select import select
from paraboost.training.tallies import read_outputs, write_outputs
from paraboost.training.vote import Vote
from paraboost.workflow.rules.inputs import DEV_OUTPUTS, SELECTION, VOTES, read_study
from paraboost.workflow.rules.job import Job, main


def run(job: Job, task: Path, table: Path, votes: list[Path]) -> None:
    """`votes` come system by system, and then in the order of the splits."""
    study, checked = read_study(task, table)
    by_system: dict[str, list[Vote]] = {system.name: [] for system in study.systems}
    for folder in votes:
        for name, of_its_splits in read_record(folder / VOTES, dict[str, list[Vote]]).items():
            by_system[name] += of_its_splits
    selection, outputs = select(checked, study, by_system, read_outputs(folder / DEV_OUTPUTS for folder in votes))
    job.output.mkdir()
    (job.output / SELECTION).write_bytes(json_bytes(selection))
    write_outputs(job.output / DEV_OUTPUTS, outputs)


if __name__ == "__main__":
    main(run)
