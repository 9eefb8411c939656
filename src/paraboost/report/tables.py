"""A table, and its three forms: CSV, LaTeX and the page's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from paraboost.core.spreadsheet import write_csv
from paraboost.report.latex import latex_table
from paraboost.tasks.columns import DECIMALS

STYLES = {
    "percent": (100, ".1f"),
    "points": (100, "+z.1f"),
    "share": (100, ".2f"),
    "tenths": (1, ",.1f"),
    "effect": (1, "+.2f"),
    "r": (1, ".3f"),
    "p": (1, ".3f"),
}
# For numbers in a target's own units, whose size is not known beforehand. Each style has its sign option.
UNIT_STYLES = {"value": "", "gap": "+z"}
NOTHING = "\N{EN DASH}"
WORDY = 30  # characters in a cell; the page keeps such a column wide, and lets its long names break
SIGNIFICANT_DIGITS = 3
MOST_DECIMALS = 7  # smaller numbers are written with an exponent


class Score(NamedTuple):
    """A number with its interval. CSV files hold it unscaled, and people see it in `style`."""

    value: float
    low: float = math.nan
    high: float = math.nan
    style: str = "percent"
    beside: float = 0  # for a gap: a score that it is a gap from, whose decimals it takes

    def texts(self) -> tuple[str, str]:
        """The value, and the interval if there is one."""
        interval = "" if math.isnan(self.low) else f"{self._text(self.low)} to {self._text(self.high)}"
        return self._text(self.value), interval

    def _text(self, number: float) -> str:
        if math.isnan(number):
            return NOTHING
        if self.style == "p" and number < 0.001:
            return "<0.001"
        scale, form = (1, self._unit_form()) if self.style in UNIT_STYLES else STYLES[self.style]
        return format(scale * number, form).replace("-", "\N{MINUS SIGN}")

    def _unit_form(self) -> str:
        """The value and both ends of its interval get the same decimals."""
        largest = max((abs(number) for number in (*self[:3], self.beside) if math.isfinite(number)), default=0) or 1
        decimals = max(0, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)))
        return UNIT_STYLES[self.style] + (f",.{decimals}f" if decimals <= MOST_DECIMALS else ".2e")


@dataclass(frozen=True)
class ResultTable:
    name: str  # the files' stem
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]  # text, numbers, Scores or None
    bars: int | None = None  # a column of Scores that the page also draws
    marked: int | None = None  # a row that the page stresses
    shown_rows: int = 250  # on the page; the files hold them all
    private: Sequence[int] = ()  # columns that only the CSV file holds, such as speakers' IDs
    public_rows: Sequence[Sequence[Any]] | None = None  # for the page and LaTeX, where `rows` tell of one person

    def public(self) -> "ResultTable":
        """The table without what only the CSV file holds."""
        rows = self.rows if self.public_rows is None else self.public_rows
        kept = [at for at in range(len(self.columns)) if at not in self.private]
        return replace(
            self,
            columns=[self.columns[at] for at in kept],
            rows=[[row[at] for at in kept] for row in rows],
            bars=kept.index(self.bars) if self.bars in kept else None,
            private=(),
            public_rows=None,
        )


def fraction(number: float) -> float | None:
    """A score as CSV files hold it. Rounding hides the last bits, which vary with the machine."""
    return None if math.isnan(number) else round(float(number), DECIMALS) + 0.0


def _texts(cell: Any) -> tuple[str, str]:
    if isinstance(cell, Score):
        return cell.texts()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return NOTHING, ""
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:g}" if isinstance(cell, float) else str(cell), ""


def _numeric_columns(table: ResultTable) -> list[bool]:
    return [all(not isinstance(row[at], str) for row in table.rows) for at in range(len(table.columns))]


def _csv_columns(title: str, cells: list[Any]) -> list[list[Any]]:
    """One column, headed by its title, or three where there are intervals."""
    scores = [cell if isinstance(cell, Score) else Score(math.nan) for cell in cells]
    if any(isinstance(cell, Score) for cell in cells):
        title = title.removesuffix(" %")
    columns = [[title, *(fraction(cell.value) if isinstance(cell, Score) else cell for cell in cells)]]
    if any(not math.isnan(score.low) for score in scores):
        columns += [[f"{title} {end}", *(fraction(getattr(score, end)) for score in scores)] for end in ("low", "high")]
    return columns


def latex(table: ResultTable, task: str = "") -> str:
    table = table.public()
    rows = [[f"{value} ({span})" if span else value for value, span in map(_texts, row)] for row in table.rows]
    caption = f"{table.title}{f' ({task})' if task else ''}. {table.note}".strip()
    label = f"{task}-{table.name}" if task else table.name
    return latex_table(caption, label, list(table.columns), rows, _numeric_columns(table))


def save_table(table: ResultTable, folder: Path, task: str = "") -> None:
    """Write the table as CSV and as LaTeX. `task` keeps its LaTeX label apart from those of other tasks."""
    folder.mkdir(parents=True, exist_ok=True)
    columns = [
        column
        for at, title in enumerate(table.columns)
        for column in _csv_columns(title, [row[at] for row in table.rows])
    ]
    header, *rows = map(list, zip(*columns, strict=True))
    write_csv(folder / f"{table.name}.csv", header, rows)
    (folder / f"{table.name}.tex").write_text(latex(table, task), encoding="utf-8")


def bar(score: Score) -> list[float | None] | None:
    """Where the page draws a score and its interval, in percent of the bar's length."""
    return None if math.isnan(score.value) else [fraction(round(100 * end, 1)) for end in score[:3]]


def table_block(table: ResultTable) -> dict[str, Any]:
    """The table as the page's template takes it."""
    table = table.public()
    rows: list[dict[str, Any]] = [
        {"cells": [_texts(cell) for cell in row], "bar": None if table.bars is None else bar(row[table.bars])}
        for row in table.rows[: table.shown_rows]
    ]
    cut = f" The first {len(rows)} of {len(table.rows):,} rows are shown." if len(rows) < len(table.rows) else ""
    return {
        "kind": "table",
        "name": table.name,
        "title": table.title,
        "note": table.note + cut,
        "columns": list(table.columns),
        "numeric": _numeric_columns(table),
        "wordy": [any(len(str(row["cells"][at][0])) > WORDY for row in rows) for at in range(len(table.columns))],
        "intervals": [any(_texts(row[at])[1] for row in table.rows) for at in range(len(table.columns))],
        "rows": rows,
        "bars": table.bars,
        "marked": table.marked,
    }
