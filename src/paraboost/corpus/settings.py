"""A corpus's keys in the config."""

from typing import Annotated, Literal

from pydantic import Field

from paraboost.core.sections import OneOrMore, Section, TypedPath
from paraboost.core.types import DEFAULT_RATE, HIGHEST_RATE, LOWEST_RATE

PATH_KEYS = ("table", "audio", "events", "feature_files", "sheet", "turns")  # relative to the config


class Corpus(Section):
    table: TypedPath | None = None  # may be left out where `feature_files` hold the labels
    builtin: str | None = None  # a corpus that we generate, download or lay out, in place of `table`
    audio: TypedPath | None = None
    events: TypedPath | None = None
    feature_files: OneOrMore[TypedPath] | None = None
    rate: int = Field(DEFAULT_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    tier: str | None = None
    columns: dict[str, str | None] = {}  # a header for each role; null dismisses a role or a header
    sheet: TypedPath | None = None
    turns: TypedPath | None = None
    segment: Literal["pauses"] | Annotated[float, Field(gt=0)] | None = None
    citation: str | None = None
    speaker_pattern: str | None = None
    speakers: Literal["unknown"] | None = None
    allow_shared_speakers: bool = False
