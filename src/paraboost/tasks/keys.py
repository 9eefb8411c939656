"""A task's keys that say what is to be told."""

from typing import Annotated, Literal

from pydantic import Field

from paraboost.core.sections import AnyNumberOf, ConfigSection, OneOrMore

EVENTS = "events"


class TargetKeys(ConfigSection):
    target: Annotated[OneOrMore[str], Field(max_length=2)]
    kind: Literal["classes", "regression"] | None = None  # default: by what the column holds
    relabel: dict[str, str] = {}
    include: AnyNumberOf[str] = []
    exclude: AnyNumberOf[str] = []
    typical: str | None = None
    threshold: float | None = None
    metric: Literal["mae", "uar"] | None = None  # with `threshold`: what dev chooses by, and the headline
    positive: str | None = None
    sensitivity: float | None = Field(None, gt=0, lt=1)
    specificity: float | None = Field(None, gt=0, lt=1)

    @property
    def on_events(self) -> bool:
        return self.target == [EVENTS]
