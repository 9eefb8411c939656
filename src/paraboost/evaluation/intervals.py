"""Intervals and paired tests from a bootstrap over speakers.

A score is a function of sums, so each speaker is summed once, and a resample is a weighted total of those sums.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from paraboost.evaluation.metrics import correlations, defined_mean, moments, ratio, share_below

RESAMPLES = 2000
FEWEST_SPEAKERS = 4
MOST_BLOCKS = 1000  # more speakers than this are resampled in random blocks, which gives the same variance
LEVEL = 0.95
UPPER = (1 + LEVEL) / 2


class Estimate(NamedTuple):
    value: float
    low: float = np.nan
    high: float = np.nan


@lru_cache(maxsize=4)
def _multiplicities(blocks: int, seed: int) -> np.ndarray:
    """(resamples, blocks): how often each block is drawn. Systems share these, which is what pairs them."""
    drawn = np.random.default_rng(seed).integers(blocks, size=(RESAMPLES, blocks))
    cells = drawn + blocks * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


@dataclass(frozen=True)
class Resampled:
    """A score, and the same score on each resample of the speakers."""

    value: float
    draws: np.ndarray
    weights: np.ndarray  # how much of the score each speaker carries
    size: float | None  # the independent trials that its units could amount to at most; None for a correlation

    @property
    def enough_speakers(self) -> bool:
        return bool(np.count_nonzero(self.weights) >= FEWEST_SPEAKERS and not np.isnan(self.value))

    @property
    def freedom(self) -> float:
        """Degrees of freedom, from Kish's effective count: speakers who carry unequal weight are worth fewer."""
        return max(1.0, self.weights.sum() ** 2 / np.sum(self.weights**2) - 1)

    def error_of(self, draws: np.ndarray) -> float:
        """The standard error, corrected for the bootstrap's narrowness when speakers are few."""
        return float(np.nanstd(draws) * np.sqrt(1 + 1 / self.freedom))

    def estimate(self) -> Estimate:
        if not self.enough_speakers:
            return Estimate(self.value)
        t = stdtrit(self.freedom, UPPER)
        if self.size is None:
            centre, reach = _fisher(self.value), t * self.error_of(_fisher(self.draws))
            low, high = np.tanh(centre - reach), np.tanh(centre + reach)
        else:
            low, high = _wilson(self.value, t * self.error_of(self.draws), self.size)
        return Estimate(self.value, float(min(low, self.value)), float(max(high, self.value)))


def _fisher(r: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(r, -1 + 1e-9, 1 - 1e-9))


def _wilson(share: float, reach: float, size: float) -> tuple[float, float]:
    """Wilson's interval for as many independent trials as would give this reach, and at most `size`.

    It stays within 0 and 1, leans away from them, and keeps a width where every speaker scored 100%.
    """
    variance = share * (1 - share)
    slack = max(ndtri(UPPER) ** 2 / size, reach**2 / variance if variance > 1e-12 else 0)  # z squared over the trials
    half = np.sqrt(max(variance, 0) * slack + slack**2 / 4)
    return max(0, (share + slack / 2 - half) / (1 + slack)), min(1, (share + slack / 2 + half) / (1 + slack))


