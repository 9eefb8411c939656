"""The start and end that a table gives each row, and whether they fit the recordings."""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Source
from paraboost.corpus.formats.numbers import parse_times
from paraboost.corpus.formats.tables import Table
from paraboost.corpus.roles import TIME_UNIT, Choices, Phrase, ticks_a_second

Span = tuple[float | None, float | None]
WHOLE: Span = (None, None)
_SLACK_SECONDS = 0.1  # times are rounded by hand, and codecs pad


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


def explain_misfit(table: Table, segments: Sequence[Placed]) -> Misfit | None:
    """Why the times overrun the files, if the table as a whole shows it."""
    outside = [segment for segment in segments if not segment.fits()]
    if not outside:
        return None
    rate = outside[0].file_rate
    first = f"{outside[0].source}, which is {outside[0].file_seconds:.3g} s long"
    for ticks in (1, 1000, rate):
        cut = sum(segment.is_the_whole_file(ticks) for segment in outside)
        if 2 * cut > len(outside) and 2 * sum(each.is_the_whole_file(ticks) for each in segments) > len(segments):
            cause = (
                f"the clips are already cut, so the times are those of the source that they came from, as in {first}"
            )
            return Misfit(cause, {role: None for role in ("start", "end", "duration") if table.header(role)})
    if 2 * len(outside) <= len(segments) or TIME_UNIT in table.choices:
        return None
    for ticks, unit, words in ((1000, "ms", "milliseconds"), (rate, str(rate), "sample numbers")):
        reach = max(
            (each.source.end or each.source.start or 0) / ticks / max(each.file_seconds, 1e-9) for each in segments
        )
        # In the wrong unit, times that fit at all would all lie at the very start of their files.
        if reach > 0.1 and all(segment.fits(ticks) for segment in segments):
            return Misfit(f"the times look like {words}, not seconds, as in {first}", {TIME_UNIT: unit})
    return None
