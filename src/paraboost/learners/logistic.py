"""Multinomial logistic regression."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from paraboost.learners import linear
from paraboost.learners.design import Design, Spectrum, principal_axes, spectrum_of
from paraboost.learners.interface import Model, Options, Training
from paraboost.learners.sample import Sample, fit_scaling, samples, standardised

stops = linear.stops
logits = partial(linear.logits, standardised)
check = linear.check


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [_fit(sample, stops) for sample in samples(training)]


def _fit(sample: Sample, stops: Sequence[float]) -> Model:
    scaling = fit_scaling(sample.examples, sample.repeats, sample.threads)
    design = linear.design_of(sample, standardised, scaling)
    if design.suits_gram:
        solution = design.combine(_solve_in_row_space(design.gram(), sample, stops))
    else:
        solution = linear.solve(design, spectrum_of(design, sample.weights), sample, log_loss, stops)
    return linear.model_of(scaling, stops, solution)


def _solve_in_row_space(gram: np.ndarray, sample: Sample, stops: Sequence[float]) -> np.ndarray:
    """How much of each example is in each weight vector, found on the examples' principal components."""
    roots = np.sqrt(sample.weights)[:, None]
    values, vectors = principal_axes(gram * roots * roots.T)
    components = Design.of((vectors * np.sqrt(values) / roots).astype(np.float32, order="C"), sample.threads)
    solution = linear.solve(components, Spectrum(values), sample, log_loss, stops)
    return roots * (vectors @ (solution / np.sqrt(values)[:, None]))


def log_loss(margins: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Classes are on the last axis but one."""
    shifted = margins - margins.max(axis=-2, keepdims=True)
    odds = np.exp(shifted)
    total = odds.sum(axis=-2, keepdims=True)
    probabilities = odds / total
    return (np.log(total) - shifted) * own, probabilities - own, probabilities * (1 - probabilities)
