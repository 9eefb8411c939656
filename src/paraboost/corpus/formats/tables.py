"""Reading CSV, TSV and xlsx tables, as people save them, into columns of text."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.spreadsheet import unguard
from paraboost.corpus.formats.numbers import parse_number, parse_numbers
from paraboost.corpus.locating import AUDIO_SUFFIXES

__all__ = ["Table", "find_column", "parse_number", "parse_numbers", "read_table"]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_WORKBOOK_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", *WORKBOOK_SUFFIXES, *OTHER_WORKBOOK_SUFFIXES)
# A failed formula, such as a look-up of the speaker, leaves one of the codes; it is no label and no speaker.
UNKNOWN = frozenset(("", "?", "#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"))
# The headers that mean each special column, best first, without case, spaces or punctuation.
SYNONYMS = {
    "file": ("file", "filename", "path", "filepath", "audiofile", "audiopath", "wavfile", "wav", "audio"),
    "speaker": ("speaker", "speakerid", "spk", "spkid"),
    "partition": ("partition", "split"),
    "start": ("start", "starttime", "starts", "startsec", "startseconds"),
    "end": ("end", "endtime", "ends", "endsec", "endseconds"),
}
_DELIMITERS = "\t;,|"
_OPENING_ROWS = 50  # the header is looked for in these
_OPENING_COLUMNS = 200
_NO_VALUE = ("f", "n", None)  # a formula that gave empty text has a type of its own
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x1a"
_HIDDEN = re.compile(f"['{_INVISIBLE}]")

Row = tuple[int, Sequence[str]]  # a line number and its cells


class Table(dict[str, list[str | None]]):
    """Columns by header, with stripped cells; None is an unknown value."""

    def __init__(self, columns: Mapping[str, list[str | None]], path: Path, lines: list[int]) -> None:
        super().__init__(columns)
        self.path = path
        self.lines = lines  # of each row, for messages

    def cells(self, name: str) -> list[str | None]:
        """The column that `name` means, or an empty one."""
        header = find_column(self, name)
        return [None] * len(self.lines) if header is None else self[header]

    def require(self, *names: str) -> None:
        missing = [name for name in names if find_column(self, name) is None]
        if missing:
            raise ParaboostError(
                f"{self.path}: there is no column named {listing(missing)}; its headers are "
                f"{listing(map(repr, self))}. Rename a column, or add a row of headers"
            )


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The header that `name` means, whatever its case and spacing: `file` also finds `File Name`."""
    headers = list(columns)
    if name in headers:
        return name
    by_key = {header_key(header): header for header in reversed(headers)}
    keys = SYNONYMS.get(header_key(name), (header_key(name),))
    return next((by_key[key] for key in keys if key in by_key), None)


def header_key(header: str) -> str:
    return re.sub(r"[\s_.()\[\]#-]+", "", text_key(header)) or header


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def merge_spellings(cells: Sequence[str | None]) -> list[str | None]:
    """Write all variants of a label in one way, which depends on neither the order nor the number of rows."""
    distinct = sorted({cell for cell in cells if cell is not None}, key=lambda cell: (cell.isascii(), cell))
    spelling = {text_key(cell): unicodedata.normalize("NFC", " ".join(cell.split())) for cell in distinct}
    merged = {cell: spelling[text_key(cell)] for cell in distinct}
    return [None if cell is None else merged[cell] for cell in cells]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ParaboostError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)") from None
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path, error: OSError) -> ParaboostError:
    return ParaboostError(f"{path}: cannot be read ({error.strerror or error}); check the path")


def read_table(path: Path) -> Table:
    """Every cell stays text, so speaker `03` and the label `NA` survive."""
    path = Path(path)
    if path.suffix.lower() in OTHER_WORKBOOK_SUFFIXES:
        raise ParaboostError(f"{path}: {path.suffix} files cannot be read; save it as .xlsx or CSV")
    rows = _workbook_rows(path) if path.suffix.lower() in WORKBOOK_SUFFIXES else _tidy(_text_rows(path))
    opening = list(islice(rows, _OPENING_ROWS))
    if not opening:
        raise ParaboostError(f"{path}: the table is empty; it needs a row of headers and a row for each clip")
    position = header_position([cells for _, cells in opening])
    header = opening[position][1]
    # Tables that were joined end to end repeat their header.
    body = list(
        islice((row for row in chain(opening[position + 1 :], rows) if row[1] != header), limits.TABLE_ROWS + 1)
    )
    if len(body) > limits.TABLE_ROWS:
        raise ParaboostError(f"{path}: more than {limits.TABLE_ROWS:,} rows, which is the limit; split the table")
    return Table(_columns(path, header, body), path, [line for line, _ in body])


def _columns(path: Path, header: Sequence[str], body: list[Row]) -> dict[str, list[str | None]]:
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
        column = [None if text in UNKNOWN else text for text in texts]
        if name or any(column):
            columns[name or f"column {index + 1}"] = column
    return columns


