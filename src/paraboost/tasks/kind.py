"""What a kind of task does between labels and answers. The defaults are those of telling classes apart."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.stats.metrics import uar
from paraboost.tasks.answers import Answers, Cutoffs, Decision, Output
from paraboost.tasks.calibration import favour, fit_scale
from paraboost.tasks.columns import probability_columns, rounded_values
from paraboost.tasks.tally import Tally, softmax
from paraboost.tasks.target import Question, Target, Truth

OperatingPoint = tuple[str, float]  # such as ("sensitivity", 0.9)
LEAST_PROBABILITY = 1e-30


class Kind:
    by_frame: ClassVar[bool] = False  # every 10 ms gets an answer, rather than every clip
    regression: ClassVar[bool] = False
    default_features: ClassVar[str] = "compare"
    default_resample: ClassVar[str] = "none"
    default_learners: ClassVar[tuple[str, ...]] = ("stump", "logistic", "svm")
    copies_help_baseline: ClassVar[bool] = False  # then the SVM is run both without and with them
    covariate_learners: ClassVar[tuple[str, ...]] = ("stump", "logistic")

    def __init__(self, question: Question) -> None:
        self.question = question

    # Labels

    def classes_in(self, target: Target, clip: int) -> set[int]:
        """What splits are stratified by. Empty if the clip is unlabelled."""
        return {target.labels[clip]} - {UNKNOWN}

    def can_learn_from(self, classes: set[int], *, training: bool) -> bool:
        """Whether a train or dev set with only these classes will do."""
        return len(classes) >= 2

    def unit_counts(self, seconds: Sequence[float]) -> np.ndarray:
        return np.ones(len(seconds), np.int64)

    def truth(self, target: Target, clips: Sequence[int], seconds: Sequence[float]) -> Truth:
        return Truth(np.array([target.labels[clip] for clip in clips], np.int64), self.unit_counts(seconds))

    # Steps: each is one problem for the learner

    def step_sizes(self) -> list[int]:
        """The number of classes in each step; 0 where the learner regresses."""
        return [len(self.question.classes)]

    def step_labels(self, labels: np.ndarray) -> list[np.ndarray]:
        """Each step's classes, with UNKNOWN for the units that it does not learn from."""
        return [labels]

    def class_counts(self, step_counts: Sequence[np.ndarray]) -> list[int]:
        """The examples of each class, from the counts of each step's classes."""
        return step_counts[0].tolist()

    def pool_frames(self, margins: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Clips' (models, clips, classes) margins from their frames': the probabilities are averaged."""
        means = np.add.reduceat(softmax(margins), starts, axis=1) / sizes[:, None]
        return np.log(np.maximum(means, LEAST_PROBABILITY))

    # Choices on dev

    def dev_score(self, truth: Truth, output: Output) -> float:
        """Higher is better."""
        return uar(truth.labels, output.probabilities.argmax(axis=1))

    def chance(self, truth: Truth) -> float:
        """The dev score of guessing."""
        return 1 / max(1, len(np.unique(truth.labels)))

    def loss(self, truth: Truth, output: Output) -> float:
        """A smooth measure of error, in which the classes weigh the same."""
        own = output.probabilities[np.arange(len(truth.labels)), truth.labels]
        weights = 1 / np.bincount(truth.labels)[truth.labels]
        return float(np.average(-np.log(np.maximum(own, 1e-6)), weights=weights))

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        """An axis for each step. `tallies` holds every stop of the first step, then of the next."""
        return np.array([uar(truth.labels, tally.winners()) for tally in tallies])

    def calibrate(self, truth: Truth, tallies: Sequence[Tally], stops: tuple[float, ...], balanced: bool) -> Decision:
        """`tallies` holds one for each step, at its chosen stop."""
        steps = zip(tallies, self.step_labels(truth.labels), strict=True)
        return Decision(stops, tuple(fit_scale(tally.margins, labels, balanced=balanced) for tally, labels in steps))

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        """`learnt` is the truth of the clips that the final models learn from."""
        return Cutoffs()

    # Answers

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        (tally,) = tallies
        return Output(favour(softmax(decision.scales[0] * tally.margins.astype(np.float64)), tally.winners()))

    def stack(self, outputs: Sequence[Output], weights: Sequence[float], centre: float) -> Output:
        """Add up independent evidence, where an average would dilute it."""
        logs = np.log(np.maximum([output.probabilities for output in outputs], LEAST_PROBABILITY))
        return Output(softmax(np.tensordot(weights, logs, axes=1)))

    def after_combining(self, output: Output) -> Output:
        """Make the most probable class the one that this kind answers with, as it is in each system's output."""
        return output

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Answers:
        return Answers(output.probabilities.argmax(axis=1), output.probabilities, values=output.values)

    # Columns of a table of predictions

    def truth_columns(self, labels: np.ndarray, values: np.ndarray | None) -> dict[str, np.ndarray]:
        return {"truth": self._names(labels)}

    def answer_columns(self, answers: Answers) -> dict[str, np.ndarray]:
        columns: dict[str, Any] = {"prediction": self._names(answers.predicted)}
        if answers.values is not None:
            columns["value"] = rounded_values(answers.values)
        if answers.bounds is not None:
            columns["value_low"], columns["value_high"] = rounded_values(answers.bounds).T
        return columns | probability_columns(self.question.classes, answers.probabilities)

    def _names(self, labels: np.ndarray) -> np.ndarray:
        return np.array([*self.question.classes, None], object)[labels]  # UNKNOWN, being -1, takes the last
