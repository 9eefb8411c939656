"""The typed config: every key, and every default that is not a kind's, a learner's or a feature set's own."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from paraboost.boosting.settings import BoostingSettings, Search
from paraboost.core import limits
from paraboost.core.sections import AnyNumberOf, ConfigSection, OneOrMore, TypedPath
from paraboost.ingest.settings import Corpus
from paraboost.tasks.keys import TargetKeys

TopK = Annotated[Annotated[int, Field(ge=1)] | None, BeforeValidator(lambda value: None if value == "all" else value)]
Preparation = Literal["trim+level", "trim", "level", "none"]

DEFAULT_MODELS = 10
AUGMENT = "augment"  # its key under `options`


class Grid(ConfigSection):
    """Systems: one for each combination of the values listed."""

    features: OneOrMore[str] | None = None  # default: `files` if there are any, or else the kind's own
    prepare: OneOrMore[Preparation] = ["trim+level"]
    augment: OneOrMore[Annotated[int, Field(ge=0, le=limits.COPIES)]] | None = None  # default: the feature set's own
    context: OneOrMore[Annotated[int, Field(ge=0, le=limits.CONTEXT)]] = [0]
    normalise: OneOrMore[Literal["none", "speaker", "corpus"]] = ["none"]
    resample: OneOrMore[str] | None = None  # default: the kind's own
    class_weight: OneOrMore[Literal["balanced", "none"]] = ["balanced"]
    learners: OneOrMore[str] | None = None  # default: the kind's own
    top_k: OneOrMore[TopK] = [None]
    models: int | None = Field(None, ge=1, le=limits.MODELS)  # default: DEFAULT_MODELS, or 1 on frame features
    iterations: int = Field(BoostingSettings.iterations, ge=1, le=limits.ROUNDS)
    search: Search = BoostingSettings.search
    arms: int = Field(BoostingSettings.arms, ge=1)
    options: dict[str, dict[str, Any]] = {}


class TaskConfig(Grid, TargetKeys):
    corpus: OneOrMore[str]
    test_on: AnyNumberOf[str] = []
    folds: str | None = None  # a number, `speaker`, `corpus` or a column
    matrix: bool = False
    unit: Literal["clip", "speaker"] = "clip"
    groups: AnyNumberOf[str] = []
    covariates: AnyNumberOf[str] = []
    learning_curve: bool = False
    repeats: int = Field(1, ge=1, le=limits.REPEATS)
    robustness: bool = True
    fusion: bool = False
    choose: Literal["smoothed", "best"] = "smoothed"
    select: Literal["combine", "best"] = "combine"
    systems: AnyNumberOf[Grid] = []

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(self.corpus + self.test_on))


class Config(ConfigSection):
    relative_to: TypedPath = Path()  # where the other paths start, and users' modules lie; from the config's folder
    results: TypedPath = Path("results")
    data: TypedPath | None = None  # the folder that holds a builtin corpus
    seed: int = Field(0, ge=0, lt=2**32)
    name_speakers: bool = False
    corpora: dict[str, Corpus] = Field(min_length=1)
    tasks: dict[str, TaskConfig] = Field(min_length=1)
