"""A corpus's keys in the config."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from paraboost.core.errors import ParaboostError
from paraboost.core.sections import AnyNumberOf, ConfigSection, OneOrMore, TypedPath
from paraboost.core.types import DEFAULT_RATE, HIGHEST_RATE, LOWEST_RATE


def _way_to_cut(how: object) -> str | float | None:
    from paraboost.audio.speech import parse_segment

    try:
        return None if how is None else parse_segment(how)
    except ParaboostError as error:
        # The config's reader names the key and the value.
        raise PydanticCustomError("segment", "{cure}", {"cure": error.cure}) from None


class Corpus(ConfigSection):
    table: TypedPath | None = None  # may be left out where `feature_files` hold the labels
    builtin: str | None = None  # a corpus that we generate, download or lay out, in place of `table`
    audio: TypedPath | None = None
    columns: dict[str, str | None] = {}  # a header for each role; null dismisses a role or a header
    relabel: dict[str, dict[str, str]] = {}  # by column, new names for its values
    missing: AnyNumberOf[str] | None = None  # cells that mean unknown; None leaves cells such as `NA` in doubt
    sheet: TypedPath | None = None
    events: TypedPath | None = None
    event_columns: dict[str, str | None] = {}  # as `columns`, for a table of events
    turns: TypedPath | None = None
    tier: OneOrMore[str] | None = None
    segment: Annotated[str | float | None, BeforeValidator(_way_to_cut)] = None
    feature_files: OneOrMore[TypedPath] | None = None
    rate: int = Field(DEFAULT_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    speaker_pattern: str | None = None
    speakers: Literal["unknown"] | None = None
    allow_shared_speakers: bool = False
    citation: str | None = None
