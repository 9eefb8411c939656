"""A table, and its three forms: CSV, LaTeX and the page's."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from paraboost.core.spreadsheet import write_csv
from paraboost.report.columns import DECIMALS

STYLES = {
    "percent": (100, ".1f"),
    "points": (100, "+.1f"),
    "share": (100, ".2f"),
    "tenths": (1, ",.1f"),
    "r": (1, ".3f"),
    "p": (1, ".3f"),
}
NOTHING = "\N{EN DASH}"
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"}  # after `\\`, [ and * are commands
    | {NOTHING: "--", "\N{MINUS SIGN}": "$-$"}
)


class Score(NamedTuple):
    """A number with its interval. CSV files hold it unscaled, and people see it in `style`."""

    value: float
    low: float = math.nan
    high: float = math.nan
    style: str = "percent"

    def texts(self) -> tuple[str, str]:
        """The value, and the interval if there is one."""
        interval = "" if math.isnan(self.low) else f"{self._text(self.low)} to {self._text(self.high)}"
        return self._text(self.value), interval

    def _text(self, number: float) -> str:
        if math.isnan(number):
            return NOTHING
        if self.style == "p" and number < 0.001:
            return "<0.001"
        scale, form = STYLES[self.style]
        return format(scale * number, form).replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Table:
    name: str  # the files' stem
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]  # text, numbers, Scores or None
    bars: int | None = None  # a column of Scores that the page also draws
    marked: int | None = None  # a row that the page stresses
    shown_rows: int = 250  # on the page; the files hold them all


def fraction(number: float) -> float | None:
    """A score as CSV files hold it. Rounding hides the last bits, which vary with the machine."""
    return None if math.isnan(number) else round(float(number), DECIMALS) + 0.0


def one_line(text: str) -> str:
    return "".join(" " if unicodedata.category(character) in ("Cc", "Zl", "Zp") else character for character in text)


def _texts(cell: Any) -> tuple[str, str]:
    if isinstance(cell, Score):
        return cell.texts()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return NOTHING, ""
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:g}" if isinstance(cell, float) else str(cell), ""


def _numeric_columns(table: Table) -> list[bool]:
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


def latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return one_line(text).translate(LATEX_ESCAPES)

    def line(cells: Sequence[Any]) -> str:
        texts = (f"{value} ({interval})" if interval else value for value, interval in map(_texts, cells))
        return " & ".join(map(escaped, texts)) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in _numeric_columns(table))
    caption = escaped(f"{table.title}. {table.note}".strip())
    head = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    body = [r"\toprule", line(table.columns), r"\midrule", *map(line, table.rows), r"\bottomrule"]
    return "\n".join([*head, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", r"\end{table}", ""])


def save_table(table: Table, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    columns = [
        column
        for at, title in enumerate(table.columns)
        for column in _csv_columns(title, [row[at] for row in table.rows])
    ]
    header, *rows = map(list, zip(*columns, strict=True))
    write_csv(folder / f"{table.name}.csv", header, rows)
    (folder / f"{table.name}.tex").write_text(latex(table), encoding="utf-8")


def bar(score: Score) -> list[float | None] | None:
    """Where the page draws a score and its interval, in percent of the bar's length."""
    return None if math.isnan(score.value) else [fraction(round(100 * end, 1)) for end in score[:3]]


def table_block(table: Table) -> dict[str, Any]:
    """The table as the page's template takes it."""
    rows = [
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
        "intervals": [any(_texts(row[at])[1] for row in table.rows) for at in range(len(table.columns))],
        "rows": rows,
        "bars": table.bars,
        "marked": table.marked,
    }
