"""Joining a sheet, with a row for each speaker, to the table of clips."""

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, find_column, merge_spellings, speaker_key
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.table.lookalikes import names_a_person


def _keys(cells: Cells) -> Cells:
    keys = {cell: speaker_key(cell) for cell in set(cells) if cell}
    return [cell and keys[cell] for cell in cells]


def _id_column(sheet: Table, speaker_header: str | None, speakers: Cells) -> str:
    """The header that the table uses for its speakers, or a usual one, or the one column that lists them."""
    wanted = set(_keys(speakers)) - {None}
    held = {header: len(wanted.intersection(_keys(cells))) for header, cells in sheet.items()}
    header = (speaker_header and find_column(sheet, speaker_header)) or sheet.header("speaker")
    fitting = [header] if header and held[header] else [name for name in sheet if 2 * held[name] > len(wanted)]
    fitting = [name for name in fitting if names_a_person(name)] or fitting
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise ParaboostError(f"{sheet.path}: {listing(fitting)} could each be the speakers' IDs; name one `speaker`")
    examples = listing(sorted(filter(None, set(speakers)))[:3])
    raise ParaboostError(
        f"{sheet.path}: none of its columns ({listing(sheet)}) holds the table's speakers, such as {examples}; "
        "write their IDs alike in both, in a column named `speaker`"
    )


def _rows_by_speaker(sheet: Table, id_header: str, findings: Findings) -> dict[str | None, int]:
    rows: dict[str | None, int] = {}
    conflicts = []
    columns = [merge_spellings(cells) for header, cells in sheet.items() if header != id_header]
    for row, key in enumerate(_keys(sheet[id_header])):
        first = rows.setdefault(key, row) if key else row
        if any(cells[first] != cells[row] for cells in columns):
            conflicts.append(f"{sheet[id_header][row]} (lines {sheet.lines[first]} and {sheet.lines[row]})")
    cure = "give each speaker one row, and put what changes between recordings in the table"
    findings.refuse(f"{sheet.path}: listed twice with different details", conflicts, cure)
    return rows


def join_sheet(table: Table, sheet: Table, speakers: Cells, findings: Findings) -> None:
    """Add the sheet's columns to the table."""
    if not any(speakers):
        raise ParaboostError(
            f"sheet: {sheet.path} is joined by speaker, and the table names none; give `columns: {{speaker: HEADER}}` "
            "or a `speaker_pattern`"
        )
    id_header = _id_column(sheet, table.header("speaker"), speakers)
    rows = _rows_by_speaker(sheet, id_header, findings)
    keys = _keys(speakers)
    places = [rows.get(key) for key in keys]
    lacking = sorted({speaker for speaker, row in zip(speakers, places, strict=True) if speaker and row is None})
    findings.mention("no row in the sheet, so the details are unknown", lacking, "speaker")
    unused = [sheet[id_header][rows[key]] for key in rows.keys() - set(keys)]
    findings.mention("in the sheet, but with no clips", sorted(map(str, unused)), "speaker", weakens=False)
    for header, cells in sheet.items():
        if header == id_header or header.startswith(("column ", "Unnamed: ")):  # row numbers
            continue
        spread = [None if row is None else cells[row] for row in places]
        if (existing := find_column(table, header)) is not None:
            spread = _filled(existing, table, spread, speakers, findings)
        table[existing or header] = spread


def _filled(header: str, table: Table, from_sheet: Cells, speakers: Cells, findings: Findings) -> Cells:
    """A column that both have: the sheet fills the table's gaps, and may not contradict it."""
    count = len(from_sheet)
    merged = merge_spellings(table[header] + from_sheet)
    differing = {
        speaker: f"{speaker} ({in_table!r} and {other!r})"
        for speaker, in_table, other in zip(speakers, merged[:count], merged[count:], strict=True)
        if in_table and other and in_table != other
    }
    subject = f"sheet: its column {header!r} differs from the table's for"
    findings.refuse(subject, list(differing.values()), "mend one, or rename the column in one of them")
    return [in_table or other for in_table, other in zip(table[header], from_sheet, strict=True)]
