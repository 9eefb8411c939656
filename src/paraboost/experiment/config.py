"""The typed config: every key, and every default that is not a learner's or a feature set's own."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from paraboost.boosting.settings import BoostingSettings, Search
from paraboost.core import limits
from paraboost.core.sections import AnyNumberOf, OneOrMore, Section, TypedPath
from paraboost.corpus.settings import Corpus

TopK = Annotated[Annotated[int, Field(ge=1)] | None, BeforeValidator(lambda value: None if value == "all" else value)]

EVENTS = "events"
DEFAULT_MODELS = 10
CLIP_LEARNERS = ["stump", "logistic", "svm"]
EVENT_LEARNERS = ["tree", "svm"]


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
