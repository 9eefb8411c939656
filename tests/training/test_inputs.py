import numpy as np

from paraboost.core.types import Event
from paraboost.corpus.clips import Clip
from paraboost.features.sets import FeatureSettings
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.question import Question
from paraboost.tasks.task import Covariate, covariate_matrix, covariate_names
from paraboost.training.inputs import inputs_of, standardised_within
from paraboost.training.settings import System

CLASSES = kind_of(Question("classes", ["a", "b"]))
EVENTS = kind_of(Question("events", ["background", "a"]))


def clip(**fields):
    return Clip("a.wav", None, **fields)


def column(*values):
    return np.array(values, np.float32)[:, None]


def test_context_repeats_a_clips_edge_rather_than_reach_the_next_clip():
    inputs = inputs_of(CLASSES, 1, [(clip(), None, column(1, 2, 3)), (clip(), None, column(7))])
    assert inputs.examples.dense().tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3], [7, 7, 7]]
    assert inputs.sizes.tolist() == [3, 1]


def test_each_10_ms_takes_the_row_centred_nearest_to_it():
    # The 25 ms rows are centred at 12.5, 22.5 and 32.5 ms; the units at 5, 15, 25, 35 and 45.
    assert EVENTS.feature_rows(FeatureSettings("frames141"), clip(seconds=0.05), rows=3).tolist() == [0, 0, 1, 2, 2]


def test_a_frame_takes_the_label_at_its_centre():
    clips = [clip(seconds=0.05, events=[Event(0.014, 0.034, "a")]), clip(seconds=0.02)]
    assert EVENTS.truth(clips, [0, 1]).labels.tolist() == [0, 1, 1, 0, 0, -1, -1]


def test_speakers_are_standardised_by_all_their_own_clips():
    matrices = np.array([[[1, 5, np.nan]], [[3, 5, 2]], [[100, 0, 0]], [[300, 2, 0]]], np.float32)
    read = standardised_within(dict(enumerate("aabb")), matrices.__getitem__)
    np.testing.assert_array_equal([read(0), read(3)], [[[-1, 0, np.nan]], [[1, 1, 0]]])


def test_covariates_have_a_column_for_each_level_and_unknown_ones_are_missing():
    covariates = [Covariate("age"), Covariate("sex", ["f", "m"])]
    assert covariate_names(covariates) == ["age", "sex=f", "sex=m"]
    matrix = covariate_matrix(covariates, [clip(covariates=(30.0, None)), clip(covariates=(None, "m"))])
    np.testing.assert_array_equal(matrix, [[30, np.nan, np.nan], [np.nan, 0, 1]])


def test_a_users_learner_is_shown_without_its_folder():
    assert System("mine", None, learner="/home/ada/study/mine:Forest").shown("learner") == "mine:Forest"
