"""The typed config: every key, and every default that is not a learner's or a feature set's own."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from paraboost import limits
from paraboost.boosting.settings import BoostingSettings, Search
from paraboost.features.sets import DEFAULT_RATE

Item = TypeVar("Item")
OneOrMore = Annotated[
    list[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value]), Field(min_length=1)
]
EVENTS = "events"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Corpus(Section):
    table: Path
    audio: Path | None = None
    events: Path | None = None
    feature_files: OneOrMore[Path] | None = None
    rate: int = Field(DEFAULT_RATE, ge=8000, le=96000)
    tier: str | None = None
    speaker_pattern: str | None = None
    speakers: Literal["unknown"] | None = None
    allow_shared_speakers: bool = False


class Grid(Section):
    """Systems: one for each combination of the values listed."""

    features: OneOrMore[str] | None = None  # default: by the kind of task
    context: OneOrMore[Annotated[int, Field(ge=0, le=limits.CONTEXT)]] = [0]
    normalise: OneOrMore[Literal["none", "speaker"]] = ["none"]
    resample: OneOrMore[str] | None = None  # default: `background` for events, else `none`
    class_weight: OneOrMore[Literal["balanced", "none"]] = ["balanced"]
    learners: OneOrMore[str] = ["stump", "svm"]
    top_k: OneOrMore[Annotated[int, Field(ge=1)] | Literal["all"]] = ["all"]
    models: int | None = Field(None, ge=1, le=limits.MODELS)  # default: DEFAULT_MODELS, or 1 on frames
    iterations: int = Field(BoostingSettings.iterations, ge=1, le=limits.ROUNDS)
    search: Search = BoostingSettings.search
    arms: int = Field(BoostingSettings.arms, ge=1)
    options: dict[str, dict[str, Any]] = {}


DEFAULT_MODELS = 10


class Task(Grid):
    corpus: str
    target: OneOrMore[str]
    exclude: list[str] = []
    typical: str | None = None
    threshold: float | None = None
    folds: Annotated[int, Field(ge=2, le=limits.FOLDS)] | str | None = None
    groups: list[str] = []
    fusion: bool = False
    choose: Literal["smoothed", "best"] = "smoothed"
    systems: list[Grid] = []


class Config(Section):
    results: Path = Path("results")
    seed: int = Field(0, ge=0, lt=2**32)
    corpora: dict[str, Corpus] = Field(min_length=1)
    tasks: dict[str, Task] = Field(min_length=1)
