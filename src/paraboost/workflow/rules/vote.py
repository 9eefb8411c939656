"""Add up the batches' votes, and make the system's choices on each split's dev set."""

from pathlib import Path

from paraboost.core.records import json_bytes, read_record
from paraboost.tasks.task import read_task
from paraboost.training.settings import SystemSettings
from paraboost.training.tallies import DevTallies, write_outputs
from paraboost.training.vote import vote
from paraboost.workflow.rules.inputs import DEV_OUTPUTS, VOTES
from paraboost.workflow.rules.job import Job, main


def run(job: Job, table: Path, system: Path, tallies: list[Path], splits: range) -> None:
    settings = read_record(system, SystemSettings)
    task, name = read_task(settings.task, table), settings.system.name
    smoothed, balanced = settings.choose == "smoothed", settings.system.class_weight == "balanced"
    votes, outputs = [], {}
    for split in splits:
        summed = DevTallies([folder / str(split + 1) for folder in tallies], len(task.kind.step_sizes()))
        dev = task.truth(task.splits[split].dev)
        choices, outputs[name, split] = vote(task.kind, dev, summed, smoothed=smoothed, balanced=balanced)
        votes.append(choices)
    job.output.mkdir()
    (job.output / VOTES).write_bytes(json_bytes({name: votes}))
    write_outputs(job.output / DEV_OUTPUTS, outputs)


if __name__ == "__main__":
    main(run)
