"""What a task asks, and the true answers."""

from dataclasses import dataclass

import numpy as np

from paraboost.core.types import Event


@dataclass(frozen=True)
class Question:
    """What is to be told. It holds no label, and models store it."""

    kind: str
    classes: list[str]  # two steps: the typical one first. A number: low and high, or none. Events: background first
    metric: str = "uar"  # the headline, and what dev chooses by
    threshold: float | None = None  # a number: values above it are `high`
    positive: int | None = None  # of two classes, the one that sensitivity speaks of, if the config names it
    typical: str | None = None  # two steps: the label in the first column that ends at step 1


@dataclass(frozen=True)
class Truth:
    """The answers for a set of clips. A unit is what gets one decision: a clip, several together, or 10 ms of one."""

    clips: list[int]  # the clips that stand for the units: of several that share a decision, the first
    counts: np.ndarray  # the units that each of those stands for
    labels: np.ndarray  # for each unit
    values: np.ndarray | None = None  # for each unit; NaN where unknown
    events: list[list[Event]] | None = None  # for each of `clips`
    owners: np.ndarray | None = None  # where clips share decisions, the unit of each clip of the set

    @property
    def mean(self) -> float | None:
        """What a system with no audio would answer, if the target is a number."""
        return None if self.values is None else float(self.values.mean())
