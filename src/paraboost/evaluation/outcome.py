"""What a task's systems predicted: all that scoring and the report need."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from paraboost.core.types import Event, Split

Kind = Literal["classes", "two_steps", "numeric", "frames"]
SELECTED = "selected"
FUSION = "fusion"


@dataclass(frozen=True)
class Predictions:
    """One system on one split's dev or test set. A unit is a clip or, for `frames`, 10 ms of one.

    Within a split and partition, all systems have the same units in the same order: by clip, then by time.
    """

    clips: np.ndarray  # for each unit, an index into TaskOutcome.clips
    truth: np.ndarray  # for each unit, a class or UNKNOWN
    probabilities: np.ndarray  # (units, classes); the prediction is the first greatest. For frames: smoothed
    raw: np.ndarray | None = None  # frames: the probabilities before smoothing
    events: dict[int, list[Event]] | None = None  # frames: the events predicted in each clip
    values: np.ndarray | None = None  # numeric: the value predicted


@dataclass(frozen=True)
class Curve:
    """The dev score at each stop, for one step."""

    stops: list[float]
    scores: list[float]
    chosen: float


@dataclass(frozen=True)
class SplitOutcome:
    dev: Predictions
    test: Predictions
    dev_score: float  # what `selected` was chosen on
    curves: list[Curve]  # one a step; none for the fusion
    counts_before: list[int]  # training examples of each class
    counts_after: list[int]  # the same in the first model's draw
    choices: dict[str, float] = field(default_factory=dict)  # also chosen on dev, such as `smoothing`


@dataclass(frozen=True)
class SystemOutcome:
    name: str
    # features, context, normalise, resample, learner, class_weight, top_k (a number or "all"), models, options.
    # The fusion has only `learner`, which is FUSION.
    settings: dict[str, Any]
    splits: list[SplitOutcome]


@dataclass(frozen=True)
class TaskClip:
    name: str
    speaker: str | None
    seconds: float
    label: int  # a class, or UNKNOWN (always, for frames)
    start: float | None = None  # of a segment within its recording
    value: float | None = None  # numeric: the target
    events: list[Event] | None = None  # frames: the true events; None if unknown
    groups: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class TaskOutcome:
    name: str
    kind: Kind
    target: list[str]
    classes: list[str]  # two_steps: the first is the typical one; numeric: low, high; frames: the first is background
    clips: list[TaskClip]
    splits: list[Split]
    systems: list[SystemOutcome]
    selected: list[int]  # for each split, the system with the best dev score
    threshold: float | None = None
    notes: list[str] = field(default_factory=list)  # what the check found that weakens the result
    seed: int = 0
