"""The booster's settings and their defaults, which the estimator and the config both read."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from paraboost import limits

Base = Literal["stump", "product", "tree"]
Search = Literal["adaptive", "exp3p", "uniform", "full"]
Votes = Literal["auto", "real", "discrete"]
Cuts = Literal["auto", "random", "best"]
_PUBLISHED = ("exp3p", "full")  # with these searches, "auto" is the published algorithm: discrete votes, best cuts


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

    @property
    def real_votes(self) -> bool:
        return self.votes == "real" or (self.votes == "auto" and self.search not in _PUBLISHED)

    @property
    def random_cuts(self) -> bool:
        return self.cuts == "random" or (self.cuts == "auto" and self.search not in _PUBLISHED)
