"""What each family of features scores on test alone, and what is lost without it.

Correlated features share their importance, so it cannot answer either. Refitting the real system twice a family would
take many times a whole run, so a linear model with a ridge penalty stands in: the families' Gram matrices add
up, and each further model costs one solve.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import log_softmax, stdtrit

from paraboost.kernels.threads import thread_map
from paraboost.stats.effects import FeatureRows, even_sample
from paraboost.stats.intervals import UPPER, Bootstrap, Estimate, Resampled

LARGEST_SYSTEM = 1000  # equations; with more features than this, at most this many rows are learnt from
_PENALTY = 0.5  # for each family in the model; fixed, so that nothing is chosen on any labels
_FURTHEST = 5  # standard deviations; a few functionals have wild outliers

Fold = tuple[np.ndarray, np.ndarray]  # the rows to learn from, and the rows to test
Fit = tuple[np.ndarray, np.ndarray]  # the outputs on test, and the targets' products with the outputs in training


class FamilyScore(NamedTuple):
    family: str
    features: int
    alone: Estimate
    lost: Estimate  # how much worse all the other families do together; negative if they do better


class FamilyScores(NamedTuple):
    metric: str
    together: Estimate
    families: list[FamilyScore]
    thinned: bool  # only a sample of the rows was used


def score_families(
    rows: FeatureRows, families: dict[str, list[int]], folds: Sequence[Fold], metric: str, seed: int, threads: int = 1
) -> FamilyScores:
    """Score two families or more, pooling the folds' test rows.

    Parameters
    ----------
    families : the columns of each
    metric : `uar`, `uaauc` or `mae`
    """
    columns = np.concatenate(list(families.values()))
    ends = np.cumsum([len(members) for members in families.values()])
    parts = [slice(end - len(members), end) for end, members in zip(ends, families.values(), strict=True)]
    most = LARGEST_SYSTEM if len(columns) > LARGEST_SYSTEM else len(rows.truth)
    values, strata = rows.values.take(columns, axis=1), rows.truth if rows.classes else np.zeros(len(rows.truth))

    def predict(fold: Fold) -> np.ndarray:
        train = fold[0][even_sample(strata[fold[0]], most, seed)]
        return _predictions(values[train], rows.truth[train], len(rows.classes), values[fold[1]], parts)

    outputs = np.concatenate(thread_map(predict, folds, threads), axis=1)
    tested = np.concatenate([test for _, test in folds])
    bootstrap = Bootstrap(rows.speakers[tested], seed)
    together, *others = (_scored(bootstrap, metric, rows.truth[tested], output) for output in outputs)
    each = zip(families.items(), others[0::2], others[1::2], strict=True)
    scores = [
        FamilyScore(name, len(members), alone.estimate(), _lost(together, rest))
        for (name, members), alone, rest in each
    ]
    return FamilyScores(metric, together.estimate(), scores, any(len(train) > most for train, _ in folds))


def _standardise(train: np.ndarray, test: np.ndarray) -> None:
    """In place, by `train` alone. A missing value becomes the mean."""
    missing = np.isnan(train)
    counts = np.maximum(len(train) - missing.sum(axis=0), 1)
    train[missing] = 0
    centre = (train.sum(axis=0, dtype=np.float64) / counts).astype(np.float32)
    train -= centre
    train[missing] = 0
    deviation = np.sqrt(np.einsum("rf,rf->f", train, train, dtype=np.float64) / counts)
    varies = deviation > 1e-6 * abs(centre) + 1e-30
    scale = np.divide(1, deviation, out=np.zeros(len(centre)), where=varies).astype(np.float32)
    test -= centre
    test[np.isnan(test)] = 0
    for side in (train, test):
        with np.errstate(over="ignore"):  # it is clipped anyway
            side *= scale
        side.clip(-_FURTHEST, _FURTHEST, out=side)


def _predictions(
    train: np.ndarray, truth: np.ndarray, classes: int, test: np.ndarray, parts: list[slice]
) -> np.ndarray:
    """(models, test rows, outputs): all the parts together, then for each part, it alone and all but it."""
    _standardise(train, test)
    weights = 1 / np.bincount(truth)[truth] if classes else np.ones(len(truth))
    weights = (weights / weights.mean()).astype(np.float32)
    centre, roots = weights @ train / len(train), np.sqrt(weights)[:, None]
    # The families weigh the same. Otherwise pitch's 39 features would drown among 6000, and never be missed.
    scales = np.concatenate(
        [np.full(part.stop - part.start, (part.stop - part.start) ** -0.5, np.float32) for part in parts]
    )
    for side in (train, test):
        side -= centre
        side *= scales
    train *= roots
    solver = _by_features if train.shape[1] <= len(train) else _by_rows
    if not classes:
        targets = (truth - truth.mean()).astype(np.float32)[:, None]
        return np.array([outputs for outputs, _ in solver(train, targets, test, parts)]) + truth.mean()
    present = np.unique(truth)
    class_size = len(truth) / len(present)
    indicators = ((truth[:, None] == present) * roots / np.sqrt(class_size)).astype(np.float32)
    scores = np.full((2 * len(parts) + 1, len(test), classes), -np.inf)
    scores[..., present] = [_discriminants(*fit, class_size) for fit in solver(train, indicators, test, parts)]
    return log_softmax(len(truth) * scores, axis=2)


def _discriminants(outputs: np.ndarray, explained: np.ndarray, class_size: float) -> np.ndarray:
    """Turn a ridge on class indicators into penalised discriminant analysis, by Woodbury's identity.

    The ridge's own outputs would never choose a class that lies between two others, such as a middling pitch.
    """
    inverse = np.linalg.inv(np.eye(len(explained)) - explained)
    return outputs @ inverse / np.sqrt(class_size) - np.diag(explained @ inverse) / (2 * class_size)


def _solve(products: np.ndarray, families: int, right: np.ndarray) -> np.ndarray:
    """Spoils `products`."""
    products.flat[:: len(products) + 1] += _PENALTY * families
    # The transpose is the same matrix, in the order that LAPACK takes without a copy.
    factor = cho_factor(products.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


def _by_features(train: np.ndarray, targets: np.ndarray, test: np.ndarray, parts: list[slice]) -> Iterator[Fit]:
    products, right, everything = train.T @ train, train.T @ targets, np.arange(train.shape[1])

    def fit(kept: np.ndarray, families: int) -> Fit:
        coefficients = _solve(products[np.ix_(kept, kept)], families, right[kept])
        return test[:, kept] @ coefficients, right[kept].T @ coefficients

    yield fit(everything, len(parts))
    for part in parts:
        yield fit(everything[part], 1)
        yield fit(np.delete(everything, part), len(parts) - 1)


def _by_rows(train: np.ndarray, targets: np.ndarray, test: np.ndarray, parts: list[slice]) -> Iterator[Fit]:
    def fit(gram: np.ndarray, across: np.ndarray, families: int) -> Fit:
        duals = _solve(gram, families, targets)
        return across @ duals, targets.T @ (targets - _PENALTY * families * duals)

    grams = [train[:, part] @ train[:, part].T for part in parts]
    total, total_across = sum(grams[1:], grams[0]), test @ train.T
    yield fit(total.copy(), total_across, len(parts))
    for part, gram in zip(parts, grams, strict=True):
        across = test[:, part] @ train[:, part].T
        without = fit(total - gram, total_across - across, len(parts) - 1)
        yield fit(gram, across, 1)
        yield without


def _scored(bootstrap: Bootstrap, metric: str, truth: np.ndarray, outputs: np.ndarray) -> Resampled:
    if metric == "mae":
        return bootstrap.mean_error(abs(outputs[:, 0] - truth))
    if metric == "uaauc":
        return bootstrap.uaauc(truth, outputs)
    return bootstrap.recall(truth, outputs.argmax(axis=1) == truth)


def _lost(together: Resampled, without: Resampled) -> Estimate:
    gap = without.value - together.value if together.scale == "error" else together.value - without.value
    if not together.enough_speakers:
        return Estimate(gap)
    reach = float(stdtrit(together.freedom, UPPER)) * together.error_of(together.draws - without.draws)
    return Estimate(gap, gap - reach, gap + reach) if reach > 0 else Estimate(gap)
