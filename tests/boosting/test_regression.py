import naive_boosting as naive
import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from paraboost import BoostedRegressor, ParaboostError


def bent(rows, seed=0, missing=0.0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 6)).astype(np.float32)
    targets = 50 + 10 * np.abs(values[:, 0]) + 5 * values[:, 1] + random.normal(size=rows)
    values[random.random(values.shape) < missing] = np.nan
    return values, targets


@parametrize_with_checks([BoostedRegressor(base, n_estimators=100) for base in ("stump", "tree")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("base", "leaves"), [("stump", 2), ("tree", 5)])
@pytest.mark.parametrize(("huber", "missing"), [(100, 0), (0.5, 0.2)])
def test_each_round_takes_the_best_cuts_and_a_shrunken_step(base, leaves, huber, missing):
    values, targets = bent(120, missing=missing)
    weights = np.random.default_rng(1).uniform(0.5, 2, 120)
    model = BoostedRegressor(base, leaves=5, n_estimators=6, search="full", max_bins=255, shrinkage=0.4, huber=huber)
    ensemble, weights = model.fit(values, targets, weights).ensemble_, weights / weights.sum()
    margins = np.vstack([np.zeros(120), naive.staged_margins(ensemble, values)[:, :, 0]])
    residuals = model.target_scale_.standardised(targets) - margins
    for index, alpha in enumerate(ensemble.alphas):
        pulls = weights * residuals[index].clip(-huber, huber)
        expected = naive.squared_error_tree(values, pulls[:, None], weights, leaves)[:, 0]
        np.testing.assert_allclose(margins[index + 1] - margins[index], 0.4 * expected, atol=0.51 * alpha)
    losses = np.where(abs(residuals) < huber, residuals**2 / 2, huber * (abs(residuals) - huber / 2)) @ weights
    assert ensemble.losses.sum() == pytest.approx(np.log(losses[0] / losses[-1]), rel=1e-4)


@pytest.mark.parametrize("base", ["stump", "tree"])
@pytest.mark.parametrize("rounds", [300, 10_000])
def test_the_default_step_suits_the_number_of_rounds(base, rounds):
    model = BoostedRegressor(base, n_estimators=rounds, random_state=0).fit(*bent(500))
    assert model.score(*bent(500, seed=1)) > 0.9
    assert model.feature_importances_[:2].sum() > 0.5


def test_the_targets_units_do_not_matter():
    values, targets = bent(200)
    plain, moved = (
        BoostedRegressor(n_estimators=50, random_state=0).fit(values, y).predict(values)
        for y in (targets, 1e9 + 1e3 * targets)
    )
    np.testing.assert_allclose((moved - 1e9) / 1e3, plain, atol=1e-3)


def test_predictions_stay_within_the_training_range():
    corners = [[0, 0], [0, 1], [1, 0]] * 5
    model = BoostedRegressor(random_state=0).fit(corners, [0, 1, 1] * 5)
    assert model.predict([[1, 1]]).tolist() == [1]


def test_a_constant_target_is_predicted():
    assert BoostedRegressor(n_estimators=9).fit(bent(20)[0], np.full(20, 0.1)).predict([[0] * 6]).tolist() == [0.1]


def test_each_stage_is_the_shorter_model():
    values, targets = bent(60)
    longer, shorter = (BoostedRegressor(n_estimators=n, random_state=0).fit(values, targets) for n in (12, 7))
    np.testing.assert_array_equal(list(longer.staged_predict(values))[6], shorter.predict(values))


def test_products_are_refused():
    with pytest.raises(ParaboostError, match="base is 'product'; choose from stump, tree"):
        BoostedRegressor("product").fit(*bent(9))
