"""The samplers, which even out the classes of the training data. imbalanced-learn loads only when one needs it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paraboost.core.examples import Examples
from paraboost.kernels.threads import thread_map
from paraboost.learners.sample import fit_scaling, standardised

SMOTE_NEIGHBOURS = 5
BLOCK_ROWS = 4096  # clustering and the search for neighbours are quadratic, so a larger class goes in blocks
MISSING_FLAG = 1e-3  # small enough to leave distances alone


@dataclass(frozen=True)
class Sampler:
    words: str  # for the methods paragraph, after "were resampled"
    sizes: Callable[[np.ndarray], np.ndarray]  # from the classes' counts, those that it leaves
    # From one class's standardised rows, its new size and a seed: the rows that replace a class that shrinks, or
    # that join one that grows. Without this, examples are drawn at random.
    new_rows: Callable[[np.ndarray, int, int], np.ndarray] | None = None
    growth: float = 1.0  # roughly, the examples after it over those before
    needs_background: bool = False
    keeps_all: bool = False  # so it needs no classes, and every model gets the same examples

    @property
    def makes_rows(self) -> bool:
        return self.new_rows is not None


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


SAMPLERS = {
    "none": Sampler("not at all", lambda counts: counts, keeps_all=True),
    "under": Sampler("by random under-sampling", _smallest),
    "over": Sampler("by random over-sampling", _largest, growth=3),
    "background": Sampler(
        "by thinning the background to the size of the largest event class",
        _thinned_background,
        growth=0.25,
        needs_background=True,
    ),
    "centroids": Sampler("to cluster centroids", _smallest, _centroids),
    "smote": Sampler("by SMOTE (Chawla et al., 2002)", _largest, _interpolated, growth=3),
}


def draw_indices(name: str, labels: np.ndarray, seeds: Sequence[int]) -> list[np.ndarray]:
    """For each seed, the ascending indices of the units to learn from. Over-sampling repeats some."""
    counts, units = np.bincount(labels), np.arange(len(labels))
    sizes = SAMPLERS[name].sizes(counts)
    if np.array_equal(sizes, counts):
        return [units] * len(seeds)
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    drawer = RandomOverSampler if sizes.sum() > counts.sum() else RandomUnderSampler
    wanted = {label: int(size) for label, size in enumerate(sizes) if size}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # takes many small classes for a regression
        drawn = [
            drawer(sampling_strategy=wanted, random_state=_state(seed)).fit_resample(units[:, None], labels)[0]
            for seed in seeds
        ]
    return [np.sort(draw[:, 0]) for draw in drawn]


def make_rows(
    name: str, values: np.ndarray, labels: np.ndarray, seed: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Balanced rows and their labels: first the given rows that stay, unchanged and in order, then the new ones."""
    examples, counts = Examples.of(values), np.bincount(labels)
    sizes = SAMPLERS[name].sizes(counts)
    scaling = fit_scaling(examples, np.ones(len(labels)), threads)
    jobs = [
        (label, rows, wanted)
        for label in np.flatnonzero(sizes != counts)
        for rows, wanted in _blocks(np.flatnonzero(labels == label), sizes[label])
    ]

    def make(index: int) -> np.ndarray:
        label, rows, wanted = jobs[index]
        if wanted == len(rows):
            return examples.values[rows if sizes[label] < counts[label] else rows[:0]]
        return _new_rows(SAMPLERS[name], examples.take(rows), scaling, wanted, _state(seed, index))

    import imblearn  # noqa: F401  (threads that import it at once can deadlock)

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # equal rows give equal centroids: harmless
        made = thread_map(make, range(len(jobs)), threads)
    stays = (sizes >= counts)[labels]
    made_labels = [np.full(len(rows), job[0], labels.dtype) for rows, job in zip(made, jobs, strict=True)]
    return np.concatenate([examples.values[stays], *made]), np.concatenate([labels[stays], *made_labels])


def _state(*seeds: int) -> int:
    return int(np.random.SeedSequence(seeds).generate_state(1)[0])


def _blocks(rows: np.ndarray, size: int) -> list[tuple[np.ndarray, int]]:
    """A class's rows, in runs, each with its share of the new size. Runs keep a clip's frames, which are alike."""
    count = min(-(-len(rows) // BLOCK_ROWS), size)
    shares = [size // count + (index < size % count) for index in range(count)]
    return list(zip(np.array_split(rows, count), shares, strict=True))


def _new_rows(maker: Sampler, block: Examples, scaling: dict[str, np.ndarray], size: int, state: int) -> np.ndarray:
    """The centroids that replace a block, or the rows that SMOTE adds to it, to bring it to `size`."""
    if len(block) == 1:
        return np.repeat(block.dense(), size - 1, axis=0)
    # Flags are averaged along with the values, so that a new row lacks what most of its sources lack.
    missing = np.isnan(block.dense())
    gappy = np.flatnonzero(missing.any(axis=0))
    points = np.hstack([standardised(block, scaling), missing[:, gappy] * np.float32(MISSING_FLAG)])
    assert maker.new_rows is not None
    made = maker.new_rows(points, size, state)
    rows, flags = made[:, : block.width], made[:, block.width :]
    rows = np.divide(rows, scaling["gain"], out=np.zeros_like(rows), where=scaling["gain"] > 0) + scaling["centre"]
    rows[:, gappy] = np.where(flags > MISSING_FLAG / 2, np.nan, rows[:, gappy])
    return rows