def _tidy(rows: Iterable[Row]) -> Iterator[Row]:
    """Strip the cells, and drop empty rows and the empty cells that end a row."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        if _HIDDEN.search("".join(cells)):
            cells = [unguard(cell.strip(_INVISIBLE).strip()) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, tuple(cells)  # unlike a million lists, these cost the garbage collector nothing


def _names_files(cells: Sequence[str]) -> bool:
    """Whether this is a header with a column of files, and not a clip's row that says `wav` in some cell."""
    cells = cells[:_OPENING_COLUMNS]
    if any(cell[cell.rfind(".") :].lower() in AUDIO_SUFFIXES for cell in cells):
        return False
    return any(header_key(cell) in SYNONYMS["file"] for cell in cells)


def header_position(opening: Sequence[Sequence[str]]) -> int:
    """Titles and notes above the header fill fewer cells than the table does."""
    filled = [sum(map(bool, cells)) for cells in opening]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    if named := [position for position, cells in enumerate(opening) if _names_files(cells)]:
        return max(named, key=lambda position: filled[position])
    return next(position for position, count in enumerate(filled) if count >= max(min(usual, 2), usual - 1))


def _text_rows(path: Path) -> Iterator[Row]:
    text = read_text(path)
    if "\0" in text:
        raise ParaboostError(
            f"{path}: holds NUL bytes, so it is not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)"
        )
    sample = [line for line in text[: 2**17 - 1].split("\n") if line.strip(_DELIMITERS + " ")][:_OPENING_ROWS]
    delimiter = find_delimiter(sample)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for cells in reader:
            yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        raise ParaboostError(f'{path}, line {line + 1}: a quote (") is out of place ({error}); mend it') from None


def find_delimiter(opening_lines: list[str]) -> str:
    return max(_DELIMITERS, key=lambda delimiter: _fit(opening_lines, delimiter))


def _fit(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How well a delimiter splits the opening lines: into a header that we know, then into rows of one width."""
    rows = [
        re.sub(r'"[^"]*"', lambda quoted: quoted[0][1:-1].replace(delimiter, ""), line).split(delimiter)
        for line in sample
    ]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    header_width = next((len(cells) for cells in rows if _names_files(cells)), 0)
    return header_width, max(widths.values(), default=0) if header_width != 1 else delimiter == ","


def _workbook_rows(path: Path) -> Iterator[Row]:
    import openpyxl

    try:
        with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            openings = [(sheet, list(islice(_sheet_rows(sheet), _OPENING_ROWS))) for sheet in sheets]
            filled = [(sheet, rows) for sheet, rows in openings if rows and sheet.sheet_state == "visible"]
            chosen = [sheet for sheet, rows in filled if any(_names_files(cells) for _, cells in rows)]
            chosen = chosen or [sheet for sheet, _ in filled[:1]]
            rows = list(islice(_sheet_rows(chosen[0]), limits.TABLE_ROWS + 2 * _OPENING_ROWS)) if chosen else []
            uncomputed = _first_uncomputed(chosen[0], openpyxl.load_workbook(stream, read_only=True)) if rows else None
    except OSError as error:
        raise unreadable(path, error) from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise ParaboostError(f"{path}: not a readable workbook ({error}); save it again as .xlsx or CSV") from None
    if len(chosen) > 1:
        titles = listing(sheet.title for sheet in chosen)
        raise ParaboostError(f"{path}: several sheets list files ({titles}); keep one, or join them")
    if uncomputed:
        raise ParaboostError(
            f"{path}: cell {uncomputed.coordinate} holds the formula {uncomputed.value}, which was never computed; "
            "open and save the workbook in a spreadsheet, or save the table as CSV"
        )
    return iter(rows)


def _first_uncomputed(sheet: Any, as_formulas: Any) -> Any:
    """Scripts write formulas without their values, and such a cell would pass for an empty one."""
    written = as_formulas[sheet.title]
    written.reset_dimensions()
    if not any(cell.data_type == "f" for row in islice(written.iter_rows(), limits.TABLE_ROWS) for cell in row):
        return None  # most tables; this spares parsing their values again
    pairs = chain.from_iterable(map(zip, islice(written.iter_rows(), limits.TABLE_ROWS), sheet.iter_rows()))
    return next((cell for cell, shown in pairs if (cell.data_type, shown.data_type, shown.value) == _NO_VALUE), None)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    return _tidy((line, [_cell_text(cell) for cell in cells]) for line, cells in enumerate(sheet.iter_rows(), 1))


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if not float(value).is_integer():
        return f"{value:.15g}"
    padding = len(cell.number_format) if set(cell.number_format or "") == {"0"} else 0  # speaker 3, shown as 03
    return str(int(value)).zfill(padding)
