import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.class_weight import compute_sample_weight

from paraboost.stats.effects import FeatureRows
from paraboost.stats.family_scores import score_families

SPEAKERS = np.arange(160) // 10
FOLDS = [(np.flatnonzero(side != SPEAKERS % 2), np.flatnonzero(side == SPEAKERS % 2)) for side in (0, 1)]


def naive_answers(families, truth, metric, fold):
    """`families` holds each family's values."""
    train, test = fold
    scaled = [(own - np.nanmean(own[train], axis=0)) / np.nanstd(own[train], axis=0) for own in families]
    x = np.hstack([np.nan_to_num(own).clip(-5, 5) / np.sqrt(own.shape[1]) for own in scaled])
    penalty = 0.5 * len(families)
    if metric == "mae":
        return Ridge(penalty).fit(x[train], truth[train]).predict(x[test])
    means = np.array([x[train][truth[train] == label].mean(axis=0) for label in range(3)])
    within = x[train] - means[truth[train]]
    scatter = (within.T * compute_sample_weight("balanced", truth[train])) @ within + penalty * np.eye(x.shape[1])
    return cdist(x[test], means, "mahalanobis", VI=np.linalg.inv(scatter)).argmin(axis=1)


@pytest.mark.parametrize("width", [12, 200])  # fewer features than rows, and more
@pytest.mark.parametrize("metric", ["uar", "mae"])
def test_every_score_is_that_of_a_model_fitted_on_its_own(width, metric):
    random = np.random.default_rng(width)
    labels = random.choice(3, 160, p=[0.6, 0.3, 0.1])
    values = (
        random.standard_t(3, (160, width)) + random.normal(0, 0.4, (3, width))[labels] + 9
    ) * 10.0 ** random.integers(-4, 4, width)
    values[random.random(values.shape) < 0.05] = np.nan
    values = values.astype(np.float32)
    families = {name: list(range(first, width, step)) for name, first, step in (("a", 0, 2), ("b", 1, 4), ("c", 3, 4))}
    tested = labels[np.concatenate([test for _, test in FOLDS])]

    def naive(names):
        own = [values[:, families[name]].astype(float) for name in names]
        answers = np.concatenate([naive_answers(own, labels, metric, fold) for fold in FOLDS])
        return abs(answers - tested).mean() if metric == "mae" else balanced_accuracy_score(tested, answers)

    rows = FeatureRows(values, *((labels, SPEAKERS, list("xyz")) if metric == "uar" else (labels * 1.0, SPEAKERS, [])))
    scores, together = score_families(rows, families, FOLDS, metric, seed=0, threads=2), naive("abc")
    assert scores.together.value == pytest.approx(together, abs=1e-4)
    for family, _, alone, lost in scores.families:
        worse = naive("abc".replace(family, "")) - together
        assert alone.value == pytest.approx(naive(family), abs=1e-4)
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


def test_a_class_between_two_others_is_found_and_a_small_family_is_missed():
    random, labels = np.random.default_rng(0), np.arange(160) % 3
    values = np.column_stack([labels + random.normal(0, 0.1, 160), random.normal(size=(160, 2000))]).astype(np.float32)
    families = {"pitch": [0], "noise": list(range(1, 2001))}
    pitch, _ = score_families(FeatureRows(values, labels, SPEAKERS, list("abc")), families, FOLDS, "uar", 0).families
    assert pitch.alone.value == 1
    assert pitch.lost.low > 0.4
