"""Cells such as `NA`, which mark an unknown value in one table and are a label in the next."""

from collections.abc import Sequence

from paraboost.core.errors import listing
from paraboost.core.words import yaml_text
from paraboost.corpus.numbers import parse_times
from paraboost.corpus.spelling import text_key
from paraboost.ingest.formats.tables import Table

MARKERS = frozenset({"na", "n/a", "n.a.", "nan", "nat", "null", "-", "--", "."})
_LONGEST_MARKER = max(map(len, MARKERS))


def markers_in(cells: Sequence[str | None]) -> list[str]:
    distinct = set(cells)
    found = {cell for cell in distinct if cell and len(cell) <= _LONGEST_MARKER and cell.lower() in MARKERS}
    found -= {"Nat", "Nan"}  # people's names
    return sorted(found - {"-", "--"} if "+" in distinct else found)


def settle_gaps(table: Table, missing: Sequence[str] | None) -> dict[str, list[str]]:
    """Empty the cells that surely mark unknown values, and return, by header, the markers that might.

    `missing` is the user's own list, which leaves no doubt. Without it, a marker is unknown among numbers, and is a
    label where the column would otherwise have only one.
    """
    listed = {text_key(text) for text in missing or ()}
    doubtful = {}
    file, start = table.header("file"), table.header("start")
    for header, cells in table.items():
        if header == file:
            continue
        if missing is not None:
            gaps = {cell for cell in set(cells) if cell and text_key(cell) in listed} if listed else set()
        elif gaps := set(markers_in(cells)):
            others = list(set(cells) - gaps - {None})
            if None in parse_times(others[:1]) or None in parse_times(others):
                if len(others) > 1 and not table.marks_gaps:
                    doubtful[header] = sorted(gaps)
                continue
        if gaps:
            # A segment with an end and an unknown start does not begin at zero, so its marker stays, to be refused.
            ends = table.cells("end") if header == start else [None] * len(cells)
            rows = zip(cells, ends, strict=True)
            table[header] = [None if cell in gaps and (end is None or end in gaps) else cell for cell, end in rows]
    return doubtful


def as_missing(markers: Sequence[str]) -> str:
    return f"missing: [{', '.join(map(yaml_text, markers))}]"


def gap_question(header: str, markers: Sequence[str]) -> str:
    return (
        f"{listing(map(repr, markers))} in the column {header!r} may mean unknown, or be a value like the others; "
        f"give the corpus `{as_missing(markers)}` for the first, or `missing: []` for the second"
    )
