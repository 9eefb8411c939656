"""Fit a batch of models on each split's train set, and tally its dev set at every stop."""

from pathlib import Path

from paraboost.learners.table import load_learner
from paraboost.training.fit import Fitter, Progress
from paraboost.training.resample import draw_name, read_draws
from paraboost.training.tallies import TrainedBatch, write_dev_tallies
from paraboost.workflow.rules.inputs import read_system
from paraboost.workflow.rules.job import Job, main


def run(job: Job, table: Path, system: Path, stores: Path, draws: list[Path], splits: range, models: range) -> None:
    stored = read_system(table, system, stores)
    kind = stored.task.kind
    stops = load_learner(stored.system.learner).stops(stored.system.learner_options)
    step_stops = [stops for _ in kind.step_sizes()]

    def train(split: int, threads: int, progress: Progress) -> None:
        sets = stored.task.splits[split]
        fitter = Fitter(stored, sets.train, read_draws(draws, draw_name(split, refit=False)), threads, progress)
        batch = TrainedBatch(
            len(models),
            stops,
            counts_before=kind.class_counts([draw.before for draw in fitter.draws]),
            counts_after=kind.class_counts([draw.after for draw in fitter.draws]),
        )
        tallies = fitter.tallies(fitter.fit(models, step_stops), step_stops, sets.dev)
        write_dev_tallies(job.output / str(split + 1), batch, tallies)

    job.output.mkdir()
    job.for_each_split(splits, train)


if __name__ == "__main__":
    main(run)
