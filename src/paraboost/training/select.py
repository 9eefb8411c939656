"""Fusing a task's systems, and picking the one that is reported and the one that is exported."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean, median_low
from typing import Any

import numpy as np

from paraboost.training.deciding import Decision, Output, fuse
from paraboost.training.task import TaskData
from paraboost.training.vote import Choice, best_event_threshold, dev_score

_WEIGHING_FOLDS = 5
_LEAST_LEAD = 0.01  # a system at chance keeps a trace of weight, so that the weights never sum to nothing


@dataclass(frozen=True)
class Fusion:
    """The fusion on one split's dev set."""

    weights: list[float]
    event_threshold: float
    output: Output
    score: float


@dataclass(frozen=True)
class Selection:
    """Systems are numbered as in the task; the fusion, if there is one, comes after the last."""

    choices: list[list[Choice]]  # by system, then by split
    fusions: list[Fusion]  # one a split, or none

    def _scores(self) -> np.ndarray:
        rows: list[Sequence[Choice | Fusion]] = [*self.choices, self.fusions]
        return np.round([[entry.score for entry in row] for row in rows if row], 9)

    def selected(self) -> list[int]:
        """In each split, the best on dev. A tie goes to the system listed first."""
        return self._scores().argmax(axis=0).tolist()

    def best_of(self, systems: Sequence[int]) -> int:
        means = self._scores().mean(axis=1)
        return max(systems, key=means.__getitem__)

    def exported(self) -> dict[int, float]:
        """The systems in the exported model, and their weights."""
        best = self.best_of(range(len(self._scores())))
        if best < len(self.choices):
            return {best: 1.0}
        return {system: fmean(fusion.weights[system] for fusion in self.fusions) for system in range(best)}

    def exported_event_threshold(self) -> float:
        members = list(self.exported())
        if len(members) == 1:
            return self.median_decision(members[0]).event_threshold
        return median_low(fusion.event_threshold for fusion in self.fusions)

    def median_decision(self, system: int) -> Decision:
        medians: dict[str, Any] = {}
        for field in fields(Decision):
            values = [getattr(choice.decision, field.name) for choice in self.choices[system]]
            per_step = isinstance(values[0], tuple)
            medians[field.name] = tuple(map(median_low, zip(*values, strict=True))) if per_step else median_low(values)
        return Decision(**medians)


def _part(output: Output, units: np.ndarray) -> Output:
    return Output(output.probabilities[units], *(None if a is None else a[units] for a in (output.raw, output.values)))


def fit_fusion(task: TaskData, clips: Sequence[int], outputs: Sequence[Output]) -> Fusion:
    """Weigh each system by the square of its lead over chance on dev.

    Each dev speaker is scored with weights from the other dev speakers, so the fusion gains nothing by its fit.
    """
    kind, truth = task.target.kind, task.truth(clips)

    def weights_from(units: np.ndarray) -> np.ndarray:
        chance = 0.5 if kind == "frames" else 1 / max(1, len(np.unique(truth[units])))
        scores = [dev_score(kind, truth[units], output.probabilities[units]) for output in outputs]
        return np.fmax(np.array(scores) - chance, _LEAST_LEAD) ** 2

    folds = np.repeat(task.speaker_numbers(clips) % _WEIGHING_FOLDS, task.unit_counts(clips))
    weights = weights_from(np.ones(len(truth), bool))
    held_out = fuse(outputs, weights)
    for fold in np.unique(folds):
        own = folds == fold
        fused = fuse([_part(output, own) for output in outputs], weights_from(~own))
        for field in fields(Output):
            if (array := getattr(held_out, field.name)) is not None:
                array[own] = getattr(fused, field.name)
    threshold = best_event_threshold(task, clips, held_out.probabilities) if kind == "frames" else 0.5
    score = dev_score(kind, truth, held_out.probabilities)
    return Fusion((weights / weights.sum()).tolist(), threshold, held_out, score)
