"""Values, from a column of numbers."""

import math

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import UNKNOWN
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import text_key
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Cells, refuse_keys_but
from paraboost.tasks.target import Question, Target

SIDES = ["low", "high"]  # at or below the threshold; above it
MOST_CODES = 12  # up to this many whole numbers are the codes of classes
_MISSING_NUMBERS = {"na", "n/a", "nan", "-", "."}


def numbers_in(cells: Cells) -> tuple[list[float | None], list[str]]:
    """Each cell's number, and the distinct cells that are neither a number nor missing."""
    cells = [None if cell is None or text_key(cell) in _MISSING_NUMBERS else cell for cell in cells]
    values = [value if value is not None and math.isfinite(value) else None for value in parse_numbers(cells)]
    pairs = zip(cells, values, strict=True)
    return values, list(dict.fromkeys(cell for cell, value in pairs if cell is not None and value is None))


def holds_scores(cells: Cells) -> bool:
    """Whether a column measures something. A few stray words among many numbers do not make it classes."""
    values, words = numbers_in(cells)
    distinct = {value for value in values if value is not None}
    are_codes = len(distinct) <= 2 or (len(distinct) <= MOST_CODES and all(value % 1 == 0 for value in distinct))
    return not are_codes and len(words) < len(distinct) / 2


def read_values(keys: TargetKeys, cells: Cells) -> Target:
    refuse_keys_but(keys, "kind", *(() if keys.threshold is None else ("threshold", "metric")))
    (values, words), column, threshold = numbers_in(cells), keys.target[0], keys.threshold
    if words:
        raise ParaboostError(
            f"target: for regression, {column!r} must hold plain numbers, but it has {listing(map(repr, words))}; "
            "write numbers as 1234.5 and leave unknown ones empty, or set `kind: classes`"
        )
    if len(set(values) - {None}) < 2:
        raise ParaboostError(f"target: {column!r} has no two different values; name another column")
    if threshold is None:
        return Target(Question("regression", [], "mae"), [UNKNOWN if value is None else 0 for value in values], values)
    sides = [UNKNOWN if value is None else int(value > threshold) for value in values]
    if not {0, 1} <= set(sides):
        raise ParaboostError(f"threshold: no {column!r} lies on one side of {threshold:g}; move it among them")
    return Target(Question("regression", SIDES, keys.metric or "mae", threshold), sides, values)
