"""The one reader: from a corpus, or the files, folders and tables that a command is given, to a table of clips.

`TableRows` reads every table in the same way. The three functions here differ only in how much they ask of its rows.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, collecting, raise_all
from paraboost.core.types import HOP_SECONDS, Source
from paraboost.core.words import Phrase, in_command, in_config
from paraboost.corpus.clips import Clip, ClipTable
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, cased_key, merge_spellings
from paraboost.ingest.audio_clips import AudioClips
from paraboost.ingest.cutting import cut_turns
from paraboost.ingest.events.clip_events import ClipEvents, read_events, without_background
from paraboost.ingest.formats.frames import is_frame
from paraboost.ingest.formats.tables import TABLE_SUFFIXES, Table, frame_table, is_database, read_table
from paraboost.ingest.locating import files_under
from paraboost.ingest.table.partitions import check_leaks
from paraboost.ingest.table.rows import TableRows, open_corpus
from paraboost.ingest.table.spans import WHOLE, explain_misfit, probe_segments, some_of
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus

Keys = Mapping[str, Any]  # of a corpus, as in a config


def read_corpus(
    corpus: "Corpus", cache: Path | None, shortest_seconds: float | None, threads: int = 1
) -> tuple[ClipTable | None, list[str]]:
    """To train on: the corpus without its bad rows, or None if its table cannot be used; and every problem.

    `shortest_seconds` is None where no system needs audio. What is decoded or parsed is remembered under `cache`.
    """
    findings, table = Findings(), None
    with collecting(findings.problems):
        listed = _listed(corpus, None, cache, findings, in_config)
        listed.check_for_training()
        clips = _measured(listed, cache, shortest_seconds, threads)
        check_leaks(clips, listed.spellings, corpus.allow_shared_speakers, findings)
        table = _table(listed, clips, _events(listed, clips))
    return table, list(dict.fromkeys(findings.problems))


def read_test_clips(item: Any, keys: Keys, shortest_seconds: float | None) -> ClipTable:
    """To score a model on: read as for training, but with no split to check. Any bad row is an error."""
    listed = _for_a_command(item, keys, None)
    clips = _measured(listed, None, shortest_seconds, available_cores())
    table = _table(listed, clips, _events(listed, clips))
    raise_all([*listed.findings.problems, *listed.speaker_questions()])
    return table


def read_clips(items: Any, keys: Keys | None = None) -> ClipTable:
    """To predict, extract or cut: the recordings in files, folders, tables and DataFrames, and nothing decoded.

    Every row stays, even one whose file is missing, so that reading it names it and the others go ahead.
    `turns` are cut here. `segment` takes long, and is left to `cutting.cut_pieces`.
    """
    keys = keys or {}
    tables = [_recordings_in(item, keys) for item in as_items(items)]
    if not any(table.clips for table in tables):
        raise ParaboostError("no audio was given; give files, folders or a table")
    table = tables[0] if len(tables) == 1 else _end_to_end(tables)
    if not keys.get("turns"):
        return table
    findings = Findings()
    pieces = cut_turns(table.clips, Path(keys["turns"]), keys.get("tier"), findings)
    raise_all(findings.problems)
    places = {clip.row: place for place, clip in enumerate(table.clips)}
    columns = {header: [cells[places[piece.row]] for piece in pieces] for header, cells in table.columns.items()}
    return replace(table, clips=pieces, columns=columns)


def read_feature_clips(keys: Keys, cache: Path | None = None, *, settled: bool = False) -> ClipTable:
    """As `read_clips`, for a corpus's `feature_files` in place of its audio. A run has `settled` all questions."""
    listed = _for_a_command(None, keys, cache, settled=settled)
    clips = _clips_without_audio(listed)
    raise_all(listed.findings.problems)
    return replace(_table(listed, clips), speaker_questions=listed.speaker_questions())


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


def _listed(corpus: "Corpus", table: Table | None, cache: Path | None, findings: Findings, phrase: Phrase) -> TableRows:
    if corpus.feature_files and (corpus.turns or corpus.segment):
        raise ParaboostError("`segment` and `turns` cut audio, and cannot cut `feature_files`; remove one of them")
    return TableRows(corpus, open_corpus(corpus, cache, findings, phrase, table), findings, phrase)


def _for_a_command(item: Any, keys: Keys, cache: Path | None, *, settled: bool = False) -> TableRows:
    from paraboost.ingest.settings import Corpus  # pydantic is slow to import, and plain files need none

    table = item if item is None or isinstance(item, Table) else _as_table(item)
    if item is not None and table is None:
        raise ParaboostError(f"{item}: this is not a table; give one with a column `file` and the labels")
    corpus = Corpus.model_validate({**keys, "speakers": "unknown"})
    listed = _listed(corpus, table, cache, Findings(), in_command)
    if not settled:  # they are about times. In a run, a task that uses such a column settles them
        raise_all(listed.questions.values())
    return listed


