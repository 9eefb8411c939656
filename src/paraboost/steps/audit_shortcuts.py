"""Score what the recordings give away without the voice."""

from pathlib import Path

from paraboost.core.files import read_record, write_record
from paraboost.core.records import read_settings
from paraboost.evaluation.shortcuts import audit
from paraboost.steps.job import Job, main
from paraboost.steps.reading import clip_properties
from paraboost.tasks.scorings import scores_of
from paraboost.training.task import TaskData


def run(job: Job, task: Path, outcome: Path, properties: list[Path]) -> None:
    measured = clip_properties(read_settings(task, TaskData), properties)
    write_record(job.output, [] if measured is None else audit(scores_of(read_record(outcome)), measured))


if __name__ == "__main__":
    main(run)
