"""Words for a task's systems and metrics."""

from typing import Any

import numpy as np

from paraboost.core.words import counted, in_words
from paraboost.evaluation.outcome import COVARIATES, VOICE, SystemOutcome, TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.learners.table import learner
from paraboost.report.tables import Score, fraction
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate

SETTINGS = ("features", "prepare", "augment", "context", "normalise", "resample", "class_weight", "top_k", "learner")
NAMED_MEMBERS = 4
_GAP_STYLES = {"percent": "points", "r": "gap", "value": "gap"}


def as_score(metric: str, estimate: Estimate | float) -> Score:
    numbers = estimate if isinstance(estimate, Estimate) else Estimate(estimate)
    return Score(*numbers, style=METRICS[metric].style)


def as_gap(scores: TaskScores, metric: str, estimate: Estimate) -> Score:
    """A difference, to the decimals of the selected system's score."""
    ours = scores.of(scores.selected, scores.shown).estimate(metric).value
    return Score(*estimate, style=_GAP_STYLES[METRICS[metric].style], beside=ours)


def unit_sign(metric: str) -> str:
    return "%" if METRICS[metric].style == "percent" else ""


def value_text(metric: str, value: float) -> str:
    """A score as it stands in a sentence."""
    return as_score(metric, value).texts()[0] + unit_sign(metric)


def estimate_text(metric: str, estimate: Estimate) -> str:
    """A score and its interval as they stand in a sentence."""
    value, interval = as_score(metric, estimate).texts()
    return value + unit_sign(metric) + (f" ({interval})" if interval else "")


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def heading(metric: str, partition: str = "") -> str:
    return f"{partition} {METRICS[metric].title} {unit_sign(metric)}".strip()


def csv_numbers(metric: str, estimate: Estimate) -> list[float | None]:
    """The value, low and high as CSV files hold them. A target's units may be of any size, so errors keep digits."""
    if METRICS[metric].style == "value":
        return [None if np.isnan(number) else float(f"{number:.7g}") for number in estimate]
    return [fraction(number) for number in estimate]


def trained(outcome: TaskOutcome) -> list[SystemOutcome]:
    """All systems but the combinations, which have no settings of their own."""
    return [system for system in outcome.systems if not system.is_combination]


def values_of(outcome: TaskOutcome, key: str) -> list[Any]:
    """The distinct values of one setting."""
    return list(dict.fromkeys(system.settings.get(key) for system in trained(outcome)))


def varied_label(outcome: TaskOutcome, system: SystemOutcome, ignored: str) -> str:
    """The settings that tell this system from the others, apart from one."""
    keys = [key for key in SETTINGS if key != ignored and len(values_of(outcome, key)) > 1]
    # That the SVM has no copies follows from its learner.
    copies = {(learner(one.settings["learner"]).baseline, one.settings["augment"]) for one in trained(outcome)}
    if len(copies) == len(dict(copies)):
        keys = [key for key in keys if key != "augment"]
    plain = ("features", "resample", "learner")
    return ", ".join(system.settings[key] if key in plain else f"{key} {system.settings[key]}" for key in keys)


def stop_name(system: SystemOutcome) -> str:
    """What dev chooses for this system."""
    return learner(system.settings["learner"]).stop


def threshold_words(scores: TaskScores) -> str | None:
    """The probability from which the selected system gives its answer, where dev has set one."""
    outcome, splits = scores.outcome, scores.systems[scores.selected].splits
    key = "operating_point" if outcome.positive is not None else "event_threshold"
    thresholds = [split.choices[key] for split in splits if key in split.choices]
    if not thresholds:
        return None
    answer = "an event" if outcome.positive is None else outcome.classes[outcome.positive]
    lowest, highest = _probability_text(min(thresholds)), _probability_text(max(thresholds))
    words = f"a probability of {lowest} for {answer}"
    if lowest != highest:
        words = f"a probability of {lowest} to {highest} for {answer}, depending on the fold"
    if key in outcome.exported_choices and len(splits) > 1:
        words += f", and {_probability_text(outcome.exported_choices[key])} in the exported model"
    return words


def _probability_text(probability: float) -> str:
    return f"{probability:.3f}" if 0.01 <= probability <= 0.99 else f"{probability:.6f}"


def makeup(scores: TaskScores) -> str:
    """What the selected system is made of."""
    if not scores.trained_here:
        return "the saved model"
    if VOICE not in scores.systems:
        return _members_in_words(scores, scores.selected)
    covariates, voice = in_words(scores.outcome.covariates), _members_in_words(scores, VOICE)
    folds, with_voice = len(scores.outcome.splits), splits_using(scores, VOICE)
    if not with_voice:
        return f"{covariates} alone, as the voice got no weight"
    if not splits_using(scores, COVARIATES):
        return f"the voice alone, as {covariates} got no weight: {voice}"
    where = f" in {with_voice} of {folds} folds" if with_voice < folds else ""
    return f"{covariates}, with the voice{where}: {voice}"


def splits_using(scores: TaskScores, part: str) -> int:
    """With covariates: in how many splits the selected system gives any weight to VOICE, or to COVARIATES."""
    pairs = zip(scores.systems[scores.selected].splits, scores.systems[part].splits, strict=True)
    return sum(any(selected.weights.get(name, 0) > 0 for name in own.weights) for selected, own in pairs)


def _members_in_words(scores: TaskScores, system: str) -> str:
    splits = scores.systems[system].splits
    shares = {
        member.name: np.mean([split.weights.get(member.name, 0) / sum(split.weights.values()) for split in splits])
        for member in scores.members(system)
        if all(split.weights for split in splits)
    }
    if len(shares) < 2:
        return next(iter(shares), system)
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    others = [counted(len(names) - NAMED_MEMBERS, "other")] if len(names) > NAMED_MEMBERS else []
    if all(np.count_nonzero(list(split.weights.values())) == 1 for split in splits):
        wins = [f"{name} in {counted(round(shares[name] * len(splits)), 'fold')}" for name in names[:NAMED_MEMBERS]]
        return in_words(wins + others)
    return "a combination of " + in_words([f"{name} ({shares[name]:.0%})" for name in names[:NAMED_MEMBERS]] + others)


def ranked(scores: TaskScores) -> list[str]:
    """The selected system, then the others by their dev score. Ranking on test would invite choosing on it."""

    def dev_score(name: str) -> float:
        return np.nan_to_num(np.mean([split.dev_score for split in scores.systems[name].splits]), nan=-np.inf)

    return [scores.selected, *sorted(scores.names[1:], key=dev_score, reverse=True)]
