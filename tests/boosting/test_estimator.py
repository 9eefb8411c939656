import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from toy_training import blobs

from paraboost import AdaBoostMH, BoostedRegressor, ParaboostError


@parametrize_with_checks([AdaBoostMH(base, n_estimators=60) for base in ("stump", "product", "tree")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_each_stage_is_the_shorter_model():
    values, labels = blobs(90, 20, 3)
    longer, shorter = (AdaBoostMH(n_estimators=rounds, random_state=0).fit(values, labels) for rounds in (12, 7))
    stages = list(longer.staged_decision_function(values))
    assert len(stages) == 12
    np.testing.assert_array_equal(stages[6], shorter.decision_function(values))
    np.testing.assert_array_equal(list(longer.staged_predict(values))[6], shorter.predict(values))


def test_labels_of_a_multi_label_target_are_learnt_together():
    values = np.random.default_rng(0).normal(size=(600, 4))
    targets = (values[:, :2] > [0, 0.5]).astype(int)
    model = AdaBoostMH(n_estimators=200, random_state=0).fit(values[:400], targets[:400])
    assert model.score(values[400:], targets[400:]) > 0.93
    np.testing.assert_array_equal(model.predict_proba(values) > 0.5, model.predict(values))
    assert model.feature_importances_[:2].sum() > 0.8


@pytest.mark.parametrize("like", [0, 1])
def test_missing_values_join_the_side_that_they_resemble(like):
    model = AdaBoostMH(n_estimators=1, search="full").fit([[0], [1], [2], [3], [np.nan]], [0, 0, 1, 1, like])
    assert model.predict([[0], [3], [np.nan]]).tolist() == [0, 1, like]


@pytest.mark.parametrize("rounds", [300, 10_000])
def test_probabilities_beat_chance_by_log_loss_even_when_overtrained(rounds):
    values, labels = blobs(1200, 30, 4, separation=0.3)
    model = AdaBoostMH(n_estimators=rounds, random_state=0).fit(values[:200], labels[:200])
    assert log_loss(labels[200:], model.predict_proba(values[200:])) < np.log(4)


def test_a_class_weight_dict_moves_the_decisions():
    values, labels = blobs(400, 2, 2, separation=0.2)
    low, high = (AdaBoostMH(n_estimators=30, class_weight={1: weight}).fit(values, labels) for weight in (0.02, 50))
    assert low.predict(values).mean() < 0.2 < 0.8 < high.predict(values).mean()


def test_progress_is_shown(capsys):
    AdaBoostMH(n_estimators=250, verbose=True).fit(*blobs(30, 3, 2))
    assert "250/250" in capsys.readouterr().err


@pytest.mark.parametrize(
    "wrong",
    [
        {"max_bins": 256},
        {"leaves": 1},
        {"base": "forest"},
        {"shrinkage": 0},
        {"n_estimators": 0},
        {"class_weight": "even"},
        {"n_jobs": 0},
    ],
)
def test_a_bad_setting_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        AdaBoostMH(**wrong).fit([[0], [1]], [0, 1])


def test_a_label_for_every_example_is_refused():
    with pytest.raises(ParaboostError, match="201 class"):
        AdaBoostMH().fit(np.zeros((603, 1)), np.arange(603) // 3)


@pytest.mark.parametrize("estimator", [AdaBoostMH, BoostedRegressor])
@pytest.mark.parametrize(("factor", "offset"), [(1, 1.7e9), (1, -1.7e9), (1e-60, 0), (1e60, 0), (1e60, 1e68)])
def test_columns_that_float32_cannot_hold_give_the_same_model(estimator, factor, offset):
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 5))
    labels = (values[:, 0] + values[:, 1] > 0.8).astype(int)
    values[random.random(values.shape) < 0.05] = np.nan
    plain, moved = (estimator(n_estimators=500, random_state=0) for _ in "12")
    plain.fit(values[:200], labels[:200])
    moved.fit(factor * values[:200] + offset, labels[:200])
    np.testing.assert_array_equal(moved.ensemble_.votes, plain.ensemble_.votes)
    np.testing.assert_array_equal(moved.predict(factor * values + offset), plain.predict(values))


def test_numpy_numbers_are_settings_too():
    model = AdaBoostMH(n_estimators=np.int64(3), shrinkage=np.float32(0.5), n_jobs=np.int64(1)).fit([[0], [1]], [0, 1])
    assert len(model.ensemble_.alphas) == 3
