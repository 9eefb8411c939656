"""The scores. Each is NaN where it is undefined, and ignores units whose truth is unknown."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from paraboost.corpus.clips import Event
from paraboost.evaluation.outcome import UNKNOWN

EVENT_OVERLAP = 0.5  # of the two events' union


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """`above / below`, and NaN where `below` is not positive."""
    return np.divide(above, below, out=np.full(np.broadcast(above, below).shape, np.nan), where=below > 0)


def defined_mean(values: np.ndarray) -> np.ndarray:
    """The mean along the last axis of the values that are not NaN."""
    return ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))


def uar(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Unweighted average recall, over the classes present in `truth`."""
    known = truth != UNKNOWN
    hits = np.bincount(truth[known], weights=(truth == predicted)[known])
    return float(defined_mean(ratio(hits, np.bincount(truth[known]))))


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    known = truth != UNKNOWN
    return float(ratio(np.sum((truth == predicted) & known), np.sum(known)))


def share_below(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each score, the share of the sorted values `ordered` that it beats; a tie counts half."""
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(ordered))


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive unit scores above a negative one."""
    if not len(positives) or not len(negatives):
        return np.nan
    # Sorted queries walk through memory in order, which more than pays for their sort.
    return float(share_below(np.sort(negatives), np.sort(positives)).mean())


def uaauc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean AUC, each against all the rest, of the classes after the first that are present in `truth`."""
    known = truth != UNKNOWN
    areas = [
        auc(probabilities[:, label][truth == label], probabilities[:, label][known & (truth != label)])
        for label in range(1, probabilities.shape[1])
    ]
    return float(defined_mean(np.array(areas)))


def _moments(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float, float]:
    """Both variances, the covariance and the gap between the means, over the pairs without NaN."""
    pairs = np.array([truth, predicted], np.float64)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if pairs.shape[1] < 2:
        return np.nan, np.nan, np.nan, np.nan
    # Taking off the first value leaves a constant series with a variance of exactly zero.
    spread = np.cov(pairs - pairs[:, :1], bias=True)
    return spread[0, 0], spread[1, 1], spread[0, 1], np.mean(pairs[0] - pairs[1])


def pearson(truth: np.ndarray, predicted: np.ndarray) -> float:
    true_variance, variance, covariance, _ = _moments(truth, predicted)
    return float(np.clip(ratio(np.array(covariance), np.sqrt(true_variance * variance)), -1, 1))


def ccc(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Lin's concordance: Pearson's r, lowered by any difference of mean or scale."""
    true_variance, variance, covariance, gap = _moments(truth, predicted)
    return float(ratio(np.array(2 * covariance), np.array(true_variance + variance + gap**2)))


def matched_labels(truth: list[Event], predicted: list[Event]) -> Iterator[str]:
    """The label of each matched pair among one clip's events, of which neither list overlaps itself.

    Two events match when they have the same label and share at least half of their union. None matches twice.
    """
    wanted, found = sorted(truth), sorted(predicted)
    while wanted and found:
        one, other = wanted[-1], found[-1]
        shared = min(one.end, other.end) - max(one.start, other.start)
        union = max(one.end, other.end) - min(one.start, other.start)
        if one.label == other.label and shared >= EVENT_OVERLAP * union - 1e-9:
            found.pop()
            yield wanted.pop().label
        else:
            (wanted if one.start > other.start else found).pop()


def event_f1(truth: list[list[Event]], predicted: list[list[Event]]) -> float:
    """The mean F1 of the event classes present in `truth`. Both arguments hold a list for each clip."""
    wanted = Counter(event.label for events in truth for event in events)
    found = Counter(event.label for events in predicted for event in events)
    hits = Counter(label for pair in zip(truth, predicted, strict=True) for label in matched_labels(*pair))
    return float(defined_mean(np.array([2 * hits[label] / (wanted[label] + found[label]) for label in sorted(wanted)])))
