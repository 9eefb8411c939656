"""Regression, example weights, stops and contributions, in each learner that has them."""

import numpy as np
import pytest
from toy_training import blobs, fitted, line, margins_of, training_of

from paraboost.core.examples import Examples
from paraboost.learners.interface import REGRESSION
from paraboost.learners.table import LEARNERS, load_learner

QUICK = {
    "stump": {"iterations": 400},
    "product": {"iterations": 200},
    "tree": {"iterations": 200},
    "svm": {"c": (1e-3, 1e-1)},
    "logistic": {"c": (1e-3, 1e-1)},
    "ridge": {"c": (1e-3, 1e-1)},
    "gbdt": {"stages": 20, "every": 10, "rate": 0.3},
    "dnn": {"widths": (32, 16), "epochs": 30, "every": 15, "rate": 0.01},
}
REGRESSORS = [name for name, kind in LEARNERS.items() if kind.regresses]


def fit(name, *data, **training):
    return fitted(name, training_of(*data, **training), **QUICK[name])


@pytest.mark.parametrize("name", REGRESSORS)
@pytest.mark.parametrize(("rows", "width"), [(300, 8), (80, 120)])
def test_regression_answers_in_the_targets_units_and_range(name, rows, width):
    (values, targets), (unseen, truth) = line(rows, width), line(rows, width, seed=1)
    values[::7, -1], values[:, 0] = np.nan, 3
    models, stops = fit(name, values, targets)
    load_learner(name).check(models[0], width, REGRESSION, stops[-1])
    answers = margins_of(name, models, unseen, stops)
    assert (answers.shape, answers.dtype) == ((len(stops), 1, rows, 1), np.float32)
    assert np.abs(answers[-1].ravel() - truth).mean() < 0.4 * np.abs(truth - truth.mean()).mean()
    wild = margins_of(name, models, np.vstack([unseen * 1e20, unseen * -1e20]), stops)
    assert np.float32(targets.min()) <= wild.min() and wild.max() <= np.float32(targets.max())


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_constant_target_is_the_answer(name):
    values, _ = line(40, 4)
    models, stops = fit(name, values, np.full(40, 7.5))
    load_learner(name).check(models[0], 4, REGRESSION)
    assert (margins_of(name, models, values, stops) == 7.5).all()


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_regression_with_a_damaged_target_or_passed_off_as_a_classifier_is_refused(name):
    (model,), _ = fit(name, *line(40, 4))
    check = load_learner(name).check
    for target in ([0, 1, 5, 6], [0, -1, -5, 6], [0, 1, -np.inf, 6], [0, 1]):
        with pytest.raises(ValueError, match="target"):
            check(model | {"target": np.array(target, float)}, 4, REGRESSION)
    with pytest.raises(ValueError):
        check(model, 4, 2)
    with pytest.raises(ValueError):
        check(fit(name, *blobs(40, 4, 2))[0][0], 4, REGRESSION)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_stop_that_the_model_cannot_answer_at_is_refused(name):
    (model,), stops = fit(name, *blobs(40, 4, 3))
    for stop in stops:
        load_learner(name).check(model, 4, 3, stop)
    for stop in (0, -stops[0], stops[-1] + 1, stops[0] + 0.5, np.nan, np.inf):
        with pytest.raises(ValueError):
            load_learner(name).check(model, 4, 3, stop)


@pytest.mark.parametrize("name", LEARNERS)
def test_heavy_examples_outweigh_many_light_ones(name):
    """A talkative speaker's 160 examples say the opposite of the other 40."""
    sides = np.arange(200) % 2
    labels, weights = np.where(np.arange(200) < 160, 1 - sides, sides), np.repeat([1 / 160, 1 / 4], [160, 40])
    for targets in [labels, labels.astype(float)] if name in REGRESSORS else [labels]:
        for given, direction in ((None, -1), (weights, 1)):
            models, stops = fit(name, sides[:, None], targets, weights=given)
            low, high = margins_of(name, models, np.array([[0], [1]]), stops)[-1, 0]
            lean = high - low
            assert np.sign(lean[-1] - lean[:-1].sum()) == direction


@pytest.mark.parametrize("name", ["svm", "logistic", "ridge"])
def test_weights_act_as_repeats_and_count_in_balancing(name):
    values, labels = blobs(60, 5, 3, separation=0.5)
    repeats = np.where(labels == 0, 3, 1) + np.arange(60) % 2
    weighted, stops = fit(name, values, labels, weights=repeats * 1e-4, draws=[np.resize(np.arange(60), 60)])
    # Only the ratios of weights matter, while repeats also add to the amount of data, as a larger C does.
    shrunk = [stop * 60 / repeats.sum() for stop in stops]
    repeated, _ = fitted(name, training_of(values, labels, draws=[np.repeat(np.arange(60), repeats)]), shrunk)
    expected = margins_of(name, repeated, values, shrunk)
    np.testing.assert_allclose(margins_of(name, weighted, values, stops), expected, atol=0.05)


@pytest.mark.parametrize("name", [name for name, kind in LEARNERS.items() if kind.explains])
@pytest.mark.parametrize("classes", [REGRESSION, 2, 5])
def test_contributions_add_up_to_the_mean_logits(name, classes):
    if classes == REGRESSION and name not in REGRESSORS:
        pytest.skip("it only classifies")
    values, labels = line(150, 6) if classes == REGRESSION else blobs(150, 6, classes)
    values[::5, 4], values[:, 1] = np.nan, 2
    models, stops = fit(name, values, labels, seeds=[0, 1], draws=[np.arange(100), np.arange(50, 150)])
    examples = Examples.of(np.vstack([values, values[:9] * 50, np.full((1, 6), np.nan)]))  # some beyond the range
    for stop in (stops[0], stops[-1]):
        parts, base = load_learner(name).contributions(models, examples, stop)
        assert parts.shape == (160, 6, classes or 1)
        expected = margins_of(name, models, examples, [stop])[0].mean(axis=0)
        np.testing.assert_allclose(parts.sum(axis=1) + base, expected, rtol=1e-4, atol=1e-4)
        assert not parts[:, 1].any()


@pytest.mark.parametrize("name", [name for name, kind in LEARNERS.items() if kind.explains])
def test_the_feature_that_decides_gets_the_credit(name):
    values = np.random.default_rng(0).normal(size=(300, 5))
    models, stops = fit(name, values, np.digitize(values[:, 3], [-0.5, 0.5]))
    parts, _ = load_learner(name).contributions(models, Examples.of(np.array([[1, 1, 1, 2, 1]])), stops[-1])
    assert parts[0, :, 2].argmax() == parts[0, :, 0].argmin() == 3
