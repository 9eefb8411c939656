"""Tables whose cells have types: DataFrames, Parquet and JSON. Their gaps are marked, so `NA` is only text."""

import csv
import json
import sys
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.core.spreadsheet import guard
from paraboost.corpus.spelling import Cells
from paraboost.ingest.formats.text import read_text, unreadable
from paraboost.ingest.formats.workbooks import cell_text


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # whoever has a DataFrame has imported it
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _as_cells(values: Iterable[Any]) -> Cells:
    plain = (value.total_seconds() if isinstance(value, timedelta) else value for value in values)
    return [(cell_text(value).strip() or None) if value == value else None for value in plain]  # NaN != NaN


def frame_columns(frame: Any) -> dict[str, Cells]:
    """A named index counts as columns, so audformat's tables and the result of `extract` can be given as they are."""
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    flat = frame.reset_index(named_levels) if named_levels else frame
    if flat.columns.has_duplicates:
        repeated = flat.columns[flat.columns.duplicated()][0]
        raise ParaboostError(f"the DataFrame has several columns named {repeated!r}; rename or remove all but one")
    return {
        str(header).strip(): _as_cells(column.astype(object).where(column.notna(), None))
        for header, column in flat.items()
    }


def write_frame(frame: Any, path: Path) -> None:
    """Save a DataFrame as a CSV file that reads back as the same table."""
    write_quoted(frame_columns(frame), path)


def write_quoted(columns: dict[str, Cells], path: Path) -> None:
    """With quotes around all text, which tells the reader that "NA" is a label."""
    with whole(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows([guard(cell or "") for cell in row] for row in [columns, *zip(*columns.values(), strict=True)])


def parquet_columns(path: Path) -> dict[str, Cells]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as stream:
            table = pq.ParquetFile(stream).read(use_threads=False)
    except pa.ArrowException as error:
        raise ParaboostError(f"{path}: not a readable Parquet file ({error}); copy it again") from None
    except OSError as error:
        raise unreadable(path, error) from None
    kept = [header for header in table.column_names if not header.startswith("__index_level_")]
    return {header: _as_cells(table[header].to_pylist()) for header in kept}


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def json_columns(path: Path) -> tuple[dict[str, Cells], list[int]]:
    """The columns of a list of objects, or of a manifest with one on each line; and each row's number."""
    text = read_text(path).content
    listed = _parsed(text) if text.lstrip().startswith("[") else None
    lines = ((number, _parsed(line)) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    records = dict(lines if listed is None else enumerate(listed, 1))
    for number, record in records.items():
        if not isinstance(record, dict):
            raise ParaboostError(f'{path}, line {number}: not a JSON object; write a row as {{"file": "a.wav", ...}}')
    headers = dict.fromkeys(header for record in records.values() for header in record)
    return {header: _as_cells(record.get(header) for record in records.values()) for header in headers}, list(records)
