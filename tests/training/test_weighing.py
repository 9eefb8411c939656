import numpy as np
import pytest

from paraboost.tasks.kinds import kind_of
from paraboost.tasks.outputs import Output, favour, softmax
from paraboost.tasks.question import Question, Truth
from paraboost.training.combining import Blend, Combination, weigh
from paraboost.training.settings import System

CLASSES, REGRESSION = kind_of(Question("classes", list("abcd"))), kind_of(Question("regression", []))


def truth_of(labels, values=None):
    return Truth(list(range(len(labels))), np.ones(len(labels), int), labels, values)


def weights(kind, truth, outputs, **learners):
    systems = {name: System(name, None, learner=learners.get(name, "stump")) for name in outputs}
    return weigh(kind, truth, outputs, systems).weights


def evidence(rng, labels, strength):
    """Calibrated probabilities from one noisy measurement."""
    return Output(softmax(strength * (strength * np.eye(4)[labels] + rng.normal(size=(len(labels), 4)))))


def test_equals_share_the_weight_and_a_clearly_worse_system_has_none():
    rng, labels = np.random.default_rng(0), np.arange(4000) % 4
    outputs = {name: evidence(rng, labels, strength) for name, strength in {"a": 2, "b": 2, "weak": 1.2}.items()}
    assert weights(CLASSES, truth_of(labels), outputs) == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.1)


def test_on_small_dev_sets_the_combination_beats_the_best_on_dev():
    rng, dev, test, gains = np.random.default_rng(0), np.arange(60) % 4, np.arange(400) % 4, []
    strengths = {"a": 1.6, "b": 1.5, "c": 1.4, "weak": 0.7}
    for _ in range(30):
        on_dev, on_test = ({name: evidence(rng, own, size) for name, size in strengths.items()} for own in (dev, test))
        best = max(on_dev, key=lambda name: CLASSES.dev_score(truth_of(dev), on_dev[name]))
        combined = Blend(weights(CLASSES, truth_of(dev), on_dev)).of(on_test)
        gains.append(CLASSES.dev_score(truth_of(test), combined) - CLASSES.dev_score(truth_of(test), on_test[best]))
    assert np.mean(gains) > 0.03


def test_the_baseline_counts_half_unless_the_others_fail():
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    good, poor = evidence(rng, labels, 2), evidence(rng, labels, 0.5)
    assert weights(CLASSES, truth_of(labels), {"a": good, "b": good}, b="svm") == pytest.approx(
        {"a": 2 / 3, "b": 1 / 3}
    )
    assert weights(CLASSES, truth_of(labels), {"a": poor, "b": good}, b="svm") == {"b": 1}


def test_a_baseline_without_the_others_copies_gets_weight_only_if_they_fail():
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    good, poor = evidence(rng, labels, 2), evidence(rng, labels, 0.5)
    systems = {"a": System("a", None, learner="stump", augment=3), "b": System("b", None, learner="svm")}
    assert weigh(CLASSES, truth_of(labels), {"a": good, "b": good}, systems).weights == {"a": 1}
    assert weigh(CLASSES, truth_of(labels), {"a": poor, "b": good}, systems).weights == {"b": 1}


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_a_targets_units_do_not_matter_and_no_error_takes_all(scale):
    truth = truth_of(np.zeros(5, int), scale * np.arange(5.0))
    off_by = {
        name: Output(np.empty((5, 0)), values=truth.values + scale * error)
        for name, error in zip("abc", (1, 2 ** (1 / 6), 0), strict=True)
    }
    assert weights(REGRESSION, truth, off_by) == {"c": 1}
    del off_by["c"]
    assert weights(REGRESSION, truth, off_by) == pytest.approx({"a": 2 / 3, "b": 1 / 3})


@pytest.mark.parametrize(
    "combination",
    [Combination((Blend({"a": 0.6, "b": 0.4}),)), Combination((Blend({"a": 1}), Blend({"b": 1})), (0.6, 0.4))],
)
def test_systems_that_agree_on_step_one_are_not_overruled_for_differing_on_step_two(combination):
    kind = kind_of(Question("two_steps", ["healthy", "polyp", "paralysis", "laryngitis"]))
    outputs = {
        "a": Output(favour(np.array([[0.4, 0.3, 0.1, 0.2], [0.9, 0.05, 0.03, 0.02]]), np.array([1, 0]))),
        "b": Output(favour(np.array([[0.4, 0.1, 0.3, 0.2], [0.6, 0.1, 0.2, 0.1]]), np.array([2, 0]))),
    }
    assert combination.of(kind, outputs).probabilities.argmax(axis=1).tolist() == [1, 0]
