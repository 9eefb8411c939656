"""Which features a boosted system used, how much they helped, and how much of that chance would give."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from paraboost.features.glossary import Meaning, describe

if TYPE_CHECKING:
    from paraboost.stats.effects import Effect
    from paraboost.stats.family_scores import FamilyScores

CHANCE_QUANTILE = 0.99
TOP_FEATURES = 15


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
    levelled: bool = False  # whether the system's audio had its level set
    weight: float | None = None  # the system's mean share in `selected`
    effects: "dict[int, Effect]" = field(default_factory=dict)  # of the `top` features
    effects_on_test: bool = False  # otherwise on clips that helped to pick the features
    families: "FamilyScores | None" = None

    @cached_property
    def meanings(self) -> list[Meaning]:
        """One for each name."""
        return [describe(name, levelled=self.levelled) for name in self.names]

    def meaning(self, feature: int) -> Meaning:
        return self.meanings[feature % len(self.names)]

    def name(self, feature: int) -> str:
        return self.names[feature % len(self.names)]

    def offset(self, feature: int) -> int:
        return feature // len(self.names) - self.context

    def ranking(self) -> list[int]:
        """Features, the most important first."""
        return np.lexsort((-self.count, -self.importance)).tolist()

    def top(self) -> list[int]:
        """The most important features but for known artefacts, each name at its best offset alone."""
        best: dict[str, int] = {}
        for feature in self.ranking():
            if len(best) == TOP_FEATURES or self.importance[feature] <= 0:
                break
            if not self.meaning(feature).artefact:
                best.setdefault(self.name(feature), feature)
        return list(best.values())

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


def summarise_usage(
    system: str,
    names: list[str],
    context: int,
    counts: np.ndarray,
    loss_removed: np.ndarray,
    chance_counts: np.ndarray,
    chance_loss_removed: np.ndarray,
) -> Usage:
    """The arrays are (models, features at all offsets); the chance ones are of models fitted on shuffled labels."""
    shares = _shares(loss_removed)
    importance, chance = shares.mean(axis=0), _chance_level(chance_counts, chance_loss_removed)
    comparable = len(shares) > 1 and not np.isnan(chance)
    stability = np.mean(shares > chance, axis=0) if comparable else np.full(len(importance), np.nan)
    real, shuffled = (np.sum(one > chance) / max(1, len(one)) for one in (shares, _shares(chance_loss_removed)))
    count = np.rint(counts.sum(axis=0)).astype(np.int64)
    return Usage(system, list(names), context, len(shares), count, importance, stability, chance, (real, shuffled))
