"""Scores broken down by speaker or by a column of the table, and what such columns reach with no audio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraboost.corpus.formats.numbers import parse_numbers
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import Units

MOST_LEVELS = 8  # a column of numbers with more values than this is cut into ranges
SHOWN_RANGES = 4
FITTED_RANGES = 10
FITTING_PASSES = 5
MISSING = "(empty)"
SEVERAL = "(several)"


def group_names(outcome: TaskOutcome) -> list[str]:
    return list(dict.fromkeys(name for clip in outcome.clips for name in clip.groups))


def _numbers(cells: Sequence[str | None]) -> np.ndarray | None:
    """The column as numbers, if it holds many and nothing else."""
    texts = list(set(cells))
    parsed = dict(zip(texts, parse_numbers(texts), strict=True))
    numbers = np.array([parsed[cell] for cell in cells], np.float64)
    if np.count_nonzero(np.isnan(numbers)) > cells.count(None):
        return None
    return numbers if len(np.unique(numbers[np.isfinite(numbers)])) > MOST_LEVELS else None


def levels(cells: Sequence[str | None], ranges: int = SHOWN_RANGES) -> tuple[list[str], np.ndarray]:
    """A column's levels, and the level of each cell. Numbers are cut into ranges of about equal count."""
    numbers = _numbers(cells)
    if numbers is None:
        names = sorted({cell for cell in cells if cell is not None})
        places = {name: place for place, name in enumerate(names)}
        return [*names, MISSING], np.array([len(names) if cell is None else places[cell] for cell in cells])
    finite = np.isfinite(numbers)
    starts = np.unique(np.quantile(numbers[finite], np.arange(ranges) / ranges, method="higher"))
    codes = np.where(finite, np.searchsorted(starts, numbers, "right") - 1, len(starts))
    names = [f"{start:g} to {numbers[codes == code].max():g}" for code, start in enumerate(starts)]
    return [*names, MISSING], codes


def unit_levels(scores: TaskScores, name: str) -> tuple[list[str], np.ndarray]:
    """A column's levels, and each clip's. A person who gets one decision, and has several levels, is set apart."""
    names, codes = levels([clip.groups.get(name) for clip in scores.outcome.clips])
    if scores.scoring.unit != "speaker":
        return names, codes
    people = scores.scoring.speakers
    levels_held = np.bincount(np.unique(np.stack([people, codes]), axis=1)[0])
    return [*names, SEVERAL], np.where(levels_held[people] > 1, len(names), codes)


def _naive_bayes(columns: list[np.ndarray], amounts: np.ndarray, fitted: list[int]) -> np.ndarray:
    """(clips, classes) probabilities from the columns' levels, with equal priors, as UAR rewards."""
    totals = amounts[fitted].sum(axis=0)
    evidence = np.tile(np.where(totals > 0, 0, -1e9), (len(amounts), 1))
    for codes in columns:
        counts = np.zeros((codes.max() + 1, amounts.shape[1]))
        np.add.at(counts, codes[fitted], amounts[fitted])
        # Each class borrows one clip, spread as all clips are, so a level never seen favours no class.
        overall = (counts.sum(axis=1, keepdims=True) + 1e-9) / (counts.sum() + 1e-9)
        likelihood = np.where(counts.any(axis=1, keepdims=True), (counts + overall) / (totals + 1), 1)
        evidence += np.log(likelihood)[codes]
    odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _level_effects(columns: list[np.ndarray], values: np.ndarray, fitted: list[int]) -> np.ndarray:
    """A value for each clip: the mean, plus an effect for its level in each column."""
    known = np.array(fitted)[~np.isnan(values[fitted])]
    predicted = np.full(len(values), values[known].mean())
    effects = [np.zeros(codes.max() + 1) for codes in columns]
    for _ in range(FITTING_PASSES):
        for codes, effect in zip(columns, effects, strict=True):
            predicted -= effect[codes]
            # Each level borrows one clip of no effect, so a level never seen gets the mean.
            totals = np.bincount(codes[known], (values - predicted)[known], len(effect))
            effect[:] = totals / (np.bincount(codes[known], minlength=len(effect)) + 1)
            predicted += effect[codes]
    return predicted


def without_audio(scores: TaskScores, names: list[str], metric: str) -> Units:
    """What these columns alone predict for the partition shown, fitted in each split on the clips outside it."""
    outcome = scores.outcome
    columns = [levels([clip.groups.get(name) for clip in outcome.clips], FITTED_RANGES)[1] for name in names]
    amounts = scores.scoring.class_amounts(metric)
    values = np.array([clip.value for clip in outcome.clips], np.float64)
    sets = []
    for split, guess in zip(outcome.splits, scores.sets(scores.selected, scores.shown), strict=True):
        fitted = split.train + split.dev if scores.shown == "test" else split.train
        if outcome.classes:
            probabilities = _naive_bayes(columns, amounts, fitted)[guess.clips]
            guess = replace(guess, probabilities=probabilities, predicted=probabilities.argmax(axis=1))
        if guess.values is not None:
            guess = replace(guess, values=_level_effects(columns, values, fitted)[guess.clips])
        sets.append(guess)
    return Units.of(sets)
