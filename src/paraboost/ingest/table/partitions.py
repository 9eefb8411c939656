"""Partitions: reading them, and refusing a given split that leaks."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from paraboost.corpus.clips import Clip
from paraboost.corpus.findings import Findings
from paraboost.corpus.sharing import describe, sharing_pairs
from paraboost.corpus.spelling import text_key
from paraboost.ingest.formats.tables import Table

PARTITIONS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "devel", "develop", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SHARED_CURE = "keep each in one partition, or set `allow_shared_speakers: true` for an official split"


def partition_in_name(name: str) -> str | None:
    """As in `devel_0001.wav` or `features.train.arff`. The part nearest to the file decides."""
    for part in reversed(re.split(r"[\\/]", name)[-2:]):
        if named := {PARTITIONS[word] for word in re.findall("[a-z]+", part.lower()) if word in PARTITIONS}:
            return named.pop() if len(named) == 1 else None
    return None


def read_partitions(table: Table, speakers: Sequence[str | None], findings: Findings) -> list[str | None]:
    """A row that was added with an empty cell joins its speaker's other rows, or else train."""
    cells = table.cells("partition")
    if not any(cells):
        return cells
    meaning = {cell: PARTITIONS.get(text_key(cell)) for cell in set(cells) if cell}
    unknown = {
        cell: line for line, cell in zip(table.lines[::-1], cells[::-1], strict=True) if cell and not meaning[cell]
    }
    offenders = [f"{cell!r} (line {line})" for cell, line in sorted(unknown.items())]
    cure = "write train, dev or test; or, if this is no such split, give `columns: {partition: null}`"
    findings.refuse(f"{table.path}: unknown {table.header('partition')}", offenders, cure)
    homes = {speaker: meaning[cell] for speaker, cell in zip(speakers, cells, strict=True) if speaker and cell}
    blank = [name for name, cell in zip(table.cells("file"), cells, strict=True) if name and not cell]
    findings.mention("rows with no partition join their speaker's, or else train", blank, "row")
    return [
        meaning[cell] if cell else homes.get(speaker or "", "train")
        for speaker, cell in zip(speakers, cells, strict=True)
    ]


def check_leaks(clips: Sequence[Clip], spellings: Mapping[str, str], allowed: bool, findings: Findings) -> None:
    """`spellings` are those of the speakers whose ID was written in several ways."""
    placed = [clip for clip in clips if clip.partition]
    homes = defaultdict(set)
    for clip in placed:
        if clip.speaker:
            homes[spellings.get(clip.speaker, clip.speaker)].add(str(clip.partition))
    shared = [f"{speaker} ({' and '.join(sorted(sides))})" for speaker, sides in homes.items() if len(sides) > 1]
    pairs = [(placed[one], placed[other]) for one, other in sharing_pairs(placed, [clip.partition for clip in placed])]
    copies, overlapping = [], []
    for one, other in pairs:
        if one.partition == other.partition:
            continue
        if one.digest == other.digest:
            copies.append(f"{describe(one)} ({one.partition}) = {describe(other)} ({other.partition})")
        else:
            overlapping.append(f"{describe(one)} ({one.partition}) and {describe(other)} ({other.partition})")
    for subject, offenders in [
        ("speakers are in several partitions", shared),
        ("identical audio is in several partitions", list(dict.fromkeys(copies))),
        ("overlapping segments of one recording are in several partitions", overlapping),
    ]:
        if allowed:
            findings.mention(subject, offenders, "case")
        else:
            findings.refuse(subject, offenders, _SHARED_CURE)
