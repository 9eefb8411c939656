import numpy as np

from paraboost.tasks.predictions import class_columns, rounded_probabilities


def test_class_columns_collide_with_nothing():
    assert class_columns(["file", "p_file", "truth", "joy"]) == ["p_p_file", "p_file", "p_truth", "joy"]


def test_rounding_keeps_the_prediction_the_greatest():
    rounded = rounded_probabilities(np.array([[0.4999999, 0.5000001], [0.5, 0.5], [0.25, 0.75]]))
    assert rounded.tolist() == [[0.5, 0.500001], [0.500001, 0.5], [0.25, 0.75]]
