"""Turn every system's test tallies into predictions, by the choices that dev made."""

from pathlib import Path

from paraboost.core.files import read_json, read_record, write_record
from paraboost.core.records import read_settings
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.training.gather import gather
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main


def run(job: Job, task: Path, described: Path, degraded: Path, selection: Path, tests: list[Path]) -> None:
    data, about = read_settings(task, TaskData), read_settings(described, TaskOutcome)
    refits = (refit for path in tests for refit in read_record(path))
    write_record(job.output, gather(data, about, read_record(selection), refits, read_json(degraded)))


if __name__ == "__main__":
    main(run)
