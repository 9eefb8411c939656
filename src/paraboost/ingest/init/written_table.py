"""The table that `init` writes, whose partitions last as the corpus grows."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.files import whole
from paraboost.core.fingerprint import digest
from paraboost.core.spreadsheet import write_csv
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, find_column, text_key
from paraboost.corpus.splits import HELD_OUT_SHARE, hold_out, joined_speakers, linked_groups
from paraboost.ingest.audio_clips import AudioClips
from paraboost.ingest.formats.tables import Table, read_table
from paraboost.ingest.formats.text import UTF8, read_text
from paraboost.ingest.locating import Locator
from paraboost.ingest.settings import Corpus
from paraboost.ingest.table.channels import channel_header
from paraboost.ingest.table.gaps import settle_gaps
from paraboost.ingest.table.lookalikes import person_columns
from paraboost.ingest.table.partitions import PARTITIONS
from paraboost.ingest.table.roles import choose
from paraboost.ingest.table.rows import CorpusFiles, TableRows
from paraboost.kernels.threads import available_cores

_SEED = 0
_SHARES = {"train": (1 - HELD_OUT_SHARE) ** 2, "dev": HELD_OUT_SHARE * (1 - HELD_OUT_SHARE), "test": HELD_OUT_SHARE}


def _groups(listed: TableRows) -> tuple[list[str], str]:
    """What each row must stay with, and words on who was joined. A row with bad audio still follows its speaker."""
    clips = AudioClips(listed, None, available_cores()).read(0.0)
    linked = linked_groups(clips)
    by_owner = {clip.speaker or clip.name: group for clip, group in zip(clips, linked, strict=True)}
    owners = [speaker or name or "" for speaker, name in zip(listed.speakers, listed.names, strict=True)]
    return [by_owner.get(owner, owner) for owner in owners], joined_speakers(clips, linked)


def draw_partitions(listed: TableRows, labels: Sequence[str | None]) -> Cells:
    groups, joined = _groups(listed)
    test = hold_out(groups, labels, [_SEED, "test"], joined)
    rest = [row for row, group in enumerate(groups) if group not in test]
    dev = hold_out([groups[row] for row in rest], [labels[row] for row in rest], [_SEED, "dev"], joined)
    return ["test" if group in test else "dev" if group in dev else "train" for group in groups]


def describe_partitions(partitions: list[str | None]) -> str:
    counts = Counter(partitions)
    return ", ".join(f"{counts[name]} {name}" for name in _SHARES if counts[name])


def write_table(path: Path, table: Table) -> None:
    if not path.exists():
        write_csv(path, list(table), zip(*table.values(), strict=True))
    elif read_table(path) != table:
        raise ParaboostError(f"{path}: already exists, and init overwrites nothing; move it, or name another config")


def grow_table(corpus: Corpus, found: Table) -> list[str]:
    """Append the rows of `found` that the corpus's table lacks. No byte of the rows that it has is changed."""
    assert corpus.table is not None
    ours = read_table(corpus.table)
    choose(ours, corpus.columns)
    for table in (ours, found):
        settle_gaps(table, corpus.missing)
    offered = _under_our_headers(found, ours)
    locator = Locator(corpus.audio or ours.folder)
    known = {place: row for row, place in enumerate(_places(ours, locator))}
    labels = [header for header in ours if header != ours.header("file")]
    new, changed = [], []
    for row, place in enumerate(_places(offered, locator)):
        if place not in known:
            new.append(row)
        elif any(offered[header][row] not in (None, ours[header][known[place]]) for header in labels):
            changed.append(offered.cells("file")[row])
    lines = [f"{ours.path} keeps its own, different labels for {listing(changed)}; edit them there"] if changed else []
    if not new:
        return lines
    content, encoding = read_text(ours.path)
    if encoding != UTF8 or next(csv.reader(io.StringIO(content))) != list(ours):
        raise ParaboostError(f"{ours.path}: no longer UTF-8 CSV with commas; add the {len(new)} new rows yourself")
    grown = Table({header: cells + [offered[header][row] for row in new] for header, cells in ours.items()}, ours.path)
    grown.choices = ours.choices
    lines.append(f"added {len(new)} rows to {ours.path}: {listing(grown.cells('file')[len(ours.lines) :])}")
    if header := grown.header("partition"):
        groups, _ = _groups(TableRows(corpus, CorpusFiles(grown), Findings()))
        grown[header] = _extend_partitions(groups, grown[header])
        lines.append(f"their partitions: {describe_partitions(grown[header][len(ours.lines) :])}; nobody has moved")
    with whole(ours.path) as partial:
        write_csv(partial, list(grown), list(zip(*grown.values(), strict=True))[len(ours.lines) :])
        added = partial.read_bytes().partition(b"\n")[2]
        earlier = ours.path.read_bytes()
        partial.write_bytes(earlier.removesuffix(b"\n") + b"\n" + added)
    return lines


def _under_our_headers(found: Table, ours: Table) -> Table:
    """The user's rows with the columns of our table, in which a column may have been given its role's name."""
    sources = {header: find_column(found, header) for header in ours}
    sources[str(ours.header("file"))] = found.header("file")
    if (speaker := ours.header("speaker")) and sources[speaker] is None:
        sources[speaker] = next(iter(person_columns(found)), None)
    gaps: Cells = [None] * len(found.lines)
    offered = Table({header: found[source] if source else gaps for header, source in sources.items()}, found.path)
    offered.choices = ours.choices
    return offered


def _places(table: Table, locator: Locator) -> list[tuple[object, ...]]:
    paths = {name: (locator.candidates(name) or [Path(name)])[0] for name in set(table.cells("file")) if name}
    files = [paths.get(name or "") for name in table.cells("file")]
    channel = channel_header(table)
    channels = table[channel] if channel else [None] * len(files)
    return list(zip(files, channels, *(table.cells(role) for role in ("start", "end", "duration")), strict=True))


def _extend_partitions(groups: list[str], cells: list[str | None]) -> list[str | None]:
    """Known speakers stay where they are, and each new one goes to the partition that is furthest below its share."""
    homes = {group: PARTITIONS.get(text_key(cell), cell) for group, cell in zip(groups, cells, strict=True) if cell}
    counts = Counter(homes.values())
    for group in sorted(set(groups) - homes.keys(), key=digest):
        homes[group] = min(_SHARES, key=lambda name: (counts[name] + 0.5) / _SHARES[name])
        counts[homes[group]] += 1
    return [cell or homes[group] for group, cell in zip(groups, cells, strict=True)]
