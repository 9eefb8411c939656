"""Reading event labels from a table, an HTK master label file, or a TextGrid, ELAN or Audacity file a recording."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from paraboost.core.errors import ParaboostError
from paraboost.core.types import Event
from paraboost.corpus.findings import Findings
from paraboost.corpus.numbers import parse_number
from paraboost.ingest.events.writing import TIER
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.formats.text import read_text
from paraboost.ingest.formats.tiers import TIER_SUFFIXES, Tier, checked_event, tier_names, tiers_named
from paraboost.ingest.locating import files_under
from paraboost.ingest.table.spans import read_times

_HTK_TICKS_A_SECOND = 10**7
_HTK_LABEL = re.compile(
    r"""(\d{1,18})\s+(\d{1,18})\s+(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'(?!\S)|((?:\\.|\S)+))"""
)
_HTK_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")  # HTK writes each byte beyond ASCII in octal


def label_files(path: Path) -> dict[str, Path] | None:
    """The file for each recording, by its name without the extension. None if `path` is one file for them all."""
    if path.suffix.lower() in TIER_SUFFIXES:
        return {path.stem: path}
    if not path.is_dir():
        return None
    found = [file for suffix in [".txt", *sorted(TIER_SUFFIXES)] for file in files_under(path, frozenset({suffix}))]
    return {file.relative_to(path).with_suffix("").as_posix(): file for file in found}  # the later wins


def event_tiers(path: Path, tiers: list[Tier], wanted: Sequence[str] | None) -> list[Tier]:
    """Those that `tier` names; or else the one called `events`, or the only one."""
    chosen = tiers_named(tiers, wanted or [TIER]) or (tiers if not wanted and len(tiers) == 1 else [])
    if not chosen:
        now = f" (now {', '.join(map(repr, wanted))})" if wanted else ""
        raise ParaboostError(
            f"{path}: its interval tiers are {tier_names(tiers)}; set `tier`{now} to one of them, or to a list"
        )
    return chosen


def events_in_table(table: Table, findings: Findings, ignored: Container[int] = ()) -> dict[str, list[Event]]:
    """The table's columns have their roles. A row with only a file says that the file has no events.

    So do the `ignored` rows.
    """
    path = table.path
    spans, problems = read_times(table)
    findings.problems += problems
    events: dict[str, list[Event]] = defaultdict(list)
    incomplete, backwards, unnamed = [], [], []
    rows = zip(table.lines, table.cells("file"), spans, table.cells("label"), strict=True)
    for row, (line, name, span, label) in enumerate(rows):
        start, end = span or (None, None)
        if name and row in ignored:
            events.setdefault(name, [])
        elif name and (span is None or label is None):
            events.setdefault(name, [])
            unnamed += [] if end is None else [f"line {line}"]
        elif name is None or start is None or end is None:
            incomplete.append(line)
        elif end < start:
            backwards.append(f"{start:g} to {end:g} (line {line})")
        else:
            events[name].append(Event(start, end, label or ""))
    findings.refuse(f"{path}: a file, start or end is missing on line", incomplete, "fill it in or delete the row")
    findings.refuse(f"{path}: events end before they start", backwards, "`end` is a time, not a length")
    findings.mention("events with no label count as background", unnamed, "event")
    return events


def _unescaped(text: str) -> str:
    plain = _HTK_ESCAPE.sub(lambda found: bytes([int(found[1], 8)]) if len(found[1]) == 3 else found[1], text.encode())
    return plain.decode(errors="backslashreplace")


def read_mlf(path: Path) -> dict[str, list[Event]]:
    events: dict[str, list[Event]] = {}
    name = None
    for number, line in _lines(path):
        if line.upper() == "#!MLF!#":
            continue
        if line == ".":
            name = None
        elif pattern := re.fullmatch(r'"(?:\*[\\/]?)?(.+?)(?:\.(?:lab|rec))?"', line, re.IGNORECASE):
            name = pattern[1]
            events.setdefault(name, [])
        elif name and (fields := _HTK_LABEL.match(line)):
            start, end = (int(ticks) / _HTK_TICKS_A_SECOND for ticks in fields.group(1, 2))
            label = _unescaped(fields[3] or fields[4] or fields[5] or "")
            events[name].append(checked_event(f"{path}, line {number}", start, end, label))
        else:
            expected = "`start end label`, in whole units of 100 ns" if name else 'a quoted name such as "*/a.lab"'
            raise ParaboostError(f"{path}, line {number}: cannot read {line[:60]!r}; write {expected}")
    if name is not None:
        raise ParaboostError(f"{path}: cut short, as no full stop ends the labels of {name!r}; copy it again")
    return events


def read_audacity(path: Path) -> list[Event]:
    events = []
    for number, line in _lines(path):
        if line.startswith("\\"):  # the label's frequency range
            continue
        *times, label = (cell.strip('"') for cell in [*line.split(maxsplit=2), "", ""][:3])
        # Audacity never groups thousands, so a comma can only be the decimal mark.
        start, end = (parse_number(time.replace(",", ".")) for time in times)
        if start is None or end is None:
            raise ParaboostError(
                f"{path}, line {number}: cannot read {line[:60]!r}; write start, end and label, separated by tabs"
            )
        events.append(checked_event(f"{path}, line {number}", start, end, label))
    return events


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    return (
        (number, line.strip()) for number, line in enumerate(read_text(path).content.split("\n"), 1) if line.strip()
    )
