"""The choices that go into a new config."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.class_words import class_to_detect
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, merge_spellings
from paraboost.ingest.formats.tables import Table, read_table
from paraboost.ingest.init import columns
from paraboost.ingest.init.name_fields import Candidate
from paraboost.ingest.init.speakers import find_speakers
from paraboost.ingest.init.survey import Survey
from paraboost.ingest.init.targets import Target, find_targets
from paraboost.ingest.init.written_table import describe_partitions, draw_partitions
from paraboost.ingest.settings import Corpus
from paraboost.ingest.table import lookalikes
from paraboost.ingest.table.gaps import markers_in, settle_gaps
from paraboost.ingest.table.rows import CorpusFiles, TableRows
from paraboost.ingest.table.sheet import join_sheet
from paraboost.ingest.table.spans import probe_segments
from paraboost.ingest.table.speakers import same_people

_LONG_RECORDING_SECONDS = 60
_SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_LARGEST_SHEET_BYTES = 2**22
_MOST_SHEETS_TRIED = 20


class FeatureAdvice(NamedTuple):
    """Which feature sets to write. Their costs are known only to a layer above this one."""

    for_clips: list[str]
    for_events: list[str]
    costs: Callable[[list[str], float], list[str]]  # lines for the user, from the sets and the seconds of audio


class Draft:
    """Each choice adds a line or a question to the survey. Later choices rest on earlier ones."""

    def __init__(self, found: Survey, advice: FeatureAdvice | None) -> None:
        self.found, self.table, self.lines = found, found.table, found.lines
        self.doubtful = settle_gaps(self.table, None)
        columns.choose_times(found)
        if found.target is None:  # a folder's table has its speakers already
            columns.choose_speaker_column(found)
        self.fold_columns = columns.choose_partition_column(found)
        self.pattern: Candidate | None = None
        self.offered_patterns: list[Candidate] = []
        self.sheet: Path | None = None
        self.offered_missing: list[str] = []
        self.folds: str | None = None
        self.joined = self.table  # with the sheet's columns, which the user's table must not gain
        if not any(self.speakers):
            self.pattern, self.offered_patterns = find_speakers(found, self._targets())
        self._choose_sheet()
        self._choose_task()
        self._choose_cutting_and_features(advice)
        self._choose_split()
        self._choose_positive()  # last, since its question holds nothing else up

    @property
    def speakers(self) -> Cells:
        if self.pattern is None:
            return same_people(self.table.cells("speaker")).speakers
        found = iter(self.pattern.speakers)
        return [name and next(found) for name in self.table.cells("file")]

    def _targets(self) -> list[Target]:
        targets = [target for target in find_targets(self.joined) if target.column not in self.fold_columns]
        return sorted(targets, key=lambda target: target.column != self.found.target)

    def _choose_sheet(self) -> None:
        """A table beside this one, with no files in it and a row for each of the speakers."""
        speakers = self.speakers
        beside = sorted(self.table.path.parent.iterdir()) if self.table.path.is_file() and any(speakers) else []
        paths = [path for path in beside if path.suffix.lower() in _SHEET_SUFFIXES and path != self.table.path]
        joins = {path: table for path in paths[:_MOST_SHEETS_TRIED] if (table := self._joined_with(path, speakers))}
        if len(joins) == 1:
            ((self.sheet, self.joined),) = joins.items()
            self.lines.append(f"sheet: {self.sheet} adds {listing(h for h in self.joined if h not in self.table)}")
        elif joins:
            self.lines.append(f"sheet: {listing(joins)} each describe the speakers; name one with `sheet` to join it")

    def _joined_with(self, path: Path, speakers: Cells) -> Table | None:
        joined, findings = Table(self.table, self.table.path, self.table.lines), Findings()
        joined.choices = self.table.choices
        try:
            sheet = read_table(path) if path.stat().st_size <= _LARGEST_SHEET_BYTES else None
            if sheet is None or sheet.header("file") or sheet.header("partition"):
                return None
            settle_gaps(sheet, None)
            join_sheet(joined, sheet, speakers, findings)
        except (ParaboostError, OSError):
            return None
        added = [cells for header, cells in joined.items() if header not in self.table]
        covers_most = any(2 * cells.count(None) < len(cells) for cells in added)
        return joined if covers_most and not findings.problems else None

    def _choose_task(self) -> None:
        targets = self._targets()
        beside = (self.table.path.with_name(f"events{suffix}") for suffix in (".csv", ".tsv", ".xlsx", ".mlf"))
        events = next((path for path in beside if path != self.table.path and path.is_file()), None)
        self.events = events if not targets or targets[0].is_a_last_resort else None
        if not (targets or self.events):
            raise ParaboostError(
                f"{self.table.path}: none of {listing(self.table)} holds labels, with two or more classes and two or "
                "more clips a class on average; add such a column, or put an events.csv beside the table"
            )
        self.target = None if self.events else targets.pop(0)
        self.others = [target.column for target in targets]
        self.labels: Cells = merge_spellings(self.joined[self.target.column]) if self.target else []
        speakers = self.speakers
        self.by_speaker = bool(self.target) and all(speakers) and lookalikes.is_within(speakers, self.labels)
        self.lines.append(
            f"task: {self.target.column!r}, {self.target.describe()}"
            if self.target
            else f"task: the events in {self.events}"
        )
        if self.by_speaker:
            self.lines.append("unit: speaker, since each speaker has one label; each gets one decision")
        if self.others:
            self.lines.append(f"other possible targets: {listing(self.others)}")

    def _choose_positive(self) -> None:
        classes = self.target.classes if self.target else []
        self.positive = class_to_detect(*classes) if len(classes) == 2 else None
        if self.positive:
            self.lines.append(f"positive: {self.positive!r}, by its name; sensitivity is this class's recall")
        elif len(classes) == 2:
            self.found.questions.append(
                f"is {classes[0]!r} or {classes[1]!r} the class to detect? Uncomment its `positive` in the config to "
                "get sensitivity and specificity; without it, each class's recall is given by name"
            )

    def _choose_cutting_and_features(self, advice: FeatureAdvice | None) -> None:
        sampled = probe_segments(columns.sampled_sources(self.found))
        seconds = [(each.source.end or each.file_seconds) - (each.source.start or 0) for each in sampled] or [0.0]
        self.is_long = self.target is not None and median(seconds) > _LONG_RECORDING_SECONDS
        if self.is_long:
            self.lines.append(
                f"segment: pauses, since a recording lasts about {median(seconds) / 60:.0f} min; "
                "if others talk in them too, add `turns`"
            )
        self.features = [] if advice is None else advice.for_clips if self.target else advice.for_events
        if advice is not None:
            self.lines += advice.costs(self.features, mean(seconds) * len(self.table.lines))

    def settings(self) -> Corpus:
        """The corpus as the config will give it, but for where its table lies and how it is cut."""
        keys = {"audio": self.found.audio, "columns": self.table.choices, "missing": self.missing}
        return Corpus.model_validate(keys | {"speaker_pattern": self.pattern and self.pattern.pattern})

    @property
    def missing(self) -> list[str] | None:
        """Our own table is written without quotes, so the config must say that an `NA` in it is a label."""
        is_text = self.table.marks_gaps and not self.found.as_given and any(map(markers_in, self.table.values()))
        return [] if is_text else None

    def _choose_split(self) -> None:
        found, findings = self.found, Findings()
        if any(self.table.cells("partition")):
            self.lines.append("split: the partitions given")
        elif self.fold_columns:
            self.folds, *spare = self.fold_columns
            self.table.choices = {**self.table.choices, **dict.fromkeys(spare)}
            self.lines.append(f"split: the folds in the column {self.folds!r}")
        elif not any(self.speakers):
            found.questions.append("who speaks? Uncomment one of the choices in the config, or add a `speaker` column")
        try:
            listed = TableRows(self.settings(), CorpusFiles(self.table, doubtful=self.doubtful), findings)
            listed.check_for_training()
        except ParaboostError:  # it has been asked already which columns are the times
            return
        self._ask_what_check_would(listed)
        has_split = self.folds or any(self.table.cells("partition"))
        if not (has_split or found.questions):
            self.lines.append(self._draw_split(listed))
            found.questions += findings.problems  # with the audio, which has now been read

    def _ask_what_check_would(self, listed: TableRows) -> None:
        found = self.found
        used = [header for header in (self.folds, self.target and self.target.column) if header]
        settled = {*used, *(header for _, header, _ in found.offered_columns)}
        unused = {header: question for header, question in listed.questions.items() if header not in settled}
        found.offered_columns += [(header, None, "if it is of no account") for header in unused]
        in_doubt = [header for header in (*used, self.table.header("speaker")) if header in self.doubtful]
        self.offered_missing = sorted({marker for header in in_doubt for marker in self.doubtful[str(header)]})
        doubts = [listed.doubts[header] for header in used if header in listed.doubts]
        found.questions += dict.fromkeys([*listed.findings.problems, *unused.values(), *doubts])

    def _draw_split(self, listed: TableRows) -> str:
        classes = self.labels if self.target and self.target.classes else [None] * len(self.table.lines)
        try:
            partitions = draw_partitions(listed, classes)
        except ParaboostError as error:
            return f"split: none could be made, as {error}"
        self.table[self.table.header("partition") or "partition"] = partitions
        self.found.as_given = False
        return f"split: {describe_partitions(partitions)} clips, with no speaker on two sides"
