"""The scores. Each is NaN where it is undefined, and ignores units whose truth is unknown."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from paraboost.core.types import UNKNOWN, Event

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


def placements(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each unit, the share of the other side's units that it beats; a tie counts half. Both sides must occur."""
    order = np.argsort(scores)
    ordered, sides = scores[order], positive[order]
    ties = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))  # where each run of equal scores starts
    sizes = np.diff(ties, append=len(scores))
    positives = np.add.reduceat(sides, ties, dtype=np.int64)
    among_positives, among_negatives = (
        np.repeat((np.cumsum(counts) - counts / 2) / counts.sum(), sizes) for counts in (positives, sizes - positives)
    )
    placed = np.empty(len(scores))
    placed[order] = np.where(sides, among_negatives, among_positives)
    return placed


def auc_contributions(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """What each unit adds to the AUC to first order, as in DeLong's method.

    Each side's placements give the whole AUC, so each gives up half of it, and the contributions sum to the AUC.
    """
    if positive.all() or not positive.any():
        return np.zeros(len(scores))
    placed, count = placements(positive, scores), np.count_nonzero(positive)
    half = placed[positive].mean() / 2
    return np.where(positive, (placed - half) / count, (1 - placed - half) / (len(scores) - count))


def uaauc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean AUC, each against all the rest, of the classes after the first that are present in `truth`."""
    known = truth != UNKNOWN
    areas = [
        auc(probabilities[:, label][truth == label], probabilities[:, label][known & (truth != label)])
        for label in range(1, probabilities.shape[1])
    ]
    return float(defined_mean(np.array(areas)))


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Mean absolute error, over the units whose true value is not NaN."""
    known = ~np.isnan(truth)
    return float(ratio(np.sum(np.abs(truth - predicted)[known]), np.sum(known)))


def roc_curve(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate at every threshold, from (0, 0) to (1, 1)."""
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    false, true = (
        1 - np.searchsorted(np.sort(scores[side]), thresholds) / side.sum() for side in (~positive, positive)
    )
    return false, true


def moments(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """For each unit 1, x, y, xx, yy and xy, whose sums give the correlations; all zero where a value is NaN."""
    pairs = np.array([truth, predicted], np.float64)
    known = ~np.isnan(pairs).any(axis=0)
    x, y = np.where(known, pairs - (pairs[0, known].mean() if known.any() else 0), 0)  # centred, to keep precision
    return np.stack([known, x, y, x * x, y * y, x * y], axis=-1)


def correlations(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's r and Lin's concordance, from summed `moments` along the last axis."""
    x, y, xx, yy, xy = np.moveaxis(ratio(sums[..., 1:], sums[..., :1]), -1, 0)
    # Rounding leaves a constant series with a trace of variance.
    x_variance, y_variance = (np.where(sq - m * m > 1e-12 * sq, sq - m * m, 0) for m, sq in ((x, xx), (y, yy)))
    covariance = np.where(x_variance * y_variance > 0, xy - x * y, 0)
    r = ratio(covariance, np.sqrt(x_variance * y_variance))
    return np.clip(r, -1, 1), np.clip(ratio(2 * covariance, x_variance + y_variance + (x - y) ** 2), -1, 1)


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


def event_counts(truth: list[list[Event]], predicted: list[list[Event]]) -> np.ndarray:
    """(clips, 2, classes present in `truth`): twice the matches, and the true plus the predicted events."""
    labels = sorted({event.label for events in truth for event in events})
    counts = np.zeros((len(truth), 2, len(labels)))
    for clip, (wanted, found) in enumerate(zip(truth, predicted, strict=True)):
        hits, events = Counter(matched_labels(wanted, found)), Counter(event.label for event in wanted + found)
        counts[clip] = [2 * hits[label] for label in labels], [events[label] for label in labels]
    return counts


def event_f1(truth: list[list[Event]], predicted: list[list[Event]]) -> float:
    """The mean F1 of the event classes present in `truth`. Both arguments hold a list for each clip."""
    return float(defined_mean(ratio(*event_counts(truth, predicted).sum(axis=0))))


def distinct(numbers: np.ndarray) -> list[int]:
    """The distinct values among small whole numbers, in order. Counting is faster than `np.unique`, which sorts."""
    return np.flatnonzero(np.bincount(numbers)).tolist() if len(numbers) else []
