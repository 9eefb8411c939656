"""Reading a corpus and finding everything that is wrong with it. Every start of the workflow comes through here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paraboost.core import limits
from paraboost.core.clips import Clip
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.fingerprint import digest
from paraboost.core.types import HOP_SECONDS, Source
from paraboost.corpus.clip_events import ClipEvents, read_events, without_background
from paraboost.corpus.clips import CheckedCorpus
from paraboost.corpus.findings import Findings
from paraboost.corpus.formats.feature_files import FeatureFiles, Rows, open_feature_files
from paraboost.corpus.formats.tables import Table, find_column, merge_spellings, read_table
from paraboost.corpus.locating import Locator
from paraboost.corpus.measuring import measure_all
from paraboost.corpus.partitions import check_leaks, read_partitions, read_speakers
from paraboost.corpus.sources import read_spans

if TYPE_CHECKING:
    from paraboost.corpus.settings import Corpus

Clips = dict[int, Clip]  # by row of the table; a row with a problem is left out


def read_corpus(
    corpus: "Corpus", cache: Path | None, shortest_seconds: float | None, threads: int = 1
) -> tuple[CheckedCorpus | None, list[str]]:
    """The corpus without its bad rows, or None if there is no table to read; and every problem, one line each.

    `shortest_seconds` is None where no system needs audio. What is decoded or parsed is remembered under `cache`.
    """
    findings = Findings()
    try:
        table = read_table(corpus.table) if corpus.table else None
        if table is not None:
            table.require("file")
            if not table.lines:
                raise ParaboostError(f"{table.path}: it has headers but no rows; add a row for each clip")
    except ParaboostError as error:
        return None, [str(error)]
    files = open_feature_files(corpus.feature_files, table, cache, findings) if corpus.feature_files else None
    if table is None and files:
        table = files.as_table()
    if table is None:
        return None, findings.problems or ["table: missing; name the table of clips, or `feature_files` with labels"]
    reader = Reader(corpus, table, files, findings)
    if shortest_seconds is None and corpus.feature_files:
        clips = reader.clips_without_audio()
    else:
        clips = reader.measured(reader.located(), cache, threads)
        clips = reader.long_enough(clips, shortest_seconds or 0.0)
    return reader.finished(clips), list(dict.fromkeys(findings.problems))


class Reader:
    """The stages that take a table's rows to clips. Each adds to `findings`, and leaves out the rows it refuses."""

    def __init__(self, corpus: "Corpus", table: Table, files: FeatureFiles | None, findings: Findings) -> None:
        self.corpus, self.table, self.files, self.findings = corpus, table, files, findings
        self.names = table.cells("file")
        self.spans, problems = read_spans(table)
        findings.problems += problems
        nameless = [line for line, name in zip(table.lines, self.names, strict=True) if name is None]
        findings.refuse(f"{table.path}: no file is named on line", nameless, "fill it in or delete the row")
        self.file_rows: Sequence[Rows | None] = [None] * len(self.names)
        if files:
            self.file_rows = files.find(self.names, self.spans, findings)
            self._add_columns(files.clip_labels(self.file_rows))
            infinite = [file.path.name for file in files.files if file.infinite]
            findings.mention("infinite values count as missing in", infinite)
        self.speakers = read_speakers(corpus, table, findings)
        self.partitions = read_partitions(table, self.speakers, findings)

    def _add_columns(self, columns: dict[str, list[str | None]]) -> None:
        self.table.update({name: cells for name, cells in columns.items() if find_column(self.table, name) is None})

    def _clip(self, row: int, source: Source | None, key: str, seconds: float) -> Clip:
        rows = self.file_rows[row]
        size = rows.block.size if rows else 0
        return Clip(self.names[row] or "", source, key, seconds, self.speakers[row], self.partitions[row], size)

    def clips_without_audio(self) -> Clips:
        clips = {}
        for row, (name, span, rows) in enumerate(zip(self.names, self.spans, self.file_rows, strict=True)):
            if name and span and rows:
                source = None if span == (None, None) else Source(Path(name), *span)
                clips[row] = self._clip(row, source, rows.block.digest, round(rows.block.size * HOP_SECONDS, 6))
            elif name and self.files is None:  # the files are unreadable, but the labels can still be checked
                clips[row] = self._clip(row, None, str(row), HOP_SECONDS)
        places = {row: (id(rows.file), rows.block) for row, rows in enumerate(self.file_rows) if rows}
        repeats = self._repeats(places)
        return {row: clip for row, clip in clips.items() if row not in repeats}

    def located(self) -> dict[int, Source]:
        folder = self.corpus.audio or self.table.path.parent
        locator = Locator(folder)
        candidates = {name: locator.candidates(name) for name in dict.fromkeys(self.names) if name}
        lines = dict(zip(self.names[::-1], self.table.lines[::-1], strict=True))
        missing = [f"{name} (line {lines[name]})" for name, paths in candidates.items() if not paths]
        cure = "mend or delete those rows, or set `audio` to the folder that `file` is relative to"
        self.findings.refuse(f"{self.table.path}: no audio under {folder} for", missing, cure)
        unclear = [f"{name} ({' or '.join(map(str, paths[:2]))})" for name, paths in candidates.items() if paths[1:]]
        self.findings.refuse(f"{self.table.path}: several files fit", unclear, "write the folder and the extension")
        self.findings.mention("files were found in another folder than the table says", locator.moved)
        sources = {
            row: Source(candidates[name][0], *span)
            for row, (name, span) in enumerate(zip(self.names, self.spans, strict=True))
            if name and span and len(candidates[name]) == 1
        }
        repeats = self._repeats({row: (os.path.normpath(s.path), s.start or 0, s.end) for row, s in sources.items()})
        return {row: source for row, source in sources.items() if row not in repeats}

    def _repeats(self, places: Mapping[int, object]) -> set[int]:
        """The rows that list a clip again. Those that contradict its first row are a problem."""
        placing = {find_column(self.table, name) for name in ("file", "start", "end", "partition")}
        firsts: dict[object, int] = {}
        pairs = [(first, row) for row, place in places.items() if (first := firsts.setdefault(place, row)) != row]
        if not pairs:
            return set()
        columns = {name: merge_spellings(cells) for name, cells in self.table.items() if name not in placing}
        columns["partition"] = self.partitions
        conflicts, copies = [], []
        for first, row in pairs:
            where = f"lines {self.table.lines[first]} and {self.table.lines[row]}"
            differing = [f"{name} {c[first]!r} and {c[row]!r}" for name, c in columns.items() if c[first] != c[row]]
            if differing:
                conflicts.append(f"{self.names[row]} ({where}: {listing(differing)})")
            else:
                copies.append(f"{self.names[row]} ({where})")
        self.findings.refuse(f"{self.table.path}: listed twice with different labels", conflicts, "keep one row each")
        self.findings.mention("rows that are listed twice count once", copies)
        return {row for _, row in pairs}

    def measured(self, sources: dict[int, Source], cache: Path | None, threads: int) -> Clips:
        memory = cache and cache / "audio" / f"{digest(str(self.table.path), str(self.corpus.audio))}.json"
        clips, errors = {}, []
        for (row, source), found in zip(
            sources.items(), measure_all([*sources.values()], memory, threads), strict=True
        ):
            if isinstance(found, ParaboostError):
                errors.append((source if str(found).startswith(str(source)) else source.path, found))
            elif self.file_rows[row] or not self.files:
                clip = self._clip(row, source, found.digest, found.seconds)
                clips[row] = replace(clip, silent=True) if found.silent else clip
        self.findings.refuse_alike(list(dict(errors).items()))
        return clips

    def long_enough(self, clips: Clips, shortest: float) -> Clips:
        rate = self.corpus.rate
        short = {row: c for row, c in clips.items() if round(c.seconds * rate) < max(1, round(shortest * rate))}
        offenders = [f"{clip.source} ({clip.seconds:.4g} s)" for clip in short.values()]
        self.findings.refuse(f"shorter than the {shortest:g} s that the features need", offenders, "leave them out")
        return {row: clip for row, clip in clips.items() if row not in short}

    def finished(self, by_row: Clips) -> CheckedCorpus:
        clips = list(by_row.values())
        self.findings.mention("digital silence", [clip.name for clip in clips if clip.silent])
        check_leaks(clips, self.corpus.allow_shared_speakers, self.findings)
        events = self._events(by_row)
        return CheckedCorpus(
            clips,
            self._columns(list(by_row)),
            events=None if events is None else [found or [] for found in events],
            unlabelled=frozenset(index for index, found in enumerate(events or []) if found is None),
            files_digest=self.files.digest() if self.files else None,
            files_width=len(self.files.features) if self.files else 0,
            files_hold_frames=bool(self.files and self.files.frames),
            notes=self.findings.notes,
        )

    def _columns(self, rows: list[int]) -> dict[str, list[str | None]]:
        file = find_column(self.table, "file")
        columns = {name: cells if name == file else merge_spellings(cells) for name, cells in self.table.items()}
        for name, cells in [("speaker", self.speakers), ("partition", self.partitions)]:
            if any(cells):
                columns[find_column(columns, name) or name] = cells
        return {name: [cells[row] for row in rows] for name, cells in columns.items()}

    def _events(self, clips: Clips) -> ClipEvents | None:
        if self.corpus.events:
            events = read_events(self.corpus.events, self.corpus.tier, list(clips.values()), self.findings)
        elif self.files and (framed := self.files.frame_events([rows for at in clips if (rows := self.file_rows[at])])):
            kept = without_background([found or [] for found in framed])
            events = [None if found is None else each for found, each in zip(framed, kept, strict=True)]
        else:
            return None
        labels = sorted({event.label for found in events for event in found or []})
        if self.corpus.events and len(labels) >= limits.CLASSES:
            subject = f"{self.corpus.events}: {len(labels)} kinds of event, and the limit is {limits.CLASSES} classes"
            self.findings.refuse(subject, labels, "merge some, or choose another `tier`")
        return events
