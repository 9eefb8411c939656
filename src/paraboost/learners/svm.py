"""The challenges' baseline: a linear SVM on standardised features, each class against the rest, squared hinge loss.

For regression the loss is the absolute error, rounded off near zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paraboost.learners import linear
from paraboost.learners.interface import REGRESSION, LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, samples, signed, standardised

ROUNDING = 0.1  # in deviations of the target: the loss of a smaller error is quadratic


@dataclass(frozen=True)
class SvmOptions:
    c: linear.Costs = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)


def _words(options: Options, regression: bool) -> str:
    if regression:
        loss = f"minimising the absolute error (rounded off within {ROUNDING:g} deviations of the target)"
        return f"linear support vector regression on standardised features, {loss}, with {linear.choices_of_c(options)}"
    loss = "each class against the rest with the squared hinge loss"
    return f"a linear SVM on standardised features, {loss}, with {linear.choices_of_c(options)}"


SVM = LearnerKind(
    __name__,
    SvmOptions,
    "C",
    _words,
    linear.cost,
    counts_stops=False,
    baseline=True,
    explains=True,
    regression_options=linear.REGRESSION_OPTIONS,
)

stops = linear.stops
logits = partial(linear.logits, standardised)
contributions = partial(linear.contributions, standardised)
check = linear.check


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    loss = _rounded_absolute_error if training.classes == REGRESSION else _squared_hinge
    return [linear.fit_standardised(sample, stops, loss, _solve_dual) for sample in samples(training)]


def _solve_dual(gram: np.ndarray, sample: Sample, stops: Sequence[float]) -> np.ndarray:
    from paraboost.learners.svm_dual import solve_dual  # numba is slow to import, and prediction needs none

    targets = signed(sample.targets())[:, None].astype(np.float64)
    costs = np.array(stops)[:, None] * sample.weights.astype(np.float64)
    if sample.classes == REGRESSION:
        parts = targets, ROUNDING / costs, -costs, costs
    else:
        parts = targets, 1 / (2 * costs), np.where(targets > 0, 0, -np.inf), np.where(targets > 0, np.inf, 0)
    return solve_dual(gram, np.stack(np.broadcast_arrays(*parts), axis=2), sample.threads)


def _rounded_absolute_error(
    margins: np.ndarray, targets: np.ndarray, _: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    errors = margins - targets
    slopes = np.clip(errors / ROUNDING, -1, 1)
    # The bend is that of the parabola through zero with this slope. The true one is zero for most examples.
    return slopes * (errors - slopes * (ROUNDING / 2)), slopes, 1 / np.maximum(np.abs(errors), ROUNDING)


def _squared_hinge(
    margins: np.ndarray, targets: np.ndarray, _: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    signs = signed(targets)
    shortfall = np.maximum(1 - signs * margins, 0)
    return np.square(shortfall), -2 * signs * shortfall, np.float32(2) * (shortfall > 0)
