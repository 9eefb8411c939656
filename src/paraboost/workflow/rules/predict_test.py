"""Refit a batch of models on train and dev at the stop that dev chose, and tally test. The models are not kept."""

from pathlib import Path

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.core.records import read_record
from paraboost.training.fit import Fitter, Progress, only
from paraboost.training.resample import draw_name, read_draws
from paraboost.training.tallies import Refit, write_refits
from paraboost.training.vote import Vote
from paraboost.workflow.rules.inputs import VOTES, read_robustness_clips, read_system
from paraboost.workflow.rules.job import Job, main


def run(
    job: Job,
    table: Path,
    system: Path,
    robustness: list[Path],
    stores: Path,
    draws: list[Path],
    votes: Path,
    splits: range,
    models: range,
) -> None:
    sample = read_robustness_clips(robustness)
    stored = read_system(table, system, stores, sample)
    task, name = stored.task, stored.system.name
    voted = dict(zip(splits, read_record(votes / VOTES, dict[str, list[Vote]])[name], strict=True))
    in_sample = set() if stored.system.rival else set(sample)

    def refit(split: int, threads: int, progress: Progress) -> Refit:
        drawn = read_draws(draws, draw_name(split, refit=True))
        fitter = Fitter(stored, task.learnt_from(split), drawn, threads, progress)
        stops = only(voted[split].decision.stops)
        steps = fitter.fit(models, stops)
        tested = {CLEAN: task.splits[split].test}
        if sampled := [clip for clip in tested[CLEAN] if clip in in_sample]:
            tested |= dict.fromkeys(CONDITIONS, sampled)
        tallies = {
            condition: list(fitter.tallies(steps, stops, clips, condition)) for condition, clips in tested.items()
        }
        return Refit(name, split, tallies, fitter.usage(steps) if stored.system.boosted else None)

    write_refits(job.output, job.for_each_split(splits, refit))


if __name__ == "__main__":
    main(run)
