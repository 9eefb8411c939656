import numpy as np
import pytest

from paraboost.config.grids import CorpusTraits, systems_of
from paraboost.config.schema import TaskConfig
from paraboost.tasks.kind import Kind
from paraboost.tasks.regression import Regression
from paraboost.training.fit import conditions_drawn
from paraboost.training.settings import System

UNITS = np.arange(0, 180, 2)


def test_a_lone_model_learns_from_every_condition():
    system = System("svm", None, augment=3)
    assert sorted(zip(*conditions_drawn(system, UNITS, 0), strict=True)) == [(u, v) for u in UNITS for v in range(4)]


def test_each_of_several_models_gets_the_clean_clips_and_its_own_mix_of_copies():
    system = System("stump", None, models=10, augment=3)
    units, conditions = conditions_drawn(system, UNITS, 0)
    assert sorted(units[conditions == 0]) == sorted(units[conditions > 0]) == list(UNITS)
    assert np.bincount(conditions).tolist() == [90, 30, 30, 30]
    assert np.array_equal(conditions, conditions_drawn(system, UNITS, 0)[1])
    assert not np.array_equal(conditions, conditions_drawn(system, UNITS, 1)[1])


def copies_by_system(kind=Kind, **keys):
    task = TaskConfig.model_validate({"corpus": "c", "target": "t", **keys})
    return {system.name: system.augment for system in systems_of(task, kind, CorpusTraits(16000, None, False))}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"compare-stump": 3, "compare-logistic": 3, "compare-svm": 0}),
        ({"learners": "svm"}, {"compare-svm": 0}),
        ({"learners": ["stump", "svm"], "augment": 2}, {"compare-stump": 2, "compare-svm": 0}),
        (
            {"learners": ["stump", "svm"], "augment": [0, 3]},
            {"compare-augment0-stump": 0, "compare-augment3-stump": 3, "compare-svm": 0},
        ),
        ({"learners": "svm", "augment": [0, 3]}, {"compare-svm": 0, "compare-augment3-svm": 3}),
    ],
)
def test_the_baseline_learns_from_clean_clips_unless_a_grid_of_its_own_asks_for_copies(keys, expected):
    assert copies_by_system(**keys) == expected


def test_for_numbers_the_svm_also_runs_with_copies_where_there_are_any():
    assert copies_by_system(Regression) == {"compare-stump": 3, "compare-svm": 0, "compare-augment3-svm": 3}
    assert copies_by_system(Regression, augment=0) == {"compare-stump": 0, "compare-svm": 0}
