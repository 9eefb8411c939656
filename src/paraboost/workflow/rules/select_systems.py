"""Combine the systems, on each split's dev set, into the one that is reported."""

from pathlib import Path

from paraboost.core.files import write_record
from paraboost.core.records import read_settings
from paraboost.training.select import Selecting, select
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import merged


def run(job: Job, task: Path, selecting: Path, votes: list[Path]) -> None:
    data, settings, voted = read_settings(task, TaskData), read_settings(selecting, Selecting), merged(votes)
    splits = range(len(data.splits))
    by_system = {system.name: [voted[system.name, split] for split in splits] for system in settings.systems}
    write_record(job.output, select(data, settings, by_system))


if __name__ == "__main__":
    main(run)
