"""What one model learns from, and the balanced bags that it learns from in turn."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from paraboost.boosting.binning import Binned
from paraboost.boosting.ensemble import outputs_for
from paraboost.boosting.weights import Weighting

# Once boosting fits its training set, balanced weights no longer balance its decisions; balanced counts still do.
BAG_RATIO = 1.25  # of the smallest class: the most examples that a bag takes from one class
BAG_FLOOR = 10
BAG_LOSS = 10.0  # a bag is fitted, and the next one begins, when the log of its loss has fallen by this much


@dataclass(frozen=True)
class Problem:
    binned: Binned
    chosen: np.ndarray  # distinct examples
    targets: np.ndarray  # for each of `chosen`: a class, a boolean row of labels, or a standardised value
    classes: int  # or REGRESSION
    example_weights: np.ndarray  # positive, one for each of `chosen`
    weighting: Weighting  # None for regression

    @property
    def outputs(self) -> int:
        return self.classes if self.targets.ndim == 2 else outputs_for(self.classes)

    @property
    def bag_loss(self) -> float:
        return BAG_LOSS if self.weighting == "balanced" and self.targets.ndim == 1 else math.inf

    def positive(self) -> np.ndarray:
        """Boolean (examples, outputs) labels."""
        if self.targets.ndim == 2:
            return self.targets
        return self.targets[:, None] == np.arange(self.classes - self.outputs, self.classes)

    def bags(self, random: np.random.Generator) -> Iterator["Problem"]:
        """An endless series; each class's examples take turns, so that all are used soon."""
        if math.isinf(self.bag_loss):
            yield from repeat(self)
        members = [np.flatnonzero(self.targets == label) for label in np.unique(self.targets)]
        most = class_quota([len(rows) for rows in members])
        for parts in zip(*(_turns(rows, most, random) for rows in members), strict=True):
            bag = np.sort(np.concatenate(parts))
            yield replace(
                self, chosen=self.chosen[bag], targets=self.targets[bag], example_weights=self.example_weights[bag]
            )


def class_quota(sizes: list[int]) -> int:
    """The most examples that a bag takes from one class. The floors keep a tiny class from starving the others."""
    lower_quartile = sorted(sizes)[(len(sizes) - 1) // 4]
    return max(round(BAG_RATIO * min(sizes)), lower_quartile // 2, BAG_FLOOR)


def _turns(rows: np.ndarray, most: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        shuffled = random.permutation(rows)
        for start in range(0, len(rows), most):
            yield shuffled[start : start + most] if start + most <= len(rows) else shuffled[-most:]
