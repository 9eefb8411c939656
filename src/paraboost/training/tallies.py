"""What the jobs that fit models keep of them: their tallies on dev, or on test."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paraboost.tasks.tally import Tally, total


@dataclass(frozen=True)
class Refit:
    """A batch of models that were refitted on train and dev. Each list has a tally for each step."""

    system: str
    split: int
    test: list[Tally]
    conditions: dict[str, list[Tally]]  # on the test clips that the robustness test covers
    usage: np.ndarray | None  # of a boosted system
    counts_before: list[int]  # the examples of each class in train, before resampling and after it
    counts_after: list[int]


def summed(batches: Iterable[Sequence[Tally]]) -> list[Tally]:
    """Each step's tally over all the batches."""
    return [total(step) for step in zip(*batches, strict=True)]


def write_tallies(path: Path, stops: Sequence[float], tallies: Iterable[Tally]) -> None:
    # One stop at a time: all the stops of half a million frames would not fit in memory.
    with path.open("wb") as stream:
        pickle.dump(list(stops), stream)
        for tally in tallies:
            pickle.dump(tally, stream, protocol=5)


def read_stops(path: Path) -> list[float]:
    with path.open("rb") as stream:
        return pickle.load(stream)


def _read_one_batch(path: Path) -> Iterator[Tally]:
    with path.open("rb") as stream:
        pickle.load(stream)
        while stream.peek(1):
            yield pickle.load(stream)


def read_tallies(batches: Sequence[Path]) -> Iterator[Tally]:
    """The sum over the batches, stop by stop."""
    return map(total, zip(*map(_read_one_batch, batches), strict=True))
