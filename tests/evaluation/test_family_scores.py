import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight

from paraboost.evaluation.family_scores import score_families
from paraboost.evaluation.feature_rows import FeatureRows

SPEAKERS = np.arange(160) // 10
FOLDS = [(np.flatnonzero(side != SPEAKERS % 2), np.flatnonzero(side == SPEAKERS % 2)) for side in (0, 1)]


def naive_outputs(values, targets, weights, fold):
    train, test = fold
    scaled = np.nan_to_num((values - np.nanmean(values[train], axis=0)) / np.nanstd(values[train], axis=0)).clip(-5, 5)
    return Ridge(0.5 * values.shape[1]).fit(scaled[train], targets[train], weights(train)).predict(scaled[test])


@pytest.mark.parametrize("width", [12, 200])  # fewer features than rows, and more
@pytest.mark.parametrize("metric", ["uar", "mae"])
def test_every_score_is_that_of_a_ridge_fitted_on_its_own(width, metric):
    random = np.random.default_rng(width)
    labels = random.choice(3, 160, p=[0.6, 0.3, 0.1])
    values = (
        random.standard_t(3, (160, width)) + random.normal(0, 0.4, (3, width))[labels] + 9
    ) * 10.0 ** random.integers(-4, 4, width)
    values[random.random(values.shape) < 0.05] = np.nan
    values = values.astype(np.float32)
    families = {name: list(range(first, width, 3)) for first, name in enumerate("abc")}
    tested = labels[np.concatenate([test for _, test in FOLDS])]

    def naive(columns):
        own = values[:, columns].astype(float)
        if metric == "mae":
            return abs(
                np.concatenate([naive_outputs(own, labels, lambda _: None, fold) for fold in FOLDS]) - tested
            ).mean()
        weights = lambda train: compute_sample_weight("balanced", labels[train])  # noqa: E731
        outputs = np.concatenate([naive_outputs(own, np.eye(3)[labels], weights, fold) for fold in FOLDS])
        return balanced_accuracy_score(tested, outputs.argmax(axis=1))

    rows = FeatureRows(values, *((labels, SPEAKERS, list("xyz")) if metric == "uar" else (labels * 1.0, SPEAKERS, [])))
    scores, together = score_families(rows, families, FOLDS, metric, seed=0, threads=2), naive(list(range(width)))
    assert scores.together.value == pytest.approx(together, abs=1e-4)
    for family, _, alone, lost in scores.families:
        worse = naive([column for column in range(width) if column not in families[family]]) - together
        assert alone.value == pytest.approx(naive(families[family]), abs=1e-4)
        assert lost.value == pytest.approx(worse if metric == "mae" else -worse, abs=1e-4)


def test_a_copied_cue_scores_alone_and_is_not_missed():
    random = np.random.default_rng(0)
    labels = np.arange(160) % 4
    values = np.column_stack([labels % 2, labels % 2, labels // 2, 0 * labels]) + random.normal(0, 0.1, (160, 4))
    values = np.column_stack([values, np.full(160, 0.1), np.full(160, np.nan)]).astype(np.float32)
    families = {"cue": [0], "copy": [1], "unique": [2], "useless": [3, 4, 5]}
    scores = score_families(FeatureRows(values, labels, SPEAKERS, list("abcd")), families, FOLDS, "uar", seed=0)
    cue, _, unique, useless = scores.families
    assert cue.alone.low > 0.25 and abs(cue.lost.value) < 0.02
    assert unique.lost.low > 0.3
    assert useless.alone.low < 0.25 < useless.alone.high
