"""Fit the selected system for use. With one split this repeats its refit; with folds it takes all clips."""

from paraboost.core.files import read_record
from paraboost.features.store import FeatureStore
from paraboost.model.predictor import Member, Predictor
from paraboost.model.storage import save
from paraboost.steps.call import Call
from paraboost.training.fit import Fitter
from paraboost.training.system import System


def run(
    call: Call, task: str, selection: str, features: list[list[str]], systems: list[System], stores: list[FeatureStore]
) -> None:
    data, chosen = read_record(task), read_record(selection)
    clips = data.fitting_clips(0 if len(data.splits) == 1 else None, refit=True)
    members = []
    for index, weight in chosen.exported().items():
        system, decision = systems[index], chosen.median_decision(index)
        fitter = Fitter.drawing(data, system, stores[index], clips, call.threads, call.progress)
        steps = fitter.fit(range(system.models), [[stop] for stop in decision.stops])
        members.append(Member(system, stores[index].names(), steps, decision, weight))
    save(Predictor(data.target.kind, data.target.classes, members, chosen.exported_event_threshold()), call.output)
