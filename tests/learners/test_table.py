import subprocess
import sys
from dataclasses import fields

import pytest
from toy_training import options_of

from paraboost import ParaboostError
from paraboost.config.options import checked_options
from paraboost.config.schema import Grid
from paraboost.learners.table import LEARNERS, learner, option_sets
from paraboost.tasks.classes import Classes
from paraboost.tasks.regression import Regression


def test_looking_learners_up_imports_nothing_heavy():
    code = """
import sys
from paraboost.learners.table import LEARNERS, learner, load_learner
for name in [*LEARNERS, "sklearn.svm:SVC"]:
    learner(name), load_learner(name)
sys.exit(" ".join({"numba", "sklearn", "scipy", "pydantic"} & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("name", "cure"), [("Stumps", "did you mean 'stump'"), ("sklearn.svm.SVC", "module:Class")])
def test_an_unknown_name_gets_a_cure(name, cure):
    with pytest.raises(ParaboostError, match=cure):
        learner(name)


def test_a_classifier_is_refused_a_numeric_task():
    with pytest.raises(ParaboostError, match="'logistic' only classifies"):
        learner("logistic").verify("logistic", options_of("logistic"), regression=True)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_words_and_the_cost_follow_the_options(name):
    kind, usual = learner(name), options_of(name)
    first = fields(option_sets()[name])[0].name
    other = options_of(name, **{first: (7,) if isinstance(usual[first], tuple) else 7})
    for regression in {False, kind.regresses}:
        assert kind.words(usual, regression) != kind.words(other, regression)
    small, large = kind.cost(usual, 100, 88, 2), kind.cost(usual, 100_000, 88, 2)
    assert 0 < small.cpu_seconds < large.cpu_seconds and 0 < small.megabytes <= large.megabytes


def test_regression_has_its_own_defaults_and_the_users_options_win():
    def costs(kind, **options):
        grid = Grid.model_validate({"learners": "svm", "options": {"svm": options}})
        return checked_options(grid, kind)["svm"]["c"]

    assert set(costs(Classes)) < set(costs(Regression))
    assert costs(Regression, c=0.5) == (0.5,)
