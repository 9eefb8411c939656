"""Features made elsewhere: which rows of which file belong to each clip, and the labels that came with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from paraboost.core.errors import ParaboostError, collecting, listing
from paraboost.core.fingerprint import digest
from paraboost.core.types import HOP_SECONDS, Event, channel_name
from paraboost.corpus.findings import Findings
from paraboost.corpus.numbers import parse_number
from paraboost.corpus.spelling import find_column, header_key
from paraboost.ingest.formats.channels import channel_numbers
from paraboost.ingest.formats.feature_cache import Block, FeatureFile, Hints, load_feature_file
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.locating import files_under, match_names
from paraboost.ingest.table.lookalikes import is_no_measurement, names_a_person
from paraboost.ingest.table.partitions import partition_in_name
from paraboost.ingest.table.spans import WHOLE, Span

if TYPE_CHECKING:
    import numpy as np


SUFFIXES = frozenset({".arff", ".csv", ".tsv", ".parquet"})


class Rows(NamedTuple):
    """One clip's rows."""

    file: FeatureFile
    block: Block

    def values(self) -> "np.ndarray":
        return self.file.values[self.block.first : self.block.first + self.block.size]

    def labels(self, column: str) -> list[tuple[int, str | None]]:
        return self.file.labels(column, self.block)


class FeatureFiles:
    """All of a corpus's feature files, which must agree on their features."""

    def __init__(self, files: list[FeatureFile]) -> None:
        self.files = files
        self.features = self.files[0].features
        self.by_name: dict[str, list[Rows]] = defaultdict(list)
        for file in self.files:
            for block in file.blocks:
                self.by_name[block.name].append(Rows(file, block))
        sizes = [block.size for file in self.files for block in file.blocks]
        self.frames = 2 * sum(size > 1 for size in sizes) > len(sizes)
        self.label_columns = list(dict.fromkeys(column for file in self.files for column in file.runs))
        self._channel_column = find_column(self.label_columns, "channel")
        runs = (run for file in self.files for run in file.runs.get(self._channel_column or "", ()))
        self._channels = channel_numbers(text for _, text in runs)

    def _channel(self, rows: Rows) -> int | None:
        return self._channels.get(rows.labels(self._channel_column)[0][1]) if self._channel_column else None

    def _by_channel(self, name: str) -> dict[int | None, list[Rows]]:
        found = defaultdict(list)
        for rows in self.by_name[name]:
            found[self._channel(rows)].append(rows)
        return found

    def count_channels(self, names: Sequence[str | None]) -> dict[str, int]:
        """For the recordings that have rows for several channels, how many they must have."""
        matched = match_names(filter(None, names), self.by_name)[0] if self._channel_column else {}
        held = {name: self._by_channel(spellings[0]) for name, spellings in matched.items()}
        return {
            name: max(2, *(1 + (each or 0) for each in channels))
            for name, channels in held.items()
            if len(channels) > 1
        }

    def digest(self) -> str:
        blocks = sorted(
            (name, rows.block.start or 0, str(self._channel(rows)), rows.block.digest)
            for name, group in self.by_name.items()
            for rows in group
        )
        return digest(self.features, blocks)

    def recording(self, rows: Rows) -> str:
        """Without audio, only the name in the files shows which segments come from one recording."""
        return f"{rows.block.name}|{self.by_name[rows.block.name][0].block.digest}"

    def as_table(self) -> Table:
        """For a corpus without a table: a row for each clip, with the partition that its or its file's name gives."""
        entries = [
            (rows, len(group) > 1 and rows.block.start is not None)
            for name in self.by_name
            for group in self._by_channel(name).values()
            for rows in (group if group[0].block.start is not None else group[:1])
        ]
        columns: dict[str, list[str | None]] = {"file": [rows.block.name for rows, _ in entries]}
        if any(is_segment for _, is_segment in entries):
            columns["start"] = [str(rows.block.start) if is_segment else None for rows, is_segment in entries]
            columns["end"] = [self._end(rows.block) if is_segment else None for rows, is_segment in entries]
        if self._channel_column and len(self._channels) > 1:
            columns[self._channel_column] = [rows.labels(self._channel_column)[0][1] for rows, _ in entries]
        named = [partition_in_name(rows.block.name) or partition_in_name(rows.file.path.name) for rows, _ in entries]
        if any(named) and find_column(self.label_columns, "partition") is None:
            columns["partition"] = named
        return Table(columns, self.files[0].path, list(range(1, len(entries) + 1)))

    def _end(self, block: Block) -> str | None:
        end = round((block.start or 0) + block.size * HOP_SECONDS, 6) if self.frames else block.end
        return None if end is None else str(end)

    def find(
        self,
        names: Sequence[str | None],
        spans: Sequence[Span | None],
        channels: Sequence[int | None],
        findings: Findings,
    ) -> list[Rows | None]:
        matched, ambiguous = match_names(filter(None, names), self.by_name)
        found: list[Rows | None] = []
        missing, repeated = [], []
        for name, span, channel in zip(names, spans, channels, strict=True):
            group = self.by_name[matched[name][0]] if name in matched else []
            if self._channel_column and channel is not None:
                group = [rows for rows in group if self._channel(rows) == channel]
            options = self._options(group, span) if group and span else []
            single = len(options) == 1 and (self.frames or options[0].block.size == 1)
            found.append(options[0] if single else None)
            if options and not single:
                repeated.append(name)
            elif name and span and not options:
                track = name if channel is None else f"{name} (channel {channel_name(channel)})"
                missing.append(track if span == WHOLE else f"{track} from {span[0] or 0:g} s")
        unclear, example = set(ambiguous), next(iter(self.by_name))
        missing = [name for name in missing if name not in unclear]
        findings.refuse("feature_files: no rows for", missing, f"their names look like {example!r}; add or drop these")
        findings.refuse("feature_files: cannot tell which rows belong to", ambiguous, "name clips as the table does")
        cure = "give a clip one row, or one run of frames in order and 10 ms apart"
        findings.refuse("feature_files: rows are repeated or broken up for", repeated, cure)
        return found

    def _options(self, group: list[Rows], span: Span) -> list[Rows]:
        if span == WHOLE:
            return group if len(group) == 1 else [rows for rows in group if _covers(rows.block, span)] or group
        if not self.frames:
            return [rows for rows in group if _covers(rows.block, span)]
        begun = [rows for rows in group if (rows.block.start or 0) <= (span[0] or 0) + HOP_SECONDS / 2]
        latest = max(begun, key=lambda rows: (rows.block.start or 0, rows.block.size), default=None)
        return _cut(latest, span) if latest else []

    def clip_labels(self, found: Sequence[Rows | None]) -> dict[str, list[str | None]]:
        """The label columns that keep one value throughout each clip."""
        runs = {name: [rows.labels(name) if rows else [(0, None)] for rows in found] for name in self.label_columns}
        return {name: [run[0][1] for run in each] for name, each in runs.items() if all(len(run) == 1 for run in each)}

    def frame_events(self, found: Sequence[Rows]) -> list[list[Event] | None] | None:
        """The class of each frame, as events. A clip with any frame of unknown class is unlabelled."""
        columns = [column for column in self.label_columns if column != self._channel_column]
        if not self.frames or not columns:
            return None
        column = find_column(columns, "class") or columns[-1]
        return [_as_events(rows.labels(column), rows.block.size) for rows in found]


