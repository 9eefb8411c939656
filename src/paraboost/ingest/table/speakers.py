"""Who speaks in each row: from a column, or from the file's name."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells, merge_spellings, speaker_key, text_key
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.table.lookalikes import same_grouping

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus

# A pattern may take this long in all, and this much more for each name. A sound one needs microseconds.
_PATTERN_SECONDS, _PATTERN_SECONDS_A_NAME = 0.5, 1e-4
_MOST_REPEATS = 10**6


def speakers_in_names(pattern: str, names: Sequence[str | None]) -> Cells:
    """The pattern is tried on each file's own name, and then on its path with forward slashes."""
    import regex  # unlike `re`, it can be stopped

    # Compiling writes out counted repeats, and cannot be stopped.
    if math.prod(max(int(count), 1) for count in regex.findall(r"\{(\d{1,12})", pattern)) > _MOST_REPEATS:
        raise ParaboostError(f"speaker_pattern: '{pattern}' counts too many repeats; write + in place of large counts")
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ParaboostError(f"speaker_pattern: '{pattern}' is not a regular expression ({error}); mend it") from None
    group = "speaker" if "speaker" in compiled.groupindex else min(compiled.groups, 1)
    speakers: dict[str | None, str | None] = {None: None}
    deadline = time.process_time() + _PATTERN_SECONDS
    for name in filter(None, dict.fromkeys(names)):
        path = name.replace("\\", "/")
        deadline += _PATTERN_SECONDS_A_NAME
        left = max(deadline - time.process_time(), _PATTERN_SECONDS_A_NAME)
        try:
            found = compiled.search(path.rpartition("/")[2], timeout=left) or compiled.search(path, timeout=left)
        except TimeoutError:
            raise ParaboostError(
                f"speaker_pattern: '{pattern}' takes too long on {name!r}; write it without a repeat inside a repeat, "
                "such as '^([^-]+)-'"
            ) from None
        speakers[name] = (found and found[group]) or None
    return [speakers[name] for name in names]


class People(NamedTuple):
    speakers: Cells  # with one ID for each person
    spellings: dict[str, str]  # of those whose ID was written in several ways, as `03 = 3`


def same_people(cells: Cells) -> People:
    """Taking `03` and `3` for two people could put one voice on two sides of a split."""
    written = merge_spellings(cells, key=text_key)
    merged = merge_spellings(written, key=speaker_key)
    spellings = defaultdict(set)
    for speaker, spelling in set(zip(merged, written, strict=True)):
        spellings[str(speaker)].add(str(spelling))
    respelt = {speaker: " = ".join(sorted(ways)) for speaker, ways in spellings.items() if len(ways) > 1}
    return People(merged, respelt)


def mention_spellings(people: People, findings: Findings) -> None:
    subject = "speakers whose IDs differ only in zeros or punctuation count as one"
    findings.mention(subject, sorted(people.spellings.values()), "speaker", weakens=False)


def read_speakers(corpus: "Corpus", table: Table, findings: Findings) -> People:
    people = same_people(table.cells("speaker"))
    if corpus.speaker_pattern is not None:
        people = _by_pattern(corpus.speaker_pattern, table, people.speakers, findings)
    elif any(people.speakers) and corpus.speakers != "unknown":
        rows = zip(table.lines, table.cells("file"), people.speakers, strict=True)
        blank = [line for line, name, speaker in rows if name and not speaker]
        findings.refuse(f"{table.path}: no speaker on line", blank, "fill it in, or set `speakers: unknown`")
    mention_spellings(people, findings)
    return people


def _by_pattern(pattern: str, table: Table, listed: Cells, findings: Findings) -> People:
    names = table.cells("file")
    try:
        speakers, spellings = same_people(speakers_in_names(pattern, names))
    except ParaboostError as error:
        findings.problems.append(str(error))
        return People([None] * len(names), {})
    unmatched = [name for name, speaker in zip(names, speakers, strict=True) if name and not speaker]
    findings.refuse(f"speaker_pattern: '{pattern}' finds no speaker in", unmatched, "put brackets around the speaker")
    if not same_grouping(speakers, listed):
        findings.refuse(
            f"speaker_pattern: '{pattern}' and the column {table.header('speaker')!r} disagree on who is who, "
            "so a voice could be on two sides",
            _spread(listed, speakers, "the pattern") or _spread(speakers, listed, "the column"),
            "remove `speaker_pattern`, or dismiss the column with `columns: {speaker: null}`",
        )
    if len(set(speakers)) == len(names) > 1:
        findings.remark("speaker_pattern gives every clip a speaker of its own")
    return People(speakers, spellings)


def _spread(speakers: Cells, others: Cells, judge: str) -> list[str]:
    """The speakers whom the other account takes for several people."""
    found = defaultdict(set)
    for speaker, other in zip(speakers, others, strict=True):
        if speaker and other:
            found[speaker].add(other)
    return [
        f"{speaker} (to {judge}: {listing(sorted(names)[:3])})" for speaker, names in found.items() if len(names) > 1
    ]
