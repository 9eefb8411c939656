"""Against MultiBoost 1.2.01's recorded results."""

import csv

import numpy as np
import pytest

from paraboost import AdaBoostMH

# MultiBoost sizes a tree by its stumps; ours of the same number are a leaf smaller.
LEARNERS = {
    "stump": {"base": "stump"},
    "prod2": {"base": "product", "terms": 2},
    "prod3": {"base": "product", "terms": 3},
    "tree8": {"base": "tree", "leaves": 8},
}


def read(corpora, name):
    return np.loadtxt(corpora / "pendigits" / f"{name}.csv", delimiter=",", skiprows=1)


def fitted(corpora, rounds, **settings):
    train = read(corpora, "train")
    return AdaBoostMH(n_estimators=rounds, max_bins=255, class_weight=None, **settings).fit(train[:, :-1], train[:, -1])


def excess_error(corpora, learner, **settings):
    rows = csv.DictReader((corpora / "pendigits" / "reference_errors.csv").read_text().splitlines())
    reference = next(row for row in rows if (row["learner"], row["iteration"]) == (learner, "1000"))
    test, model = read(corpora, "test"), fitted(corpora, 1000, **LEARNERS[learner], **settings)
    return 100 * (1 - model.score(test[:, :-1], test[:, -1])) - float(reference["test_error_pct"])


def test_the_first_twenty_stumps(corpora):
    ensemble, expected = fitted(corpora, 20, search="full").ensemble_, read(corpora, "first20_stumps")
    np.testing.assert_array_equal(ensemble.features[:, 0], expected[:, 1])
    np.testing.assert_array_equal(ensemble.thresholds[:, 0], expected[:, 2])
    np.testing.assert_allclose(ensemble.alphas, expected[:, 3], atol=1e-6)
    np.testing.assert_array_equal(ensemble.votes[:, 1], expected[:, 4:])


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_full_search_is_as_accurate(corpora, learner):
    assert excess_error(corpora, learner, search="full") <= 0.5


@pytest.mark.parametrize("learner", ["stump", "tree8", "prod3"])
def test_exp3p_is_nearly_as_accurate(corpora, learner):
    assert np.mean([excess_error(corpora, learner, search="exp3p", random_state=seed) for seed in range(5)]) <= 0.7
