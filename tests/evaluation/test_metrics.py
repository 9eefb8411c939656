from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.metrics import accuracy_score, recall_score, roc_auc_score

from paraboost.core.types import UNKNOWN, Event
from paraboost.stats.metrics import (
    accuracy,
    correlations,
    event_f1,
    mae,
    matched_labels,
    moments,
    roc_curve,
    uaauc,
    uar,
)


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn_with_ties_unknown_labels_and_a_missing_class(seed):
    random = np.random.default_rng(seed)
    truth = random.choice([UNKNOWN, 0, 1, 3], 300)
    probabilities = (random.random((300, 4)) + 0.3 * (truth[:, None] == np.arange(4))).round(1)
    predicted, known = probabilities.argmax(axis=1), truth != UNKNOWN
    areas = [roc_auc_score(truth[known] == label, probabilities[known, label]) for label in (1, 3)]
    recall = recall_score(truth[known], predicted[known], labels=[0, 1, 3], average="macro")
    assert uar(truth, predicted) == pytest.approx(recall)
    assert accuracy(truth, predicted) == pytest.approx(accuracy_score(truth[known], predicted[known]))
    assert uaauc(truth, probabilities) == pytest.approx(np.mean(areas))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [0, 3])
def test_scores_without_labels_are_nan(size):
    truth, zeros = np.full(size, UNKNOWN), np.zeros(size, int)
    scores = [uar(truth, zeros), accuracy(truth, zeros), uaauc(truth, np.ones((size, 2))), event_f1([[]], [[]])]
    assert np.isnan([*scores, pearson(np.full(size, np.nan), zeros), ccc(np.full(size, np.nan), zeros)]).all()


def correlation(which, truth, values):
    return correlations(moments(truth, values).sum(axis=0))[which]


pearson, ccc = partial(correlation, 0), partial(correlation, 1)


def test_the_roc_curve_is_scikit_learns():
    random = np.random.default_rng(0)
    positive = random.random(200) < 0.3
    scores = (random.normal(size=200) + positive).round(1)
    expected = metrics.roc_curve(positive, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(positive, scores), expected, atol=1e-12)


def test_the_error_leaves_out_unknown_values():
    assert mae(np.array([1, np.nan, 4]), np.array([2.0, 100, 2])) == 1.5


def test_correlations():
    truth = np.array([1.0, 2, 3, 4, np.nan])
    assert pearson(truth, truth * 2 + 1) == pytest.approx(1)
    assert ccc(truth, truth + 1) == pytest.approx(2.5 / 3.5)
    assert np.isnan(pearson(truth, np.full(5, 0.1)))
    assert ccc(truth, np.full(5, 0.1)) == 0


def test_event_f1_is_a_mean_over_the_true_classes():
    truth = [[Event(0, 1, "laugh"), Event(2, 3, "laugh")], [Event(0, 1, "filler")]]
    predicted = [[Event(0, 0.5, "laugh"), Event(0.5, 1, "laugh"), Event(2, 3, "cough")], [Event(0.6, 1, "filler")]]
    assert event_f1(truth, predicted) == pytest.approx((2 / 4 + 0) / 2)


timelines = st.lists(st.tuples(st.integers(0, 3), st.integers(1, 6), st.sampled_from("ab")), max_size=8)


def lay_out(pieces):
    ends = np.cumsum([gap + length for gap, length, _ in pieces])
    return [Event(end - length, end, label) for end, (_, length, label) in zip(ends, pieces, strict=True)]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(timelines, timelines)
def test_matching_finds_as_many_pairs_as_an_assignment(first, second):
    from scipy.optimize import linear_sum_assignment

    truth, predicted = lay_out(first), lay_out(second)
    fits = np.zeros((len(truth), len(predicted)))
    for row, column in np.ndindex(fits.shape):
        one, other = (set(range(event.start, event.end)) for event in (truth[row], predicted[column]))
        fits[row, column] = truth[row].label == predicted[column].label and 2 * len(one & other) >= len(one | other)
    assert len(list(matched_labels(truth, predicted))) == fits[linear_sum_assignment(-fits)].sum()
