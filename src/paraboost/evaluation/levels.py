"""A column of `groups` as levels: its values, or ranges of its numbers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from paraboost.corpus.numbers import parse_numbers
from paraboost.evaluation.scores import Scores

MOST_LEVELS = 8  # a column of numbers with more values than this is cut into ranges
SHOWN_RANGES = 4
MISSING = "(empty)"
SEVERAL = "(several)"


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


def unit_levels(scores: Scores, name: str) -> tuple[list[str], np.ndarray]:
    """A column's levels, and each clip's. A person who gets one decision, and has several levels, is set apart."""
    names, codes = levels(scores.groups[name])
    if scores.unit != "speaker":
        return names, codes
    people = scores.speakers
    levels_held = np.bincount(np.unique(np.stack([people, codes]), axis=1)[0])
    return [*names, SEVERAL], np.where(levels_held[people] > 1, len(names), codes)
