"""The table of learners and their options. Importing it is cheap: a learner's module loads when it is first used."""

from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Literal, cast

from annotated_types import Ge, Interval, Len

from paraboost.boosting.settings import BoostingSettings
from paraboost.core import limits
from paraboost.learners.interface import Learner

Count = Annotated[int, Ge(1)]
Rounds = Annotated[int, Interval(ge=1, le=limits.ROUNDS)]
Costs = Annotated[tuple[Annotated[float, Interval(ge=1e-12, le=1e6)], ...], Len(1, 50)]


@dataclass(frozen=True)
class SvmOptions:
    c: Costs = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)


@dataclass(frozen=True)
class LogisticOptions:
    c: Costs = (0.003, 0.01, 0.03)


@dataclass(frozen=True)
class GbdtOptions:
    stages: Rounds = 100
    every: Count = 10  # stages between the stops; `stages` or more leaves dev no choice
    rate: Annotated[float, Interval(gt=0, le=1)] = 0.1
    depth: Annotated[int, Interval(ge=1, le=16)] = 3
    tried: Count = 128  # features that a split chooses among, drawn at random if there are more
    max_bins: Annotated[int, Interval(ge=2, le=255)] = 64


@dataclass(frozen=True)
class DnnOptions:
    widths: Annotated[tuple[Annotated[int, Interval(ge=1, le=8192)], ...], Len(1, 32)] = (
        256,
        256,
        128,
        128,
        64,
        64,
        32,
    )
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.2
    loss: Literal["mse", "log"] = "log"
    rate: Annotated[float, Interval(gt=0, le=1)] = 0.001
    epochs: Annotated[int, Interval(ge=1, le=10_000)] = 50
    every: Count = 5  # epochs between the stops; `epochs` or more leaves dev no choice
    batch: Count | None = None  # default: by the number of examples


@dataclass(frozen=True)
class LearnerKind:
    module: str
    options: type
    stop: str  # what dev chooses, in the report's words
    boosted: bool = False


LEARNERS = {
    "stump": LearnerKind("paraboost.learners.boosted", BoostingSettings, "rounds", boosted=True),
    "product": LearnerKind("paraboost.learners.boosted", BoostingSettings, "rounds", boosted=True),
    "tree": LearnerKind("paraboost.learners.boosted", BoostingSettings, "rounds", boosted=True),
    "svm": LearnerKind("paraboost.learners.svm", SvmOptions, "C"),
    "logistic": LearnerKind("paraboost.learners.logistic", LogisticOptions, "C"),
    "gbdt": LearnerKind("paraboost.learners.gbdt", GbdtOptions, "stages"),
    "dnn": LearnerKind("paraboost.learners.dnn", DnnOptions, "epochs"),
}


def load_learner(name: str) -> Learner:
    """The learner's module. Its `options` are the fields of its options class, and `learner`, this name."""
    return cast(Learner, import_module(LEARNERS[name].module))
