"""Writing CSV files in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from paraboost.core.files import whole

_NUMBER = r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z"
# Text that already begins with apostrophes gets one more, so that `unguard` can always take one off.
_FORMULA = re.compile(rf"'*(?!{_NUMBER})(?:[=@\t\r]|[+-].)", re.DOTALL)
_FIRST_CHARACTERS = frozenset("'=@\t\r+-")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text[:1] in _FIRST_CHARACTERS and _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write the file whole or not at all. None and NaN become empty cells."""
    with whole(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        print_csv(stream, header, rows)


def print_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(guard, header))
    guarded = lru_cache(maxsize=4096)(guard)  # names and labels repeat
    writer.writerows(
        [guarded(cell) if isinstance(cell, str) else cell if cell == cell else None for cell in row] for row in rows
    )


def arff_text(text: str) -> str:
    """A name or value, quoted and escaped where Weka needs it."""
    if re.fullmatch(r"[A-Za-z][\w.\[\]/-]*", text, re.ASCII):
        return text
    escaped = re.sub(r"""([\\'"%])""", r"\\\1", text)
    return "'" + escaped.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t") + "'"
