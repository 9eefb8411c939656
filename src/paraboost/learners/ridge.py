"""Ridge regression on standardised features. For classes it regresses on 1 for each and -1 for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from paraboost.kernels.threads import thread_map
from paraboost.learners import linear
from paraboost.learners.interface import LearnerKind, Model, Options, Training
from paraboost.learners.sample import Sample, samples, signed, standardised


@dataclass(frozen=True)
class RidgeOptions:
    c: linear.Costs = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)


def _words(options: Options, regression: bool) -> str:
    model = "ridge regression" if regression else "a ridge classifier"
    return f"{model} on standardised features, with a penalty of 1/(2C) and {linear.choices_of_c(options)}"


RIDGE = LearnerKind(
    __name__,
    RidgeOptions,
    "C",
    _words,
    linear.cost,
    counts_stops=False,
    explains=True,
    regression_options=linear.REGRESSION_OPTIONS,
)

stops = linear.stops
logits = partial(linear.logits, standardised)
contributions = partial(linear.contributions, standardised)
check = linear.check


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    return [linear.fit_standardised(sample, stops, _squared_error, _solve_dual) for sample in samples(training)]


def _solve_dual(gram: np.ndarray, sample: Sample, stops: Sequence[float]) -> np.ndarray:
    targets = signed(sample.targets()).T

    def at(c: float) -> np.ndarray:
        system = gram.astype(np.float64)
        system[np.diag_indices(len(gram))] += 1 / (2 * c * sample.weights.astype(np.float64))
        return np.linalg.solve(system, targets)

    return np.hstack(thread_map(at, stops, sample.threads))


def _squared_error(
    margins: np.ndarray, targets: np.ndarray, _: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    errors = margins - signed(targets)
    return np.square(errors), 2 * errors, np.full_like(errors, 2)
