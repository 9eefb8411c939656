"""One model's draw from the training data, and the standardisation fitted on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from paraboost.boosting.target_scale import TargetScale
from paraboost.core.examples import Examples
from paraboost.learners.blocks import row_blocks, sum_over
from paraboost.learners.interface import REGRESSION, Model, Training

# A feature whose deviation is below this share of its mean differs only by float32's rounding.
ROUNDING = 1e-7
# No training row is further out than the root of the row count. The bound keeps a wild test value from overflowing.
FURTHEST = 1e6


@dataclass(frozen=True)
class Sample:
    """The distinct examples of a draw."""

    examples: Examples
    labels: np.ndarray
    classes: int
    repeats: np.ndarray  # how often each example was drawn
    shares: np.ndarray  # `repeats` times the examples' own weights, with the same sum
    class_weights: np.ndarray  # they average one over the draw
    scale: TargetScale | None  # of a regression's labels
    seed: int
    threads: int
    progress: Callable[[float], None]  # takes the share done of this model

    @property
    def outputs(self) -> int:
        return 1 if self.classes == REGRESSION else self.classes

    def targets(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """(outputs, rows): whether each class is the row's own, or the standardised value to regress on."""
        if self.scale is None:
            return self.labels[rows] == np.arange(self.classes)[:, None]
        return self.scale.standardised(self.labels[rows]).astype(np.float32)[None]

    @property
    def weights(self) -> np.ndarray:
        """The shares, times the weight of each example's class."""
        if self.classes == REGRESSION:
            return self.shares.astype(np.float32)
        return (self.shares * self.class_weights[self.labels]).astype(np.float32)


def signed(targets: np.ndarray) -> np.ndarray:
    """A sample's targets as numbers: 1 for a row's own class and -1 for the others."""
    return np.where(targets, np.float32(1), np.float32(-1)) if targets.dtype == bool else targets


def samples(training: Training) -> Iterator[Sample]:
    """A sample for each model of the batch."""

    def reporter(models_done: int) -> Callable[[float], None]:
        return lambda share: training.progress((models_done + share) / len(training.seeds))

    for index, seed in enumerate(training.seeds):
        chosen, repeats, shares = training.drawn(index)
        class_weights = np.ones(training.classes)
        if training.balanced and training.classes != REGRESSION:
            totals = np.bincount(training.labels[chosen], shares, training.classes)
            class_weights = repeats.sum() / (np.count_nonzero(totals) * np.where(totals > 0, totals, 1))
        yield Sample(
            examples=training.examples.take(chosen),
            labels=training.labels[chosen],
            classes=training.classes,
            repeats=repeats,
            shares=shares,
            class_weights=class_weights,
            scale=TargetScale.of(training.labels[chosen], shares) if training.classes == REGRESSION else None,
            seed=seed,
            threads=training.threads,
            progress=reporter(index),
        )
        training.progress((index + 1) / len(training.seeds))


def fit_scaling(examples: Examples, shares: np.ndarray, threads: int) -> Model:
    """Each feature's `centre` and the `gain` that gives it unit variance; a constant feature's gain is zero."""

    def mean_of(term: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        def sums(block: slice) -> tuple[np.ndarray, np.ndarray]:
            terms, weights = term(examples.take(block).dense().astype(np.float64)), shares[block].astype(np.float64)
            missing = np.isnan(terms)
            terms[missing] = 0
            return weights @ terms, weights.sum() - (weights @ missing if missing.any() else 0)

        total, count = sum_over(sums, row_blocks(len(examples), examples.width), threads)
        return total / np.maximum(count, 1)

    centre = mean_of(lambda values: values)
    deviation = np.sqrt(mean_of(lambda values: np.square(values - centre)))
    varies = deviation > np.maximum(ROUNDING * np.abs(centre), np.finfo(np.float32).tiny)
    gain = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    return {"centre": centre.astype(np.float32), "gain": gain.astype(np.float32)}


def standardised(examples: Examples, scaling: Model) -> np.ndarray:
    """A fresh dense matrix, in which a missing value stands at the centre."""
    values = examples.dense()
    with np.errstate(over="ignore", invalid="ignore"):
        values -= scaling["centre"]
        values *= scaling["gain"]
    if values.size and not -FURTHEST <= values.min() <= values.max() <= FURTHEST:
        values[np.isnan(values)] = 0
        np.clip(values, -FURTHEST, FURTHEST, out=values)
    return values
