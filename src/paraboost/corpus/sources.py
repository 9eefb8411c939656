"""Turning files, folders and tables into a list of recordings."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.corpus.formats.numbers import parse_times
from paraboost.corpus.formats.tables import TABLE_SUFFIXES, Table, find_column, merge_spellings, read_table
from paraboost.corpus.locating import Locator, files_under

Item = str | os.PathLike[str]
Span = tuple[float | None, float | None]


def find_sources(items: Item | Iterable[Item], columns: Mapping[str, str | None] | None = None) -> list[NamedSource]:
    """A file that is missing stays in the list, so that reading it names it and the others go ahead."""
    sources = []
    for item in as_items(items):
        path = Path(item)
        if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
            found = [NamedSource(str(file), Source(file)) for file in files_under(path)]
        elif path.suffix.lower() in TABLE_SUFFIXES:
            found = _table_sources(read_table(path))
        else:
            found = [NamedSource(os.fspath(item), Source(path))]
        if not found:
            raise ParaboostError(f"{path}: no recordings in it; give WAV, FLAC, OGG or MP3 files")
        sources += found
    if not sources:
        raise ParaboostError("no audio was given; give files, folders or a table")
    return sources


def as_items(items: Item | Iterable[Item]) -> list[Item]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def refuse_to_overwrite(out: Path, inputs: Iterable[Path]) -> None:
    if out.is_dir():
        raise ParaboostError(f"{out}: this is a folder; name a file to write")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise ParaboostError(f"{out}: this is one of the inputs; write to another file")


def _table_sources(table: Table) -> list[NamedSource]:
    table.require("file")
    spans, problems = read_spans(table)
    locator = Locator(table.path.parent)
    sources = []
    speakers = merge_spellings(table.cells("speaker"))
    for line, name, span, speaker in zip(table.lines, table.cells("file"), spans, speakers, strict=True):
        paths = locator.candidates(name) if name else []
        if name is None:
            problems.append(f"{table.path}, line {line}: no file is named; fill it in or delete the row")
        elif len(paths) > 1:
            problems.append(f"{table.path}, line {line}: {name!r} could be {listing(paths)}; write its whole path")
        elif span is not None:
            sources.append(NamedSource(name, Source(paths[0] if paths else locator.folder / name, *span), speaker))
    raise_all(problems)
    return sources


def read_times(table: Table) -> tuple[list[Span | None], list[str]]:
    """Each row's `start` and `end` in seconds, or None where one of them is not a time; and the problems."""
    count = len(table.lines)
    if find_column(table, "start") is None and find_column(table, "end") is None:
        return [(None, None)] * count, []
    cells = table.cells("start") + table.cells("end")
    times = parse_times(cells)
    bad = [index for index, cell in enumerate(cells) if cell is not None and times[index] is None]
    bad_rows = {index % count for index in bad}
    spans = [None if row in bad_rows else (times[row], times[count + row]) for row in range(count)]
    offenders = listing(f"{cells[index]!r} (line {table.lines[index % count]})" for index in bad)
    problem = f"{table.path}: start or end is not clearly a time: {offenders}; write seconds, such as 1.234"
    return spans, [problem] if bad else []


def read_spans(table: Table) -> tuple[list[Span | None], list[str]]:
    """As `read_times`, for segments: an empty cell means the recording's own start or end."""
    spans, problems = read_times(table)
    backwards = []
    for row, span in enumerate(spans):
        start, end = span or (None, None)
        if (start or 0) < 0 or (end is not None and end <= (start or 0)):
            backwards.append(f"{start or 0:g} to {end} (line {table.lines[row]})")
            spans[row] = None
    if backwards:
        problems.append(f"{table.path}: impossible segments: {listing(backwards)}; they need 0 <= start < end")
    return spans, problems
