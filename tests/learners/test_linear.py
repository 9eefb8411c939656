import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import huber, log_softmax
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from toy_training import blobs, fitted, line, margins_of, training_of

from paraboost.core.examples import Examples
from paraboost.learners import design, linear, logistic, svm, svm_dual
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
        peer = LinearSVC(C=c, tol=1e-9, max_iter=100_000, dual=False)
        np.testing.assert_allclose(margins[0], peer.fit(scaled, labels, weights).decision_function(scaled), atol=5e-3)


def with_ones(values):
    scaled = (values - values.mean(axis=0, dtype=float)) / values.std(axis=0, dtype=float)
    return np.column_stack([scaled, np.ones(len(values))])


@pytest.mark.parametrize("shape", SHAPES)
def test_ridge_matches_scikit_learn(shape):
    (values, labels), (numeric, targets) = blobs(*SHAPES[shape], 3, separation=0.5), line(*SHAPES[shape])
    weights = (len(labels) / 3 / np.bincount(labels))[labels]
    classifiers, regressors = (
        fitted("ridge", training_of(*data), STOPS)[0] for data in ((values, labels), (numeric, targets))
    )
    for c in STOPS:
        peer = Ridge(alpha=1 / (2 * c), fit_intercept=False)
        expected = peer.fit(with_ones(values), 2 * np.eye(3)[labels] - 1, weights).predict(with_ones(values))
        np.testing.assert_allclose(margins_of("ridge", classifiers, values, [c])[0, 0], expected, atol=2e-3)
        expected = peer.set_params(fit_intercept=True).fit(with_ones(numeric), targets).predict(with_ones(numeric))
        found = margins_of("ridge", regressors, numeric, [c]).ravel()
        np.testing.assert_allclose(found, expected.clip(targets.min(), targets.max()), atol=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_svm_regression_minimises_its_objective(shape):
    values, targets = line(*SHAPES[shape])
    models, _ = fitted("svm", training_of(values, targets), STOPS)
    matrix, scaled = with_ones(values), (targets - targets.mean()) / targets.std()

    def objective(weights, c):
        errors = matrix @ weights - scaled
        losses = huber(svm.ROUNDING, errors) / svm.ROUNDING
        return weights @ weights / 2 + c * losses.sum(), weights + c * np.clip(errors / svm.ROUNDING, -1, 1) @ matrix

    for c, found in zip(STOPS, margins_of("svm", models, values, STOPS), strict=True):
        best = minimize(objective, np.zeros(matrix.shape[1]), (c,), jac=True, method="L-BFGS-B", tol=1e-13).x
        expected = (targets.mean() + targets.std() * matrix @ best).clip(targets.min(), targets.max())
        np.testing.assert_allclose(found.ravel(), expected, atol=0.05)


def naive_logistic_margins(values, labels, weights, c):
    """The documented objective, minimised by scipy."""
    values = np.clip((values - values.mean(axis=0, dtype=float)) / values.std(axis=0, dtype=float), -3, 3)
    class_means = np.array([values[labels == label].mean(axis=0) for label in range(3)])[labels]
    ratios = class_means.var(axis=0) / ((values - class_means).var(axis=0) + logistic.LEAST_VARIANCE)
    values *= (ratios + 1 / len(values)) ** logistic.RELEVANCE_POWER
    values *= np.sqrt(logistic.TOTAL_VARIANCE / np.mean(values**2, axis=0).sum())
    values, truth = np.column_stack([values, np.ones(len(values))]), np.eye(3)[labels]

    def objective(flat):
        margins = values @ flat.reshape(-1, 3)
        logs = log_softmax(margins, axis=1)
        value = flat @ flat / 2 + np.sum(margins**2) / len(values) / 2 - c * weights @ logs[truth == 1]
        slopes = margins / len(values) + c * weights[:, None] * (np.exp(logs) - truth)
        return value, flat + (values.T @ slopes).ravel()

    return values @ minimize(objective, np.zeros(3 * values.shape[1]), jac=True, method="CG").x.reshape(-1, 3)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_logistic_minimises_its_objective(shape, balanced):
    rows, width = SHAPES[shape]
    values, labels = blobs(rows, width, 3, separation=0.5)
    values[0] *= 3
    models, _ = fitted("logistic", training_of(values, labels, balanced=balanced), STOPS)
    weights = (rows / 3 / np.bincount(labels))[labels] if balanced else np.ones(rows)
    for c, margins in zip(STOPS, margins_of("logistic", models, values, STOPS), strict=True):
        expected = naive_logistic_margins(values, labels, weights, c)
        np.testing.assert_allclose(margins[0], expected, atol=1e-4 + 2e-3 * np.abs(expected).max())


@pytest.mark.parametrize("name", ["svm", "logistic", "ridge"])
def test_a_problem_too_large_to_hold_has_the_same_solution(name, monkeypatch):
    values, labels = blobs(150, 200, 3, separation=0.2)
    training, stops = training_of(values, labels), [1e-4, 1e-2]
    through_gram = margins_of(name, fitted(name, training, stops)[0], values, stops)
    for limit in ("HELD_VALUES", "GRAM_ROWS", "WIDEST_COVARIANCE", "SKETCH_ROWS"):
        monkeypatch.setattr(design, limit, 50)
    streamed = margins_of(name, fitted(name, training, stops)[0], values, stops)
    np.testing.assert_allclose(streamed, through_gram, atol=1e-2)


@pytest.mark.parametrize("name", ["svm", "logistic"])
def test_the_rougher_solution_of_many_rows_is_near_the_exact_one(name, monkeypatch):
    values, labels = blobs(200, 2600, 3, separation=0.1)
    training, unseen, stops = training_of(values, labels), blobs(50, 2600, 3, 1, separation=0.1)[0], [1e-4, 1e-2]
    exact = margins_of(name, fitted(name, training, stops)[0], unseen, stops)
    for module in (linear, logistic, svm_dual):
        monkeypatch.setattr(module, "FEW_ROWS", 50)
    rough = margins_of(name, fitted(name, training, stops)[0], unseen, stops)
    assert 0 < np.abs(rough - exact).max() < 0.02 * np.abs(exact).max()


def test_scaling_counts_repeats_and_skips_missing_values():
    values, _ = blobs(40, 5, 2)
    values[::3, 0], values[:, 1], values[:, 2] = np.nan, 0.1, np.nan
    repeats = np.random.default_rng(0).integers(1, 4, 40)
    scaled = standardised(Examples.of(values), fit_scaling(Examples.of(values), repeats, 1))
    drawn = np.repeat(values[:, [0, 3, 4]], repeats, axis=0).astype(float)
    expected = (values[:, [0, 3, 4]] - np.nanmean(drawn, axis=0)) / np.nanstd(drawn, axis=0)
    np.testing.assert_allclose(scaled[:, [0, 3, 4]], np.nan_to_num(expected), atol=1e-5)
    assert not scaled[:, 1:3].any()
