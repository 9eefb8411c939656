"""A table, and its three forms: CSV, LaTeX and the page's."""

import math
from pathlib import Path
from typing import Any

from paraboost.core.spreadsheet import write_csv
from paraboost.evaluation.blocks import NOTHING, ResultTable, Score, bar, fraction
from paraboost.report.latex import latex_table

WORDY = 30  # characters in a cell; the page keeps such a column wide, and lets its long names break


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
