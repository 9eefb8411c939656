"""Draw a split's training data: once from train, and again from train and dev for the refit."""

from paraboost.core.files import read_record, write_record
from paraboost.features.store import FeatureStore
from paraboost.steps.call import Call
from paraboost.training.resample import draw_steps
from paraboost.training.system import System


def run(call: Call, task: str, features: list[str], sampling: System, split: int, store: FeatureStore) -> None:
    data = read_record(task)
    draws = [
        draw_steps(data, sampling, store, data.fitting_clips(split, refit), call.threads) for refit in (False, True)
    ]
    write_record(call.output, draws)
