"""A corpus's table, with everything that can be known of its rows before any audio is opened."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.core.words import Phrase, in_config
from paraboost.corpus.clips import Clip
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, Renaming, cased_key, find_column, merge_spellings, suggest_header
from paraboost.ingest.formats.feature_files import FeatureFiles, Rows, open_feature_files
from paraboost.ingest.formats.tables import Table, read_table
from paraboost.ingest.formats.text import mention_encoding
from paraboost.ingest.locating import Locator
from paraboost.ingest.table import questions
from paraboost.ingest.table.channels import channels_of_files, read_channels
from paraboost.ingest.table.file_names import file_columns, match_loosely
from paraboost.ingest.table.gaps import as_missing, gap_question, markers_in, settle_gaps
from paraboost.ingest.table.lookalikes import is_within, lists_files_again
from paraboost.ingest.table.opening import refuse_nameless, require_files
from paraboost.ingest.table.partitions import read_partitions
from paraboost.ingest.table.roles import CLIP_ROLES, SETTINGS, choose, kept_features
from paraboost.ingest.table.sheet import join_sheet
from paraboost.ingest.table.spans import read_spans
from paraboost.ingest.table.speakers import read_speakers

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus


@dataclass
class CorpusFiles:
    """The files that a corpus's keys name, read but not yet joined."""

    table: Table
    sheet: Table | None = None
    features: FeatureFiles | None = None
    doubtful: dict[str, list[str]] = field(default_factory=dict)  # by header, cells such as `NA`

    def channels(self, corpus: "Corpus", phrase: Phrase, findings: Findings) -> list[int | None]:
        """Each row's channel. Raises where that is in doubt."""
        in_audio, features = channels_of_files(corpus.audio or self.table.folder), self.features
        in_features = features.count_channels(self.table.cells("file")) if features else {}
        return read_channels(self.table, lambda name: in_features.get(name) or in_audio(name), phrase, findings)


def open_corpus(
    corpus: "Corpus", cache: Path | None, findings: Findings, phrase: Phrase = in_config, table: Table | None = None
) -> CorpusFiles:
    """`table` stands in for the corpus's. Raises if there is no table to go on with."""
    if table is None and corpus.table:
        table = read_table(corpus.table)
    has_table = table is not None
    sheet = read_table(corpus.sheet) if corpus.sheet else None
    features = None
    if corpus.feature_files:
        no_labels = {*SETTINGS, *kept_features(corpus.columns)}
        named = [header or name for name, header in corpus.columns.items() if name not in no_labels]
        labels = [*(table or ()), *(sheet or ()), *named]
        features = open_feature_files(corpus.feature_files, labels, cache, findings, corpus.columns.get("file"))
    if table is None and features:
        table = features.as_table()
    if table is None:
        raise_all(findings.problems)
        raise ParaboostError("table: missing; name the table of clips, or `feature_files` with labels")
    # The other choices may name columns that the feature files or the sheet are yet to bring.
    later = [*(features.label_columns if features else ()), *(sheet or ())]
    choices = {role: header for role, header in corpus.columns.items() if has_table or role != "file"}
    choose(table, choices, more_headers=later, features=features.features if features else ())
    require_files(table, Locator(corpus.audio or table.folder), phrase)
    mention_encoding(table.encoding, "the table", findings)
    if kept := kept_features(choices):
        findings.remark(f"the features include {listing(kept)}, which may not measure the voice")
    headers = [*table, *later]
    raise_all(
        f"relabel: there is no column {name!r}; {suggest_header(name, headers)}"
        for name in corpus.relabel
        if find_column(headers, name) is None
    )
    # Columns that the feature files bring are renamed once they have been joined.
    _relabel(table, corpus, findings)
    if sheet is not None:
        _relabel(sheet, corpus, findings)
    doubtful = settle_gaps(table, corpus.missing)
    if sheet is not None:
        mention_encoding(sheet.encoding, "the sheet", findings)
        doubtful |= settle_gaps(sheet, corpus.missing)
    return CorpusFiles(table, sheet, features, doubtful)


def _relabel(table: Table, corpus: "Corpus", findings: Findings) -> None:
    for name, new_names in corpus.relabel.items():
        if (header := find_column(table, name)) is None:
            continue
        renaming, cells = Renaming(new_names), set(filter(None, table[header]))
        found = set(map(renaming.key, cells))
        absent = [repr(old) for old in new_names if renaming.key(old) not in found]
        findings.mention(f"`relabel` names values that the column {header!r} lacks", absent, "value", weakens=False)
        renamed = {cell: renaming(cell) or None for cell in cells}
        table[header] = [cell and renamed[cell] for cell in table[header]]


