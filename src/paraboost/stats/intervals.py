"""Intervals from a bootstrap over speakers.

A score is a function of sums, so each speaker is summed once, and a resample is a weighted total of those sums.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import scipy  # it loads `special` on first use, which spares the jobs that only draw or predict

from paraboost.stats.metrics import correlations, defined_mean, moments, placements, ratio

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
    # Its range: a share is from 0 to 1, a correlation from -1 to 1, an error from 0 up, and `explained` from 1 down.
    scale: Literal["share", "correlation", "error", "explained"] = "share"
    size: float = np.inf  # of a share: the independent trials that its units could amount to at most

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
        """The score with its 95% interval, which is made on a scale that keeps it within the score's range."""
        if not self.enough_speakers:
            return Estimate(self.value)
        t = scipy.special.stdtrit(self.freedom, UPPER)
        if self.scale == "share":
            low, high = _wilson(self.value, t * self.error_of(self.draws), self.size)
        else:
            forward, back = _UNBOUNDED[self.scale]
            centre, reach = forward(self.value), t * self.error_of(forward(self.draws))
            low, high = back(centre - reach), back(centre + reach)
        return Estimate(self.value, float(min(low, self.value)), float(max(high, self.value)))


def _fisher(r: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(r, -1 + 1e-9, 1 - 1e-9))


def _log(error: np.ndarray | float) -> np.ndarray:
    return np.log(np.maximum(error, 1e-12))


# For each range: a rising function onto all the numbers, and its inverse.
_UNBOUNDED: dict[str, tuple[Callable, Callable]] = {
    "correlation": (_fisher, np.tanh),
    "error": (_log, np.exp),
    "explained": (lambda r2: -_log(1 - r2), lambda stretched: 1 - np.exp(-stretched)),
}


def _wilson(share: float, reach: float, size: float) -> tuple[float, float]:
    """Wilson's interval for as many independent trials as would give this reach, and at most `size`.

    It stays within 0 and 1, leans away from them, and keeps a width where every speaker scored 100%.
    """
    variance = share * (1 - share)
    slack = max(
        scipy.special.ndtri(UPPER) ** 2 / size, reach**2 / variance if variance > 1e-12 else 0
    )  # z squared over the trials
    half = np.sqrt(max(variance, 0) * slack + slack**2 / 4)
    return max(0, (share + slack / 2 - half) / (1 + slack)), min(1, (share + slack / 2 + half) / (1 + slack))


