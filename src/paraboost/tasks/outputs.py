"""From a system's models to its output: their tally, its calibration, and what dev decides about both."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from paraboost.core.types import UNKNOWN

_MOST_UNITS = 50_000
_LEAD = 1.001  # survives rounding when the probabilities are written


@dataclass(frozen=True)
class Tally:
    """One step at one stop."""

    models: int
    margin_sums: np.ndarray  # (units, classes); minus infinity for a class that training lacked
    votes: np.ndarray  # the same shape, or no rows where the margins alone decide

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.models + other.models, self.margin_sums + other.margin_sums, self.votes + other.votes)

    @property
    def margins(self) -> np.ndarray:
        return self.margin_sums / self.models

    def pooled(self, owners: np.ndarray | None) -> "Tally":
        """One row for each owner, such as a speaker: the mean of their margins, and all of their votes."""
        if owners is None:
            return self
        sizes = np.bincount(owners)
        sums = np.zeros((len(sizes), self.margin_sums.shape[1]))
        np.add.at(sums, owners, self.margin_sums)
        votes = np.zeros(sums.shape if len(self.votes) else self.votes.shape, np.int64)
        if len(self.votes):
            np.add.at(votes, owners, self.votes)
        return Tally(self.models, sums / sizes[:, None], votes)

    def winners(self) -> np.ndarray:
        """The majority; a tie goes to the higher mean margin."""
        if not len(self.votes):
            return self.margin_sums.argmax(axis=1)
        leading = self.votes == self.votes.max(axis=1, keepdims=True)
        return np.where(leading, self.margin_sums, -np.inf).argmax(axis=1)


def total(batches: Iterable[Tally]) -> Tally:
    return reduce(add, batches)


@dataclass(frozen=True)
class Decision:
    """How one system's tallies become its output."""

    stops: tuple[float, ...]  # a round count, epoch count or C for each step
    scales: tuple[float, ...] = ()  # for each step, the factor that calibrates its margins
    smoothing: int = 1  # events: the window's width in frames


@dataclass(frozen=True)
class Output:
    """What can be averaged over systems. The arrays have an entry for each unit."""

    probabilities: np.ndarray  # no columns for regression
    raw: np.ndarray | None = None  # events: before smoothing
    values: np.ndarray | None = None

    def take(self, units: np.ndarray) -> "Output":
        return Output(**{name: array[units] for name, array in vars(self).items() if array is not None})


@dataclass(frozen=True)
class Cutoffs:
    """How an output, of one system or of a combination, becomes the answers."""

    event_threshold: float | None = None  # frames more probable than this form an event
    operating_point: float | None = None  # the positive class is answered from this probability up
    reach: float | None = None  # regression: half the width of a prediction interval
    typical_error: float | None = None  # regression: the mean absolute error on dev
    lowest: float | None = None  # regression: the range of the values learnt from
    highest: float | None = None

    def thresholds(self) -> dict[str, float]:
        """Those on a probability that are set, by name."""
        both = {"event_threshold": self.event_threshold, "operating_point": self.operating_point}
        return {name: value for name, value in both.items() if value is not None}


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def fit_scale(margins: np.ndarray, truth: np.ndarray, *, balanced: bool) -> float:
    """The factor on the margins that gives the least log loss. One factor cannot change a prediction."""
    learnt = np.isfinite(margins[0])
    units = np.flatnonzero((truth != UNKNOWN) & learnt[truth])
    if not len(units):
        return 1.0
    units = units[:: len(units) // _MOST_UNITS + 1]
    labels = (np.cumsum(learnt) - 1)[truth[units]]
    known = margins[units][:, learnt].astype(np.float64)
    known -= known.mean(axis=1, keepdims=True)
    if not known.any():
        return 1.0
    weights = 1 / np.bincount(labels)[labels] if balanced else np.ones(len(labels))
    # Soft targets, as in Platt's method: a small dev set with no error is no proof of certainty.
    aimed = (1 - 2 / (len(labels) + 2)) * known[np.arange(len(labels)), labels]
    low, high = 1e-2 / known.std(), 1e3 / known.std()
    for _ in range(24):  # the loss is convex in the scale, so bisect its slope
        scale = np.sqrt(low * high)
        slope = weights @ ((softmax(scale * known) * known).sum(axis=1) - aimed)
        low, high = (low, scale) if slope > 0 else (scale, high)
    return float(scale)


def favour(probabilities: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Lift each winner just above the other classes where a vote, or step 1, has overruled the margins."""
    units = np.arange(len(winners))
    lifted = probabilities.copy()
    lifted[units, winners] = 0
    lifted[units, winners] = np.maximum(probabilities[units, winners], _LEAD * lifted.max(axis=1))
    return lifted / lifted.sum(axis=1, keepdims=True)
