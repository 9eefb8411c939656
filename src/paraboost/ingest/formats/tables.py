"""Reading a table, however it was saved, into columns of text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.spelling import USUAL_HEADERS, Cells, find_column, header_key, text_key
from paraboost.ingest.formats import audformat, frames, kaldi
from paraboost.ingest.formats.delimited import DelimitedText
from paraboost.ingest.formats.rows import OPENING_ROWS, Row, header_position, tidy
from paraboost.ingest.formats.text import UTF8, read_text
from paraboost.ingest.formats.workbooks import WORKBOOK_SUFFIXES, workbook_rows

__all__ = ["Table", "find_column", "frame_table", "is_database", "read_table", "text_key"]

_JSON_SUFFIXES = (".jsonl", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".parquet", ".numbers", *_JSON_SUFFIXES, *WORKBOOK_SUFFIXES)
# A failed formula, such as a look-up of the speaker, leaves one of the codes; it is no label and no speaker.
_SPREADSHEET_ERRORS = ("#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
EMPTY_CELLS = frozenset(("", "?", "<NA>", "--undefined--", "\\N", *_SPREADSHEET_ERRORS))


class Table(dict[str, Cells]):
    """Columns by header, with stripped cells; None is an unknown value."""

    def __init__(self, columns: Mapping[str, Cells], path: Path, lines: list[int] | None = None) -> None:
        super().__init__(columns)
        self.path = path
        self.lines = list(range(1, max(map(len, self.values()), default=0) + 1)) if lines is None else lines
        self.folder = path.parent  # what its files are relative to
        self.encoding = UTF8
        self.marks_gaps = False  # it has a way of its own to mark unknown values, so a cell that says `NA` is text
        self.choices: Mapping[str, str | None] = {}  # the user's `columns`

    def dismisses(self, name: str) -> bool:
        """Whether `columns` gives null for this role or header."""
        return any(value is None and header_key(key) == header_key(name) for key, value in self.choices.items())

    def header(self, role: str) -> str | None:
        """The column with this role: the one that `columns` names, or else one with a usual header."""
        if role in self.choices:
            chosen = self.choices[role]
            return chosen and find_column(self, chosen)
        if role not in USUAL_HEADERS:
            return None
        return find_column((header for header in self if not self.dismisses(header)), role)

    def cells(self, role: str) -> Cells:
        """The column with this role, or an empty one."""
        header = self.header(role)
        return [None] * len(self.lines) if header is None else self[header]


def is_database(folder: Path) -> bool:
    return (folder / audformat.HEADER_FILE).is_file() or bool(kaldi.kaldi_folders(folder))


def read_table(path: Path) -> Table:
    """A text file, a workbook, Parquet, JSON, or a folder in audformat or Kaldi's form. Cells stay text."""
    path = Path(path)
    suffix = path.suffix.lower()
    if path.name in (audformat.HEADER_FILE, "wav.scp"):
        return _read_database(path.parent)
    if path.is_dir():
        return _read_database(path)
    if suffix == ".numbers":
        raise ParaboostError(f"{path}: {path.suffix} files cannot be read; export it as .xlsx or CSV")
    if suffix == ".parquet":
        return _typed(frames.parquet_columns(path), path)
    if suffix in _JSON_SUFFIXES:
        columns, lines = frames.json_columns(path)
        return _typed(columns, path, lines)
    if suffix in WORKBOOK_SUFFIXES:
        return _from_rows(path, workbook_rows(path))
    content, encoding = read_text(path)
    text = DelimitedText(path, content)
    table = _from_rows(path, tidy(text.rows()))
    table.encoding, table.marks_gaps = encoding, text.quotes_text
    return table


def frame_table(frame: Any) -> Table:
    """A DataFrame as a table, whose files are relative to the working folder."""
    return _typed(frames.frame_columns(frame), Path("the DataFrame"))


def _typed(columns: Mapping[str, Cells], path: Path, lines: list[int] | None = None) -> Table:
    known = {header: [None if cell in EMPTY_CELLS else cell for cell in cells] for header, cells in columns.items()}
    table = Table(known, path, lines)
    _refuse_too_many(path, len(table.lines))
    table.marks_gaps = True
    return table


def _read_database(folder: Path) -> Table:
    if (folder / audformat.HEADER_FILE).is_file():
        table = _typed(audformat.audformat_columns(folder, read_table), folder)
        table.folder = folder
    elif kaldi.kaldi_folders(folder):
        table = _typed(kaldi.kaldi_columns(folder), folder)
        table.marks_gaps = False
        table.folder = kaldi.recipe_folder(folder, next(filter(None, table["file"]), ""))
    else:
        raise ParaboostError(
            f"{folder}: a folder with no db.yaml (audformat) and no wav.scp (Kaldi); name a table, "
            "or let `paraboost init` make one from the folder"
        )
    return table


def _refuse_too_many(path: Path, rows: int) -> None:
    if rows > limits.TABLE_ROWS:
        raise ParaboostError(f"{path}: more than {limits.TABLE_ROWS:,} rows, which is the limit; split the table")


def _from_rows(path: Path, rows: Iterator[Row]) -> Table:
    opening = list(islice(rows, OPENING_ROWS))
    if not opening:
        raise ParaboostError(f"{path}: the table is empty; it needs a row of headers and a row for each clip")
    position = header_position([cells for _, cells in opening])
    header = opening[position][1]
    # Tables that were joined end to end repeat their header.
    below = (row for row in chain(opening[position + 1 :], rows) if row[1] != header)
    body = list(islice(below, limits.TABLE_ROWS + 1))
    _refuse_too_many(path, len(body))
    return Table(_columns(path, header, body), path, [line for line, _ in body])


def _columns(path: Path, header: Sequence[str], body: list[Row]) -> dict[str, Cells]:
    overlong = [line for line, cells in body if len(cells) > len(header)]
    if overlong:
        raise ParaboostError(
            f"{path}: more cells than the {len(header)} headers ({listing(header)}) on line {listing(overlong)}; "
            "name every column, and put quotes around a cell that holds the separator, such as a decimal comma"
        )
    repeated = [name for name, count in Counter(text_key(name) for name in header if name).items() if count > 1]
    if repeated:
        raise ParaboostError(f"{path}: several columns are named {listing(repeated)}; rename or remove all but one")
    columns = {}
    for index, name in enumerate(header):
        texts = (cells[index] if index < len(cells) else "" for _, cells in body)
        column = [None if text in EMPTY_CELLS else text for text in texts]
        if name or any(column):
            columns[name or f"column {index + 1}"] = column
    return columns