class Bootstrap:
    """Resamples the speakers of a set of units, given as a number for each unit."""

    def __init__(self, speakers: np.ndarray, seed: int):
        present = np.flatnonzero(np.bincount(speakers))
        block_of = np.zeros(speakers.max() + 1, np.int64)
        block_of[present] = np.random.default_rng(seed).permutation(len(present)) % MOST_BLOCKS
        self.blocks = block_of[speakers]  # by unit
        self.count = min(len(present), MOST_BLOCKS)
        self.multiplicities = _multiplicities(self.count, seed)

    def recall(self, truth: np.ndarray, right: np.ndarray) -> Resampled:
        """The mean over the classes in `truth` of the share that is `right`. With one class it is the accuracy."""
        return self._mean_ratio(self._by_class(truth, right))

    def recalls(self, truth: np.ndarray, right: np.ndarray) -> dict[int, Resampled]:
        sums = self._by_class(truth, right)
        return {int(label): self._mean_ratio(sums[..., [label]]) for label in np.flatnonzero(sums[:, 1].any(axis=0))}

    def ratio(self, units: np.ndarray, counts: np.ndarray) -> Resampled:
        """The mean over classes of one total over another.

        `counts` is (items, 2, classes), and `units` holds one unit of each item.
        """
        sums = np.zeros((self.count, *counts.shape[1:]))
        np.add.at(sums, self.blocks[units], counts)
        return self._mean_ratio(sums)

    def share(self, flags: np.ndarray, among: np.ndarray | None = None) -> Resampled:
        """The share of the units, or of those `among` them, for which `flags` holds."""
        among = np.ones(len(flags), bool) if among is None else among
        return self._mean_ratio(self._sums([flags & among, among])[..., None])

    def mean_error(self, errors: np.ndarray, over: np.ndarray | None = None) -> Resampled:
        """The mean of the errors, or its ratio to the mean of those `over`."""
        over = np.ones(len(errors)) if over is None else over
        return replace(self._mean_ratio(self._sums([errors, over])[..., None]), scale="error")

    def f1(self, truth: np.ndarray, predicted: np.ndarray, *, weighted: bool) -> Resampled:
        """The mean F1 of the classes that are true or predicted, equally or by the number of their true units."""
        classes = int(max(truth.max(), predicted.max())) + 1
        hits, true = np.moveaxis(self._by_class(truth, truth == predicted, classes), 1, 0)
        answered = self._by_class(predicted, truth == predicted, classes)[:, 1]
        involved = (true + answered) / 2
        if not weighted:
            return self._mean_ratio(np.stack([hits, involved], axis=1))
        times = self._times()
        scores = np.nansum(ratio(times @ hits, times @ involved) * (times @ true), axis=1) / (times @ true.sum(axis=1))
        return Resampled(float(scores[0]), scores[1:], true.sum(axis=1), size=len(truth))

    def uaauc(self, truth: np.ndarray, probabilities: np.ndarray) -> Resampled:
        """The mean AUC of the classes after the first. Its degrees of freedom are those of the events' speakers."""
        events, rest = self._placed([truth == label for label in range(1, probabilities.shape[1])], probabilities.T[1:])
        return replace(events, draws=events.draws - (rest.draws - rest.value))

    def auc(self, positive: np.ndarray, scores: np.ndarray) -> Resampled:
        """The AUC of two classes. Its degrees of freedom are those of the class with fewer speakers."""
        one, other = self._placed([positive], scores[None])
        draws = one.draws - (other.draws - other.value)
        size = 4 / (1 / one.size + 1 / other.size)  # as for the mean of two recalls
        fewer = min(one, other, key=lambda side: side.freedom) if size > 0 else one
        return Resampled(one.value, draws, fewer.weights, size=size)

    def correlations(self, truth: np.ndarray, predicted: np.ndarray) -> list[Resampled]:
        """Pearson's r and Lin's concordance."""
        sums = self._sums(moments(truth, predicted).T)
        pairs = zip(correlations(sums.sum(axis=0)), correlations(self.multiplicities @ sums), strict=True)
        return [Resampled(float(value), draws, sums[:, 0], "correlation") for value, draws in pairs]

    def r2(self, truth: np.ndarray, predicted: np.ndarray) -> Resampled:
        """One less the squared error over that of the true values' own mean."""
        centred = truth - truth.mean()
        sums = self._sums([np.ones(len(truth)), centred, centred**2, (truth - predicted) ** 2])
        count, total, squares, errors = (self._times() @ sums).T
        spread = squares - total**2 / count
        # Rounding leaves a constant target with a trace of spread.
        scores = 1 - ratio(errors, np.where(spread > 1e-12 * squares, spread, 0))
        return Resampled(float(scores[0]), scores[1:], sums[:, 0], "explained")

    def _placed(self, positives: list[np.ndarray], scores: np.ndarray) -> tuple[Resampled, Resampled]:
        """Each side's mean place among the other side's units, as in DeLong's method, so no resample is sorted."""
        sides = np.zeros((2, self.count, 2, len(positives)))
        for label, (positive, class_scores) in enumerate(zip(positives, scores, strict=True)):
            if positive.any() and not positive.all():
                cells = self.blocks + self.count * ~positive
                for row, weights in enumerate((placements(positive, class_scores), None)):
                    sides[:, :, row, label] = np.bincount(cells, weights, 2 * self.count).reshape(2, -1)
        return self._mean_ratio(sides[0]), self._mean_ratio(sides[1])

    def _times(self) -> np.ndarray:
        """The multiplicities, after a first row for the speakers as they are."""
        return np.vstack([np.ones(self.count), self.multiplicities])

    def _sums(self, columns: Iterable[np.ndarray]) -> np.ndarray:
        """(blocks, columns): each column of the units, summed within each block."""
        return np.stack([np.bincount(self.blocks, column, self.count) for column in columns], axis=1)

    def _by_class(self, truth: np.ndarray, right: np.ndarray, classes: int = 0) -> np.ndarray:
        classes = classes or int(truth.max()) + 1
        cells = self.blocks * classes + truth
        sums = [np.bincount(cells, weights, self.count * classes) for weights in (right, None)]
        return np.stack([column.reshape(self.count, classes) for column in sums], axis=1)

    def _mean_ratio(self, sums: np.ndarray) -> Resampled:
        sums = sums[..., sums[:, 1].any(axis=0)]
        above, below = sums.sum(axis=0)
        draws = defined_mean(ratio(self.multiplicities @ sums[:, 0], self.multiplicities @ sums[:, 1]))
        size = float(ratio(np.array(len(below) ** 2), np.sum(1 / below)))
        return Resampled(float(defined_mean(above / below)), draws, np.sum(sums[:, 1] / below, axis=1), size=size)
