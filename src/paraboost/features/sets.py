"""The table of feature sets. Importing it is cheap: a set's module loads when it is first used."""

from dataclasses import asdict, dataclass, field
from importlib import import_module
from typing import Annotated, Any, Protocol, cast

import numpy as np
from annotated_types import Interval

from paraboost.core.errors import ParaboostError
from paraboost.core.types import DEFAULT_RATE

FILES = "files"  # features made elsewhere: read, never computed
EMBEDDING_PREFIX = "hf:"


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class Frames141Options:
    window: Annotated[int, Interval(ge=1, le=101)] = 9  # frames under each mean and deviation


@dataclass(frozen=True)
class MfccOptions:
    denoise: bool = True


@dataclass(frozen=True)
class FeatureSet:
    module: str
    shortest_seconds: float  # one analysis window
    frames: bool  # a row every 10 ms; otherwise a row a clip
    options: type = NoOptions


FEATURE_SETS = {
    "compare": FeatureSet("paraboost.features.compare", 0.06, frames=False),
    "compare13": FeatureSet("paraboost.features.compare", 0.06, frames=False),
    "frames141": FeatureSet("paraboost.features.frames141", 0.025, frames=True, options=Frames141Options),
    "mfcc": FeatureSet("paraboost.features.mfcc", 0.02, frames=True, options=MfccOptions),
    EMBEDDING_PREFIX: FeatureSet("paraboost.features.embeddings", 0.025, frames=False),
}


def feature_set(name: str) -> FeatureSet:
    if name.startswith(EMBEDDING_PREFIX) and name != EMBEDDING_PREFIX:
        return FEATURE_SETS[EMBEDDING_PREFIX]
    if name not in FEATURE_SETS or name == EMBEDDING_PREFIX:
        known = ", ".join(FEATURE_SETS) + "<model>"
        raise ParaboostError(f"features: there is no feature set {name!r}; choose from {known}")
    return FEATURE_SETS[name]


@dataclass(frozen=True)
class FeatureSettings:
    """Everything that decides a clip's features, besides its audio. Models store this."""

    name: str
    rate: int = DEFAULT_RATE
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def with_defaults(cls, name: str, rate: int = DEFAULT_RATE, **options: Any) -> "FeatureSettings":
        return cls(name, rate, asdict(feature_set(name).options(**options)))

    def extractor(self) -> "Extractor":
        return cast(Extractor, import_module(feature_set(self.name).module))


class Extractor(Protocol):
    """A module with these functions."""

    def names(self, settings: FeatureSettings) -> list[str]: ...

    def compute(self, samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
        """Finite float32 (rows, features) from mono float32 in [-1, 1], at least one window long, at `settings.rate`.

        Frame row t starts at sample t * round(0.01 * rate). Several threads may call this at once.
        """
