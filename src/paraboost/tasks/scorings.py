"""The table of each kind of task's scoring."""

from collections.abc import Callable

from paraboost.evaluation.interface import Scoring
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.tasks.classes.scoring import ClassScoring
from paraboost.tasks.events.scoring import EventScoring
from paraboost.tasks.regression.scoring import regression_scoring
from paraboost.tasks.two_steps.scoring import TwoStepScoring

SCORINGS: dict[str, Callable[[TaskOutcome], Scoring]] = {
    "classes": ClassScoring,
    "two_steps": TwoStepScoring,
    "regression": regression_scoring,
    "events": EventScoring,
}


def scoring_of(outcome: TaskOutcome) -> Scoring:
    """How this task is scored and spoken of."""
    return SCORINGS[outcome.kind](outcome)


def scores_of(outcome: TaskOutcome, threads: int = 1) -> TaskScores:
    """The task's scores, such as `scores_of(outcome).of("selected", "test").estimate("uar")`."""
    return TaskScores(outcome, scoring_of(outcome), threads)
