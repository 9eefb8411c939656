"""The votes and margins of a system's models, summed, so that batches of models add up."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import whole


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Tally:
    """One step at one stop."""

    models: int
    margin_sums: np.ndarray  # (units, classes); minus infinity for a class that training lacked
    votes: np.ndarray  # the same shape, or no rows where the margins alone decide

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.models + other.models, self.margin_sums + other.margin_sums, self.votes + other.votes)

    @property
    def margins(self) -> np.ndarray:
        return self.margin_sums / self.models

    def winners(self) -> np.ndarray:
        """The majority; a tie goes to the higher mean margin."""
        if not len(self.votes):
            return self.margin_sums.argmax(axis=1)
        leading = self.votes == self.votes.max(axis=1, keepdims=True)
        return np.where(leading, self.margin_sums, -np.inf).argmax(axis=1)


def total(batches: Iterable[Tally]) -> Tally:
    return reduce(add, batches)


@dataclass(frozen=True)
class Refit:
    """All that is kept of a batch of refitted models."""

    tallies: list[Tally]  # on test, one a step
    usage: np.ndarray | None  # of a boosted system


def write_tallies(path: Path, stops: Sequence[float], tallies: Iterable[Tally]) -> None:
    # One stop at a time: all the stops of half a million frames would not fit in memory.
    with whole(path) as partial, partial.open("wb") as stream:
        pickle.dump(list(stops), stream)
        for tally in tallies:
            pickle.dump(tally, stream, protocol=5)


def _read_all(path: Path) -> Iterator[Any]:
    with path.open("rb") as stream:
        while stream.peek(1):
            yield pickle.load(stream)


def read_stops(path: Path) -> list[float]:
    return next(_read_all(path))


def read_tallies(batches: Sequence[Path]) -> Iterator[Tally]:
    """The sum over the batches, stop by stop."""
    return map(total, zip(*(islice(_read_all(path), 1, None) for path in batches), strict=True))
