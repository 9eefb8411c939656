"""The booster's settings and their defaults, which the estimator and the config both read."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from paraboost.core import limits

Base = Literal["stump", "product", "tree"]
Search = Literal["adaptive", "exp3p", "uniform", "full"]
Votes = Literal["auto", "real", "discrete"]
Cuts = Literal["auto", "random", "best"]
Criterion = Literal["auto", "edge", "squared"]

MANY_EXAMPLES = 5000


@dataclass(frozen=True)
class BoostingSettings:
    iterations: Annotated[int, Interval(ge=1, le=limits.ROUNDS)] = 10_000
    search: Search = "adaptive"
    arms: Annotated[int, Interval(ge=1, le=100_000)] = 10
    terms: Annotated[int, Interval(ge=1, le=32)] = 3
    leaves: Annotated[int, Interval(ge=2, le=128)] = 8
    max_bins: Annotated[int, Interval(ge=2, le=255)] = 32
    votes: Votes = "auto"
    cuts: Cuts = "auto"
    shrinkage: Annotated[float, Interval(gt=0, le=1)] | None = None
    criterion: Criterion = "auto"
    huber: Annotated[float, Interval(gt=0, le=1e6)] = 0.25  # for regression, in deviations of the target

    @property
    def _published(self) -> bool:
        """With these searches, "auto" and None mean the published algorithm; with the others, what measured best."""
        return self.search in ("exp3p", "full")

    @property
    def real_votes(self) -> bool:
        return not self._published if self.votes == "auto" else self.votes == "real"

    def draws_cuts(self, base: Base) -> bool:
        return base == "stump" and not self._published if self.cuts == "auto" else self.cuts == "random"

    def squares_from(self, base: Base) -> float:
        """The number of examples from which a classifier scores cuts by the squared error, not by the edge."""
        if self.criterion == "auto":
            return MANY_EXAMPLES if base == "tree" and self.real_votes else math.inf
        return 0 if self.criterion == "squared" and base != "product" else math.inf

    def step(self, base: Base, regression: bool = False) -> float:
        if self.shrinkage:
            return float(self.shrinkage)
        if regression:  # fewer rounds take longer steps, so that they get as far
            whole_way = 400 if base == "stump" else 100
            return min(0.5, whole_way / min(self.iterations, BoostingSettings.iterations))
        return 1.0 if self._published else 0.5 if base == "stump" else 0.25
