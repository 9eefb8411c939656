"""Add up the batches' votes, and make the system's choices on each split's dev set."""

from functools import partial
from pathlib import Path

from paraboost.core.files import read_json, write_record
from paraboost.core.records import read_settings
from paraboost.training.system import Recipe
from paraboost.training.tallies import read_stops, read_tallies
from paraboost.training.task import TaskData
from paraboost.training.vote import vote
from paraboost.workflow.rules.job import Job, main


def run(job: Job, task: Path, system: Path, smoothed: Path, tallies: list[Path], splits: range) -> None:
    data, own, smooth = read_settings(task, TaskData), read_settings(system, Recipe).system, read_json(smoothed)
    votes = {}
    for split in splits:
        batches = [folder / str(split + 1) for folder in tallies]
        dev, read = data.units(data.splits[split].dev), partial(read_tallies, batches)
        votes[own.name, split] = vote(
            data.kind, dev, read, read_stops(batches[0]), smooth, own.class_weight == "balanced"
        )
    write_record(job.output, votes)


if __name__ == "__main__":
    main(run)
