"""Draw each split's training data: once from train, and again from train and dev for the refit."""

from pathlib import Path

from paraboost.training.resample import draw_name, draw_steps, write_draws
from paraboost.workflow.rules.inputs import read_system
from paraboost.workflow.rules.job import Job, main


def run(job: Job, table: Path, system: Path, stores: Path, splits: range) -> None:
    stored = read_system(table, system, stores)
    draws = {}
    for split in splits:
        draws[draw_name(split, refit=False)] = draw_steps(stored, stored.task.splits[split].train, job.threads)
        draws[draw_name(split, refit=True)] = draw_steps(stored, stored.task.learnt_from(split), job.threads)
    write_draws(job.output, draws)


if __name__ == "__main__":
    main(run)
