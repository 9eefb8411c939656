"""Reading event labels from a table, an HTK master label file, Praat TextGrids or Audacity label files."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Event
from paraboost.corpus.events import TIER
from paraboost.corpus.findings import Findings
from paraboost.corpus.formats.numbers import parse_number
from paraboost.corpus.formats.tables import find_column, read_table, read_text, text_key, unreadable
from paraboost.corpus.locating import files_under
from paraboost.corpus.sources import read_times

_HTK_TICKS_A_SECOND = 10**7
_TEXTGRID = ".textgrid"
# Praat's long and short formats are the same stream of quoted texts and free-standing numbers; the rest is comment.
_PRAAT_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?\.?\d\S*)')


def label_files(path: Path) -> dict[str, Path] | None:
    """The file for each recording, by its name without the extension. None if `path` is one file for them all."""
    if path.suffix.lower() == _TEXTGRID:
        return {path.stem: path}
    if not path.is_dir():
        return None
    found = files_under(path, frozenset({".txt"})) + files_under(path, frozenset({_TEXTGRID}))  # the later wins
    return {file.relative_to(path).with_suffix("").as_posix(): file for file in found}


def read_label_file(path: Path, tier: str | None) -> list[Event]:
    return read_textgrid(path, tier) if path.suffix.lower() == _TEXTGRID else read_audacity(path)


def read_event_table(path: Path, findings: Findings) -> dict[str, list[Event]]:
    """A row with only a file says that the file has no events."""
    table = read_table(path)
    table.require("file", "start", "end", "event" if find_column(table, "event") else "label")
    labels = table.cells("label" if find_column(table, "label") else "event")
    spans, problems = read_times(table)
    findings.problems += problems
    events: dict[str, list[Event]] = defaultdict(list)
    incomplete, backwards, unnamed = [], [], []
    for line, name, span, label in zip(table.lines, table.cells("file"), spans, labels, strict=True):
        start, end = span or (None, None)
        if name and (span is None or label is None):
            events.setdefault(name, [])
            unnamed += [line] * (end is not None)
        elif name is None or start is None or end is None:
            incomplete.append(line)
        elif end < start:
            backwards.append(f"{start:g} to {end:g} (line {line})")
        else:
            events[name].append(Event(start, end, label or ""))
    findings.refuse(f"{path}: a file, start or end is missing on line", incomplete, "fill it in or delete the row")
    findings.refuse(f"{path}: events end before they start", backwards, "`end` is a time, not a length")
    findings.mention(f"{path.name}: events with no label count as background, on line", unnamed)
    return events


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
        elif name and (fields := re.match(r'(\d{1,18})\s+(\d{1,18})\s+(?:"([^"]*)"|(\S+))', line)):
            start, end = (int(ticks) / _HTK_TICKS_A_SECOND for ticks in fields.group(1, 2))
            events[name].append(_event(f"{path}, line {number}", start, end, fields[4] or fields[3]))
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
        events.append(_event(f"{path}, line {number}", start, end, label))
    return events


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip())


def _event(place: object, start: float, end: float, label: str) -> Event:
    if end < start:
        raise ParaboostError(f"{place}: an event ends at {end:g} s, before it starts at {start:g} s; mend it")
    return Event(start, end, label.strip())


def read_textgrid(path: Path, tier: str | None) -> list[Event]:
    """praatio is not used here: it drops the end of a cut file silently, and refuses times such as 1e-05."""
    try:
        content = path.read_bytes()
        # Praat writes UTF-16 as soon as a label is not ASCII.
        text = content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE) else "utf-8")
        tiers = _interval_tiers(text)
    except OSError as error:
        raise unreadable(path, error) from None
    except (ValueError, StopIteration):
        raise ParaboostError(f"{path}: not a whole TextGrid; save it again from Praat, as a text file") from None
    chosen = [events for name, events in tiers if text_key(name) == text_key(tier or TIER)]
    if tier is None and not chosen:
        chosen = [events for _, events in tiers]
    if len(chosen) != 1:
        names = listing(repr(name) for name, _ in tiers) or "none"
        raise ParaboostError(f"{path}: its interval tiers are {names}; set `tier` (now {tier!r}) to name one")
    return [_event(path, *event) for event in chosen[0]]


def _interval_tiers(text: str) -> list[tuple[str, list[Event]]]:
    tokens = (found[2] or found[1].replace('""', '"') for found in _PRAAT_TOKEN.finditer(text) if found.lastindex)

    def take(count: int) -> list[str]:
        return [next(tokens) for _ in range(count)]

    *_, kind, _, _, tier_count = take(5)
    tiers = []
    for _ in range(int(tier_count)):
        tier_kind, name, _, _, size = take(5)
        entries = [take(3 if tier_kind == "IntervalTier" else 2) for _ in range(int(size))]
        if tier_kind == "IntervalTier":
            tiers.append((name, [Event(float(start), float(end), label) for start, end, label in entries]))
    if kind != "TextGrid" or next(tokens, None) is not None:
        raise ValueError
    return tiers
