"""The few types and constants that every layer shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

UNKNOWN = -1  # the class of a clip that has no label
HOP_SECONDS = 0.01  # from one frame to the next
DEFAULT_RATE = 16000
LOWEST_RATE, HIGHEST_RATE = 8000, 96000


class Source(NamedTuple):
    """A recording, or a segment of one, in seconds."""

    path: Path
    start: float | None = None
    end: float | None = None

    def __str__(self) -> str:
        if self.start is None and self.end is None:
            return str(self.path)
        return f"{self.path} ({self.start or 0:g} s to {'its end' if self.end is None else f'{self.end:g} s'})"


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
