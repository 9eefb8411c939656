"""Two steps: class 0 against the rest, then the rest among themselves."""

from collections.abc import Iterator, Sequence

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.tasks.answers import Decision, Output
from paraboost.tasks.calibration import favour
from paraboost.tasks.kind import Kind
from paraboost.tasks.tally import Tally, softmax
from paraboost.tasks.target import Truth

TYPICAL = 0


class TwoSteps(Kind):
    def can_learn_from(self, classes: set[int], *, training: bool) -> bool:
        return TYPICAL in classes and len(classes) >= (3 if training else 2)

    def step_sizes(self) -> list[int]:
        return [2, len(self.question.classes) - 1]

    def step_labels(self, labels: np.ndarray) -> list[np.ndarray]:
        return [np.minimum(labels, 1), np.maximum(labels - 1, UNKNOWN)]

    def class_counts(self, step_counts: Sequence[np.ndarray]) -> list[int]:
        return [int(step_counts[0][TYPICAL]), *step_counts[1].tolist()]

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        """The final UAR for every pair of stops."""
        first, second = np.split(np.array([tally.winners() for tally in tallies]), 2)
        counts = np.bincount(truth.labels)
        weights = 1 / (counts[truth.labels] * np.count_nonzero(counts))
        typical = ((first == TYPICAL) & (truth.labels == TYPICAL)) @ weights
        return typical[:, None] + ((first != TYPICAL) * weights) @ (second + 1 == truth.labels).T

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        scaled = zip(tallies, decision.scales, strict=True)
        first, second = (softmax(scale * tally.margins.astype(np.float64)) for tally, scale in scaled)
        winners = np.where(tallies[0].winners() == TYPICAL, TYPICAL, tallies[1].winners() + 1)
        return Output(favour(np.hstack([first[:, :1], first[:, 1:] * second]), winners))

    def after_combining(self, output: Output) -> Output:
        """Otherwise the typical class would win whenever the systems spread the rest over several others."""
        probabilities = output.probabilities
        winners = np.where(probabilities[:, TYPICAL] >= 0.5, TYPICAL, probabilities[:, 1:].argmax(axis=1) + 1)
        return Output(favour(probabilities, winners))
