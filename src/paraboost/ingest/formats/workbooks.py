"""The rows of an Excel or OpenDocument workbook, as the spreadsheet shows them."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError, listing
from paraboost.ingest.formats.rows import OPENING_ROWS, Row, names_files, tidy
from paraboost.ingest.formats.text import unreadable

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
# In an xlsx file: a number format such as `00`, and a formula with no value after it.
_PADDING_OR_BARE_FORMULA = re.compile(rb'formatCode="00+"|</f>(?:<v ?/>|<v></v>)?</c>')
_FAR_DOWN = re.compile(rb'<c r="[A-Z]+\d{6,}"[^>/]*>')
_FAR_RIGHT = re.compile(rb'<c r="[A-Z]{3}\d+"[^>/]*>')


def workbook_rows(path: Path) -> Iterator[Row]:
    """Of the visible sheet that lists files, or else of the first that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    shows_merges = path.suffix.lower() != ".ods"  # calamine cannot read them there
    try:
        markup = _markup(path)
        if _FAR_DOWN.search(markup) and _FAR_RIGHT.search(markup):  # calamine would fill the gap, and run out of memory
            raise ParaboostError(f"{path}: it has cells far below and far to the right of the table; delete them")
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=shows_merges)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except OSError as error:
        raise unreadable(path, error) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ParaboostError(f"{path}: not a readable workbook ({error}); save it again as .xlsx or CSV") from None
    values = {title: sheet.to_python(skip_empty_area=False) for title, sheet in sheets.items()}
    title = _choose_sheet(path, values)
    if title is None:
        return iter([])
    # Calamine gives neither formats nor formulas. openpyxl does, but is too slow to run on every workbook.
    if _PADDING_OR_BARE_FORMULA.search(markup):
        _apply_formats(path, title, values[title])
    if shows_merges:
        _fill_merged(values[title], sheets[title].merged_cell_ranges)
    return _rows(values[title])


def _markup(path: Path) -> bytes:
    """The XML of an xlsx file's styles and sheets; empty for another kind of workbook."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return b""
    with zipfile.ZipFile(path) as archive:
        return b"".join(
            archive.read(name) for name in archive.namelist() if name.startswith(("xl/styles", "xl/worksheets/"))
        )


def _fill_merged(values: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A speaker or a label in a cell that is merged over several rows holds for each of them."""
    for (top, left), (bottom, _) in ranges:
        for row in values[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = values[top][left]


def _rows(values: list[list[Any]]) -> Iterator[Row]:
    return tidy((line, [cell_text(value) for value in row]) for line, row in enumerate(values, 1))


def cell_text(value: object) -> str:
    """A whole number has no `.0`, so that speaker 3 stays `3`."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return "" if value is None else str(value)


def _choose_sheet(path: Path, sheets: dict[str, list[list[Any]]]) -> str | None:
    openings = {title: [cells for _, cells in islice(_rows(values), OPENING_ROWS)] for title, values in sheets.items()}
    with_files = [title for title, opening in openings.items() if any(map(names_files, opening))]
    if len(with_files) > 1:
        raise ParaboostError(f"{path}: several sheets list files ({listing(with_files)}); keep one, or join them")
    tabular = [title for title, opening in openings.items() if sum(len(cells) > 1 for cells in opening) > 1]
    return next(iter(with_files + tabular + [title for title, opening in openings.items() if opening]), None)


def _apply_formats(path: Path, title: str, values: list[list[Any]]) -> None:
    """Pad a 3 that is shown as 03, and refuse a formula that a script left uncomputed: it would pass for empty."""
    import openpyxl

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        written, shown = (
            openpyxl.load_workbook(stream, read_only=True, data_only=computed)[title] for computed in (False, True)
        )
        written.reset_dimensions()  # some programs state a wrong size
        shown.reset_dimensions()
        for written_row, shown_row in zip(written.iter_rows(), shown.iter_rows(), strict=True):
            for formula, cell in zip(written_row, shown_row, strict=True):
                # A formula that gave empty text has a type of its own.
                if (formula.data_type, cell.data_type, cell.value) == ("f", "n", None):
                    raise ParaboostError(
                        f"{path}: cell {formula.coordinate} holds the formula {formula.value}, which was never "
                        "computed; open and save the workbook in a spreadsheet, or save the table as CSV"
                    )
                if type(cell.value) is int and set(cell.number_format or "") == {"0"}:
                    values[cell.row - 1][cell.column - 1] = str(cell.value).zfill(len(cell.number_format))
