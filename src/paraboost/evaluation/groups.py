"""Scores broken down by speaker or by a column of the table, and what such columns reach with no audio."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from paraboost.corpus.class_words import LABEL_WORD, are_class_words, means_control
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import header_words, text_key
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import Units, distinct
from paraboost.stats.catalogue import LARGE_GAP, METRICS, NOTABLE_GAP
from paraboost.stats.intervals import LEVEL, Bootstrap, Resampled

MOST_LEVELS = 8  # a column of numbers with more values than this is cut into ranges
SHOWN_RANGES = 4
FITTED_RANGES = 10
FITTING_PASSES = 5
MOST_COMPARED = 12  # of a column's levels: the largest
FEWEST_COMPARED = 10  # clips or people in each of two groups
GROSS_GAP_P = 0.15
_SUBDIVIDING_WORDS = ("subtype", "severity", "stage", "grade", "disease", "disorder", "aetiology", "etiology")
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
    return [*_range_names(starts[1:]), MISSING], codes


def _range_names(cuts: np.ndarray) -> list[str]:
    """The ends are left open, since the least and the greatest value are each one person's."""
    if not len(cuts):
        return ["any"]
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    return [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]


def unit_levels(scores: TaskScores, name: str) -> tuple[list[str], np.ndarray]:
    """A column's levels, and each clip's. A person who gets one decision, and has several levels, is set apart."""
    names, codes = levels([clip.groups.get(name) for clip in scores.outcome.clips])
    if scores.scoring.unit != "speaker":
        return names, codes
    people = scores.scoring.speakers
    levels_held = np.bincount(np.unique(np.stack([people, codes]), axis=1)[0])
    return [*names, SEVERAL], np.where(levels_held[people] > 1, len(names), codes)


class Gap(NamedTuple):
    """Two levels' headline scores, on the classes that both have."""

    better: int
    worse: int
    scores: tuple[float, float]
    significant: bool


def widest_gap(scores: TaskScores, parts: dict[int, Units]) -> Gap | None:
    """Of the pairs of these levels, the one furthest apart that is either significantly or grossly so."""
    largest = sorted(parts, key=lambda level: -len(parts[level]))[:MOST_COMPARED]
    pairs = list(combinations(largest, 2))
    gaps = [gap for pair in pairs if (gap := _gap(scores, {level: parts[level] for level in pair}, len(pairs)))]
    return max(gaps, key=lambda gap: abs(gap.scores[0] - gap.scores[1]), default=None)


def _gap(scores: TaskScores, pair: dict[int, Units], tries: int) -> Gap | None:
    scoring, metric = scores.scoring, scores.headline
    sides = dict(zip(pair, _on_shared_classes(*pair.values()), strict=True))
    if any(len(distinct(units.clips)) < FEWEST_COMPARED or np.isnan(scoring.chance(units)) for units in sides.values()):
        return None
    values = {level: scoring.score(units) for level, units in sides.items()}
    worse, better = sorted(values, key=lambda level: METRICS[metric].sign * values[level])
    size = abs(values[better] - values[worse]) / (scoring.scale(scores.shown_units) or np.inf)
    if not size >= NOTABLE_GAP:
        return None
    by_speaker = [scoring.measure(units, [metric])[metric] for units in sides.values()]
    significant = tries * _unpaired_p(*by_speaker) < 1 - LEVEL
    if not significant:
        # Few speakers make nothing significant. A gross gap stands unless even the clips are too few to show it.
        by_clip = (scoring.measures[metric](own, Bootstrap(own.clips, scores.outcome.seed)) for own in sides.values())
        if not (size >= LARGE_GAP and tries * _unpaired_p(*by_clip) < GROSS_GAP_P):
            return None
    return Gap(better, worse, (values[better], values[worse]), significant)


def _on_shared_classes(*sides: Units) -> list[Units]:
    """Otherwise a group would seem to be served worse for having the harder classes."""
    shared = list(set.intersection(*(set(distinct(units.truth)) for units in sides)))
    masks = [np.isin(units.truth, shared) for units in sides]
    return [units if mask.all() else units.take(mask) for units, mask in zip(sides, masks, strict=True)]


def _unpaired_p(one: Resampled, other: Resampled) -> float:
    """Student's t on the resamples, with the smaller group's degrees of freedom."""
    if not (one.enough_speakers and other.enough_speakers):
        return np.nan
    error = np.hypot(one.error_of(one.draws), other.error_of(other.draws))
    return float(2 * stdtr(min(one.freedom, other.freedom), -abs(one.value - other.value) / max(error, 1e-12)))


def _determines_target(scores: TaskScores, name: str) -> bool:
    """Whether each of a column's values has one class or, for a number, a range of its own."""
    clips = scores.outcome.clips
    cells = np.unique([clip.groups.get(name) or "" for clip in clips], return_inverse=True)[1]
    if METRICS[scores.headline].is_error:
        values = np.array([clip.value for clip in clips], np.float64)
        known = ~np.isnan(values)
        ranges = sorted((own.min(), own.max()) for own in _by_cell(values[known], cells[known]))
        return all(lower[1] < higher[0] for lower, higher in pairwise(ranges))
    for metric in scores.scoring.confound_metrics:
        held, classes = np.nonzero(scores.scoring.class_amounts(metric))
        if all(np.ptp(own) == 0 for own in _by_cell(classes, cells[held])):
            return True
    return False


def _by_cell(values: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(cells, kind="stable")
    return np.split(values[order], np.unique(cells[order], return_index=True)[1])[1:]


def subdivides_target(scores: TaskScores, name: str) -> bool:
    """Whether a column is a finer label, as a diagnosis is of `pathological`. That it tells the target is no confound.

    A site that recorded only patients determines the target too, so the column must also read as a label.
    """
    outcome = scores.outcome
    cells = {clip.groups.get(name) for clip in outcome.clips}
    values, words = {text_key(cell) for cell in cells if cell}, set(header_words(name))
    reads_as_label = (
        any(LABEL_WORD.fullmatch(word) or word in _SUBDIVIDING_WORDS for word in words)
        or any(words >= set(header_words(target)) for target in outcome.target)
        or any(text_key(label) in values and not label.isdecimal() for label in outcome.classes)
        or any(map(means_control, values))
        or are_class_words(values)
    )
    return reads_as_label and _determines_target(scores, name)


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
