from dataclasses import replace

import numpy as np

from paraboost.core.types import Event
from paraboost.features.sets import FeatureSettings
from paraboost.tasks.tally import softmax
from paraboost.training.deciding import Output
from paraboost.training.inputs import inputs_of, normalised
from paraboost.training.select import fit_fusion
from paraboost.training.system import System
from paraboost.training.task import Target, TaskData

SYSTEM = System("s", FeatureSettings("frames141"), True, 0, "none", "none", "none", None, "stump", 1, {})


def column(*values):
    return np.array(values, np.float32)[:, None]


def test_context_repeats_a_clips_edge_rather_than_reach_the_next_clip():
    inputs = inputs_of([column(1, 2, 3), column(7)], replace(SYSTEM, context=1), None)
    assert inputs.examples.dense().tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3], [7, 7, 7]]
    assert inputs.sizes.tolist() == [3, 1]


def test_each_10_ms_takes_the_row_centred_nearest_to_it():
    # The 25 ms rows are centred at 12.5, 22.5 and 32.5 ms; the units at 5, 15, 25, 35 and 45.
    assert inputs_of([column(0, 1, 2)], SYSTEM, np.array([5])).examples.dense().ravel().tolist() == [0, 0, 1, 2, 2]


def test_a_frame_takes_the_label_at_its_centre():
    target = Target("frames", ["background", "a"], [-1, -1], events=[[Event(0.014, 0.034, "a")], None])
    task = TaskData(target, [], [], [], [0.05, 0.02], [None, None], 0)
    assert task.truth([0, 1]).tolist() == [0, 1, 1, 0, 0, -1, -1]


def test_speakers_are_standardised_by_all_their_own_clips():
    matrices = np.array([[[1, 5, np.nan]], [[3, 5, 2]], [[100, 0, 0]], [[300, 2, 0]]], np.float32)
    scaled = normalised(matrices.__getitem__, [0, 3], list("aabb"), replace(SYSTEM, normalise="speaker"))
    np.testing.assert_array_equal(list(scaled), [[[-1, 0, np.nan]], [[1, 1, 0]]])


def test_a_fusion_of_guesses_gains_nothing_on_dev_by_being_fitted_there():
    rng, scores = np.random.default_rng(0), []
    task = TaskData(Target("classes", ["a", "b"], [0, 1] * 20), [], [], [], [1] * 40, sorted("wxyz" * 10), 0)
    for _ in range(60):
        guesses = [Output(softmax(rng.normal(size=(40, 2)))) for _ in range(20)]
        scores.append(fit_fusion(task, range(40), guesses).score)
    assert abs(np.mean(scores) - 0.5) < 0.04  # weights fitted on the clips that they score reach about 0.7
