"""Fit a batch of models on train, and tally dev at every stop."""

from paraboost.core.files import read_record
from paraboost.features.store import FeatureStore
from paraboost.learners.table import load_learner
from paraboost.steps.call import Call
from paraboost.tasks.tally import write_tallies
from paraboost.training.fit import Fitter
from paraboost.training.system import System


def run(
    call: Call,
    task: str,
    features: list[str],
    draws: str,
    system: System,
    store: FeatureStore,
    models: list[int],
    split: int,
) -> None:
    data, drawn = read_record(task), read_record(draws)[0]
    stops = load_learner(system.learner).stops(system.learner_options)
    fitter = Fitter(data, system, store, data.fitting_clips(split, refit=False), drawn, call.threads, call.progress)
    step_stops = [stops] * len(drawn)
    tallies = fitter.tallies(fitter.fit(models, step_stops), step_stops, data.splits[split].dev)
    write_tallies(call.output, stops, tallies)
