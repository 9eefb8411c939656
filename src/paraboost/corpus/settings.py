"""A corpus's keys in the config."""

from typing import Literal

from pydantic import Field

from paraboost.core.sections import OneOrMore, Section, TypedPath
from paraboost.core.types import DEFAULT_RATE, HIGHEST_RATE, LOWEST_RATE


class Corpus(Section):
    table: TypedPath | None = None  # may be left out where `feature_files` hold the labels
    builtin: str | None = None  # a corpus that we generate, download or lay out, in place of `table`
    audio: TypedPath | None = None
    events: TypedPath | None = None
    feature_files: OneOrMore[TypedPath] | None = None
    rate: int = Field(DEFAULT_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    tier: str | None = None
    speaker_pattern: str | None = None
    speakers: Literal["unknown"] | None = None
    allow_shared_speakers: bool = False
