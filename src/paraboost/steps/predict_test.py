"""Refit a batch of models on train and dev at the stop that dev chose, and tally test. The models are not kept."""

from paraboost.core.files import read_record, write_record
from paraboost.features.store import FeatureStore
from paraboost.steps.call import Call
from paraboost.tasks.tally import Refit
from paraboost.training.fit import Fitter
from paraboost.training.system import System


def run(
    call: Call,
    task: str,
    features: list[str],
    draws: str,
    choice: str,
    system: System,
    store: FeatureStore,
    models: list[int],
    split: int,
) -> None:
    data, drawn = read_record(task), read_record(draws)[1]
    stops = [[stop] for stop in read_record(choice).decision.stops]
    fitter = Fitter(data, system, store, data.fitting_clips(split, refit=True), drawn, call.threads, call.progress)
    steps = fitter.fit(models, stops)
    tallies = list(fitter.tallies(steps, stops, data.splits[split].test))
    write_record(call.output, Refit(tallies, fitter.usage(steps) if system.boosted else None))
