"""The few types and constants that every layer shares."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FilePath = str | os.PathLike[str]

UNKNOWN = -1  # the class of a clip that has no label
HOP_SECONDS = 0.01  # from one frame to the next
DEFAULT_RATE = 16000
LOWEST_RATE, HIGHEST_RATE = 8000, 96000


def channel_name(channel: int) -> str:
    """A, B and on, as a spreadsheet names its columns. A number would not say whether it counts from 0 or from 1."""
    rounds, letter = divmod(channel, 26)
    return (channel_name(rounds - 1) if rounds else "") + chr(ord("A") + letter)


class Source(NamedTuple):
    """A recording, or a segment of one, in seconds."""

    path: Path
    start: float | None = None
    end: float | None = None
    channel: int | None = None  # counted from 0; None is the mix of them all

    @property
    def channel_name(self) -> str | None:
        return None if self.channel is None else channel_name(self.channel)

    def __str__(self) -> str:
        parts = [] if self.channel is None else [f"channel {self.channel_name}"]
        if self.start is not None or self.end is not None:
            parts.append(f"{self.start or 0:g} s to {'its end' if self.end is None else f'{self.end:g} s'}")
        return f"{self.path} ({', '.join(parts)})" if parts else str(self.path)


class Event(NamedTuple):
    """Seconds are counted from the clip's own start."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Split:
    """Indices into a task's clips."""

    name: str
    train: list[int]
    dev: list[int]
    test: list[int]
