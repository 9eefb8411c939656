"""Fit a batch of models on each split's train set, and tally its dev set at every stop."""

from pathlib import Path

from paraboost.core.records import read_settings
from paraboost.learners.table import load_learner
from paraboost.training.fit import Fitter, Progress
from paraboost.training.inputs import StoredInputs
from paraboost.training.system import Recipe
from paraboost.training.tallies import write_tallies
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import merged
from paraboost.workflow.rules.splits import for_each_split


def run(job: Job, task: Path, system: Path, stores: Path, draws: list[Path], splits: range, models: range) -> None:
    data, drawn = read_settings(task, TaskData), merged(draws)
    stored = StoredInputs(data, read_settings(system, Recipe), stores)
    stops = load_learner(stored.system.learner).stops(stored.system.learner_options)
    step_stops = [stops for _ in data.kind.step_sizes()]

    def train(split: int, threads: int, progress: Progress) -> None:
        fitter = Fitter(stored, data.fitting_clips(split, refit=False), drawn[split].train, threads, progress)
        tallies = fitter.tallies(fitter.fit(models, step_stops), step_stops, data.splits[split].dev)
        write_tallies(job.output / str(split + 1), stops, tallies)

    job.output.mkdir()
    for_each_split(job, splits, train)


if __name__ == "__main__":
    main(run)
