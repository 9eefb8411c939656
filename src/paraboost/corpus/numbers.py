"""Numbers and times as people type them."""

import math
import re
import unicodedata
from collections.abc import Sequence

from paraboost.corpus.spelling import Cells, text_key

_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[.,'\u2019\s])\d{3}(?:(?P=group)\d{3})*(?:(?!(?P=group))[.,]\d+)?")
_CLOCK = re.compile(r"(?:0 days )?(?:(\d{1,4}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")  # "0 days" is pandas's
_MISSING_NUMBERS = {"na", "n/a", "nan", "-", "."}


def parse_number(text: str | None, decimal: str | None = None) -> float | None:
    """A finite number, or None.

    `1,5` is one and a half. `1,234` is None unless `decimal` says that the comma is the decimal mark, and then
    `1.234` is None: either may hold a thousands separator.
    """
    text = unicodedata.normalize("NFKC", text or "").strip().replace("\N{MINUS SIGN}", "-")
    if _EITHER_WAY.fullmatch(text):
        return float(text.replace(",", ".")) if (decimal or ".") in text else None
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped["group"], "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) and math.isfinite(float(text)) else None


def decimal_mark(cells: Sequence[str | None]) -> str:
    """The comma, if some number among the cells can be read in no other way and none contradicts it."""
    sure = [cell for cell in set(cells) if cell and not _EITHER_WAY.fullmatch(cell) and parse_number(cell) is not None]
    last_marks = {marks[-1] for cell in sure if (marks := re.findall("[.,]", cell)) and marks.count(marks[-1]) == 1}
    return "," if last_marks == {","} else "."


def parse_numbers(cells: Sequence[str | None]) -> list[float | None]:
    """A column, whose other cells may settle what `1,234` means."""
    decimal = decimal_mark([cell for cell in cells if cell]) if any(cell and "," in cell for cell in cells) else "."
    numbers = {cell: parse_number(cell, decimal) for cell in set(cells)}
    return [numbers[cell] for cell in cells]


def parse_times(cells: Sequence[str | None]) -> list[float | None]:
    """A column of seconds, which may also be written as `1:05.5` or `0:01:05.5`."""
    return [
        _clock_seconds(cell) if cell and number is None else number
        for cell, number in zip(cells, parse_numbers(cells), strict=True)
    ]


def _clock_seconds(text: str) -> float | None:
    clock = _CLOCK.fullmatch(text)
    return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", ".")) if clock else None


def numbers_in(cells: Cells) -> tuple[list[float | None], list[str]]:
    """Each cell's number, and the distinct cells that are neither a number nor missing."""
    cells = [None if cell is None or text_key(cell) in _MISSING_NUMBERS else cell for cell in cells]
    values = [value if value is not None and math.isfinite(value) else None for value in parse_numbers(cells)]
    pairs = zip(cells, values, strict=True)
    return values, list(dict.fromkeys(cell for cell, value in pairs if cell is not None and value is None))
