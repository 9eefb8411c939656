import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from toy_training import blobs, fitted, margins_of, training_of

from paraboost.examples import Examples
from paraboost.learners import design, logistic
from paraboost.learners.sample import fit_scaling, standardised

SHAPES = {"tall": (300, 12), "wide": (60, 200)}
STOPS = [1e-4, 1e-2, 1.0]


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_svm_matches_liblinear(shape, balanced):
    rows, width = SHAPES[shape]
    values, labels = blobs(rows, width, 3, separation=0.5)
    models, _ = fitted("svm", training_of(values, labels, balanced=balanced), STOPS)
    scaled = (values - values.mean(axis=0, dtype=float)) / values.std(axis=0, dtype=float)
    weights = (rows / 3 / np.bincount(labels))[labels] if balanced else None
    for c, margins in zip(STOPS, margins_of("svm", models, values, STOPS), strict=True):
        peer = LinearSVC(C=c, intercept_scaling=width**0.5, tol=1e-9, max_iter=100_000, dual=False)
        np.testing.assert_allclose(margins[0], peer.fit(scaled, labels, weights).decision_function(scaled), atol=5e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_logistic_matches_scikit_learn(shape):
    rows, width = SHAPES[shape]
    values, labels = blobs(rows, width, 3, separation=0.5)
    models, _ = fitted("logistic", training_of(values, labels), STOPS)
    scaled = np.column_stack([logistic.standardised(Examples.of(values), models[0]), np.full(rows, width**0.5)])
    for c, margins in zip(STOPS, margins_of("logistic", models, values, STOPS), strict=True):
        peer = LogisticRegression(C=c, class_weight="balanced", fit_intercept=False, tol=1e-10, max_iter=10_000)
        np.testing.assert_allclose(margins[0], peer.fit(scaled, labels).decision_function(scaled), atol=2e-2)


@pytest.mark.parametrize("name", ["svm", "logistic"])
def test_a_problem_too_large_to_hold_has_the_same_solution(name, monkeypatch):
    values, labels = blobs(150, 200, 3, separation=0.2)
    training, stops = training_of(values, labels), [1e-4, 1e-2]
    through_gram = margins_of(name, fitted(name, training, stops)[0], values, stops)
    for limit in ("HELD_VALUES", "GRAM_ROWS", "WIDEST_COVARIANCE", "SKETCH_ROWS"):
        monkeypatch.setattr(design, limit, 50)
    streamed = margins_of(name, fitted(name, training, stops)[0], values, stops)
    np.testing.assert_allclose(streamed, through_gram, atol=1e-2)


def test_scaling_counts_repeats_and_skips_missing_values():
    values, _ = blobs(40, 5, 2)
    values[::3, 0], values[:, 1], values[:, 2] = np.nan, 0.1, np.nan
    repeats = np.random.default_rng(0).integers(1, 4, 40)
    scaled = standardised(Examples.of(values), fit_scaling(Examples.of(values), repeats, 1))
    drawn = np.repeat(values[:, [0, 3, 4]], repeats, axis=0).astype(float)
    expected = (values[:, [0, 3, 4]] - np.nanmean(drawn, axis=0)) / np.nanstd(drawn, axis=0)
    np.testing.assert_allclose(scaled[:, [0, 3, 4]], np.nan_to_num(expected), atol=1e-5)
    assert not scaled[:, 1:3].any()