def _recordings_in(item: Any, keys: Keys) -> ClipTable:
    if (table := _as_table(item)) is None:
        is_folder = os.path.isdir(item)  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        names = [str(file) for file in files_under(Path(item))] if is_folder else [os.fspath(item)]
        if not names:
            raise ParaboostError(f"{item}: no recordings in it; give audio files, such as WAV, FLAC, MP3 or M4A")
        return ClipTable([Clip(name, Source(Path(name)), row=row) for row, name in enumerate(names)])

    listed = _for_a_command(table, keys, None)
    clips = listed.located(keep_missing=True)
    raise_all(listed.findings.problems)
    segments = [clip.audio for clip in clips if clip.start or clip.end]
    if misfit := explain_misfit(table, probe_segments(some_of(segments))):
        raise ParaboostError(misfit.problem(table, in_command))
    return replace(_table(listed, clips), speaker_questions=listed.speaker_questions())


def _end_to_end(tables: list[ClipTable]) -> ClipTable:
    """A column that some of the tables lack is empty in their rows."""
    clips = [clip._replace(row=row) for row, clip in enumerate(chain.from_iterable(table.clips for table in tables))]
    columns: dict[str, Cells] = {}
    for name in dict.fromkeys(header for table in tables for header in table.columns):
        cells: Cells = []
        for table in tables:
            header = table.header(name)
            cells += [None] * len(table.clips) if header is None else table.columns[header]
        columns[name] = merge_spellings(cells, cased_key)
    return ClipTable(
        clips,
        columns,
        notes=[note for table in tables for note in table.notes],
        speaker_questions=[question for table in tables for question in table.speaker_questions],
    )


def _measured(listed: TableRows, cache: Path | None, shortest_seconds: float | None, threads: int) -> list[Clip]:
    if shortest_seconds is None and listed.corpus.feature_files:
        return _clips_without_audio(listed)
    clips = AudioClips(listed, cache, threads).read(shortest_seconds or 0.0)
    silent = list(dict.fromkeys(clip.name for clip in clips if clip.silent))
    listed.findings.mention("digital silence", silent, "recording")
    return clips


def _clips_without_audio(listed: TableRows) -> list[Clip]:
    clips = []
    for row, (name, span, rows) in enumerate(zip(listed.names, listed.spans, listed.feature_rows, strict=True)):
        if name and span and rows and listed.features:
            channel = listed.channels[row]
            source = None if span == WHOLE and channel is None else Source(Path(name), *span, channel)
            seconds = round(rows.block.size * HOP_SECONDS, 6)
            recording = listed.features.recording(rows)
            clips.append(
                listed.clip(row, source)._replace(digest=rows.block.digest, seconds=seconds, recording=recording)
            )
        elif name and listed.features is None:  # the files are unreadable, but the labels can still be checked
            clips.append(listed.clip(row, None)._replace(digest=str(row), seconds=HOP_SECONDS))
    repeats = listed.repeats({row: (id(rows.file), rows.block) for row, rows in enumerate(listed.feature_rows) if rows})
    return [clip for clip in clips if clip.row not in repeats]


def _table(listed: TableRows, clips: list[Clip], events: ClipEvents | None = None) -> ClipTable:
    if events is not None:
        clips = [clip._replace(events=found) for clip, found in zip(clips, events, strict=True)]
    table = ClipTable(
        clips,
        listed.columns([clip.row for clip in clips]),
        listed.roles(),
        has_events=events is not None,
        notes=listed.findings.notes,
        open_questions=listed.questions,
        doubts=listed.doubts,
    )
    if not listed.features:
        return table
    return replace(
        table,
        feature_names=listed.features.features,
        features={row: rows.values() for row, rows in enumerate(listed.feature_rows) if rows},
        features_digest=listed.features.digest(),
        features_are_frames=bool(listed.features.frames),
    )


def _events(listed: TableRows, clips: list[Clip]) -> ClipEvents | None:
    corpus, features = listed.corpus, listed.features
    if corpus.events is None:
        framed = features and features.frame_events([rows for clip in clips if (rows := listed.feature_rows[clip.row])])
        if not framed:
            return None
        kept = without_background([found or [] for found in framed])
        return [None if found is None else each for found, each in zip(framed, kept, strict=True)]
    events = read_events(corpus, clips, listed.findings)
    labels = sorted({event.label for found in events for event in found or []})
    if len(labels) >= limits.CLASSES:
        subject = f"{corpus.events}: {len(labels)} kinds of event, and the limit is {limits.CLASSES} classes"
        listed.findings.refuse(subject, labels, "merge some, or choose another `tier`")
    return events
