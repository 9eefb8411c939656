"""Scores broken down by speaker or by a column of the table, and what such columns reach with no audio."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.corpus.formats.numbers import parse_numbers
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.evaluation.scoring import TaskScores, Units

MOST_LEVELS = 8  # a column of numbers with more values than this is cut into ranges
SHOWN_RANGES = 4
FITTED_RANGES = 10
MISSING = "(empty)"


def group_names(outcome: TaskOutcome) -> list[str]:
    return list(dict.fromkeys(name for clip in outcome.clips for name in clip.groups))


def _numbers(cells: Sequence[str | None]) -> np.ndarray | None:
    """The column as numbers, if it holds many and nothing else."""
    numbers = np.array(parse_numbers(cells), np.float64)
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


def by_level(units: Units, codes: np.ndarray) -> dict[int, Units]:
    """The units of each level that has any. `codes` gives each clip's level."""
    order = np.argsort(codes[units.clips], kind="stable")
    present, starts = np.unique(codes[units.clips][order], return_index=True)
    return {int(code): units.take(part) for code, part in zip(present, np.split(order, starts)[1:], strict=True)}


def class_amounts(outcome: TaskOutcome) -> np.ndarray:
    """(clips, classes): 1 for a clip's label, or for frames the seconds of each class. Zeros if it is unknown."""
    amounts = np.zeros((len(outcome.clips), len(outcome.classes)))
    places = {name: place for place, name in enumerate(outcome.classes)}
    for row, clip in zip(amounts, outcome.clips, strict=True):
        if clip.label != UNKNOWN:
            row[clip.label] = 1
        elif clip.events is not None:
            for event in clip.events:
                row[places.get(event.label, 0)] += event.end - event.start
            row[0] = max(0, clip.seconds - row[1:].sum())
    return amounts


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


def without_audio(scores: TaskScores, names: list[str], first_step: bool = False) -> Units:
    """What these columns alone predict for the partition shown, fitted in each split on the clips outside it."""
    outcome = scores.outcome
    columns = [levels([clip.groups.get(name) for clip in outcome.clips], FITTED_RANGES)[1] for name in names]
    amounts = class_amounts(outcome)
    if first_step:
        amounts = np.stack([amounts[:, 0], amounts[:, 1:].sum(axis=1)], axis=1)
    sets = []
    for split, scored in zip(outcome.splits, scores.sets(scores.selected, scores.shown), strict=True):
        fitted = split.train + split.dev if scores.shown == "test" else split.train
        probabilities = _naive_bayes(columns, amounts, fitted)[scored.clips]
        sets.append(replace(scored, probabilities=probabilities, raw=None, values=None))
    return Units.of(sets)
