"""Speakers and partitions: reading them, and refusing a split that leaks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from paraboost.core.clips import Clip
from paraboost.corpus.findings import Findings
from paraboost.corpus.formats.tables import Table, find_column, merge_spellings, text_key

if TYPE_CHECKING:
    from paraboost.corpus.settings import Corpus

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


def speaker_in_name(pattern: re.Pattern[str], name: str) -> str | None:
    """The pattern is tried on the file's own name, and then on its path with forward slashes."""
    path = name.replace("\\", "/")
    found = pattern.search(path.rpartition("/")[2]) or pattern.search(path)
    return (found and found["speaker" if "speaker" in pattern.groupindex else min(pattern.groups, 1)]) or None


def read_speakers(corpus: "Corpus", table: Table, findings: Findings) -> list[str | None]:
    names = table.cells("file")
    if corpus.speaker_pattern is not None:
        return _speakers_by_pattern(corpus.speaker_pattern, names, findings)
    speakers = merge_spellings(table.cells("speaker"))
    if corpus.speakers == "unknown":
        return speakers
    if any(speakers):
        blank = [line for line, name, speaker in zip(table.lines, names, speakers, strict=True) if name and not speaker]
        findings.refuse(f"{table.path}: no speaker on line", blank, "fill it in, or set `speakers: unknown`")
        distinct = sorted(set(filter(None, speakers)))
        padded = [name for name in distinct if name[0] == "0" and name.lstrip("0") in distinct]
        findings.mention("speakers who differ only in leading zeros count as two", padded)
    else:  # a task refuses to make a split of its own from these
        findings.remark("no speakers are given, so the split could not be checked for shared speakers")
    return speakers


def _speakers_by_pattern(text: str, names: Sequence[str | None], findings: Findings) -> list[str | None]:
    try:
        pattern = re.compile(text)
    except re.error as error:
        findings.problems.append(f"speaker_pattern: '{text}' is not a regular expression ({error}); mend it")
        return [None] * len(names)
    speakers = merge_spellings([name and speaker_in_name(pattern, name) for name in names])
    unmatched = [name for name, speaker in zip(names, speakers, strict=True) if name and not speaker]
    findings.refuse(f"speaker_pattern: '{text}' finds no speaker in", unmatched, "put brackets around the speaker")
    if len(set(speakers)) == len(names) > 1:
        findings.remark(f"speaker_pattern '{text}' gives every clip a speaker of its own")
    return speakers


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
    findings.refuse(f"{table.path}: unknown {find_column(table, 'partition')}", offenders, "write train, dev or test")
    homes = {speaker: meaning[cell] for speaker, cell in zip(speakers, cells, strict=True) if speaker and cell}
    blank = [name for name, cell in zip(table.cells("file"), cells, strict=True) if name and not cell]
    findings.mention("rows with no partition join their speaker's, or else train", blank)
    return [
        meaning[cell] if cell else homes.get(speaker or "", "train")
        for speaker, cell in zip(speakers, cells, strict=True)
    ]


def check_leaks(clips: Sequence[Clip], allowed: bool, findings: Findings) -> None:
    placed = [clip for clip in clips if clip.partition]
    shared = [
        f"{group[0].speaker} ({' and '.join(sorted({str(clip.partition) for clip in group}))})"
        for group in _straddling((clip.speaker, clip) for clip in placed if clip.speaker)
    ]
    copies = [
        " = ".join({clip.partition: f"{clip.name} ({clip.partition})" for clip in group}.values())
        for group in _straddling((clip.digest, clip) for clip in placed if not clip.silent)
    ]
    for subject, offenders in [
        ("speakers are in several partitions", shared),
        ("identical audio is in several partitions", copies),
        ("overlapping segments of one recording are in several partitions", _overlapping(placed)),
    ]:
        if allowed:
            findings.mention(subject, offenders)
        else:
            findings.refuse(subject, offenders, _SHARED_CURE)


def _straddling(keyed: Iterable[tuple[str, Clip]]) -> list[list[Clip]]:
    groups = defaultdict(list)
    for key, clip in keyed:
        groups[key].append(clip)
    return [group for group in groups.values() if any(clip.partition != group[0].partition for clip in group)]


def _overlapping(clips: Sequence[Clip]) -> list[str]:
    cut = {clip.name for clip in clips if clip.is_segment}
    spans = sorted(
        (c.name, (c.source and c.source.start) or 0.0, c.seconds, c.partition) for c in clips if c.name in cut
    )
    offenders = []
    for name, segments in groupby(spans, key=lambda span: span[0]):
        reached: dict[str | None, float] = {}
        for _, start, seconds, partition in segments:
            if any(end - start > 0.01 for other, end in reached.items() if other != partition):
                offenders.append(f"{name} at {start:g} s")
            reached[partition] = max(reached.get(partition, 0.0), start + seconds)
    return offenders
