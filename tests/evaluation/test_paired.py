from itertools import product

import numpy as np
import pytest
from scipy import stats
from simulated_pairs import Pair, answers, scoring_for, significant_share

from paraboost.stats.paired import holm, swap_test


def compare(one, other, speakers, truth=None):
    """`one` and `other` say which clips each system got right."""
    truth = np.arange(len(one)) % 2 if truth is None else truth
    decided = (np.where(right, truth, 1 - truth) for right in (one, other))
    units = (answers(np.arange(len(one)), truth, predicted) for predicted in decided)
    return scoring_for("uar", speakers).compare(*units)


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (9, 2), (3, 3), (0, 0), (130, 170), (2100, 2000)])
def test_swapping_differences_of_one_size_is_mcnemars_exact_test(wins, losses):
    differences = np.repeat([0.1, -0.1, 0], [wins, losses, 50])
    assert swap_test(differences) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue if wins else 1)


@pytest.mark.parametrize("seed", range(6))
def test_swapping_matches_listing_every_swap(seed):
    random = np.random.default_rng(seed)
    differences = random.choice([1 / 7, 1 / 12, -1 / 7, 1 / 30], 11) if seed % 2 else random.normal(0.5, 1, 11)
    sums = np.array(list(product((1, -1), repeat=11))) @ differences
    assert swap_test(differences) == pytest.approx(np.mean(np.abs(sums) >= abs(differences.sum()) - 1e-12))


def test_with_too_many_swaps_to_list_the_p_is_close_to_that_of_random_swaps_and_no_smaller():
    random = np.random.default_rng(2)
    differences = random.normal(0.2, 1, 120)
    sampled = np.mean(np.abs(random.choice((1, -1), (40_000, 120)) @ differences) >= abs(differences.sum()))
    assert 0.005 < sampled <= swap_test(differences) <= 1.3 * sampled


def test_four_clips_in_78_are_no_evidence_though_every_speaker_agrees():
    speakers, other = np.arange(78) * 4 // 78, np.ones(78, bool)
    other[[0, 21, 40, 61]] = False
    test = compare(np.ones(78, bool), other, speakers)
    assert test.p >= stats.binomtest(4, 4).pvalue - 1e-12
    assert test.gap.low <= 0 < test.gap.value


@pytest.mark.parametrize("seed", range(20))
def test_no_more_is_claimed_than_an_exact_test_on_the_clips_and_the_interval_agrees(seed):
    random = np.random.default_rng(seed)
    one = random.random(200) < 0.8
    other = np.where(random.random(200) < 0.15, random.random(200) < 0.5, one)
    test = compare(one, other, random.integers(12, size=200))
    assert test.p >= stats.binomtest(np.sum(one & ~other), np.sum(one != other)).pvalue - 1e-12
    assert test.significant == (not test.gap.low <= 0 <= test.gap.high)


def test_a_gain_in_uar_counts_though_accuracy_stays_the_same():
    truth = (np.arange(400) % 10 == 0).astype(int)
    balanced = np.arange(400) % 10 != 1
    assert compare(balanced, truth == 0, np.arange(400) // 10, truth).p < 0.001


def test_with_many_speakers_of_equal_weight_the_interval_is_students():
    random, speakers = np.random.default_rng(1), np.repeat(np.arange(20), 50)
    one, other = random.random(1000) < random.uniform(0.5, 1, 20)[speakers], random.random(1000) < 0.6
    expected = stats.ttest_rel(one.reshape(20, -1).mean(axis=1), other.reshape(20, -1).mean(axis=1))
    assert compare(one, other, speakers).gap[1:] == pytest.approx(tuple(expected.confidence_interval()), abs=0.005)


@pytest.mark.parametrize(("speakers", "p"), [(3, np.nan), (5, 1 / 16), (6, 1 / 32)])
def test_speakers_who_all_agree_give_the_sign_tests_p(speakers, p):
    right, owners = np.ones(20 * speakers, bool), np.repeat(np.arange(speakers), 20)
    assert compare(right, ~right, owners).p == pytest.approx(p, nan_ok=True)
    assert compare(right, right, owners).p == pytest.approx(1 if speakers > 3 else np.nan, nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize("speakers", [4, 10, 40])
@pytest.mark.parametrize("pair", [Pair(), Pair(disagreement=0.2, speaker_spread=2, clips=100)], ids=["alike", "suited"])
def test_equal_systems_are_called_different_at_most_one_time_in_twenty(pair, speakers):
    assert significant_share(pair, speakers, trials=1000) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 1000)


def test_a_real_gap_is_found():
    assert significant_share(Pair(disagreement=0.2, lead=1.15), 40, trials=20) >= 0.9


def test_holm():
    assert holm([0.01, np.nan, 0.04, 0.03, 0.6]) == pytest.approx([0.04, np.nan, 0.09, 0.09, 0.6], nan_ok=True)
