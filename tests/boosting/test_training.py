from functools import partial

import naive_boosting as naive
import numpy as np
import pytest

from paraboost import AdaBoostMH
from paraboost.boosting.binning import bin_examples
from paraboost.boosting.problem import Problem, class_quota
from paraboost.boosting.votes import DAMPING
from paraboost.boosting.weights import FLOOR, initial_weights
from paraboost.core.examples import Examples

NAIVE = {
    "stump": partial(naive.product, terms=1),
    "product": partial(naive.product, terms=3),
    "tree": partial(naive.tree, leaves=5),
}


def noisy(classes, missing=0.0, rows=150):
    random = np.random.default_rng(classes)
    labels = np.arange(rows) % classes
    values = (random.normal(size=(rows, 7)) + random.normal(size=(classes, 7))[labels] / 2).astype(np.float32)
    values[random.random(values.shape) < missing] = np.nan
    return values, labels, random.uniform(0.5, 2, rows)  # unequal weights leave no ties between stumps


@pytest.mark.parametrize("base", NAIVE)
@pytest.mark.parametrize(("classes", "missing"), [(2, 0), (3, 0.2), (8, 0), (19, 0.1)])
def test_the_full_search_is_the_textbook_algorithm(base, classes, missing):
    values, labels, weights = noisy(classes, missing)
    model = AdaBoostMH(base, leaves=5, n_estimators=5, search="full", max_bins=255, class_weight=None)
    margins = model.fit(values, labels, weights).decision_function(values)
    y = naive.signs(labels, classes)
    expected = naive.boost(values, y, naive.initial_weights(y, None) * weights[:, None], 5, NAIVE[base])
    np.testing.assert_allclose(margins, expected[:, 1] if classes == 2 else expected, atol=1e-4)


@pytest.mark.parametrize("base", NAIVE)
def test_real_votes_are_shrunken_newton_steps_and_the_losses_add_up(base):
    values, labels, _ = noisy(5, missing=0.1, rows=700)
    model = AdaBoostMH(base, n_estimators=30, arms=3, shrinkage=0.4, class_weight="uniform", random_state=0)
    ensemble, y = model.fit(values, labels).ensemble_, naive.signs(labels, 5)
    staged = naive.staged_margins(ensemble, values)
    weights, leaves = np.exp(-y * staged[-2]), naive.leaves_of(ensemble, values, 29)
    for leaf in np.unique(leaves):
        inside = weights * (leaves == leaf)[:, None]
        step = 0.4 * (inside * y).sum(axis=0) / (inside.sum(axis=0) + DAMPING * weights.sum(axis=0))
        np.testing.assert_allclose(ensemble.votes[29, leaf], step / ensemble.alphas[29], atol=0.51)
    assert ensemble.losses.sum() == pytest.approx(-np.log(np.exp(-y * staged[-1]).mean()), rel=1e-4)


@pytest.mark.parametrize("weighting", [None, "uniform", "balanced"])
def test_initial_weights(weighting):
    y = naive.signs(np.array([0, 0, 0, 1, 2, 2]), 3)
    weights = initial_weights(y > 0, np.ones(6), weighting)
    np.testing.assert_allclose(weights[0, :, :3], y * naive.initial_weights(y, weighting), rtol=1e-6)
    assert not weights[0, :, 3].any()


def test_an_example_with_several_labels_splits_half_its_weight_over_them():
    weights = initial_weights(np.array([[1, 1, 0], [1, 1, 1], [0, 0, 0]], bool), np.ones(3), None)
    np.testing.assert_allclose(3 * weights[0, :, :3], [[1 / 4, 1 / 4, -1 / 2], [1 / 3] * 3, [-1 / 3] * 3], rtol=1e-6)


@pytest.mark.parametrize(("base", "search"), [("stump", "adaptive"), ("product", "exp3p"), ("tree", "exp3p")])
def test_a_hundred_thousand_rounds_stay_finite_and_clear_of_denormal_numbers(base, search, monkeypatch):
    kept = []

    def keep(*arguments):
        kept.append(initial_weights(*arguments))
        return kept[-1]

    monkeypatch.setattr("paraboost.boosting.training.initial_weights", keep)
    values, labels, _ = noisy(3, rows=40)
    model = AdaBoostMH(base, leaves=3, n_estimators=100_000, search=search, arms=2, class_weight=None, random_state=0)
    assert model.fit(values, labels).score(values, labels) == 1
    model.ensemble_.check(7, 3)
    sizes = np.abs(kept[0][0, :, :3])
    assert sizes.sum() == pytest.approx(1, abs=1e-4)
    assert sizes.min() > FLOOR * 1e-6


def test_bags_are_nearly_balanced_and_soon_hold_every_example():
    labels = np.repeat([0, 1, 2], [200, 20, 45])
    problem = Problem(
        bin_examples(Examples.of(labels[:, None]), 4), np.arange(265), labels, 3, np.ones(265), "balanced"
    )
    series = problem.bags(np.random.default_rng(0))
    bags = [next(series) for _ in range(8)]
    assert {tuple(np.bincount(labels[np.unique(bag.chosen)])) for bag in bags} == {(25, 20, 25)}
    assert len(np.unique([bag.chosen for bag in bags])) == 265


def test_one_tiny_class_does_not_starve_the_others():
    assert class_quota([2, 100]) == 10
    assert class_quota([2, *[100] * 6]) == 50


def test_balanced_decisions_outlast_a_fitted_training_set():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 0, 1], [300, 20, 500, 500])
    values = random.normal(size=(len(labels), 100)) + 0.3 * labels[:, None]

    def rare_recall(class_weight):
        model = AdaBoostMH(n_estimators=3000, class_weight=class_weight, random_state=0).fit(values[:320], labels[:320])
        return model.predict(values[-500:]).mean()

    assert rare_recall(None) < 0.4
    assert rare_recall("balanced") > 0.65


@pytest.mark.parametrize("base", NAIVE)
def test_constant_features_give_the_commonest_class(base):
    model = AdaBoostMH(base, n_estimators=20, class_weight=None).fit(np.ones((10, 3)), [0, 0, 2, *[1] * 7])
    assert model.predict([[1, 1, 1], [5, -5, 0]]).tolist() == [1, 1]


@pytest.mark.parametrize(("classes", "missing"), [(3, 0.2), (4, 0), (11, 0.1)])
def test_the_squared_criterion_grows_the_least_squares_tree(classes, missing):
    values, labels, weights = noisy(classes, missing, rows=90)
    model = AdaBoostMH("tree", leaves=4, n_estimators=3, arms=7, max_bins=255, criterion="squared", class_weight=None)
    ensemble, y = model.fit(values, labels, weights).ensemble_, naive.signs(labels, classes)
    pairs = naive.initial_weights(y, None) * weights[:, None] * np.exp(-y * naive.staged_margins(ensemble, values)[1])
    pairs /= pairs.sum()
    expected, found = (
        naive.squared_error_tree(values, pairs * y, pairs.sum(axis=1), 4),
        naive.leaves_of(ensemble, values, 2),
    )
    np.testing.assert_array_equal(found[:, None] == found, (expected[:, None] == expected).all(axis=2))