class TableRows:
    """Each step adds to `findings`, and raises only if going on would bury the cause under its effects."""

    def __init__(self, corpus: "Corpus", files: CorpusFiles, findings: Findings, phrase: Phrase = in_config) -> None:
        """`phrase` words a choice of columns for the user of a config, or of a command."""
        self.corpus = corpus
        self.table = files.table
        self.features = files.features
        self.findings = findings
        self.phrase = phrase
        self.names = self.table.cells("file")
        self.questions = questions.time_questions(self.table, phrase)
        if lists_files_again(self.table):
            raise_all(self.questions.values())  # else each segment would be called a contradiction of the first
        self.spans, problems = read_spans(self.table)
        findings.problems += problems
        refuse_nameless(self.table, findings)
        self.channels: list[int | None] = [None] * len(self.names)
        try:
            self.channels = files.channels(corpus, phrase, findings)
        except ParaboostError as error:
            findings.problems.append(str(error))
            self.spans = [None] * len(self.names)  # no row can be placed, and its other side would contradict it
        self.feature_rows: Sequence[Rows | None] = [None] * len(self.names)
        self.doubtful = files.doubtful | self._join_feature_files()
        self.speakers, self.spellings = read_speakers(corpus, self.table, findings)
        # The sheet's columns are properties of speakers, and never speakers.
        self._without_sheet = Table(self.table, self.table.path)
        self._without_sheet.choices = self.table.choices
        if files.sheet is not None:
            self._join_sheet(files.sheet)
        self.partitions = read_partitions(self.table, self.speakers, Findings())
        self.doubts: dict[str, str] = {}

    def check_for_training(self) -> None:
        """What matters only where the rows are to be split: partitions, and who is who."""
        findings = self.findings
        read_partitions(self.table, self.speakers, findings)
        self.doubts = {header: gap_question(header, markers) for header, markers in self.doubtful.items()}
        if (header := self.table.header("speaker")) in self.doubts:
            findings.problems.append(f"{self.table.path}: {self.doubts[header]}")
        self._mention_markers_kept()
        self._ask_about_people(self._without_sheet)
        self.questions |= questions.split_questions(self.table, self.partitions, findings)

    def speaker_questions(self) -> list[str]:
        """Why a command cannot trust the speakers: say, a column `patient_id` that is neither used nor dismissed."""
        no_partitions: Cells = [None] * len(self.speakers)
        asked = list(
            questions.person_questions(self._without_sheet, self.speakers, no_partitions, self.phrase).values()
        )
        if markers := self.doubtful.get(self.table.header("speaker") or ""):
            asked.append(
                f"{self.table.path}: the speaker {listing(map(repr, markers))} may mean unknown; "
                "empty those cells, or give that speaker another name"
            )
        return asked

    def _join_feature_files(self) -> dict[str, list[str]]:
        if not self.features:
            return {}
        self.feature_rows = self.features.find(self.names, self.spans, self.channels, self.findings)
        labels = self.features.clip_labels(self.feature_rows)
        new = Table(
            {name: cells for name, cells in labels.items() if find_column(self.table, name) is None}, self.table.path
        )
        _relabel(new, self.corpus, self.findings)
        doubtful = settle_gaps(new, self.corpus.missing)
        self.table.update(new)
        return doubtful

    def _join_sheet(self, sheet: Table) -> None:
        try:
            join_sheet(self.table, sheet, self.speakers, self.findings)
        except ParaboostError as error:
            self.findings.problems.append(str(error))

    def _mention_markers_kept(self) -> None:
        settled = self.table.keys() - self.doubts.keys() if self.corpus.missing is None else set()
        for header, cells in self.table.items():
            if header in settled and (markers := markers_in(cells)):
                self.findings.remark(
                    f"{listing(map(repr, markers))} in the column {header!r} is read as a value; "
                    f"`{as_missing(markers)}` makes it unknown",
                    weakens=False,
                )

    def _ask_about_people(self, table: Table) -> None:
        asked = questions.person_questions(table, self.speakers, self.partitions, in_config)
        for header, question in asked.items():
            # Even a task that only groups its scores by such a column would be scored on voices that it has heard.
            leaks = not (is_within(table[header], self.partitions) or self.corpus.allow_shared_speakers)
            if leaks:
                self.findings.problems.append(question)
            else:
                self.questions[header] = question
        if asked or any(self.speakers) or self.corpus.speakers or self.corpus.speaker_pattern:
            return
        self.questions |= questions.id_questions(table, self.partitions)
        # A task refuses to make a split of its own from these, and unknown speakers are a weakness of their own.
        self.findings.remark(
            "no speakers are given, so the split could not be checked for shared speakers", weakens=False
        )

    def located(self, *, keep_missing: bool = False) -> list[Clip]:
        """A clip for each row whose file is there. One that is kept though missing is named when it is read."""
        locator = Locator(self.corpus.audio or self.table.folder)
        candidates = {name: locator.candidates(name) for name in dict.fromkeys(self.names) if name}
        lines = dict(zip(self.names[::-1], self.table.lines[::-1], strict=True))
        missing = [name for name, paths in candidates.items() if not paths]
        if keep_missing and len(missing) < max(2, len(candidates)):
            candidates |= {name: [locator.folder / name] for name in missing}
        elif missing:
            key = "`audio`" if self.phrase is in_config else "--audio"
            cure = f"mend or delete those rows, or set {key} to the folder that `file` is relative to"
            cure = (self._other_way_to_files(locator) if 2 * len(missing) > len(candidates) else None) or cure
            offenders = [f"{name} (line {lines[name]})" for name in missing]
            self.findings.refuse(f"{self.table.path}: no audio under {locator.folder} for", offenders, cure)
        unclear = [f"{name} ({' or '.join(map(str, paths[:2]))})" for name, paths in candidates.items() if paths[1:]]
        self.findings.refuse(f"{self.table.path}: several files fit", unclear, "write the folder and the extension")
        self.findings.mention(
            "files were found in another folder than the table says", locator.moved, "file", weakens=False
        )
        self.findings.mention(
            "files were found without the prefix of their upload", locator.renamed, "file", weakens=False
        )
        return [
            self.clip(row, Source(candidates[name][0], *span, self.channels[row]))
            for row, (name, span) in enumerate(zip(self.names, self.spans, strict=True))
            if name and span and len(candidates[name]) == 1
        ]

    def clip(self, row: int, source: Source | None) -> Clip:
        return Clip(str(self.names[row]), source, speaker=self.speakers[row], partition=self.partitions[row], row=row)

    def once_each(self, clips: list[Clip]) -> list[Clip]:
        """Without the rows that list a clip again."""
        # With turns and no tier, each talker of one recording may have a row.
        by_talker = self.corpus.turns and not self.corpus.tier
        places = {
            clip.row: (
                os.path.normpath(clip.audio.path),
                clip.start or 0,
                clip.end,
                clip.channel,
                by_talker and clip.speaker,
            )
            for clip in clips
        }
        repeats = self.repeats(places)
        return [clip for clip in clips if clip.row not in repeats]

    def _other_way_to_files(self, locator: Locator) -> str | None:
        if others := file_columns(self.table, Locator(locator.folder)):
            return f"the column {others[0]!r} names recordings, so give {self.phrase({'file': others[0]})}"
        if matched := match_loosely(self.names, locator):
            name, file = next(iter(matched.items()))
            return (
                f"the files are named otherwise, as {file} for {name}: `paraboost init` writes a table that fits them"
            )
        return None

    def repeats(self, places: Mapping[int, object]) -> set[int]:
        """The rows that list a clip again. Those that contradict its first row are a problem."""
        firsts: dict[object, int] = {}
        pairs = [(first, row) for row, place in places.items() if (first := firsts.setdefault(place, row)) != row]
        if not pairs:
            return set()
        placing = {self.table.header(role) for role in ("file", "start", "end", "duration", "partition", "speaker")}
        labels = [header for header in self.table if header not in placing and not self.table.dismisses(header)]
        columns = {header: merge_spellings(self.table[header]) for header in labels}
        columns |= {"speaker": self.speakers, "partition": self.partitions}
        conflicts, copies = [], []
        for first, row in pairs:
            where = f"lines {self.table.lines[first]} and {self.table.lines[row]}"
            differing = [f"{name} {c[first]!r} and {c[row]!r}" for name, c in columns.items() if c[first] != c[row]]
            if differing:
                conflicts.append(f"{self.names[row]} ({where}: {listing(differing)})")
            else:
                copies.append(f"{self.names[row]} ({where})")
        cure = (
            "keep one row each; or, if they are segments, name their times with `columns: {start: A, end: B}`; "
            "or dismiss a column that is no label with `columns: {C: null}`"
        )
        self.findings.refuse(f"{self.table.path}: listed twice with different labels", conflicts, cure)
        self.findings.mention("rows that are listed twice count once", copies, "row", weakens=False)
        return {row for _, row in pairs}

    def roles(self) -> dict[str, str]:
        """The key of `columns` for each role that some column has."""
        found = {role: header for role in CLIP_ROLES if (header := self.table.header(role))}
        derived = [("speaker", self.speakers), ("partition", self.partitions)]
        return {role: role for role, cells in derived if any(cells)} | found

    def columns(self, rows: Sequence[int]) -> dict[str, Cells]:
        """The cells of these rows, with each label written in one way but for its case, which a task may need."""
        roles = self.roles()
        labels = (header for header in self.table if header != roles["file"])
        columns = {header: merge_spellings(self.table[header], cased_key) for header in labels}
        for role, cells in [("speaker", self.speakers), ("partition", self.partitions)]:
            if any(cells):
                columns[roles[role]] = cells
        columns[roles["file"]] = self.names
        return {header: [columns[header][row] for row in rows] for header in dict.fromkeys([*self.table, *columns])}
