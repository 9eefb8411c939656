from functools import partial

import numpy as np
import pytest
from scipy import stats
from simulated_speakers import Population, coverage
from sklearn.metrics import f1_score, r2_score, roc_auc_score

from paraboost.stats.intervals import MOST_BLOCKS, Bootstrap
from paraboost.stats.metrics import mae, uaauc, uar


@pytest.mark.parametrize("speakers", [10, 40])
@pytest.mark.parametrize(
    "population",
    [
        Population(),
        Population(skill=3.3),
        pytest.param(Population(clips=1, shares=(0.5, 0.5), one_class_each=True), marks=pytest.mark.slow),
        pytest.param(Population(metric="uaauc", skill=2, clips=200, shares=(0.85, 0.15)), marks=pytest.mark.slow),
        pytest.param(Population(metric="pearson", clips=10), marks=pytest.mark.slow),
        pytest.param(Population(metric="mae", clips=10), marks=pytest.mark.slow),
        pytest.param(Population(metric="r2", clips=10), marks=pytest.mark.slow),
    ],
    ids=["plain", "high score", "one clip a speaker", "uaauc", "pearson", "mae", "r2"],
)
def test_the_interval_covers_the_population_score(population, speakers):
    assert 0.92 <= coverage(population, speakers, trials=2000 if population.metric == "uaauc" else 800)[0] <= 0.98


def test_resamples_match_scoring_the_resampled_units():
    random = np.random.default_rng(0)
    speakers, truth = random.integers(25, size=900), random.integers(3, size=900)
    probabilities = (random.random((900, 3)) + 0.4 * (truth[:, None] == range(3))).round(1)
    predicted, values = probabilities.argmax(axis=1), probabilities[:, 2]
    bootstrap = Bootstrap(speakers, seed=0)
    cases = [
        (bootstrap.recall(truth, truth == predicted), uar, predicted, 1e-9),
        (bootstrap.uaauc(truth, probabilities), uaauc, probabilities, 2e-3),  # resampled to first order
        (bootstrap.r2(truth, values), r2_score, values, 1e-9),
        (bootstrap.mean_error(np.abs(truth - values)), mae, values, 1e-9),
        (bootstrap.f1(truth, predicted, weighted=False), partial(f1_score, average="macro"), predicted, 1e-9),
        (bootstrap.f1(truth, predicted, weighted=True), partial(f1_score, average="weighted"), predicted, 1e-9),
        (bootstrap.auc(truth == 2, values), lambda truth, values: roc_auc_score(truth == 2, values), values, 2e-3),
        (bootstrap.correlations(truth, values)[0], lambda one, other: np.corrcoef(one, other)[0, 1], values, 1e-9),
        (bootstrap.correlations(truth, values)[1], concordance, values, 1e-9),
    ]
    for resampled, metric, guesses, tolerance in cases:
        assert resampled.value == pytest.approx(metric(truth, guesses))
        for draw, times in zip(resampled.draws[:20], bootstrap.multiplicities, strict=False):
            units = np.repeat(np.arange(900), times[bootstrap.blocks].astype(int))
            assert draw == pytest.approx(metric(truth[units], guesses[units]), abs=tolerance)


def accuracy_of(right, speakers):
    return Bootstrap(speakers, seed=0).recall(np.zeros(len(right), int), right)


@pytest.mark.parametrize(("speakers", "given"), [(3, False), (4, True)])
def test_nothing_is_claimed_below_four_speakers(speakers, given):
    random, owners = np.random.default_rng(0), np.arange(120) % speakers
    assert np.isfinite(accuracy_of(random.random(120) < 0.7, owners).estimate()[1:]).tolist() == [given] * 2


def test_a_perfect_score_keeps_an_interval():
    wilson = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert accuracy_of(np.ones(20, bool), np.arange(20)).estimate() == pytest.approx((1, wilson.low, 1))


def test_blocks_of_speakers_give_the_interval_of_single_speakers():
    right = np.random.default_rng(0).random(5 * MOST_BLOCKS) < 0.7
    _, low, high = accuracy_of(right, np.arange(len(right))).estimate()
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.21 / len(right)), rel=0.08)


def concordance(one, other):
    return 2 * np.cov(one, other, bias=True)[0, 1] / (one.var() + other.var() + (one.mean() - other.mean()) ** 2)
