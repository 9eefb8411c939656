"""What a corpus and a command's table have in common: every row must name one recording."""

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.words import Phrase
from paraboost.corpus.findings import Findings
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.locating import Locator, is_audio
from paraboost.ingest.table.file_names import file_columns, looks_like_files


def require_rows(table: Table) -> None:
    if first_row := [header for header in table if is_audio(header)]:
        raise ParaboostError(
            f"{table.path}: the first row names {first_row[0]}; add headers, such as file,speaker,label"
        )
    if not table.lines:
        raise ParaboostError(f"{table.path}: it has headers but no rows; add a row for each clip")


def require_files(table: Table, locator: Locator, phrase: Phrase) -> None:
    """Refuse a table with no column of files, and say which column would do."""
    header = table.header("file")
    if header is None or not table.lines:
        require_rows(table)
    if any(table.cells("file")):
        return
    fitting = file_columns(table, locator) or [other for other, cells in table.items() if looks_like_files(cells)]
    cause = (
        f"the column {header!r} is empty"
        if header
        else f"there is no column named file among {listing(map(repr, table))}"
    )
    cure = "names recordings, so give" if fitting else "name the column of recordings, as in"
    subject = f"{fitting[0]!r} " if fitting else ""
    raise ParaboostError(
        f"{table.path}: {cause}; {subject}{cure} {phrase({'file': fitting[0] if fitting else 'HEADER'})}"
    )


def refuse_nameless(table: Table, findings: Findings) -> None:
    nameless = [line for line, name in zip(table.lines, table.cells("file"), strict=True) if name is None]
    findings.refuse(f"{table.path}: no file is named on line", nameless, "fill it in or delete the row")
