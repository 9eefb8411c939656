"""The table of kinds, and which one a task has."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from paraboost.corpus.spelling import Cells
from paraboost.tasks.classes import Classes
from paraboost.tasks.events import Events
from paraboost.tasks.kind import Kind
from paraboost.tasks.question import Question
from paraboost.tasks.regression import Regression, holds_scores
from paraboost.tasks.two_steps import TwoSteps

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.tasks.keys import TargetKeys

KINDS: dict[str, type[Kind]] = {"classes": Classes, "two_steps": TwoSteps, "regression": Regression, "events": Events}


def kind_of(question: Question) -> Kind:
    return KINDS[question.kind](question)


def kind_for(keys: "TargetKeys", columns: Sequence[Cells] = ()) -> type[Kind]:
    """Without the target's cells, this is enough to know which features the corpus must be checked for."""
    if keys.on_events:
        return Events
    if not columns:
        return Classes
    if len(columns) == 2:
        return TwoSteps
    if keys.kind is not None:
        return KINDS[keys.kind]
    return Regression if keys.threshold is not None or holds_scores(columns[0]) else Classes