def _covers(block: Block, span: Span) -> bool:
    if block.start is None or abs(block.start - (span[0] or 0)) > 1e-3:
        return False
    return block.end is span[1] if block.end is None or span[1] is None else abs(block.end - span[1]) <= 1e-3


def _cut(rows: Rows, span: Span) -> list[Rows]:
    block = rows.block
    skipped = round(((span[0] or 0) - (block.start or 0)) / HOP_SECONDS)
    last = block.size if span[1] is None else min(block.size, round((span[1] - (block.start or 0)) / HOP_SECONDS))
    part = block._replace(first=block.first + skipped, size=last - skipped, digest=digest(block.digest, skipped, last))
    return [Rows(rows.file, part)] if last > skipped else []


def _as_events(runs: list[tuple[int, str | None]], size: int) -> list[Event] | None:
    if any(label is None for _, label in runs):
        return None
    times = [round(row * HOP_SECONDS, 6) for row in [*(row for row, _ in runs), size]]
    return [Event(times[at], times[at + 1], label or "") for at, (_, label) in enumerate(runs)]


def _refuse_unnamed_clips(file: FeatureFile) -> None:
    people = [header for header, runs in file.runs.items() if len(runs) > 1 and names_a_person(header)]
    if people and [block.name for block in file.blocks] == [file.path.stem]:
        raise ParaboostError(
            f"{file.path}: no column names the clips, so its rows would be the frames of one, though {people[0]!r} "
            "changes; add a column `name`, with another name in each row"
        )


def _columns_of_words(files: list[FeatureFile]) -> set[str]:
    return {
        header
        for file in files
        for header, runs in file.runs.items()
        if any(text and parse_number(text) is None for _, text in runs)
    }


def open_feature_files(
    paths: Sequence[Path],
    labels: Iterable[str],
    cache: Path | None,
    findings: Findings,
    name_column: str | None = None,
) -> FeatureFiles | None:
    """`labels` are headers that must not be learnt from, even where they hold numbers."""
    files: list[FeatureFile] = []
    plain: list[FeatureFile] = []  # as they are read without hints
    problems: list[str] = []
    withheld: dict[str, None] = {}
    offered: list[str] = []  # most files have the same, so they are looked through once
    for path in dict.fromkeys(file for given in paths for file in files_under(given, SUFFIXES) or [given]):
        with collecting(problems):
            if path.is_dir():
                raise ParaboostError(f"{path}: no ARFF, CSV or Parquet files in it; check `feature_files`")
            plain.append(load_feature_file(path, Hints((), name_column), cache))
    # A label that is blank throughout one file, as in a test set, is known by its words in another.
    label_keys = {header_key(header) for header in [*labels, *_columns_of_words(plain)]}
    for file in plain:
        with collecting(problems):
            if not files or file.features != offered:
                offered = file.features
                numbers = [
                    name
                    for name in offered
                    if is_no_measurement(name) or (label_keys and header_key(name) in label_keys)
                ]
            withheld |= dict.fromkeys(numbers)
            files.append(load_feature_file(file.path, Hints(tuple(numbers), name_column), cache) if numbers else file)
            _refuse_unnamed_clips(files[-1])
    subject = "columns of the feature files are not learnt from, as the table has them too or they are no measurements"
    if withheld:
        findings.remark(f"{subject}: {listing(withheld)}", weakens=False)
    findings.mention(
        "infinite values count as missing in feature files", [f.path.name for f in files if f.infinite], "file"
    )
    for remark in dict.fromkeys(remark for file in files for remark in file.remarks):
        findings.remark(remark, weakens=False)
    for file in files[1:]:
        if file.features != files[0].features:
            difference = listing(sorted(set(file.features) ^ set(files[0].features))) or "their order"
            problems.append(
                f"{file.path}: its features differ from {files[0].path.name}'s in {difference}; make them alike"
            )
    findings.problems += problems
    return None if problems else FeatureFiles(files)
