"""Which columns of a table of events hold the file, the times and the label."""

import re
from collections.abc import Sequence
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.words import Choices, as_yaml
from paraboost.corpus.findings import Findings
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import find_column, header_key, header_words
from paraboost.ingest.formats.channels import channel_numbers, written_number
from paraboost.ingest.formats.tables import Table, read_table
from paraboost.ingest.formats.text import mention_encoding
from paraboost.ingest.table.file_names import looks_like_files
from paraboost.ingest.table.gaps import gap_question, settle_gaps
from paraboost.ingest.table.lookalikes import time_columns
from paraboost.ingest.table.opening import require_rows
from paraboost.ingest.table.roles import EVENT_ROLES, FIRST_CHANNEL, choose, first_channel, headers_in_use

_KEY = "event_columns"
_LABEL_WORD = re.compile(r"labels?|events?|class|type|category|annotation")


def _the_only(role: str, headers: list[str]) -> dict[str, str]:
    return {role: headers[0]} if len(headers) == 1 else {}


def _label_columns(table: Table) -> list[str]:
    in_use = headers_in_use(table)
    free = [header for header in table if header not in in_use]
    if usual := find_column(free, "label") or find_column(free, "event"):
        return [usual]
    texts = [header for header in free if any(table[header]) and not any(parse_numbers(table[header][:50]))]
    named = [header for header in texts or free if any(map(_LABEL_WORD.fullmatch, header_words(header)))]
    return named or (free if len(free) == 1 else texts)


def open_event_table(path: Path, choices: Choices, missing: Sequence[str] | None, findings: Findings) -> Table:
    """Every role must be filled, so none can be passed over. A role that only one column can have goes to it."""
    table = read_table(path)
    require_rows(table)
    choose(table, choices, EVENT_ROLES, _KEY)
    mention_encoding(table.encoding, "the table of events", findings)
    doubtful = settle_gaps(table, missing)
    found: dict[str, str] = {}
    if table.header("file") is None:
        found |= _the_only("file", [header for header, cells in table.items() if looks_like_files(cells)])
    table.choices = {**found, **choices}
    if len(options := time_columns(table)) == 1:
        found |= options[0]
    table.choices = {**found, **choices}
    label = _the_only("label", _label_columns(table))
    table.choices = {**found, **label, **choices}
    lacking = [role for role in ("file", "start", "end", "label") if table.header(role) is None]
    if lacking := [role for role in lacking if not (role == "end" and table.header("duration"))]:
        raise ParaboostError(
            f"{path}: cannot tell which of {listing(map(repr, table))} holds the {listing(lacking)} of an event; "
            f"give `{_KEY}: {as_yaml(dict.fromkeys(lacking, 'HEADER'))}`"
        )
    label_header = str(table.header("label"))
    if label_header in doubtful:
        findings.problems.append(f"{path}: {gap_question(label_header, doubtful[label_header])}")
    if found or not ("label" in choices or header_key(label_header) in ("label", "event")):
        findings.remark(f"the events were read with `{_KEY}: {as_yaml(table.choices)}`", weakens=False)
    return table


def rows_on_other_channels(table: Table, header: str, channel: int) -> set[int]:
    """An event with no channel belongs to them all."""
    cells, first = table[header], first_channel(table.choices.get(FIRST_CHANNEL))
    meanings = channel_numbers(cells, first)
    strange = sorted({str(cell) for cell in cells} - {str(cell) for cell in meanings})
    if first is None and {written_number(cell) for cell in set(cells) if cell} - {None} == {1}:
        strange.append("1")  # it may be the first or the second
    if strange:
        raise ParaboostError(
            f"{table.path}: cannot tell which channel {listing(map(repr, strange))} in the column {header!r} is; "
            f"write left or right, or A or B; or give `{_KEY}: {{{FIRST_CHANNEL}: 1}}` (or 0) if they are numbers, "
            f"or `{_KEY}: {{channel: null}}` if the events hold for every channel"
        )
    return {row for row, cell in enumerate(cells) if meanings[cell] not in (None, channel)}
