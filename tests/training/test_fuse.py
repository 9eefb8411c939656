import numpy as np

from paraboost.evaluation.metrics import auc
from paraboost.tasks.answers import Output
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.tally import softmax
from paraboost.tasks.target import Question, Truth
from paraboost.training.fuse import Blend, fit_fusion, fit_stack

KIND = kind_of(Question("classes", ["a", "b"]))
BLENDS = [Blend({"voice": 1}), Blend({"covariates": 1})]


def truth_of(labels):
    return Truth(labels, np.ones(len(labels), int))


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
        combination = fit_stack(KIND, truth_of(labels), outputs, BLENDS)
        return combination.stack, area(combination.of(KIND, outputs))

    def area(output):
        return auc(output.probabilities[labels == 1, 1], output.probabilities[labels == 0, 1])

    assert stacked_with(evidence(rng, labels, 1.2))[1] > area(covariates) + 0.05
    (of_voice, of_covariates), _ = stacked_with(evidence(rng, rng.permutation(labels), 1.2))
    assert of_voice <= 0.1 < 0.8 < of_covariates
