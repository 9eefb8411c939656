import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from paraboost.core.types import Event
from paraboost.evaluation.metrics import uar
from paraboost.learners.two_step import final_classes, step_labels, uar_of_pairs
from paraboost.tasks.calibration import favour, fit_line, fit_scale
from paraboost.tasks.events.smoothing import find_events, smooth, smooth_clips
from paraboost.tasks.tally import Tally, read_stops, read_tallies, softmax, write_tallies
from paraboost.training.curves import choose_stops

seeds = st.integers(0, 999)


def test_the_majority_wins_and_a_tie_goes_to_the_higher_margin():
    tally = Tally(4, np.array([[0.0, 9, 0], [1, 2, 9]]), np.array([[3, 1, 0], [2, 2, 0]]))
    assert tally.winners().tolist() == [0, 1]


def test_batches_add_up_stop_by_stop(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for models, path in enumerate(paths, 1):
        write_tallies(path, [100, 200], (Tally(models, np.full((2, 2), stop), np.ones((2, 2))) for stop in (3.0, 6.0)))
    assert read_stops(paths[0]) == [100, 200]
    assert [(tally.models, tally.margins[0, 0], tally.votes[0, 0]) for tally in read_tallies(paths)] == [
        (3, 2, 2),
        (3, 4, 2),
    ]


def test_a_smoothed_choice_ignores_a_spike_and_prefers_more_rounds():
    curve = np.r_[np.full(30, 0.5), np.full(70, 0.7)]
    curve[5] = 0.8
    assert choose_stops(curve, smoothed=True) == (99,)
    assert choose_stops(curve, smoothed=False) == (5,)


def test_a_smoothed_choice_still_sees_overfitting():
    assert 25 <= choose_stops(-np.abs(np.arange(100) - 30.0), smoothed=True)[0] <= 35


def test_the_first_stop_is_not_chosen_for_the_good_scores_that_follow_it():
    curve = np.append(0.87, np.linspace(0.92, 0.75, 99))
    (chosen,) = choose_stops(curve, smoothed=True)
    assert curve[chosen] > 0.88


@given(seeds, st.integers(1, 30), st.sampled_from([1, 3, 9, 41]))
def test_smoothing_is_a_triangular_mean(seed, length, width):
    values = np.random.default_rng(seed).random((length, 2))
    for at, smoothed in enumerate(smooth(values, width)):
        weights = [max(0, width // 2 + 1 - abs(at - other)) for other in range(length)]
        np.testing.assert_allclose(smoothed, np.average(values, axis=0, weights=weights))


def test_smoothing_stays_within_a_clip():
    probabilities = np.repeat([[1.0, 0], [0, 1]], 5, axis=0)
    np.testing.assert_array_equal(smooth_clips(probabilities, np.array([5, 5]), 9), probabilities)


def test_events_are_runs_above_the_threshold():
    probabilities = np.array([[0.1, 0.9, 0], [0.1, 0.9, 0], [0.1, 0, 0.9], [0.4, 0, 0.6], [1, 0, 0], [0, 0, 1]])
    expected = [Event(0, 0.02, "a"), Event(0.02, 0.03, "b"), Event(0.05, 0.06, "b")]
    assert find_events(probabilities, ["background", "a", "b"], 0.7) == expected


def test_calibration_recovers_the_true_scale_despite_a_class_that_was_never_learnt():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(20_000, 4))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    margins = np.c_[np.full(len(truth), -np.inf), logits / 50]
    assert 48 < fit_scale(margins, truth + 1, balanced=False) < 52


def test_a_flawless_small_dev_set_does_not_claim_certainty():
    margins = np.tile([[1.0, -1], [-1, 1]], (4, 1))
    scale = fit_scale(margins, np.tile([0, 1], 4), balanced=True)
    np.testing.assert_allclose(softmax(scale * margins)[0, 0], 0.9, rtol=1e-4)


@given(seeds)
def test_the_winner_is_always_the_most_probable(seed):
    rng = np.random.default_rng(seed)
    probabilities, winners = softmax(5 * rng.normal(size=(50, 4))), rng.integers(4, size=50)
    lifted, agreed = favour(probabilities, winners), probabilities.argmax(axis=1) == winners
    np.testing.assert_array_equal(lifted.argmax(axis=1), winners)
    np.testing.assert_allclose(lifted.sum(axis=1), 1)
    np.testing.assert_allclose(lifted[agreed], probabilities[agreed], atol=1e-3)


def test_margins_are_mapped_to_the_targets_scale():
    np.testing.assert_allclose(fit_line(np.array([-1.0, 0, 1]), np.array([30.0, 50, 70])), (20, 50))


@given(seeds)
def test_two_step_scores_equal_scoring_each_pair(seed):
    rng = np.random.default_rng(seed)
    truth, first, second = rng.integers(4, size=12), rng.integers(2, size=(3, 12)), rng.integers(3, size=(5, 12))
    expected = [[uar(truth, final_classes([one, two])) for two in second] for one in first]
    np.testing.assert_allclose(uar_of_pairs(first, second, truth), expected)


def test_the_second_step_learns_only_from_atypical_clips():
    first, second = step_labels("two_steps", np.array([0, 1, 3, -1]))
    assert (first.tolist(), second.tolist()) == ([0, 1, 1, -1], [-1, 0, 2, -1])
