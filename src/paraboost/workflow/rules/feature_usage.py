"""Sum up which features mattered, beside what shuffled labels would give."""

from pathlib import Path

from paraboost.core.files import read_record, write_record
from paraboost.core.records import read_settings
from paraboost.training.task import TaskData
from paraboost.training.usage import explain_features
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import stored_inputs


def run(job: Job, task: Path, systems: list[Path], stores: Path, selection: Path, tests: list[Path]) -> None:
    data, refits = read_settings(task, TaskData), [refit for path in tests for refit in read_record(path)]
    stored = stored_inputs(data, systems, stores)
    write_record(job.output, explain_features(data, read_record(selection), stored, refits, job.threads))


if __name__ == "__main__":
    main(run)
