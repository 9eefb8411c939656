"""Refit a batch of models on train and dev at the stop that dev chose, and tally test. The models are not kept."""

from pathlib import Path

from paraboost.audio.degrading import CONDITIONS
from paraboost.core.files import read_json, read_record, write_record
from paraboost.core.records import read_settings
from paraboost.training.fit import Fitter, Progress, only
from paraboost.training.inputs import StoredInputs
from paraboost.training.system import CLEAN, Recipe
from paraboost.training.tallies import Refit
from paraboost.training.task import TaskData
from paraboost.workflow.rules.job import Job, main
from paraboost.workflow.rules.reading import merged
from paraboost.workflow.rules.splits import for_each_split


def run(
    job: Job,
    task: Path,
    system: Path,
    degraded: Path,
    stores: Path,
    draws: list[Path],
    votes: Path,
    splits: range,
    models: range,
) -> None:
    data, drawn, voted = read_settings(task, TaskData), merged(draws), read_record(votes)
    recipe = read_settings(system, Recipe)
    name, covered = recipe.system.name, set() if recipe.system.rival else set(read_json(degraded))
    stored = StoredInputs(data, recipe, stores, sorted(covered))

    def refit(split: int, threads: int, progress: Progress) -> Refit:
        fitter = Fitter(stored, data.fitting_clips(split, refit=True), drawn[split].refit, threads, progress)
        stops, test = only(voted[name, split].decision.stops), data.splits[split].test
        steps, sample = fitter.fit(models, stops), [clip for clip in test if clip in covered]
        versions = (CLEAN, *CONDITIONS) if sample else ()
        return Refit(
            name,
            split,
            test=list(fitter.tallies(steps, stops, test)),
            conditions={version: list(fitter.tallies(steps, stops, sample, version)) for version in versions},
            usage=fitter.usage(steps) if recipe.system.boosted else None,
            counts_before=data.kind.class_counts([draw.before for draw in drawn[split].train]),
            counts_after=data.kind.class_counts([draw.after for draw in drawn[split].train]),
        )

    write_record(job.output, for_each_split(job, splits, refit))


if __name__ == "__main__":
    main(run)
