"""The table of clips: what every command reads its input into, and its form as a CSV file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from paraboost.core.errors import ParaboostError
from paraboost.core.types import UNKNOWN, Event, Source
from paraboost.core.words import in_config
from paraboost.corpus.findings import Note
from paraboost.corpus.spelling import Cells, find_column, suggest_header

if TYPE_CHECKING:
    import numpy as np

_TEXT_FIELDS = ("digest", "speaker", "whole", "corpus")


class Clip(NamedTuple):
    """A row of the user's table, or a piece that `segment` or `turns` cut from one."""

    name: str  # as the table spells it; segments of one recording share it
    source: Source | None  # None where features come from files, unless the row is a segment or a channel

    # Known once it has been decoded. Without audio they are of its rows in the feature files, at 0.01 s a row.
    digest: str = ""  # of the samples, whatever file holds them
    seconds: float = 0.0

    speaker: str | None = None
    partition: str | None = None  # train, dev or test
    row: int = 0  # of the user's table; its pieces share it
    whole: str | None = None  # for a piece, the name of that row
    cut_until: float | None = None  # for a piece, the end of what it was cut from
    speechless: bool = False  # it stands for a row in which no piece was found
    silent: bool = False
    recording: str | None = None  # equal for clips from one file, or from copies of it, however it is named
    warnings: tuple[str, ...] = ()  # for a model's answer

    # Of the original file, before any conversion.
    rate: int | None = None
    format: str | None = None
    channels: int | None = None

    # What a task makes of it.
    corpus: str = ""
    label: int = UNKNOWN  # its class. For a number, its side of the threshold, or 0 where there is none
    value: float | None = None
    events: list[Event] | None = None  # sorted, not overlapping and without the background; None if unknown
    unit: int | None = None  # where clips share a decision, the place of the first of them that has a label
    covariates: tuple[float | str | None, ...] = ()

    @property
    def start(self) -> float | None:
        return self.source.start if self.source else None

    @property
    def end(self) -> float | None:
        return self.source.end if self.source else None

    @property
    def channel(self) -> int | None:
        return self.source.channel if self.source else None

    @property
    def channel_name(self) -> str | None:
        return self.source.channel_name if self.source else None

    @property
    def is_segment(self) -> bool:
        return self.start is not None or self.end is not None

    @property
    def audio(self) -> Source:
        """`source`, for a clip that is known to have one."""
        assert self.source is not None
        return self.source


@dataclass(frozen=True)
class ClipTable:
    """Clips, with all that the user's files say of them."""

    clips: list[Clip]
    # Every column of the table and the sheet, as text in its own case, with a cell for each clip. None is unknown.
    columns: dict[str, Cells] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)  # the header that holds `file`, `speaker`, `partition` ...
    has_events: bool = False

    feature_names: list[str] = field(default_factory=list)  # of the feature files
    features: "dict[int, np.ndarray]" = field(default_factory=dict, compare=False, repr=False)  # by row, mapped
    features_digest: str = ""  # of their names and numbers, but not of their labels
    features_are_frames: bool = False

    notes: list[Note] = field(default_factory=list)  # worth a mention, but no reason to stop
    # By header: a column that looks like folds or people. It stops a run unless some task uses that column.
    open_questions: dict[str, str] = field(default_factory=dict)
    # By header: what is unclear in a column's cells, such as `NA`. It stops whatever uses that column.
    doubts: dict[str, str] = field(default_factory=dict)
    # Why the speakers cannot be trusted. It stops a command only where it matters who speaks.
    speaker_questions: list[str] = field(default_factory=list)

    def header(self, name: str) -> str | None:
        """The key in `columns` that a user's name means, whatever its case and spacing."""
        return name if name in self.columns else self.roles.get(name) or find_column(self.columns, name)

    def column(self, name: str, key: str) -> Cells:
        """The cells of the column that `key`, such as `target`, names."""
        header = self.header(name)
        if header is None and (feature := find_column(self.feature_names, name)):
            raise ParaboostError(
                f"{key}: {feature!r} is a feature in the feature files",
                cure=f"give the corpus {in_config({feature: None})} to make it a label",
            )
        if header is None and not self.columns:
            raise ParaboostError(
                f"{key}: there is no column {name!r}", cure="give a table with that column, and `file`"
            )
        if header is None:
            raise ParaboostError(f"{key}: the table has no column {name!r}", cure=suggest_header(name, self.columns))
        if header in self.doubts:
            raise ParaboostError(f"{key}: {self.doubts[header]}")
        return self.columns[header]


def has_segments(clips: Iterable[Clip]) -> bool:
    return any(clip.is_segment for clip in clips)


def has_channels(clips: Iterable[Clip]) -> bool:
    return any(clip.channel is not None for clip in clips)


def speakers_of(clips: Iterable[Clip]) -> set[str]:
    """Those that are known."""
    return {clip.speaker for clip in clips if clip.speaker is not None}


def clip_columns(clips: Sequence[Clip]) -> dict[str, Sequence[Any]]:
    """What a file of clips opens with. Channels are counted from 0."""
    return {
        "file": [clip.name for clip in clips],
        **{name: [getattr(clip, name) for clip in clips] for name in ("start", "end", "channel", "seconds")},
        **{name: [getattr(clip, name) for clip in clips] for name in _TEXT_FIELDS},
        # A recording that is known only by its path must not make a move of the folder look like a change.
        "recording": [None if os.sep in (clip.recording or "") else clip.recording for clip in clips],
    }


def clips_from(columns: Mapping[str, Cells], **fields: Iterable[Any]) -> list[Clip]:
    """The clips that `clip_columns` describes, with any further `fields`. A column `path` says where their audio lies.

    Every job reads the whole table, so this goes a column at a time.
    """
    paths = columns.get("path") or repeat(None)
    fields |= {
        "name": map(str, columns["file"]),
        "source": map(_source_from, columns["file"], paths, columns["start"], columns["end"], columns["channel"]),
        "seconds": [float(cell or 0) for cell in columns["seconds"]],
        **{name: [cell or "" for cell in columns[name]] for name in ("digest", "corpus")},
        **{name: columns[name] for name in ("speaker", "whole", "recording")},
    }
    by_field = [fields[name] if name in fields else repeat(Clip._field_defaults[name]) for name in Clip._fields]
    return list(map(Clip._make, zip(*by_field, strict=False)))


def _source_from(
    name: str | None, path: str | None, start: str | None, end: str | None, channel: str | None
) -> Source | None:
    if not (path or start or end or channel):
        return None
    times = [None if time is None else float(time) for time in (start, end)]
    return Source(Path(path or str(name)), times[0], times[1], None if channel is None else int(channel))
