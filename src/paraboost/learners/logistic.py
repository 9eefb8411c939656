"""Multinomial logistic regression, regularised for unseen speakers. It minimises

    |weights|^2 / 2 + (the mean of |margins|^2) / 2 + C * (the sum of log losses)

The second term keeps it from leaning on the few directions in which recordings differ most.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paraboost.core.examples import Examples
from paraboost.learners import linear
from paraboost.learners.blocks import row_blocks, sum_over
from paraboost.learners.design import FEW_ROWS, Design, Spectrum, principal_axes, spectrum_of
from paraboost.learners.interface import LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, fit_scaling, samples, standardised

FURTHEST_DEVIATIONS = 3.0  # functionals have heavy tails, and a new speaker's lie further out still
RELEVANCE_POWER = 0.35
LEAST_VARIANCE = 0.01  # within classes, so that no one feature can take all the emphasis
TOTAL_VARIANCE = 400.0  # of the features together. It sets the balance of the two penalties, for any width.


@dataclass(frozen=True)
class LogisticOptions:
    c: linear.Costs = (0.003, 0.01, 0.03)


def _words(options: Options, regression: bool) -> str:
    return (
        "logistic regression on standardised, clipped and relevance-weighted features, its margins penalised, "
        f"with {linear.choices_of_c(options)}"
    )


LOGISTIC = LearnerKind(
    __name__, LogisticOptions, "C", _words, linear.cost, counts_stops=False, explains=True, regresses=False
)


def clipped(examples: Examples, scaling: Model) -> np.ndarray:
    values = standardised(examples, scaling)
    return values.clip(-FURTHEST_DEVIATIONS, FURTHEST_DEVIATIONS, out=values)


stops = linear.stops
logits = partial(linear.logits, clipped)
contributions = partial(linear.contributions, clipped)
check = linear.check


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [_fit(sample, stops) for sample in samples(training)]


def _fit(sample: Sample, stops: Sequence[float]) -> Model:
    scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
    emphasis = _emphasis(sample, scaling)
    design = linear.design_of(sample, lambda examples: clipped(examples, scaling) * emphasis)
    loss = partial(_penalised_log_loss, (1 / (sample.class_weights * sample.shares.sum())).astype(np.float32))
    if design.suits_gram and design.rows <= FEW_ROWS:
        solution = design.combine(_solve_in_row_space(design.gram(), sample, loss, stops))
    else:
        solution = linear.solve(design, spectrum_of(design, sample.weights), sample, loss, stops)
    solution[:-1] *= emphasis[:, None]
    return linear.model_of(sample, scaling, stops, solution)


def _emphasis(sample: Sample, scaling: Model) -> np.ndarray:
    """A factor a feature, rising with its variance between classes over that within. It lightens the penalty."""

    def sums(block: slice) -> tuple[np.ndarray, np.ndarray]:
        values, shares = clipped(sample.examples.take(block), scaling), sample.shares[block].astype(np.float32)
        members = sample.targets(block)
        return ((members * shares) @ values).astype(float), (shares @ np.square(values)).astype(float)

    by_class, squares = sum_over(sums, row_blocks(len(sample.labels), sample.examples.width), sample.threads)
    counts, drawn = np.bincount(sample.labels, sample.shares, sample.classes), sample.shares.sum()
    mean, mean_square = by_class.sum(axis=0) / drawn, squares / drawn
    between = counts @ np.square(by_class / np.where(counts > 0, counts, 1)[:, None] - mean) / drawn
    within = mean_square - np.square(mean) - between
    # The last term is what chance gives. A feature that says nothing alone may still correct another.
    emphasis = (between / (within + LEAST_VARIANCE) + 1 / drawn) ** RELEVANCE_POWER
    return (emphasis * np.sqrt(TOTAL_VARIANCE / (np.square(emphasis) @ mean_square or 1))).astype(np.float32)


def _solve_in_row_space(gram: np.ndarray, sample: Sample, loss: linear.Loss, stops: Sequence[float]) -> np.ndarray:
    """How much of each example is in each weight vector, found on the examples' principal components."""
    roots = np.sqrt(sample.weights)[:, None]
    values, vectors = principal_axes(gram * roots * roots.T)
    components = Design.of((vectors * np.sqrt(values) / roots).astype(np.float32, order="C"), sample.threads)
    solution = linear.solve(components, Spectrum(values), sample, loss, stops)
    return roots * (vectors @ (solution / np.sqrt(values)[:, None]))


def _penalised_log_loss(
    shares: np.ndarray, margins: np.ndarray, targets: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A class's share turns an example's weight into its part of a plain mean, in which no class is weighted."""
    shifted = margins - margins.max(axis=1, keepdims=True)
    odds = np.exp(shifted)
    total = odds.sum(axis=1, keepdims=True)
    probabilities, penalty = odds / total, shares @ targets / costs
    return (
        (np.log(total) - shifted) * targets + penalty / 2 * np.square(margins),
        probabilities - targets + penalty * margins,
        probabilities * (1 - probabilities) + penalty,
    )
