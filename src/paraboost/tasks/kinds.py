"""The table of kinds."""

from paraboost.tasks.classes.kind import Classes
from paraboost.tasks.events.kind import Events
from paraboost.tasks.kind import Kind
from paraboost.tasks.regression.kind import Regression
from paraboost.tasks.target import Question
from paraboost.tasks.two_steps.kind import TwoSteps

KINDS: dict[str, type[Kind]] = {"classes": Classes, "two_steps": TwoSteps, "regression": Regression, "events": Events}


def kind_of(question: Question) -> Kind:
    return KINDS[question.kind](question)
