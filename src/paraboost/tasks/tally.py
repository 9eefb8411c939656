"""The votes and margins of a system's models, summed, so that batches of models add up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np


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

    def pooled(self, owners: np.ndarray | None) -> "Tally":
        """One row for each owner, such as a speaker: the mean of their margins, and all of their votes."""
        if owners is None:
            return self
        sizes = np.bincount(owners)
        sums = np.zeros((len(sizes), self.margin_sums.shape[1]))
        np.add.at(sums, owners, self.margin_sums)
        votes = np.zeros(sums.shape if len(self.votes) else self.votes.shape, np.int64)
        if len(self.votes):
            np.add.at(votes, owners, self.votes)
        return Tally(self.models, sums / sizes[:, None], votes)

    def winners(self) -> np.ndarray:
        """The majority; a tie goes to the higher mean margin."""
        if not len(self.votes):
            return self.margin_sums.argmax(axis=1)
        leading = self.votes == self.votes.max(axis=1, keepdims=True)
        return np.where(leading, self.margin_sums, -np.inf).argmax(axis=1)


def total(batches: Iterable[Tally]) -> Tally:
    return reduce(add, batches)
