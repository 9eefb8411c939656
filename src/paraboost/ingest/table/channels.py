"""The channel that a table gives each row. A column named `channel` may also mean telephone or studio."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.words import Phrase
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import find_column, header_key
from paraboost.ingest.formats.channels import channel_numbers, written_number
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.locating import Locator
from paraboost.ingest.table.roles import FIRST_CHANNEL, first_channel, headers_in_use

CountChannels = Callable[[str], int]  # of the recording with this name; 0 if that is not known
_OTHER_NAME = re.compile(r"(audio|speaker|patient)?(channel|chan|ch|kanal|canal)(id|no|nr|num|number|idx|index)?")
_LOOSE_NAME = re.compile(r"(call)?side|track|leg")  # a lesion has a side too


def channel_header(table: Table) -> str | None:
    """The column that `columns` names, or else the one called `channel`, whatever that holds."""
    if table.header("channel") or table.dismisses("channel"):
        return table.header("channel")
    in_use = headers_in_use(table)
    return find_column((header for header in table if header not in in_use), "channel")


def channels_of_files(folder: Path) -> CountChannels:
    locator = Locator(folder)

    @cache
    def count(name: str) -> int:
        from paraboost.audio.decoders import count_channels

        with suppress(ParaboostError, IndexError):  # reading it will name the fault
            return count_channels(locator.candidates(name)[0])
        return 0

    return count


def read_channels(table: Table, count: CountChannels, phrase: Phrase, findings: Findings) -> list[int | None]:
    """Each row's channel, counted from 0, or None for the mix. Raises where the table leaves that in doubt."""
    mixed: list[int | None] = [None] * len(table.lines)
    if chosen := table.header("channel"):
        return _Column(table, chosen, count, phrase).channels()
    if table.dismisses("channel"):
        return mixed
    if usual := channel_header(table):
        column = _Column(table, usual, count, phrase)
        if column.names_channels() or column.divides_a_recording():
            column.refuse_counts()
            channels = column.channels()
            findings.remark(f"each row is read from the channel that the column {usual!r} gives", weakens=False)
            return channels
        if column.has_channel_names and {count(name) for name, _ in column.lines} == {1}:
            findings.remark(f"the column {usual!r} picks no channel, as the recordings are mono", weakens=False)
    in_use = {usual, *headers_in_use(table)}
    for header in (header for header in table if header not in in_use):
        is_named_so = _OTHER_NAME.fullmatch(header_key(header))
        if is_named_so or _LOOSE_NAME.fullmatch(header_key(header)):
            column = _Column(table, header, count, phrase)
            if column.divides_a_recording() or (is_named_so and column.names_channels()):
                raise ParaboostError(f"{table.path}: the column {header!r} looks like channels; {column.choice}")
    return mixed


class _Column:
    """Files are opened only where the cells could be channels."""

    def __init__(self, table: Table, header: str, count: CountChannels, phrase: Phrase) -> None:
        self.table, self.header, self.count, self.phrase = table, header, count, phrase
        rows = zip(table.cells("file"), table[header], table.lines, strict=True)
        self.lines = {(name, cell): line for name, cell, line in rows if name and cell}
        self.first = first_channel(table.choices.get(FIRST_CHANNEL))
        self.meanings = channel_numbers(table[header], self.first)
        self.has_channel_names = any(channel is not None for channel in self.meanings.values())
        self.dismissal = phrase({"channel" if table.header("channel") else header: None})
        naming = phrase({"channel": header})
        self.choice = f"give {naming} to read each row from its channel, or {self.dismissal} to mix them"

    def _fits(self, name: str, cell: str) -> bool:
        return cell in self.meanings and not 0 < self.count(name) <= (self.meanings[cell] or 0)

    def names_channels(self) -> bool:
        """Whether, of the recordings that have several channels, most are given one of them."""
        if not self.has_channel_names:
            return False
        fitting = [self._fits(name, cell) for name, cell in self.lines if self.count(name) > 1]
        return 2 * sum(fitting) > len(fitting)

    def divides_a_recording(self) -> bool:
        cells_a_name = Counter(name for name, _ in self.lines)
        return any(1 < cells <= self.count(name) for name, cells in cells_a_name.items())

    def refuse_counts(self) -> None:
        if all(written_number(cell) == self.count(name) for name, cell in self.lines if self.count(name)):
            raise ParaboostError(
                f"{self.table.path}: the column {self.header!r} may name a channel, or only count them; {self.choice}"
            )

    def channels(self) -> list[int | None]:
        place = f"{self.table.path}: the column {self.header!r}"
        strange = {cell: line for (_, cell), line in reversed(self.lines.items()) if cell not in self.meanings}
        if strange:
            offenders = listing(f"{cell!r} (line {line})" for cell, line in sorted(strange.items()))
            raise ParaboostError(
                f"{place} names no channel with {offenders}; "
                f"write left or right, A or B, or a number, or give {self.dismissal} to mix the channels"
            )
        numbers = [(name, number) for name, cell in self.lines if (number := written_number(cell)) is not None]
        # A 0 shows that they count from 0, and a 2 in a stereo file that they count from 1.
        if numbers and self.first is None and all(0 < number < self.count(name) for name, number in numbers):
            raise ParaboostError(
                f"{place} has the channel {listing(sorted({number for _, number in numbers}))}, and does not show "
                f"what the first, or left, one is called; give {self.phrase({FIRST_CHANNEL: '0'})} or "
                f"{self.phrase({FIRST_CHANNEL: '1'})}, or {self.dismissal} to mix the channels"
            )
        absent = [
            f"{cell!r} of {name}, which has {self.count(name)} (line {line})"
            for (name, cell), line in self.lines.items()
            if not self._fits(name, cell)
        ]
        if absent:
            raise ParaboostError(
                f"{place} names channels that are not there: {listing(absent)}; mend or empty those cells, "
                f"or give {self.dismissal} to mix the channels"
            )
        return [self.meanings.get(cell) for cell in self.table[self.header]]
