"""A user's scikit-learn estimator, named as "module:Class", under the same splits and scores as our own learners."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.core.examples import Examples
from paraboost.core.users_code import UsersCode
from paraboost.learners.blocks import row_blocks
from paraboost.learners.interface import REGRESSION, Cost, LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, fit_scaling, samples, standardised

KEY = "learners"
LEAST_PROBABILITY = 1e-6  # a certain answer still has a finite logit
_EXPONENT_FORM = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+")  # YAML reads 1e-3 as text


def _arguments(options: Options) -> dict[str, Any]:
    return {
        key: float(value) if isinstance(value, str) and _EXPONENT_FORM.fullmatch(value) else value
        for key, value in options.items()
        if key != "learner"
    }


def _words(options: Options, regression: bool) -> str:
    settings = ", ".join(f"{key}={value!r}" for key, value in _arguments(options).items()) or "its default settings"
    name = UsersCode.named(options["learner"]).short_name
    return f"the estimator {name} with {settings}, on standardised features with missing values at the mean"


def _cost(options: Options, rows: float, width: int, outputs: int) -> Cost:
    """Nothing is known of the estimator, so this allows for one that is slow and makes several copies."""
    return Cost(2 + rows * width * outputs * 1e-6, 200 + rows * width * 32e-6)


class _RivalKind(LearnerKind):
    def identity(self, name: str) -> str:
        return UsersCode.named(name).digest(KEY)

    def verify(self, name: str, options: Options, regression: bool) -> None:
        """scikit-learn looks at an estimator's parameters only when it is fitted, so this fits one on made-up rows."""
        code = UsersCode.named(name)
        estimator, values = _estimator(code, options, regression), np.random.default_rng(0).normal(size=(20, 3))
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(values, values[:, 0] if regression else np.arange(20) % 2)
        except Exception as error:  # any other complaint may be about these rows alone
            if type(error).__name__ == "InvalidParameterError":
                raise ParaboostError(f"options.{code.short_name}: {error}") from None


RIVAL = _RivalKind(__name__, None, "", _words, _cost, rival=True)


@contextmanager
def _running(code: UsersCode, doing: str) -> Iterator[None]:
    """An error in the user's code is theirs to mend."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ParaboostError(
            f"{KEY}: {doing} {code.short_name} failed with {code.failure(error)}; mend it or its options"
        ) from error


def _estimator(code: UsersCode, options: Options, regression: bool) -> Any:
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    make = code.load(KEY)
    with _running(code, "making"):
        estimator = make(**_arguments(options))
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise ParaboostError(f"{KEY}: {code.short_name} lacks `fit` or `predict`; name a classifier or a regressor")
    if isinstance(estimator, BaseEstimator) and (is_classifier if regression else is_regressor)(estimator):
        found, wanted = ("classifier", "regressor") if regression else ("regressor", "classifier")
        raise ParaboostError(f"{KEY}: {code.short_name} is a {found}; name a {wanted} for this task")
    return estimator


def _parameters(estimator: Any, name: str) -> dict[str, Any]:
    """Those of this name, in the estimator and in its parts."""
    every = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {key: value for key, value in every.items() if key.rpartition("__")[2] == name}


@dataclass(frozen=True)
class _Fitted:
    code: UsersCode
    estimator: Any
    seen: np.ndarray | None  # the classes in its draw; None for regression
    offsets: np.ndarray  # added to each output: the log of the class weights that the estimator could not take
    lowest: float
    highest: float

    def answers(self, values: np.ndarray) -> np.ndarray:
        with _running(self.code, "predicting with"):
            answers = self._values(values) if self.seen is None else self._logits(values, self.seen)
            if np.isnan(answers).any():
                raise ValueError("it answered NaN")
        return answers

    def _values(self, values: np.ndarray) -> np.ndarray:
        return np.reshape(self.estimator.predict(values), (len(values), 1)).clip(self.lowest, self.highest)

    def _logits(self, values: np.ndarray, seen: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            margins = np.log(np.maximum(self.estimator.predict_proba(values), LEAST_PROBABILITY)) + self.offsets[seen]
        elif hasattr(self.estimator, "decision_function") and not _decides_by_pairs(self.estimator):
            margins = np.asarray(self.estimator.decision_function(values)).reshape(len(values), -1)
            margins = margins * [-0.5, 0.5] if margins.shape[1] == 1 else margins
        else:
            margins = (np.reshape(self.estimator.predict(values), (-1, 1)) == seen).astype(float)
            if not margins.any(axis=1).all():
                raise ValueError("it answered with something other than the class numbers that it was fitted on")
        logits = np.repeat(margins.min(axis=1, keepdims=True) + np.log(LEAST_PROBABILITY), len(self.offsets), axis=1)
        logits[:, seen] = margins
        return np.nan_to_num(logits, nan=np.nan, posinf=1e30, neginf=-1e30)


def _decides_by_pairs(estimator: Any) -> bool:
    return "ovo" in _parameters(estimator, "decision_function_shape").values()


def stops(options: Options) -> list[float]:
    return [1]


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [_fit(sample, options) for sample in samples(training)]


def _fit(sample: Sample, options: Options) -> dict[str, Any]:
    from sklearn.utils.validation import has_fit_parameter

    code, regression = UsersCode.named(options["learner"]), sample.classes == REGRESSION
    estimator = _estimator(code, options, regression)
    if unseeded := [key for key, seed in _parameters(estimator, "random_state").items() if seed is None]:
        estimator.set_params(**dict.fromkeys(unseeded, sample.seed % 2**32))
    weighs_classes = any(weight is not None for weight in _parameters(estimator, "class_weight").values())
    scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
    values, offsets = standardised(sample.examples, scaling), np.zeros(sample.outputs)
    with _running(code, "fitting"):
        if has_fit_parameter(estimator, "sample_weight"):
            weights = sample.shares if weighs_classes else sample.weights
            estimator.fit(values, sample.labels, sample_weight=weights.astype(np.float64))
        else:
            estimator.fit(values.repeat(sample.repeats, axis=0), sample.labels.repeat(sample.repeats))
            if not regression and not weighs_classes:
                offsets = np.log(sample.class_weights)
    seen = None if regression else np.unique(sample.labels)
    return scaling | {"fitted": _Fitted(code, estimator, seen, offsets, sample.labels.min(), sample.labels.max())}


def logits(models: Sequence[Any], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    result = np.empty((len(models), len(examples), len(models[0]["fitted"].offsets)), np.float32)
    for model, model_logits in zip(models, result, strict=True):
        for block in row_blocks(len(examples), examples.width):
            model_logits[block] = model["fitted"].answers(standardised(examples.take(block), model))
    return (result for _ in stops)


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    raise ValueError("it names an estimator from outside paraboost, which a model file never holds")
