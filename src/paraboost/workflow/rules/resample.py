"""Draw each split's training data: once from train, and again from train and dev for the refit."""

from pathlib import Path

from paraboost.core.files import write_record
from paraboost.core.records import read_settings
from paraboost.training.inputs import StoredInputs
from paraboost.training.resample import SplitDraws, draw_steps
from paraboost.training.system import Recipe
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main


def run(job: Job, task: Path, sampling: Path, stores: Path, splits: range) -> None:
    data = read_settings(task, TaskData)
    stored = StoredInputs(data, read_settings(sampling, Recipe), stores)
    draws = {
        split: SplitDraws(
            *(draw_steps(stored, data.fitting_clips(split, refit), job.threads) for refit in (False, True))
        )
        for split in splits
    }
    write_record(job.output, draws)


if __name__ == "__main__":
    main(run)
