"""Sum up which features the best boosted system used, beside what it uses when the labels are shuffled."""

from paraboost.core.files import read_record, write_record
from paraboost.features.store import FeatureStore
from paraboost.steps.call import Call
from paraboost.training.fit import Fitter
from paraboost.training.system import System
from paraboost.training.usage import explain_usage


def run(
    call: Call,
    task: str,
    selection: str,
    features: list[list[str]],
    tests: list[list[list[str]]],
    systems: list[System],
    stores: list[FeatureStore],
) -> None:
    data, chosen, usage = read_record(task), read_record(selection), None
    if boosted := [index for index, system in enumerate(systems) if system.boosted]:
        best = chosen.best_of(boosted)
        clips = data.fitting_clips(0, refit=True)
        fitter = Fitter.drawing(data, systems[best], stores[best], clips, call.threads, call.progress)
        used = [read_record(batch).usage for batches in tests[best] for batch in batches]
        usage = explain_usage(fitter, used, chosen.median_decision(best).stops)
    write_record(call.output, usage)
