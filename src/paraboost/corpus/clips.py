"""A clip, as the layers that read its audio or store its features see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from paraboost.core.types import Source


class NamedSource(NamedTuple):
    name: str  # as the user spelt it
    source: Source
    speaker: str | None = None


@dataclass(frozen=True)
class Clip:
    name: str  # as the table spells it; segments of one recording share it
    source: Source | None  # None where features come from files and there is no audio, but for a segment or channel
    digest: str  # of the samples, whatever file holds them; without audio, of the clip's rows in the feature files
    seconds: float  # without audio: 0.01 for each row in the feature files
    speaker: str | None = None
    partition: str | None = None  # train, dev or test
    file_rows: int = 0  # rows in the feature files
    silent: bool = False
    whole: str | None = None  # for a piece that `segment` or `turns` cut: names the table's row that it came from
    recording: str | None = None  # equal for clips from one file, or from copies of it, however it is named
    # Of the original file, before any conversion. None where there is no audio.
    rate: int | None = None
    format: str | None = None
    channels: int | None = None

    @property
    def is_segment(self) -> bool:
        return self.source is not None and (self.source.start is not None or self.source.end is not None)


def has_segments(sources: Iterable[NamedSource]) -> bool:
    return any(item.source.start is not None or item.source.end is not None for item in sources)
