import numpy as np
import pytest

from paraboost import AdaBoostMH
from paraboost.boosting import bandits
from paraboost.boosting.settings import BoostingSettings
from paraboost.kernels.jit import borrowing_kernel


@borrowing_kernel
def pull(bandit, edges):
    bandits.draw(bandit)
    for index in range(len(bandit.drawn)):
        bandit.edges[index] = edges[bandit.drawn[index]]
    bandits.reward(bandit)


def bandit_of(count, **settings):
    return bandits.new_bandit(count, BoostingSettings(**settings), np.random.default_rng(0))


def test_exp3p_follows_the_published_update():
    edges, rounds, gamma, eta = np.array([0.1, 0.99, 0.3, 0.5, 0.0]), 500, 0.1, 0.4
    bandit, scores, expected = bandit_of(5, search="exp3p", arms=1, iterations=rounds), np.zeros(5), np.full(5, 0.2)
    for _ in range(rounds):
        pull(bandit, edges)
        rewards = np.minimum(1, -0.5 * np.log(1 - edges**2)) * (np.arange(5) == bandit.drawn[0])
        scores += gamma / 15 * (rewards + eta / np.sqrt(5 * rounds)) / expected
        expected = (1 - gamma) * np.exp(scores) / np.exp(scores).sum() + gamma / 5
        np.testing.assert_allclose(bandit.arms["probability"], expected)
    assert expected.argmax() == 1


def test_uniform_draws_are_distinct_and_even():
    bandit, counts = bandit_of(13, search="uniform", arms=4), np.zeros(13)
    for _ in range(5000):
        pull(bandit, np.linspace(0, 1, 13))
        assert len(set(bandit.drawn)) == 4
        counts[bandit.drawn] += 1
    np.testing.assert_allclose(counts, 5000 * 4 / 13, rtol=0.08)


@pytest.mark.parametrize("arms", [1, 10])
def test_the_adaptive_search_learns_from_tiny_edges_and_never_drops_an_arm(arms):
    bandit, edges = bandit_of(100, arms=arms), np.where(np.arange(100) < 5, 2e-4, 1e-4)
    for _ in range(2000):
        pull(bandit, edges)
    assert bandit.arms["probability"][:5].sum() > 0.3
    assert bandit.arms["probability"].min() >= 0.1 / 100


def test_among_6373_features_the_adaptive_search_finds_the_informative_hundredth_in_a_quarter_of_the_rounds():
    random, labels = np.random.default_rng(0), np.arange(1600) % 4
    values = random.standard_normal((1600, 6373), np.float32)
    informative = random.choice(6373, 64, replace=False)
    values[:, informative] += 0.25 * random.standard_normal((4, 64))[labels]
    uniform, adaptive = (
        AdaBoostMH(search=search, n_estimators=rounds, random_state=0).fit(values[:600], labels[:600])
        for search, rounds in (("uniform", 10_000), ("adaptive", 2500))
    )
    assert adaptive.score(values[600:], labels[600:]) >= uniform.score(values[600:], labels[600:])
    assert np.isin(np.argsort(adaptive.feature_importances_)[-20:], informative).mean() >= 0.8
