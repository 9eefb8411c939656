"""A user's scikit-learn estimator, named as "module:Class", under the same splits and scores as our own learners."""

import inspect
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.core.examples import Examples
from paraboost.core.fingerprint import digest
from paraboost.learners.blocks import row_blocks
from paraboost.learners.interface import REGRESSION, Cost, LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, fit_scaling, samples, standardised

LEAST_PROBABILITY = 1e-6  # a certain answer still has a finite logit


def _arguments(options: Options) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key != "learner"}


def _words(options: Options, regression: bool) -> str:
    settings = ", ".join(f"{key}={value!r}" for key, value in _arguments(options).items()) or "its default settings"
    return f"the estimator {options['learner']} with {settings}, on standardised features with missing values imputed"


def _cost(options: Options, rows: float, width: int, outputs: int) -> Cost:
    """Nothing is known of the estimator, so this allows for one that is slow and makes several copies."""
    return Cost(2 + rows * width * outputs * 1e-6, 200 + rows * width * 32e-6)


class _RivalKind(LearnerKind):
    def identity(self, name: str) -> str:
        # The whole top-level package, since the class may be defined elsewhere in it. Finding it imports nothing.
        spec = find_spec(name.partition(":")[0].partition(".")[0])
        if spec is None:
            return ""
        folders = spec.submodule_search_locations
        files = [file for folder in folders for file in Path(folder).rglob("*.py")] if folders else [Path(spec.origin)]
        return digest([file.read_text("utf-8", "replace") for file in sorted(files) if file.is_file()])

    def verify(self, name: str, options: Options, regression: bool) -> None:
        _estimator(name, _arguments(options), regression)


RIVAL = _RivalKind(__name__, None, "", _words, _cost, rival=True)


def _estimator(name: str, arguments: dict[str, Any], regression: bool) -> Any:
    from sklearn.base import is_classifier, is_regressor

    try:
        estimator = resolve_name(name)(**arguments)
    except Exception as error:
        raise ParaboostError(f"learners: {name!r} could not be made: {error}") from error
    if not (is_regressor if regression else is_classifier)(estimator):
        raise ParaboostError(f"learners: {name!r} is not a scikit-learn {'regressor' if regression else 'classifier'}")
    return estimator


def stops(options: Options) -> list[float]:
    return [1]


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [_fit(sample, options) for sample in samples(training)]


def _fit(sample: Sample, options: Options) -> Model:
    estimator = _estimator(options["learner"], _arguments(options), sample.classes == REGRESSION)
    if estimator.get_params().get("random_state", 0) is None:
        estimator.set_params(random_state=sample.seed % 2**32)
    scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
    values = standardised(sample.examples, scaling)
    if "sample_weight" in inspect.signature(estimator.fit).parameters:
        estimator.fit(values, sample.labels, sample_weight=sample.weights)
    else:
        estimator.fit(values.repeat(sample.repeats, axis=0), sample.labels.repeat(sample.repeats))
    return scaling | {"estimator": estimator, "classes": np.array(sample.classes)}


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    result = np.empty((len(models), len(examples), int(models[0]["classes"]) or 1), np.float32)
    for model, own in zip(models, result, strict=True):
        for block in row_blocks(len(examples), examples.width):
            own[block] = _answers(model["estimator"], standardised(examples.take(block), model), result.shape[2])
    return (result for _ in stops)


def _answers(estimator: Any, values: np.ndarray, outputs: int) -> np.ndarray:
    if outputs == 1:
        return estimator.predict(values).reshape(-1, 1)
    if hasattr(estimator, "predict_proba"):
        return np.log(np.maximum(estimator.predict_proba(values), LEAST_PROBABILITY))
    if hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(values)
        return margins if margins.ndim == 2 else margins[:, None] * [-0.5, 0.5]
    return estimator.predict(values)[:, None] == np.arange(outputs)


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    raise ValueError("it names an estimator from outside paraboost, which a model file never holds")
