import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraboost.core.types import Event
from paraboost.stats.metrics import uar
from paraboost.tasks.events import event_frames, find_events, smooth, smooth_clips
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.outputs import Output, Tally, favour, fit_scale, softmax
from paraboost.tasks.question import Question, Truth
from paraboost.training.tallies import DevTallies, TrainedBatch, write_dev_tallies
from paraboost.training.vote import choose_stops

seeds = st.integers(0, 999)


def test_the_majority_wins_and_a_tie_goes_to_the_higher_margin():
    tally = Tally(4, np.array([[0.0, 9, 0], [1, 2, 9]]), np.array([[3, 1, 0], [2, 2, 0]]))
    assert tally.winners().tolist() == [0, 1]


def test_batches_add_up_stop_by_stop(tmp_path):
    folders = [tmp_path / "a", tmp_path / "b"]
    for models, folder in enumerate(folders, 1):
        at_stops = (Tally(models, np.full((2, 2), margin), np.ones((2, 2))) for margin in (3.0, 6.0))
        write_dev_tallies(folder, TrainedBatch(models, [100, 200], [], []), at_stops)
    summed = DevTallies(folders, steps=1)
    assert summed.first.stops == [100, 200]
    tallies = [summed.at(0, stop) for stop in range(2)]
    assert [(tally.models, tally.margins[0, 0], tally.votes[0, 0]) for tally in tallies] == [(3, 2, 2), (3, 4, 2)]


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
    assert find_events(event_frames(probabilities, 0.7), ["background", "a", "b"]) == expected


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


TWO_STEPS = kind_of(Question("two_steps", list("abcd")))


def truth_of(labels, values=None):
    return Truth(list(range(len(labels))), np.ones(len(labels), int), np.asarray(labels), values)


@given(seeds)
def test_two_step_scores_equal_scoring_each_pair(seed):
    rng = np.random.default_rng(seed)
    truth, first, second = rng.integers(4, size=12), rng.integers(2, size=(3, 12)), rng.integers(3, size=(3, 12))
    tallies = [Tally(1, np.eye(3)[winners], np.zeros((0, 3))) for winners in [*first, *second]]
    expected = [[uar(truth, np.where(one == 0, 0, two + 1)) for two in second] for one in first]
    np.testing.assert_allclose(TWO_STEPS.scores_at_stops(truth_of(truth), iter(tallies)), expected)


def test_the_second_step_learns_only_from_atypical_clips():
    first, second = TWO_STEPS.step_labels(np.array([0, 1, 3, -1]))
    assert (first.tolist(), second.tolist()) == ([0, 1, 1, -1], [-1, 0, 2, -1])


def test_a_speakers_clips_pool_their_margins_and_their_votes():
    tally = Tally(2, np.array([[2.0, 0], [0, 8], [6, 2]]), np.array([[2, 0], [0, 2], [2, 0]]))
    pooled = tally.pooled(np.array([0, 1, 0]))
    assert (pooled.margins.tolist(), pooled.votes.tolist()) == ([[2, 0.5], [0, 4]], [[4, 0], [0, 2]])


@pytest.mark.parametrize(("measure", "label"), [("sensitivity", 0), ("specificity", 1)])
def test_an_operating_point_from_dev_keeps_its_promise_on_new_clips(measure, label):
    kind, rng, reached = kind_of(Question("classes", ["ill", "well"], positive=0)), np.random.default_rng(0), []
    labels = np.repeat([0, 1], 39)
    for _ in range(300):
        dev, test = (Output(softmax(np.eye(2)[labels] + rng.normal(size=(78, 2)))) for _ in range(2))
        cutoffs = kind.cutoffs(truth_of(labels), dev, truth_of(labels), (measure, 0.9))
        reached.append(np.mean(kind.conclude(test, cutoffs, None).predicted[labels == label] == label))
    assert np.mean(reached) == pytest.approx(0.9, abs=0.012)


def test_prediction_intervals_cover_nine_in_ten_and_the_side_follows_the_value():
    kind, rng, covered = kind_of(Question("regression", ["low", "high"], "mae", 0.5)), np.random.default_rng(0), []
    learnt = truth_of([0, 1], np.array([-3.0, 3.0]))
    for _ in range(300):
        values = rng.uniform(-3, 3, size=(2, 59))
        dev, test = (Output(np.empty((59, 0)), values=own + rng.standard_t(3, 59)) for own in values)
        answers = kind.conclude(test, kind.cutoffs(truth_of(values[0] > 0, values[0]), dev, learnt, None), None)
        covered.append((answers.bounds[:, 0] <= values[1]) & (values[1] <= answers.bounds[:, 1]))
        assert np.abs(answers.values).max() <= 3
        assert (answers.predicted == (answers.values > 0.5)).all()
        assert (answers.predicted == answers.probabilities.argmax(axis=1)).all()
    assert 0.88 < np.mean(covered) < 0.95  # clipping to the range can only help


def test_a_clips_number_is_the_mean_of_its_frames():
    frames = np.array([[[1.0], [2.0], [6.0], [-4.0]]])
    pooled = kind_of(Question("regression", [], "mae")).pool_frames(frames, np.array([0, 3]), np.array([3, 1]))
    assert pooled.tolist() == [[[3.0], [-4.0]]]


def test_guessing_a_number_on_dev_is_answering_its_mean():
    truth = Truth([0, 1, 2], np.ones(3, int), np.zeros(3, int), values=np.array([0.0, 1.0, 5.0]))
    assert kind_of(Question("regression", [], "mae")).dev_chance(truth) == pytest.approx(-2)
