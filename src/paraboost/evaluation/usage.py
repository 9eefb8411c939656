"""Which features a boosted system used, how much they helped, and how much of that chance would give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

CHANCE_QUANTILE = 0.99
DESCRIBED_FEATURES = 6
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Usage:
    """The arrays have an entry for each feature at each offset, in the order of `Examples`."""

    system: str
    names: list[str]
    context: int
    models: int
    count: np.ndarray  # decisions made on the feature, over all models
    importance: np.ndarray  # its share of the loss that a model removed, averaged over models
    stability: np.ndarray  # the share of models in which that share is above `chance`; NaN for a single model
    chance: float  # the share that one used feature in a hundred exceeds when the labels are shuffled
    passing: tuple[float, float]  # the features above `chance` in an average model: on real and on shuffled labels
    spreads: dict[int, dict[str, list[float]]]  # for the top features, each class's QUANTILES in training

    def name(self, feature: int) -> str:
        return self.names[feature % len(self.names)]

    def offset(self, feature: int) -> int:
        return feature // len(self.names) - self.context

    def ranking(self) -> list[int]:
        """Features, the most important first."""
        return np.lexsort((-self.count, -self.importance)).tolist()

    def by_offset(self, values: np.ndarray) -> np.ndarray:
        """One of the arrays as (names, offsets)."""
        return values.reshape(-1, len(self.names)).T


def _shares(loss_removed: np.ndarray) -> np.ndarray:
    removed = np.maximum(loss_removed, 0, dtype=np.float64)
    return removed / np.maximum(removed.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)


def _chance_level(counts: np.ndarray, loss_removed: np.ndarray) -> float:
    # Model by model: averaging over different shuffles would flatten the flukes that one set of labels keeps.
    used = [shares[uses > 0] for shares, uses in zip(_shares(loss_removed), counts, strict=True) if uses.any()]
    return float(np.mean([np.quantile(shares, CHANCE_QUANTILE) for shares in used])) if used else np.nan


def _spread(values: np.ndarray) -> list[float]:
    finite = values[np.isfinite(values)]
    return np.quantile(finite, QUANTILES).tolist() if len(finite) else [np.nan] * len(QUANTILES)


def summarise_usage(
    system: str,
    names: list[str],
    context: int,
    counts: np.ndarray,
    loss_removed: np.ndarray,
    chance_counts: np.ndarray,
    chance_loss_removed: np.ndarray,
    values_by_class: Callable[[np.ndarray], dict[str, np.ndarray]],
) -> Usage:
    """The arrays are (models, features at all offsets); the chance ones are of models fitted on shuffled labels.

    `values_by_class` gives each class's training values, (rows, features), of the features that it is asked for.
    """
    shares = _shares(loss_removed)
    importance, chance = shares.mean(axis=0), _chance_level(chance_counts, chance_loss_removed)
    comparable = len(shares) > 1 and not np.isnan(chance)
    stability = np.mean(shares > chance, axis=0) if comparable else np.full(len(importance), np.nan)
    order = np.argsort(-importance, kind="stable")
    # A feature looks much the same at every offset, so only its best one is described.
    firsts = np.sort(np.unique(order % len(names), return_index=True)[1])
    top = order[firsts[:DESCRIBED_FEATURES]]
    values = values_by_class(top)
    spreads = {
        int(feature): {label: _spread(rows[:, column]) for label, rows in values.items()}
        for column, feature in enumerate(top)
        if importance[feature] > 0
    }
    real, shuffled = (np.sum(one > chance) / max(1, len(one)) for one in (shares, _shares(chance_loss_removed)))
    count = np.rint(counts.sum(axis=0)).astype(np.int64)
    return Usage(
        system, list(names), context, len(shares), count, importance, stability, chance, (real, shuffled), spreads
    )
