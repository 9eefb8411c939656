"""Working out what a table's columns, or a folder's subfolders, mean."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.formats.numbers import parse_numbers
from paraboost.corpus.formats.tables import (
    SYNONYMS,
    Table,
    find_column,
    header_key,
    merge_spellings,
    read_table,
    text_key,
)
from paraboost.corpus.init.name_fields import SPEAKER_WORDS
from paraboost.corpus.locating import AUDIO_SUFFIXES, Locator, files_under
from paraboost.corpus.partitions import PARTITIONS

_SPEAKER_HEADER = re.compile(rf"({'|'.join(SPEAKER_WORDS)}|person|sprecher|locuteur)(id|no|nr|number|name|code)?")
_USUAL_TARGETS = ("label", "class", "target", "emotion", "diagnosis", "category")
_GROUPS = ("sex", "gender")
_BACKGROUND = re.compile(
    r"age|fold|id|index|no|nr|column\d+|unnamed:\d+|date|time|duration|length|session|take|repetition|sentence|"
    r"statement|text|transcript(ion)?|notes?|comments?|(sampl(e|ing))?rate"
)
_MOST_NUMBERED_CLASSES = 12


@dataclass(frozen=True)
class Target:
    column: str
    classes: list[str]
    threshold: float | None = None  # the median of a column of measurements


@dataclass
class Survey:
    table: Table  # with its special columns under the names that we read
    audio: Path
    as_given: bool  # the user's own file can be read as it is
    lines: list[str] = field(default_factory=list)


def survey(given: Path) -> Survey:
    if not given.is_dir():
        return _survey_table(read_table(given))
    recordings = [path.relative_to(given).parts for path in files_under(given)]
    if (found := _survey_folder(given, recordings)) is not None:
        return found
    tables = [path for path in sorted(given.iterdir()) if path.suffix.lower() in (".csv", ".tsv", ".xlsx")]
    reason = "its recordings are not in a subfolder for each class" if recordings else "no recordings in it"
    raise ParaboostError(
        f"{given}: {reason}; give a table of files and labels" + f", such as {listing(tables)}" * bool(tables)
    )


def _survey_folder(folder: Path, recordings: list[tuple[str, ...]]) -> Survey | None:
    depth = max((len(parts) - 1 for parts in recordings), default=0)
    levels = [[parts[level] if level < len(parts) - 1 else None for parts in recordings] for level in range(depth)]
    columns: dict[str, list[str | None]] = {"file": ["/".join(parts) for parts in recordings]}
    for level in levels:
        names = {text_key(name) for name in level if name}
        if len(names) > 1 and not all(re.match(rf"({'|'.join(SPEAKER_WORDS)})[-_ \d]", name) for name in names):
            columns.setdefault("partition" if names <= PARTITIONS.keys() else "label", level)
    if "label" not in columns:
        return None
    # A test folder may well have no class folders; anywhere else, a stray recording is no part of the corpus.
    kept = [row for row in range(len(recordings)) if any(cells[row] for cells in [*columns.values()][1:])]
    stray = [columns["file"][row] for row in sorted(set(range(len(recordings))) - set(kept))]
    table = Table(
        {name: [cells[row] for row in kept] for name, cells in columns.items()}, folder, [*range(2, len(kept) + 2)]
    )
    lines = [f"files: {len(kept)} recordings under {folder}, labelled by their subfolders"]
    return Survey(
        table, folder, False, lines + [f"left out, as they are in no class folder: {listing(stray)}"] * bool(stray)
    )


def _survey_table(table: Table) -> Survey:
    if not table.lines:
        raise ParaboostError(f"{table.path}: it has headers but no rows; add a row for each clip")
    guesses = {
        "file": lambda: _file_columns(table),
        "speaker": lambda: [header for header in table if _SPEAKER_HEADER.fullmatch(header_key(header))],
        "partition": lambda: [header for header, cells in table.items() if _holds_partitions(cells)],
    }
    lines = []
    renamed: dict[str, str] = {}
    for meaning, guess in guesses.items():
        fitting = [known] if (known := find_column(table, meaning)) else guess()
        if len(fitting) == 1:
            lines.append(f"{meaning}: the column {fitting[0]!r}")
            renamed |= {} if known else {fitting[0]: meaning}
        elif fitting:
            raise ParaboostError(f"{table.path}: {listing(fitting)} could each be the {meaning}; name one `{meaning}`")
    result = Table({renamed.get(header, header): cells for header, cells in table.items()}, table.path, table.lines)
    result.require("file")
    return Survey(result, table.path.parent, not renamed, lines)


def _file_columns(table: Table) -> list[str]:
    locator = Locator(table.path.parent)

    def names_audio(cell: str) -> bool:
        return Path(cell).suffix.lower() in AUDIO_SUFFIXES or bool(locator.candidates(cell))

    samples = {header: list(filter(None, cells))[:20] for header, cells in table.items()}
    fitting = [header for header, sample in samples.items() if 2 * sum(map(names_audio, sample)) > len(sample)]
    for header in fitting:
        if Path(header).suffix.lower() in AUDIO_SUFFIXES:
            raise ParaboostError(f"{table.path}: the first row names {header}; add headers, such as file,speaker,label")
    return fitting


def _holds_partitions(cells: list[str | None]) -> bool:
    values = {text_key(cell) for cell in cells if cell}
    return values <= PARTITIONS.keys() and len(values) > 1


def find_targets(table: Table) -> tuple[list[Target], list[Target]]:
    """The columns to make tasks of, and those that could be."""
    special = {find_column(table, meaning) for meaning in SYNONYMS} | {find_column(table, "fold")}
    possible = [found for header in table if header not in special and (found := _as_target(header, table[header]))]
    usual = [target for target in possible if header_key(target.column) in _USUAL_TARGETS]
    likely = [
        t for t in possible if header_key(t.column) not in _GROUPS and not _BACKGROUND.fullmatch(header_key(t.column))
    ]
    chosen = usual or [target for target in likely if target.threshold is None] or likely
    chosen = chosen or [target for target in possible if header_key(target.column) in (*_GROUPS, "age")]
    return chosen, [target for target in possible if target not in chosen]


def _as_target(header: str, cells: list[str | None]) -> Target | None:
    filled = [cell for cell in merge_spellings(cells) if cell]
    classes = sorted(set(filled))
    numbers = [number for number in parse_numbers(filled) if number is not None]
    if len(numbers) == len(filled) and len(classes) > _MOST_NUMBERED_CLASSES:
        return Target(header, [], float(f"{median(numbers):.4g}"))
    return Target(header, classes) if 2 <= len(classes) <= min(limits.CLASSES, len(filled) / 2) else None


def group_columns(table: Table) -> list[str]:
    return [header for header in table if header_key(header) in _GROUPS]
