"""Explaining a task by its features: what a boosted system used, which way the top ones go, and what families score."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from paraboost.audio.preparing import levels
from paraboost.core.types import UNKNOWN
from paraboost.evaluation.outcome import SELECTED
from paraboost.evaluation.usage import Usage, summarise_usage
from paraboost.features.sets import feature_set
from paraboost.stats.effects import Contrast, FeatureRows, effect, even_sample
from paraboost.stats.family_scores import FamilyScores, Fold, score_families
from paraboost.stats.intervals import FEWEST_SPEAKERS
from paraboost.training.fit import Fitter, only
from paraboost.training.inputs import StoredInputs
from paraboost.training.select import Selection
from paraboost.training.tallies import Refit
from paraboost.training.task import TaskData

_CHANCE_MODELS = 2
_MOST_ROWS, _MOST_VALUES = 20_000, 30_000_000  # that effects and families' scores are drawn from
_MOST_FAMILIES, _MOST_FAMILY_FEATURES = 40, 15_000  # beyond these, families are not scored
_MOST_FOLDS = 10  # more splits than this are merged


def explained_system(selection: Selection) -> str | None:
    """The best boosted system on dev, on acoustic features if any is: an encoder's units explain nothing."""
    boosted = {one.name: one.features for one in selection.settings.systems if one.boosted and one.features}
    acoustic = [name for name, features in boosted.items() if feature_set(features.name).acoustic]
    return selection.best_of(acoustic or list(boosted)) if boosted else None


def explain_features(
    task: TaskData, selection: Selection, stored: Mapping[str, StoredInputs], refits: Sequence[Refit], threads: int
) -> Usage | None:
    """Explain `explained_system`, if there is one. `refits` holds at least that system's, of all splits."""
    name = explained_system(selection)
    if name is None:
        return None
    own, system = stored[name], stored[name].system
    fitter = Fitter(own, task.fitting_clips(0, refit=True), None, threads, lambda share_done: None)
    models = range(min(_CHANCE_MODELS, system.models))
    chance = fitter.usage(fitter.fit(models, only(selection.decision(name).stops), shuffled=True))
    used = np.concatenate([refit.usage for refit in refits if refit.system == name], axis=1)
    usage = summarise_usage(name, own.names(), system.context, *used, *chance)
    weight = fmean(entry.combination.weights.get(name, 0) for entry in selection.entries[SELECTED])
    return with_findings(replace(usage, weight=weight), own, threads)


def with_findings(usage: Usage, stored: StoredInputs, threads: int) -> Usage:
    """Add the top features' effects and the families' scores."""
    assert stored.system.features is not None
    usage = replace(usage, levelled=levels(stored.system.features.prepare))
    task, top, width = stored.task, usage.top(), len(usage.names)
    families = _families(usage)
    central = usage.context * width + np.arange(width if families else 0)
    rows, clips, thinned = _feature_rows(stored, np.concatenate([central, top]).astype(np.int64))
    learnt = np.isin(clips, [clip for split in task.splits for clip in split.train + split.dev])
    top_rows = replace(rows, values=rows.values[:, len(central) :])
    # Among thousands of features the top ones are partly lucky, so fresh speakers are the better judges.
    fresh = top_rows.take(np.flatnonzero(~learnt))
    on_test = _can_judge(fresh, top_rows)
    chosen_on, measured_on = top_rows.take(np.flatnonzero(learnt)), fresh if on_test else top_rows
    effects = {
        feature: effect(column, chosen_on, measured_on, _contrasts(task), task.seed)
        for column, feature in enumerate(top)
    }
    scores: FamilyScores | None = None
    if families and (folds := _folds(task, clips)):
        metric = "mae" if task.kind.regression else "uaauc" if task.kind.by_frame else "uar"
        scores = score_families(rows, families, folds, metric, task.seed, threads)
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


def _contrasts(task: TaskData) -> list[Contrast]:
    question = task.target.question
    if task.kind.by_frame:  # each kind of event against the background
        return [Contrast(label, 0) for label in range(1, len(question.classes))]
    if len(question.classes) == 2:
        named = 1 if question.positive is None else question.positive  # either will do: an effect names both
        return [Contrast(named, 1 - named)]
    return [Contrast(label, None) for label in range(len(question.classes))]


def _feature_rows(stored: StoredInputs, columns: np.ndarray) -> tuple[FeatureRows, np.ndarray, bool]:
    """The labelled units of all splits, each unit's first clip, and whether those are only a sample."""
    task = stored.task
    clips = np.unique([clip for split in task.splits for clip in split.train + split.dev + split.test])
    units = task.units(clips.tolist())
    truth = units.truth.labels if units.truth.values is None else units.truth.values
    known = np.flatnonzero(truth != UNKNOWN if units.truth.values is None else ~np.isnan(truth))
    most = min(_MOST_ROWS, _MOST_VALUES // max(1, len(columns)))
    chosen = known[even_sample(units.truth.labels[known], most, task.seed)]
    # A group is the clips that share a decision; with events it is one clip, and holds many units.
    starts = np.cumsum(units.truth.counts) - units.truth.counts
    groups = np.searchsorted(starts, chosen, side="right") - 1
    owners = np.arange(len(clips)) if units.owners is None else units.owners
    values = np.empty((len(chosen), len(columns)), np.float32)
    for group in np.unique(groups):
        own = slice(*np.searchsorted(groups, [group, group + 1]))
        examples = stored.of(clips[owners == group].tolist()).examples
        if task.kind.by_frame:
            values[own] = examples.take(chosen[own] - starts[group]).dense()[:, columns]
        else:
            values[own] = _mean(examples.take(slice(None, None, len(examples) // _MOST_ROWS + 1)).dense()[:, columns])
    classes = [] if task.kind.regression else task.target.question.classes
    rows = FeatureRows(values, truth[chosen], task.speaker_groups(units.firsts)[groups], classes)
    return rows, np.array(units.firsts)[groups], len(chosen) < len(known)


def _mean(values: np.ndarray) -> np.ndarray:
    """Of each column's known values, over a speaker's clips or a clip's frames."""
    if len(values) == 1:
        return values[0]
    return np.ma.masked_invalid(values).mean(axis=0, dtype=np.float64).filled(np.nan)


def _folds(task: TaskData, clips: np.ndarray) -> list[Fold]:
    """Merged splits are tested on what any of them tests, and learn from what all of them learn from."""
    folds = []
    for first in range(min(_MOST_FOLDS, len(task.splits))):
        merged = task.splits[first::_MOST_FOLDS]
        train = np.all([np.isin(clips, split.train + split.dev) for split in merged], axis=0)
        test = np.isin(clips, [clip for split in merged for clip in split.test])
        if train.any() and test.any():
            folds.append((np.flatnonzero(train), np.flatnonzero(test)))
    return folds
