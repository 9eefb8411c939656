import numpy as np
import pytest

from paraboost.core.types import Split
from paraboost.corpus.clips import Clip
from paraboost.features.sets import FeatureSettings
from paraboost.stats.metrics import auc
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.outputs import Decision, Output, softmax
from paraboost.tasks.question import Question, Truth
from paraboost.tasks.task import Covariate, Task, TaskSettings
from paraboost.training.combining import Blend, fit_fusion, fit_stack
from paraboost.training.select import select
from paraboost.training.settings import Study, System
from paraboost.training.vote import Vote

KIND = kind_of(Question("classes", ["a", "b"]))
BLENDS = [Blend({"voice": 1}), Blend({"covariates": 1})]


def truth_of(labels):
    return Truth(list(range(len(labels))), np.ones(len(labels), int), labels)


def evidence(rng, labels, strength):
    """Calibrated probabilities from one noisy measurement."""
    return Output(softmax(strength * (strength * np.eye(2)[labels] + rng.normal(size=(len(labels), 2)))))


def test_a_fusion_of_guesses_gains_nothing_on_dev_by_being_fitted_there():
    rng, truth, scores = np.random.default_rng(0), truth_of(np.arange(40) % 2), []
    for _ in range(60):
        guesses = {str(system): Output(softmax(rng.normal(size=(40, 2)))) for system in range(20)}
        scores.append(KIND.dev_score(truth, fit_fusion(KIND, truth, guesses, np.arange(40) // 10)[1]))
    assert abs(np.mean(scores) - 0.5) < 0.04  # weights fitted on the clips that they score reach about 0.7


def test_stacking_adds_independent_evidence_and_leaves_out_a_voice_that_has_none():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    covariates = evidence(rng, labels, 1.2)

    def stacked_with(voice):
        outputs = {"voice": voice, "covariates": covariates}
        combination, _ = fit_stack(KIND, truth_of(labels), outputs, *BLENDS, centre=0)
        return combination.stack, area(combination.of(KIND, outputs))

    def area(output):
        return auc(output.probabilities[labels == 1, 1], output.probabilities[labels == 0, 1])

    assert stacked_with(evidence(rng, labels, 1.2))[1] > area(covariates) + 0.05
    (of_voice, of_covariates), _ = stacked_with(evidence(rng, rng.permutation(labels), 1.2))
    assert of_voice <= 0.1 < 0.8 < of_covariates


@pytest.mark.parametrize("voice", ["misleading", "constant"])
def test_a_voice_that_tells_nothing_changes_nothing_from_the_covariates_alone(voice):
    """The covariates overshoot, so stacking shrinks them. Dev's mean is not that of training."""
    values = np.random.default_rng(0).normal(20, 5, 400) + 4 * (np.arange(400) >= 300)
    settings = TaskSettings(Question("regression", [], "mae"), covariates=[Covariate("age")])
    splits = [Split("test", list(range(300)), list(range(300, 400)), [])]
    task = Task(settings, [Clip("a.wav", None, label=0, value=value) for value in values], splits)
    mean, noise = values.mean(), np.random.default_rng(1).normal(0, 20, 100)
    answers = {
        "heard": np.full(100, mean) if voice == "constant" else mean - 30 * np.sign(values[300:] - mean) + 4 * noise,
        "age": mean + 2 * (values[300:] - mean) + noise / 2,
    }
    votes = {name: [Vote(Decision(()), [], [], [])] for name in answers}
    outputs = {(name, 0): Output(np.empty((100, 0)), values=answer) for name, answer in answers.items()}
    systems = [System("heard", FeatureSettings("compare"), learner="stump"), System("age", None, learner="ridge")]
    selection, outputs = select(task, Study("task", settings, systems, {}, {}), votes, outputs)
    assert selection.deciders["selected"][0].combination.stack[1] < 0.6
    np.testing.assert_allclose(outputs["selected", 0].values, outputs["covariates", 0].values)
