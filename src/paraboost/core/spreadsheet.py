"""Writing CSV files in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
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


def table_bytes(columns: Mapping[str, Sequence[Any]]) -> bytes:
    """CSV that `read_columns` reads back exactly: numbers keep all their digits, and names need not be Unicode."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(guard, columns))
    guarded = ([guard(cell) if isinstance(cell, str) else cell for cell in cells] for cells in columns.values())
    writer.writerows(zip(*guarded, strict=True))
    return text.getvalue().encode(errors="surrogateescape")


def read_columns(path: Path) -> dict[str, list[str | None]]:
    """The columns of a file that `table_bytes` made. An empty cell is None."""
    csv.field_size_limit(sys.maxsize)  # a cell may list all the events of a long recording
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as stream:
        columns = zip(*csv.reader(stream), strict=True)
        return {unguard(column[0]): _cells_of(column[1:]) for column in columns}


def _cells_of(texts: Sequence[str]) -> list[str | None]:
    is_guarded = "'" in "".join(texts)  # few columns are, and a call for each cell would add a quarter to the time
    return [text or None for text in (map(unguard, texts) if is_guarded else texts)]
