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
from paraboost.corpus.formats.tables import Table, find_column, merge_spellings, read_table, read_text, text_key
from paraboost.corpus.partitions import PARTITIONS
from paraboost.corpus.reading import Reader
from paraboost.corpus.settings import Corpus
from paraboost.corpus.splits import HELD_OUT_SHARE, hold_out, linked_groups
from paraboost.kernels.threads import available_cores

_SEED = 0
_SHARES = {"train": (1 - HELD_OUT_SHARE) ** 2, "dev": HELD_OUT_SHARE * (1 - HELD_OUT_SHARE), "test": HELD_OUT_SHARE}


def _groups(corpus: Corpus, table: Table) -> list[str]:
    """What each row must stay with. A row whose audio is unusable today still follows its speaker."""
    reader = Reader(corpus, table, None, Findings())
    clips = reader.measured(reader.located(), None, available_cores())
    linked = zip(clips.values(), linked_groups(list(clips.values())), strict=True)
    by_owner = {clip.speaker or clip.name: group for clip, group in linked}
    owners = [speaker or name or "" for speaker, name in zip(reader.speakers, reader.names, strict=True)]
    return [by_owner.get(owner, owner) for owner in owners]


def draw_partitions(corpus: Corpus, table: Table, labels: Sequence[str | None]) -> list[str | None]:
    groups, labels = _groups(corpus, table), merge_spellings(labels)
    test = hold_out(groups, labels, [_SEED, "test"])
    rest = [row for row, group in enumerate(groups) if group not in test]
    dev = hold_out([groups[row] for row in rest], [labels[row] for row in rest], [_SEED, "dev"])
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
    own = read_table(corpus.table)
    known = {place: row for row, place in enumerate(_places(own))}
    offered = {header: found.cells(header) for header in own}
    new, changed = [], []
    for row, place in enumerate(_places(found)):
        if place not in known:
            new.append(row)
        elif any(offered[header][row] not in (None, cells[known[place]]) for header, cells in own.items()):
            changed.append(place[0])
    lines = [f"{own.path} keeps its own, different labels for {listing(changed)}; edit them there"] * bool(changed)
    if not new:
        return lines
    if next(csv.reader(io.StringIO(read_text(own.path)))) != list(own):
        raise ParaboostError(f"{own.path}: no longer a plain CSV with commas; add the {len(new)} new rows yourself")
    columns = {header: cells + [offered[header][row] for row in new] for header, cells in own.items()}
    grown = Table(columns, own.path, list(range(len(own.lines) + len(new))))
    lines.append(f"added {len(new)} rows to {own.path}: {listing(grown.cells('file')[len(own.lines) :])}")
    if header := find_column(grown, "partition"):
        grown[header] = _extend_partitions(_groups(corpus, grown), grown[header])
        lines.append(f"their partitions: {describe_partitions(grown[header][len(own.lines) :])}; nobody has moved")
    with whole(own.path) as partial:
        write_csv(partial, list(grown), list(zip(*grown.values(), strict=True))[len(own.lines) :])
        added = partial.read_bytes().partition(b"\n")[2]
        earlier = own.path.read_bytes()
        partial.write_bytes(earlier + b"\n" * (not earlier.endswith(b"\n")) + added)
    return lines


def _places(table: Table) -> list[tuple[str | None, ...]]:
    return list(zip(table.cells("file"), table.cells("start"), table.cells("end"), strict=True))


def _extend_partitions(groups: list[str], cells: list[str | None]) -> list[str | None]:
    """Known speakers stay where they are, and each new one goes to the partition that is furthest below its share."""
    homes = {group: PARTITIONS.get(text_key(cell), cell) for group, cell in zip(groups, cells, strict=True) if cell}
    counts = Counter(homes.values())
    for group in sorted(set(groups) - homes.keys(), key=digest):
        homes[group] = min(_SHARES, key=lambda name: (counts[name] + 0.5) / _SHARES[name])
        counts[homes[group]] += 1
    return [cell or homes[group] for group, cell in zip(groups, cells, strict=True)]
