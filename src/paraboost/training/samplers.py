"""The table of samplers, which even out the classes of the training data."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

SAMPLERS = {
    "none": "paraboost.training.samplers:NONE",
    "under": "paraboost.training.samplers:UNDER",
    "over": "paraboost.training.samplers:OVER",
    "background": "paraboost.training.samplers:THINNING",
    "centroids": "paraboost.training.samplers:CENTROIDS",
    "smote": "paraboost.training.samplers:SMOTE",
}
SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class Sampler:
    words: str  # for the methods paragraph, after "were resampled"
    sizes: Callable[[np.ndarray], np.ndarray]  # from the classes' counts, those that it leaves
    # From one class's standardised rows, its new size and a seed: the rows that replace a class that shrinks, or
    # that join one that grows. Without this, examples are drawn at random.
    new_rows: Callable[[np.ndarray, int, int], np.ndarray] | None = None
    growth: float = 1.0  # roughly, the examples after it over those before
    events_only: bool = False
    keeps_all: bool = False  # so it needs no classes, and every model gets the same examples

    @property
    def makes_rows(self) -> bool:
        return self.new_rows is not None


def sampler(name: str) -> Sampler:
    return resolve_name(SAMPLERS[name])


def _smallest(counts: np.ndarray) -> np.ndarray:
    return np.where(counts > 0, counts[counts > 0].min(), 0)


def _largest(counts: np.ndarray) -> np.ndarray:
    return np.where(counts > 0, counts.max(), 0)


def _thinned_background(counts: np.ndarray) -> np.ndarray:
    events = counts[1:]
    return np.minimum(counts, events.max()) if events.any() else counts


def _centroids(points: np.ndarray, size: int, state: int) -> np.ndarray:
    from imblearn.under_sampling import ClusterCentroids
    from sklearn.cluster import KMeans

    # With a centroid for every few rows, k-means++ spends far longer choosing a start than clustering takes.
    clustering = KMeans(init="random", n_init=1, random_state=state)
    return _resample_one_class(ClusterCentroids(estimator=clustering, voting="soft"), points, size)


def _interpolated(points: np.ndarray, size: int, state: int) -> np.ndarray:
    from imblearn import over_sampling

    smote = over_sampling.SMOTE(k_neighbors=min(SMOTE_NEIGHBOURS, len(points) - 1), random_state=state)
    return _resample_one_class(smote, points, size)[len(points) :]


def _resample_one_class(resampler: Any, points: np.ndarray, size: int) -> np.ndarray:
    """The samplers work a class at a time but insist on two, so a last row stands in for a second."""
    labels = np.append(np.zeros(len(points), int), 1)
    rows, labels = resampler.set_params(sampling_strategy={0: size}).fit_resample(
        np.vstack([points, points[:1]]), labels
    )
    return rows[labels == 0]


NONE = Sampler("not at all", lambda counts: counts, keeps_all=True)
UNDER = Sampler("by random under-sampling", _smallest)
OVER = Sampler("by random over-sampling", _largest, growth=3)
THINNING = Sampler(
    "by thinning the background to the size of the largest event class",
    _thinned_background,
    growth=0.25,
    events_only=True,
)
CENTROIDS = Sampler("to cluster centroids", _smallest, _centroids)
SMOTE = Sampler("by SMOTE (Chawla et al., 2002)", _largest, _interpolated, growth=3)
