"""A task once it has been checked."""

from dataclasses import dataclass

from paraboost.evaluation.outcome import TaskClip
from paraboost.training.system import System
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class Description:
    """What only the report needs, kept apart so that changing it retrains nothing."""

    name: str
    systems: list[System]
    clips: list[TaskClip]
    notes: list[str]
    columns: list[str]
    threshold: float | None
    builtin: str | None


@dataclass(frozen=True)
class CheckedTask:
    data: TaskData
    description: Description
