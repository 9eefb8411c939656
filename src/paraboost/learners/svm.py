"""The challenges' baseline: a linear SVM on standardised features, each class against the rest, squared hinge loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paraboost.learners import linear
from paraboost.learners.design import spectrum_of
from paraboost.learners.interface import LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, fit_scaling, samples, standardised


@dataclass(frozen=True)
class SvmOptions:
    c: linear.Costs = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)


def _words(options: Options, regression: bool) -> str:
    loss = "each class against the rest with the squared hinge loss"
    return f"a linear SVM on standardised features, {loss}, with {linear.choices_of_c(options)}"


SVM = LearnerKind(__name__, SvmOptions, "C", _words, linear.cost, counts_stops=False, baseline=True, regresses=False)

stops = linear.stops
logits = partial(linear.logits, standardised)
check = linear.check


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [_fit(sample, stops) for sample in samples(training)]


def _fit(sample: Sample, stops: Sequence[float]) -> Model:
    scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
    design = linear.design_of(sample, partial(standardised, scaling=scaling))
    if design.suits_gram:
        from paraboost.learners.svm_dual import solve_dual  # numba is slow to import, and prediction needs none

        solution = design.combine(solve_dual(design.gram(), sample, stops))
    else:
        solution = linear.solve(design, spectrum_of(design, sample.weights), sample, _squared_hinge, stops)
    return linear.model_of(scaling, stops, solution)


def _squared_hinge(margins: np.ndarray, own: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    signs = np.where(own, np.float32(1), np.float32(-1))
    shortfall = np.maximum(1 - signs * margins, 0)
    return np.square(shortfall), -2 * signs * shortfall, np.float32(2) * (shortfall > 0)
