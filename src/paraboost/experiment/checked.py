"""A task once it has been checked."""

from dataclasses import dataclass

from paraboost.chain.system import System
from paraboost.chain.task import TaskData
from paraboost.evaluation.outcome import TaskClip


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
