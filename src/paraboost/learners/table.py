"""The table of learners and their options. Importing it is cheap: a learner's module loads when it is first used."""

from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Literal, cast

from annotated_types import Ge, Gt, Interval, MinLen

from paraboost.boosting.settings import BoostingSettings
from paraboost.learners.interface import Learner

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]


@dataclass(frozen=True)
class SvmOptions:
    c: Annotated[tuple[Positive, ...], MinLen(1)] = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)


@dataclass(frozen=True)
class LogisticOptions:
    c: Annotated[tuple[Positive, ...], MinLen(1)] = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)


@dataclass(frozen=True)
class GbdtOptions:
    stages: Count = 100
    rate: Positive = 0.1
    depth: Count = 3


@dataclass(frozen=True)
class DnnOptions:
    widths: Annotated[tuple[Count, ...], MinLen(1)] = (256, 256, 128, 128, 64, 64, 32)
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.2
    loss: Literal["mse", "log"] = "mse"
    rate: Positive = 0.001
    epochs: Count = 50
    batch: Count | None = None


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
