"""Which features a boosted system used, how much of that chance would give, which way the top ones go, and what
each family scores.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from paraboost.audio.preparing import levels
from paraboost.core.types import UNKNOWN
from paraboost.features.glossary import Meaning, describe
from paraboost.features.sets import feature_set
from paraboost.stats.effects import Contrast, Effect, FeatureRows, effect, even_sample
from paraboost.stats.family_scores import FamilyScores, Fold, score_families
from paraboost.stats.intervals import FEWEST_SPEAKERS
from paraboost.tasks.task import Task
from paraboost.training.fit import Fitter, only
from paraboost.training.inputs import StoredInputs
from paraboost.training.select import Selection
from paraboost.training.settings import SELECTED, System

CHANCE_QUANTILE = 0.99
TOP_FEATURES = 15
_CHANCE_MODELS = 2
_MOST_ROWS, _MOST_VALUES = 20_000, 30_000_000  # that effects and families' scores are drawn from
_MOST_FAMILIES, _MOST_FAMILY_FEATURES = 40, 15_000  # beyond these, families are not scored
_MOST_FOLDS = 10  # more splits than this are merged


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
    effects: dict[int, Effect] = field(default_factory=dict)  # of the `top` features
    effects_on_test: bool = False  # otherwise on clips that helped to pick the features
    families: FamilyScores | None = None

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


def explained_system(systems: Sequence[System], selection: Selection) -> str | None:
    """The best boosted system on dev, on acoustic features if any is: an encoder's units explain nothing."""
    boosted = {system.name: system.features for system in systems if system.boosted and system.features}
    acoustic = [name for name, features in boosted.items() if feature_set(features.name).acoustic]
    return selection.best_of(acoustic or list(boosted)) if boosted else None


def explain_features(stored: StoredInputs, selection: Selection, used: np.ndarray, threads: int) -> Usage:
    """`used` is `Fitter.usage` of the system's refitted models, of all splits."""
    system = stored.system
    fitter = Fitter(stored, stored.task.learnt_from(0), None, threads, lambda share_done: None)
    models = range(min(_CHANCE_MODELS, system.models))
    chance = fitter.usage(fitter.fit(models, only(selection.decision(system.name).stops), shuffled=True))
    usage = summarise_usage(system.name, stored.names(), system.context, *used, *chance)
    weight = fmean(decider.combination.weights.get(system.name, 0) for decider in selection.deciders[SELECTED])
    return with_findings(replace(usage, weight=weight), stored, threads)


def with_findings(usage: Usage, stored: StoredInputs, threads: int) -> Usage:
    """Add the top features' effects and the families' scores."""
    assert stored.system.features is not None
    usage = replace(usage, levelled=levels(stored.system.features.prepare))
    task = stored.task
    top = usage.top()
    width = len(usage.names)
    families = _families(usage)
    central = usage.context * width + np.arange(width if families else 0)
    rows, clips, thinned = _feature_rows(stored, np.concatenate([central, top]).astype(np.int64))
    learnt = np.isin(clips, [clip for split in task.splits for clip in split.train + split.dev])
    top_rows = replace(rows, values=rows.values[:, len(central) :])
    # Among thousands of features the top ones are partly lucky, so fresh speakers are the better judges.
    fresh = top_rows.take(np.flatnonzero(~learnt))
    on_test = _can_judge(fresh, top_rows)
    chosen_on, measured_on = top_rows.take(np.flatnonzero(learnt)), fresh if on_test else top_rows
    contrasts = [Contrast(*pair) for pair in task.kind.contrasts()]
    effects = {
        feature: effect(column, chosen_on, measured_on, contrasts, task.settings.seed)
        for column, feature in enumerate(top)
    }
    scores: FamilyScores | None = None
    if families and (folds := _folds(task, clips)):
        scores = score_families(rows, families, folds, task.kind.family_metric, task.settings.seed, threads)
        scores = scores._replace(thinned=scores.thinned or thinned)
    return replace(usage, effects=effects, effects_on_test=on_test, families=scores)


def _families(usage: Usage) -> dict[str, list[int]]:
    """Each family's columns; nothing if there is none to compare, or too much."""
    families = defaultdict(list)
    for column, meaning in enumerate(usage.meanings):
        if not meaning.artefact:
            families[meaning.family].append(column)
    return families if 1 < len(families) <= _MOST_FAMILIES and len(usage.names) <= _MOST_FAMILY_FEATURES else {}


def _can_judge(fresh: FeatureRows, everything: FeatureRows) -> bool:
    """Whether these rows have enough speakers for an interval, in every class."""
    labels = np.unique(everything.truth).tolist() if everything.classes else []
    groups = [fresh.speakers, *(fresh.speakers[fresh.truth == label] for label in labels)]
    return all(len(np.unique(speakers)) >= FEWEST_SPEAKERS for speakers in groups)


def _feature_rows(stored: StoredInputs, columns: np.ndarray) -> tuple[FeatureRows, np.ndarray, bool]:
    """The labelled units of all splits, each unit's first clip, and whether those are only a sample."""
    task = stored.task
    clips = np.unique([clip for split in task.splits for clip in split.train + split.dev + split.test])
    units = task.truth(clips.tolist())
    truth = units.labels if units.values is None else units.values
    known = np.flatnonzero(truth != UNKNOWN if units.values is None else ~np.isnan(truth))
    most = min(_MOST_ROWS, _MOST_VALUES // max(1, len(columns)))
    chosen = known[even_sample(units.labels[known], most, task.settings.seed)]
    # A group is the clips that share a decision; with events it is one clip, and holds many units.
    starts = np.cumsum(units.counts) - units.counts
    groups = np.searchsorted(starts, chosen, side="right") - 1
    owners = np.arange(len(clips)) if units.owners is None else units.owners
    values = np.empty((len(chosen), len(columns)), np.float32)
    for group in np.unique(groups):
        rows = slice(*np.searchsorted(groups, [group, group + 1]))
        examples = stored.of(clips[owners == group].tolist()).examples
        values[rows] = task.kind.unit_features(examples, chosen[rows] - starts[group], _MOST_ROWS)[:, columns]
    classes = task.classes if units.values is None else []
    found = FeatureRows(values, truth[chosen], task.speaker_groups(units.clips)[groups], classes)
    return found, np.array(units.clips)[groups], len(chosen) < len(known)


def _folds(task: Task, clips: np.ndarray) -> list[Fold]:
    """Merged splits are tested on what any of them tests, and learn from what all of them learn from."""
    folds = []
    for first in range(min(_MOST_FOLDS, len(task.splits))):
        merged = task.splits[first::_MOST_FOLDS]
        train = np.all([np.isin(clips, split.train + split.dev) for split in merged], axis=0)
        test = np.isin(clips, [clip for split in merged for clip in split.test])
        if train.any() and test.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds
