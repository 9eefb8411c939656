"""The typed config: every key, and every default that is not a learner's or a feature set's own."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from paraboost import limits
from paraboost.boosting.settings import BoostingSettings, Search
from paraboost.features.sets import DEFAULT_RATE, HIGHEST_RATE, LOWEST_RATE

Item = TypeVar("Item")
AnyNumberOf = Annotated[list[Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
OneOrMore = Annotated[AnyNumberOf[Item], Field(min_length=1)]
TypedPath = Annotated[Path, BeforeValidator(lambda path: path.replace("\\", "/") if isinstance(path, str) else path)]
TopK = Annotated[Annotated[int, Field(ge=1)] | None, BeforeValidator(lambda value: None if value == "all" else value)]

EVENTS = "events"
DEFAULT_MODELS = 10
CLIP_LEARNERS = ["stump", "logistic", "svm"]
EVENT_LEARNERS = ["tree", "svm"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: Any) -> Any:
        """A key with nothing after it, as when its entries are commented out, takes its default."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}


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


class Grid(Section):
    """Systems: one for each combination of the values listed."""

    features: OneOrMore[str] | None = None  # default: `files` if there are any, `frames141` for events, else `compare`
    context: OneOrMore[Annotated[int, Field(ge=0, le=limits.CONTEXT)]] = [0]
    normalise: OneOrMore[Literal["none", "speaker"]] = ["none"]
    resample: OneOrMore[str] | None = None  # default: `background` for events, else `none`
    class_weight: OneOrMore[Literal["balanced", "none"]] = ["balanced"]
    learners: OneOrMore[str] | None = None  # default: EVENT_LEARNERS or CLIP_LEARNERS
    top_k: OneOrMore[TopK] = [None]
    models: int | None = Field(None, ge=1, le=limits.MODELS)  # default: DEFAULT_MODELS, or 1 on frame features
    iterations: int = Field(BoostingSettings.iterations, ge=1, le=limits.ROUNDS)
    search: Search = BoostingSettings.search
    arms: int = Field(BoostingSettings.arms, ge=1)
    options: dict[str, dict[str, Any]] = {}


class Task(Grid):
    corpus: str
    target: Annotated[OneOrMore[str], Field(max_length=2)]
    exclude: AnyNumberOf[str] = []
    typical: str | None = None
    threshold: float | None = None
    folds: str | None = None  # a number, `speaker` or a column
    groups: AnyNumberOf[str] = []
    fusion: bool = False
    choose: Literal["smoothed", "best"] = "smoothed"
    systems: AnyNumberOf[Grid] = []


class Config(Section):
    results: TypedPath = Path("results")
    data: TypedPath | None = None  # the folder that holds a builtin corpus
    seed: int = Field(0, ge=0, lt=2**32)
    corpora: dict[str, Corpus] = Field(min_length=1)
    tasks: dict[str, Task] = Field(min_length=1)
