"""Regression: a value with an interval and, with a threshold, the side that the value lies on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from paraboost.stats.metrics import uar
from paraboost.tasks.answers import Answers, Cutoffs, Decision, Output
from paraboost.tasks.columns import rounded_values
from paraboost.tasks.kind import Kind, OperatingPoint
from paraboost.tasks.tally import Tally, softmax
from paraboost.tasks.target import Target, Truth

COVERAGE = 0.9  # of the prediction intervals


def _output(values: np.ndarray) -> Output:
    return Output(np.empty((len(values), 0)), values=values.astype(np.float64))


def _errors(truth: Truth, output: Output) -> np.ndarray:
    assert truth.values is not None and output.values is not None
    return np.abs(truth.values - output.values)


class Regression(Kind):
    regression = True
    default_learners = ("stump", "svm")
    copies_help_baseline = True
    covariate_learners = ("stump", "ridge")

    def can_learn_from(self, classes: set[int], *, training: bool) -> bool:
        return len(classes) >= (2 if self.question.metric == "uar" else 1)

    def truth(self, target: Target, clips: Sequence[int], seconds: Sequence[float]) -> Truth:
        assert target.values is not None
        values = np.array([target.values[clip] for clip in clips], np.float64)
        return replace(super().truth(target, clips, seconds), values=values)

    def step_sizes(self) -> list[int]:
        return [0]

    def pool_frames(self, margins: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.add.reduceat(margins, starts, axis=1, dtype=np.float64) / sizes[:, None]

    def dev_score(self, truth: Truth, output: Output) -> float:
        if self.question.metric == "uar":
            return uar(truth.labels, self._sides(np.asarray(output.values)))
        return -self.loss(truth, output)

    def chance(self, truth: Truth) -> float:
        assert truth.values is not None
        return self.dev_score(truth, _output(np.full(len(truth.values), truth.values.mean())))

    def loss(self, truth: Truth, output: Output) -> float:
        return float(_errors(truth, output).mean())

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        return np.array([self.dev_score(truth, _output(tally.margins[:, 0])) for tally in tallies])

    def calibrate(self, truth: Truth, tallies: Sequence[Tally], stops: tuple[float, ...], balanced: bool) -> Decision:
        return Decision(stops)

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        """A split-conformal interval: as wide as the dev error that a new one is expected to stay below."""
        assert learnt.values is not None
        errors = np.sort(_errors(truth, output))
        rank = min(len(errors), math.ceil((len(errors) + 1) * COVERAGE - 1e-9))
        return Cutoffs(
            reach=float(errors[rank - 1]),
            typical_error=float(errors.mean()),
            lowest=float(learnt.values.min()),
            highest=float(learnt.values.max()),
        )

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        return _output(tallies[0].margins[:, 0])

    def stack(self, outputs: Sequence[Output], weights: Sequence[float], centre: float) -> Output:
        return _output(centre + np.asarray(weights) @ (np.array([output.values for output in outputs]) - centre))

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Answers:
        assert output.values is not None and cutoffs.reach is not None and cutoffs.typical_error is not None
        assert cutoffs.lowest is not None and cutoffs.highest is not None
        values = output.values.clip(cutoffs.lowest, cutoffs.highest)
        bounds = (values[:, None] + [-cutoffs.reach, cutoffs.reach]).clip(cutoffs.lowest, cutoffs.highest)
        if self.question.threshold is None:
            return Answers(np.zeros(len(values), np.int64), output.probabilities, values=values, bounds=bounds)
        # Errors are taken to be logistic, and the mean absolute value of that distribution is ln 4 of its scale.
        log_odds = (values - self.question.threshold) * math.log(4) / max(cutoffs.typical_error, 1e-30)
        probabilities = softmax(np.stack([np.zeros(len(values)), log_odds], axis=1))
        return Answers(self._sides(values), probabilities, values=values, bounds=bounds)

    def _sides(self, values: np.ndarray) -> np.ndarray:
        return (values > self.question.threshold).astype(np.int64)

    def truth_columns(self, labels: np.ndarray, values: np.ndarray | None) -> dict[str, np.ndarray]:
        assert values is not None
        return {"truth": self._names(labels) if self.question.classes else values, "true_value": values}

    def answer_columns(self, answers: Answers) -> dict[str, np.ndarray]:
        columns = super().answer_columns(answers)
        return columns if self.question.classes else columns | {"prediction": rounded_values(columns["value"])}
