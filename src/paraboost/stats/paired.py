"""Paired tests of two systems on the same units."""

from typing import NamedTuple

import numpy as np
import scipy

from paraboost.stats.intervals import LEVEL, UPPER, Estimate, Resampled

FEWEST_FOR_SIGNIFICANCE = 6  # speakers: five who all favour one system do so by chance one time in 16
MOST_SUMS = 2**11  # that each half of the exact test lists
NEGLIGIBLE = 1e-9  # as a share of the largest difference


class Parts(NamedTuple):
    """What each clip, and each speaker, adds to a score."""

    by_clip: np.ndarray
    by_speaker: np.ndarray


class Comparison(NamedTuple):
    gap: Estimate
    p: float

    @property
    def significant(self) -> bool:
        return self.p < 1 - LEVEL


def swap_test(differences: np.ndarray) -> float:
    """The chance of a total this far from 0, if each difference were as likely to have the other sign.

    With differences of one size this is McNemar's exact test. Every possible sum is counted, as two halves that are
    then matched. Where there are too many to count, their distribution is as good as normal.
    """
    gap, largest = differences.sum(), np.abs(differences).max(initial=0)
    if abs(gap) <= NEGLIGIBLE * largest:
        return 1.0
    relative = np.abs(differences) / largest
    sizes, counts = np.unique(relative[relative > NEGLIGIBLE].round(12), return_counts=True)
    wanted = abs(gap) / largest - 1e-6  # a sum that equals the gap but for rounding reaches it
    if np.log(counts + 1).sum() <= 2 * np.log(MOST_SUMS):
        order = np.argsort(counts)
        halves = [order[0::2], order[1::2]]
        (first, first_chances), (second, second_chances) = (_signed_sums(sizes[at], counts[at]) for at in halves)
        at_least = np.append(np.cumsum(second_chances[::-1])[::-1], 0)
        return float(min(1, 2 * first_chances @ at_least[np.searchsorted(second, wanted - first)]))
    continuity = np.average(sizes, weights=counts)
    return float(min(1, 2 * scipy.special.ndtr((continuity - wanted) / np.sqrt(counts @ sizes**2))))


def _signed_sums(sizes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every sum, in order, that random signs give to `counts` numbers of each size; and the chance of each."""
    sums, chances = np.zeros(1), np.ones(1)
    for size, count in zip(sizes, counts, strict=True):
        plus = np.arange(count + 1)
        binomial = np.exp(
            scipy.special.gammaln(count + 1)
            - scipy.special.gammaln(plus + 1)
            - scipy.special.gammaln(count - plus + 1)
            - count * np.log(2)
        )
        sums = np.add.outer(sums, size * (2 * plus - count)).ravel()
        chances = np.multiply.outer(chances, binomial).ravel()
    order = np.argsort(sums)
    return sums[order], chances[order]


def paired_test(one: Resampled, other: Resampled, parts: Parts, other_parts: Parts) -> Comparison:
    """`one` minus `other`, and the two-sided p of there being no difference.

    The p is the largest of three. Swapping the systems by speaker is exact even where speakers suit one system, and
    swapping them by clip never lets a handful of clips decide. Student's t gives the interval.
    """
    gap = one.value - other.value
    if not (one.enough_speakers and other.enough_speakers):
        return Comparison(Estimate(gap), np.nan)
    by_clip, by_speaker = (mine - theirs for mine, theirs in zip(parts, other_parts, strict=True))
    p = max(swap_test(by_clip), swap_test(by_speaker))
    error = one.error_of(one.draws - other.draws)
    if error <= NEGLIGIBLE * abs(gap):  # every speaker gave the same difference, so there is no spread to go by
        return Comparison(Estimate(gap), p)
    p = max(p, float(2 * scipy.special.stdtr(one.freedom, -abs(gap) / error)))
    error_of_clips = by_clip.std() * np.sqrt(len(by_clip))
    reach = float(max(scipy.special.stdtrit(one.freedom, UPPER) * error, scipy.special.ndtri(UPPER) * error_of_clips))
    low, high = gap - reach, gap + reach
    if p >= 1 - LEVEL:  # the interval may not rule out what the test allows
        low, high = min(low, 0), max(high, 0)
    return Comparison(Estimate(gap, low, high), p)


def holm(p_values: list[float]) -> list[float]:
    """Holm's correction for making all of these tests. NaN is a test that was not made."""
    raw = np.array(p_values, np.float64)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    raw[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)))
    return raw.tolist()
