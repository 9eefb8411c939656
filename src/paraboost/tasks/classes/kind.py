"""Classes: the majority of the models wins, unless an operating point says otherwise."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paraboost.tasks.answers import Answers, Cutoffs, Decision, Output
from paraboost.tasks.kind import Kind, OperatingPoint
from paraboost.tasks.tally import Tally
from paraboost.tasks.target import Truth


def cut_keeping(scores: np.ndarray, share: float) -> float:
    """The highest cut that this share of new scores, drawn like these, is expected to reach."""
    may_miss = math.floor((len(scores) + 1) * (1 - share) + 1e-9)
    return float(np.sort(scores)[np.clip(may_miss - 1, 0, len(scores) - 1)])


class Classes(Kind):
    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        if wanted is None:
            return Cutoffs()
        (measure, share), positive = wanted, self.question.positive
        scores, is_positive = output.probabilities[:, positive], truth.labels == positive
        if measure == "sensitivity":
            return Cutoffs(operating_point=cut_keeping(scores[is_positive], share))
        return Cutoffs(operating_point=math.nextafter(-cut_keeping(-scores[~is_positive], share), math.inf))

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        output = super().decide(tallies, decision, counts)
        if decision.line is None:
            return output
        (slope, intercept), margins = decision.line, tallies[0].margins
        return replace(output, values=slope * (margins[:, 1] - margins[:, 0]).astype(np.float64) + intercept)

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Answers:
        answers, positive = super().conclude(output, cutoffs, counts), self.question.positive
        if cutoffs.operating_point is None or positive is None:
            return answers
        reached = output.probabilities[:, positive] >= cutoffs.operating_point
        return replace(answers, predicted=np.where(reached, positive, 1 - positive))
