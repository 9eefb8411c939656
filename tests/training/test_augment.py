import numpy as np

from paraboost.training.augment import mean_versions, versions_drawn
from paraboost.training.system import System

UNITS = np.arange(0, 180, 2)


def test_a_lone_model_learns_from_every_version():
    system = System("svm", None, augment=3)
    assert sorted(zip(*versions_drawn(system, UNITS, 0), strict=True)) == [(u, v) for u in UNITS for v in range(4)]
    assert mean_versions(system) == 4
    assert mean_versions(System("stump", None, models=10)) == 1


def test_each_of_several_models_gets_the_clean_clips_and_its_own_mix_of_copies():
    system = System("stump", None, models=10, augment=3)
    units, versions = versions_drawn(system, UNITS, 0)
    assert sorted(units[versions == 0]) == sorted(units[versions > 0]) == list(UNITS)
    assert np.bincount(versions).tolist() == [90, 30, 30, 30]
    assert np.array_equal(versions, versions_drawn(system, UNITS, 0)[1])
    assert not np.array_equal(versions, versions_drawn(system, UNITS, 1)[1])
