"""Turning the files, folders and tables that a command is given into a list of recordings."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.corpus.clips import NamedSource
from paraboost.corpus.spelling import Cells, cased_key, find_column, merge_spellings
from paraboost.ingest.findings import Findings, Note
from paraboost.ingest.formats.frames import is_frame
from paraboost.ingest.formats.tables import TABLE_SUFFIXES, Table, frame_table, is_database, read_table
from paraboost.ingest.locating import Locator, files_under, is_audio
from paraboost.ingest.table.channels import channels_of_files, read_channels
from paraboost.ingest.table.gaps import settle_gaps
from paraboost.ingest.table.opening import refuse_nameless, require_files
from paraboost.ingest.table.questions import person_questions, time_questions
from paraboost.ingest.table.roles import Choices, choose, in_command, parse_columns, suggest_header
from paraboost.ingest.table.spans import explain_misfit, probe_segments, read_spans, some_of
from paraboost.ingest.table.speakers import mention_spellings, same_people

__all__ = [
    "Item",
    "SourceList",
    "as_items",
    "find_sources",
    "has_channels",
    "list_sources",
    "parse_columns",
    "track_name",
]

Item = str | os.PathLike[str]


@dataclass
class SourceList:
    sources: list[NamedSource] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    # Why the speakers cannot be trusted: say, a column `patient_id` that `columns` neither uses nor dismisses.
    speaker_questions: list[str] = field(default_factory=list)
    parts: list[Table | int] = field(default_factory=list)  # for each item: its table, or its number of recordings

    def has_column(self, name: str) -> bool:
        return any(isinstance(part, Table) and find_column(part, name) is not None for part in self.parts)

    def column(self, name: str) -> Cells:
        """A cell for each source, from the tables, in its own case. Raises if no table has such a column."""
        if not self.has_column(name):
            headers = [header for part in self.parts if isinstance(part, Table) for header in part]
            advice = suggest_header(name, headers) if headers else "give a table with that column, and `file`"
            raise ParaboostError(f"there is no column {name!r}; {advice}")
        cells: Cells = []
        for part in self.parts:
            if isinstance(part, int):
                cells += [None] * part
            else:
                header = find_column(part, name)
                cells += [None] * len(part.lines) if header is None else part[header]
        return merge_spellings(cells, cased_key)

    def require_clear_speakers(self) -> None:
        """For a use in which it matters who speaks, such as one decision a speaker, or an interval."""
        raise_all(self.speaker_questions)


def find_sources(items: Any, columns: Choices | None = None) -> list[NamedSource]:
    """The recordings of `list_sources`."""
    return list_sources(items, columns).sources


def list_sources(items: Any, columns: Choices | None = None) -> SourceList:
    """The recordings in files, folders, tables and DataFrames. `columns` is as in a config, for each table.

    A file that is missing stays in the list, so that reading it names it and the others go ahead.
    """
    found = SourceList()
    for item in as_items(items):
        table = _as_table(item)
        if table is not None:
            _add_table(table, columns or {}, found)
            continue
        is_folder = os.path.isdir(item)  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        names = [str(file) for file in files_under(Path(item))] if is_folder else [os.fspath(item)]
        if not names:
            raise ParaboostError(f"{item}: no recordings in it; give audio files, such as WAV, FLAC, MP3 or M4A")
        found.sources += [NamedSource(name, Source(Path(name))) for name in names]
        found.parts.append(len(names))
    if not found.sources:
        raise ParaboostError("no audio was given; give files, folders or a table")
    return found


def has_channels(sources: Iterable[NamedSource]) -> bool:
    return any(item.source.channel is not None for item in sources)


def track_name(name: str, channel: str | None = None) -> str:
    """What a TextGrid is named after: a recording, or one of its channels."""
    if channel is None:
        return name
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}-{channel}{dot}{suffix}" if is_audio(name) else f"{name}-{channel}"


def as_items(items: Any) -> list[Any]:
    """Each a path or a DataFrame."""
    is_one = isinstance(items, str | bytes | os.PathLike) or is_frame(items) or not isinstance(items, Iterable)
    listed = [items] if is_one else list(items)
    for item in listed:
        if not (isinstance(item, str | os.PathLike) or is_frame(item)):
            given = "None" if item is None else f"a value of type {type(item).__name__}"
            raise ParaboostError(
                f"audio: got {given}; give files, folders, a table or a DataFrame with a `file` column"
            )
    return listed


def _as_table(item: Any) -> Table | None:
    if is_frame(item):
        return frame_table(item)
    path = Path(item)
    if os.path.isdir(path):  # noqa: PTH112
        return read_table(path) if is_database(path) else None
    return read_table(path) if path.suffix.lower() in (*TABLE_SUFFIXES, ".scp", ".yaml") else None


def _add_table(table: Table, columns: Choices, found: SourceList) -> None:
    locator, findings = Locator(table.folder), Findings()
    choose(table, columns)
    require_files(table, locator, in_command)
    doubtful = settle_gaps(table, None)
    raise_all(time_questions(table, in_command).values())
    spans, findings.problems = read_spans(table)
    refuse_nameless(table, findings)
    people = same_people(table.cells("speaker"))
    mention_spellings(people, findings)
    names, speakers = table.cells("file"), people.speakers
    paths = {name: locator.candidates(name) or [table.folder / name] for name in dict.fromkeys(names) if name}
    unclear = [f"{name} ({' or '.join(map(str, own[:2]))})" for name, own in paths.items() if len(own) > 1]
    findings.refuse(f"{table.path}: several files fit", unclear, "write the folder and the extension")
    raise_all(findings.problems)
    channels = read_channels(table, channels_of_files(table.folder), in_command, findings)
    sources = [
        NamedSource(name, Source(paths[name][0], *span, channel), speaker)
        for name, span, channel, speaker in zip(names, spans, channels, speakers, strict=True)
        if name and span
    ]
    segments = [named.source for named in sources if named.source.start or named.source.end]
    if misfit := explain_misfit(table, probe_segments(some_of(segments))):
        raise ParaboostError(misfit.problem(table, in_command))
    found.speaker_questions += person_questions(table, speakers, [None] * len(speakers), in_command).values()
    if markers := doubtful.get(table.header("speaker") or ""):
        found.speaker_questions.append(
            f"{table.path}: the speaker {listing(map(repr, markers))} may mean unknown; "
            "empty those cells, or give that speaker another name"
        )
    findings.encoding(table.encoding, "the table")
    found.sources += sources
    found.notes += findings.notes
    found.parts.append(table)
