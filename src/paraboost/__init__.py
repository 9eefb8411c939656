"""Labelled speech in; honest scores, a usable model and the features that mattered out."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from paraboost.core.errors import ParaboostError

if TYPE_CHECKING:
    from paraboost.boosting.estimator import AdaBoostMH
    from paraboost.boosting.regressor import BoostedRegressor
    from paraboost.commands.evaluate import evaluate
    from paraboost.commands.extract import extract
    from paraboost.commands.predict import load
    from paraboost.commands.python_run import run

__all__ = ["AdaBoostMH", "BoostedRegressor", "ParaboostError", "evaluate", "extract", "load", "run"]
__version__ = "0.2.0"

# ONNX Runtime and huggingface_hub report on their use unless told not to before they load. Every process of ours
# passes here first. ONNX Runtime's `disable_telemetry_events` would come after its first report.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

_HOMES = {
    "AdaBoostMH": "boosting.estimator",
    "BoostedRegressor": "boosting.regressor",
    "evaluate": "commands.evaluate",
    "extract": "commands.extract",
    "load": "commands.predict",
    "run": "commands.python_run",
}


def __getattr__(name: str) -> Any:
    # Every workflow job imports this package, so the heavy parts load on first use.
    if name not in _HOMES:
        raise AttributeError(f"module 'paraboost' has no attribute {name!r}")
    return getattr(import_module(f"paraboost.{_HOMES[name]}"), name)
