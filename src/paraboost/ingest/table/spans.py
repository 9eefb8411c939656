"""The start and end that a table gives each row, and whether they fit the recordings."""

import math
import random
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple, TypeVar

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Source
from paraboost.core.words import Choices, Phrase
from paraboost.corpus.numbers import parse_times
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.table.roles import TIME_UNIT, ticks_a_second

Item = TypeVar("Item")
Span = tuple[float | None, float | None]
WHOLE: Span = (None, None)
_SLACK_SECONDS = 0.1  # times are rounded by hand, and codecs pad
_SHORTEST_LIKELY_SECONDS = 0.05


def read_times(table: Table) -> tuple[list[Span | None], list[str]]:
    """Each row's start and end in seconds, or None where one of them is not a time; and the problems."""
    count = len(table.lines)
    second = "duration" if table.header("duration") else "end"
    if table.header("start") is None and table.header(second) is None:
        return [WHOLE] * count, []
    cells = table.cells("start") + table.cells(second)
    times = parse_times(cells)
    bad = [index for index, cell in enumerate(cells) if cell is not None and times[index] is None]
    if (ticks := ticks_a_second(table.choices.get(TIME_UNIT))) != 1:
        times = [time and time / ticks for time in times]
    starts, ends = times[:count], times[count:]
    if second == "duration":
        ends = [
            None if span is None else round((start or 0) + span, 9) for start, span in zip(starts, ends, strict=True)
        ]
    bad_rows = {index % count for index in bad}
    spans = [None if row in bad_rows else (starts[row], ends[row]) for row in range(count)]
    offenders = listing(f"{cells[index]!r} (line {table.lines[index % count]})" for index in bad)
    problem = f"{table.path}: start or {second} is not clearly a time: {offenders}; write seconds, such as 1.234"
    return spans, [problem] if bad else []


def read_spans(table: Table) -> tuple[list[Span | None], list[str]]:
    """As `read_times`, for segments: an empty cell means the recording's own start or end."""
    spans, problems = read_times(table)
    backwards = []
    for row, span in enumerate(spans):
        start, end = span or WHOLE
        if (start or 0) < 0 or (end is not None and end <= (start or 0)):
            backwards.append(f"{start or 0:g} to {end} (line {table.lines[row]})")
            spans[row] = None
    if backwards:
        problems.append(f"{table.path}: impossible segments: {listing(backwards)}; they need 0 <= start < end")
    return spans, problems


class Placed(NamedTuple):
    """A segment, and the whole file that it is said to lie in."""

    source: Source
    file_seconds: float
    file_rate: int

    def fits(self, ticks: float = 1) -> bool:
        last = max(self.source.start or 0, self.source.end or 0)
        return last / ticks <= self.file_seconds + _SLACK_SECONDS

    def is_the_whole_file(self, ticks: float) -> bool:
        start, end = self.source.start or 0, self.source.end
        return (
            end is not None
            and abs((end - start) / ticks - self.file_seconds) <= _SLACK_SECONDS + self.file_seconds / 50
        )


def some_of(items: Sequence[Item], count: int = 40) -> list[Item]:
    """A repeatable random choice, in order. Every tenth row, say, could fall in step with a pattern in the table."""
    return [items[index] for index in sorted(random.Random(0).sample(range(len(items)), min(count, len(items))))]


def probe_segments(sources: Sequence[Source]) -> list[Placed]:
    """Each with its file's length, where the header gives one. Nothing is decoded."""
    if not sources:
        return []
    from paraboost.audio.recording import Recording

    placed = []
    for source in sources:
        with suppress(ParaboostError), closing(Recording(source.path)) as recording:  # reading it will name the fault
            if seconds := recording.expected_seconds(Source(source.path)):
                placed.append(Placed(source, seconds, recording.rate))
    return placed


class Misfit(NamedTuple):
    """One cause for all the segments that lie outside their files."""

    cause: str
    cure: Choices

    def problem(self, table: Table, phrase: Phrase) -> str:
        return f"{table.path}: {self.cause}; give {phrase(self.cure)}"


def _unit_that_fits(segments: Sequence[Placed]) -> tuple[str, str] | None:
    """The value for `time_unit`, and its name. In a wrong unit, segments are too short or all at their files' start."""
    rate = segments[0].file_rate
    for ticks, unit, words in ((1000, "ms", "milliseconds"), (rate, str(rate), "sample numbers")):
        spans = [((each.source.start or 0) / ticks, (each.source.end or 0) / ticks) for each in segments]
        reach = max(max(span) / max(each.file_seconds, 1e-9) for span, each in zip(spans, segments, strict=True))
        lengths = sorted(end - start for start, end in spans if end) or [math.inf]
        are_long_enough = lengths[len(lengths) // 2] >= _SHORTEST_LIKELY_SECONDS
        if reach > 0.1 and are_long_enough and all(each.fits(ticks) for each in segments):
            return unit, words
    return None


def explain_misfit(table: Table, segments: Sequence[Placed]) -> Misfit | None:
    """Why the times overrun the files, if the table as a whole shows it."""
    outside = [segment for segment in segments if not segment.fits()]
    if not outside:
        return None
    example = f"{outside[0].source}, a file of {outside[0].file_seconds:.3g} s"
    already_cut = Misfit(
        f"the times are those of the source, as the clips are already cut (see {example})",
        {role: None for role in ("start", "end", "duration") if table.header(role)},
    )
    names = table.cells("file")
    a_file_a_row = len(set(names)) > 0.9 * len(names)
    for ticks in (1, 1000, outside[0].file_rate) if a_file_a_row else ():
        if all(2 * sum(each.is_the_whole_file(ticks) for each in group) > len(group) for group in (outside, segments)):
            return already_cut
    if 2 * len(outside) <= len(segments):
        return None
    if TIME_UNIT not in table.choices and (unit := _unit_that_fits(segments)):
        return Misfit(f"the times look like {unit[1]}, not seconds (see {example})", {TIME_UNIT: unit[0]})
    # Clips may have been padded or trimmed as they were cut, so their lengths need not match.
    begin_outside = sum((each.source.start or 0) > each.file_seconds for each in segments)
    return already_cut if a_file_a_row and 2 * begin_outside > len(segments) > 2 else None