class Bootstrap:
    """Resamples the speakers of a set of units, given as a number for each unit."""

    def __init__(self, speakers: np.ndarray, seed: int):
        present = np.flatnonzero(np.bincount(speakers))
        block_of = np.zeros(speakers.max() + 1, np.int64)
        block_of[present] = np.random.default_rng(seed).permutation(len(present)) % MOST_BLOCKS
        self.block_of = block_of  # by speaker
        self.blocks = block_of[speakers]  # by unit
        self.count = min(len(present), MOST_BLOCKS)
        self.multiplicities = _multiplicities(self.count, seed)

    def recall(self, truth: np.ndarray, right: np.ndarray) -> Resampled:
        """The mean over the classes in `truth` of the share that is `right`. With one class it is the accuracy."""
        return self._mean_ratio(self._by_class(truth, right))

    def recalls(self, truth: np.ndarray, right: np.ndarray) -> dict[int, Resampled]:
        sums = self._by_class(truth, right)
        return {int(label): self._mean_ratio(sums[..., [label]]) for label in np.flatnonzero(sums[:, 1].any(axis=0))}

    def ratio(self, speakers: np.ndarray, counts: np.ndarray) -> Resampled:
        """The mean over classes of one total over another. `counts` is (items, 2, classes), with a speaker an item."""
        sums = np.zeros((self.count, *counts.shape[1:]))
        np.add.at(sums, self.block_of[speakers], counts)
        return self._mean_ratio(sums)

    def uaauc(self, truth: np.ndarray, probabilities: np.ndarray) -> Resampled:
        """Each unit is placed once among the other side's units, as in DeLong's method, so no resample is sorted."""
        sides = np.zeros((2, self.count, 2, probabilities.shape[1] - 1))
        for label in range(1, probabilities.shape[1]):
            order = np.argsort(probabilities[:, label])
            scores, blocks, positive = probabilities[order, label], self.blocks[order], truth[order] == label
            if positive.any() and not positive.all():
                for side, mine in enumerate((positive, ~positive)):
                    placed = share_below(scores[~mine], scores[mine])
                    sides[side, :, 0, label - 1] = np.bincount(blocks[mine], placed, self.count)
                    sides[side, :, 1, label - 1] = np.bincount(blocks[mine], minlength=self.count)
        events, rest = self._mean_ratio(sides[0]), self._mean_ratio(sides[1])
        return Resampled(events.value, events.draws - (rest.draws - rest.value), events.weights, events.size)

    def correlations(self, truth: np.ndarray, predicted: np.ndarray) -> list[Resampled]:
        """Pearson's r and Lin's concordance."""
        sums = np.stack([np.bincount(self.blocks, column, self.count) for column in moments(truth, predicted).T], 1)
        pairs = zip(correlations(sums.sum(axis=0)), correlations(self.multiplicities @ sums), strict=True)
        return [Resampled(float(value), draws, sums[:, 0], None) for value, draws in pairs]

    def _by_class(self, truth: np.ndarray, right: np.ndarray) -> np.ndarray:
        classes = int(truth.max()) + 1
        cells = self.blocks * classes + truth
        sums = [np.bincount(cells, weights, self.count * classes) for weights in (right, None)]
        return np.stack([column.reshape(self.count, classes) for column in sums], axis=1)

    def _mean_ratio(self, sums: np.ndarray) -> Resampled:
        sums = sums[..., sums[:, 1].any(axis=0)]
        above, below = sums.sum(axis=0)
        draws = defined_mean(ratio(self.multiplicities @ sums[:, 0], self.multiplicities @ sums[:, 1]))
        size = float(ratio(np.array(len(below) ** 2), np.sum(1 / below)))
        return Resampled(float(defined_mean(above / below)), draws, np.sum(sums[:, 1] / below, axis=1), size)


def paired_test(one: Resampled, other: Resampled) -> tuple[Estimate, float]:
    """`one` minus `other` on the same units, and the two-sided p of there being no difference."""
    gap = one.value - other.value
    if not (one.enough_speakers and other.enough_speakers):
        return Estimate(gap), np.nan
    error = one.error_of(one.draws - other.draws)
    if error < 1e-12:  # every speaker gave the same difference, so only the sign test has anything to say
        return Estimate(gap), 1.0 if abs(gap) < 1e-12 else 0.5**one.freedom
    reach = float(stdtrit(one.freedom, UPPER)) * error
    return Estimate(gap, gap - reach, gap + reach), float(2 * stdtr(one.freedom, -abs(gap) / error))


def holm(p_values: list[float]) -> list[float]:
    """Holm's correction for making all of these tests. NaN is a test that was not made."""
    raw = np.array(p_values, np.float64)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    raw[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)))
    return raw.tolist()
