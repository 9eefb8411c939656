"""Which way one feature goes with the target, and how strongly, with an interval over speakers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from paraboost.stats.intervals import FEWEST_SPEAKERS, UPPER, Bootstrap, Estimate, Resampled
from paraboost.stats.metrics import ratio

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
THIRDS = ("lowest third", "middle third", "highest third")  # of a numeric target


@dataclass(frozen=True)
class FeatureRows:
    """A row for each of some labelled units: clips, speakers or frames."""

    values: np.ndarray  # float32 (rows, features); NaN is a missing value
    truth: np.ndarray  # indices into `classes`, or the true values if there are no classes
    speakers: np.ndarray  # a number for each row's speaker
    classes: list[str]

    def take(self, rows: np.ndarray) -> "FeatureRows":
        return replace(self, values=self.values[rows], truth=self.truth[rows], speakers=self.speakers[rows])


def even_sample(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` indices, in order. The commonest labels are thinned first, so that rare ones keep all theirs."""
    order = np.random.default_rng(seed).permutation(len(labels))
    ranks = np.empty(len(labels), np.int64)  # each index's place among those of its label
    for label in np.unique(labels):
        members = order[labels[order] == label]
        ranks[members] = np.arange(len(members))
    return np.sort(np.argsort(ranks, kind="stable")[:most])


class Contrast(NamedTuple):
    """One class against another, or against all the rest."""

    label: int
    other: int | None


class Effect(NamedTuple):
    size: Estimate  # Cohen's d of a class; Spearman's correlation with a numeric target
    label: str | None  # that class
    other: str | None  # the class that it is set against; None for all the rest
    spreads: dict[str, list[float]]  # the `QUANTILES` of the feature in each class, or in each of `THIRDS`


def effect(
    column: int, chosen_on: FeatureRows, measured_on: FeatureRows, contrasts: list[Contrast], seed: int
) -> Effect:
    """The effect of a column. Of several contrasts, the one that is strongest in `chosen_on` is measured."""
    values, truth, speakers = _known(measured_on, column)
    classes = measured_on.classes
    if not classes:
        thirds = 3 * _ranks(truth) // max(1, len(truth))
        return Effect(_spearman(values, truth, speakers, seed), None, None, _spreads(values, thirds, THIRDS))
    earlier = _known(chosen_on, column)
    strengths = [abs(_cohens_d(_moments(*earlier, contrast).sum(axis=0))) for contrast in contrasts]
    label, other = contrast = contrasts[np.argmax(np.nan_to_num(strengths))]
    size = _estimate_d(_moments(values, truth, speakers, contrast), speakers, seed)
    return Effect(size, classes[label], None if other is None else classes[other], _spreads(values, truth, classes))


def _known(rows: FeatureRows, column: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    known = np.isfinite(rows.values[:, column])
    return rows.values[known, column].astype(np.float64), rows.truth[known], rows.speakers[known]


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 0; ties share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") - 1) / 2


def _spearman(values: np.ndarray, truth: np.ndarray, speakers: np.ndarray, seed: int) -> Estimate:
    if not len(values):
        return Estimate(np.nan)
    return Bootstrap(speakers, seed).correlations(_ranks(truth), _ranks(values))[0].estimate()


def _moments(values: np.ndarray, truth: np.ndarray, speakers: np.ndarray, contrast: Contrast) -> np.ndarray:
    """(rows, side, moment): weighted 1, x, x squared, and the square of the speaker's mean.

    On each side, every speaker weighs 1.
    """
    rest = truth != contrast.label if contrast.other is None else truth == contrast.other
    centred = values - np.median(values) if len(values) else values
    moments = np.zeros((len(values), 2, 4))
    for side, on_side in enumerate((truth == contrast.label, rest)):
        weights = 1 / np.bincount(speakers[on_side])[speakers[on_side]]
        speaker_means = np.bincount(speakers[on_side], weights * centred[on_side])[speakers[on_side]]
        terms = [np.ones(len(weights)), centred[on_side], centred[on_side] ** 2, speaker_means**2]
        moments[on_side, side] = weights[:, None] * np.transpose(terms)
    return moments


def _cohens_d(sums: np.ndarray) -> np.ndarray:
    """The gap between the sides' means, over their pooled standard deviation. `sums` ends in (side, moment)."""
    speakers = sums[..., 0]
    means, squares, squared_speaker_means = (ratio(sums[..., moment], speakers) for moment in (1, 2, 3))
    freedom = np.maximum(speakers - 1, 1)
    # The spread about a sample's own mean falls short by the variance of that mean, which the speakers decide.
    # With one row a speaker, adding it is the same as dividing by n - 1.
    variances = squares - means**2 + (squared_speaker_means - means**2) / freedom
    # Rounding leaves a constant with a trace of variance.
    variances = np.where(variances < 1e-12 * squares, 0, variances)
    pooled = np.average(variances, axis=-1, weights=freedom)
    return ratio(means[..., 0] - means[..., 1], np.sqrt(pooled))


def _estimate_d(moments: np.ndarray, speakers: np.ndarray, seed: int) -> Estimate:
    value = float(_cohens_d(moments.sum(axis=0)))
    if np.isnan(value):
        return Estimate(value)
    bootstrap = Bootstrap(speakers, seed)
    sums = np.zeros((bootstrap.count, *moments.shape[1:]))
    np.add.at(sums, bootstrap.blocks, moments)
    weights = sums[..., 0]
    if np.count_nonzero(weights, axis=0).min() < FEWEST_SPEAKERS:
        return Estimate(value)
    draws = _cohens_d(np.tensordot(bootstrap.multiplicities, sums, axes=1))
    resampled = Resampled(value, draws, (weights / weights.sum(axis=0)).sum(axis=1))
    reach = float(stdtrit(resampled.freedom, UPPER)) * resampled.error_of(draws)
    return Estimate(value, value - reach, value + reach)


def _spreads(values: np.ndarray, groups: np.ndarray, names: tuple[str, ...] | list[str]) -> dict[str, list[float]]:
    by_group = {name: values[groups == group] for group, name in enumerate(names)}
    return {
        name: np.quantile(in_group, QUANTILES).tolist() if len(in_group) else [np.nan] * len(QUANTILES)
        for name, in_group in by_group.items()
    }
