"""Classes, from one column. The majority of the models wins, unless an operating point says otherwise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells, text_key
from paraboost.stats.catalogue import RECALL
from paraboost.stats.metrics import auc_contributions
from paraboost.tasks.kind import Kind, Measure, OperatingPoint
from paraboost.tasks.labels import classes_of, refuse_keys_but
from paraboost.tasks.outputs import Cutoffs, Output
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.tasks.keys import TargetKeys


class Classes(Kind):
    """What it adds to the defaults is for two classes: a test for one condition."""

    @classmethod
    def ask(cls, keys: "TargetKeys", clips: Sequence[Clip], columns: Sequence[Cells]) -> Question:
        classes = classes_of(columns[0], repr(keys.target[0]))
        if len(classes) > 2:
            refuse_keys_but(keys, "kind")
            return Question("classes", classes)
        refuse_keys_but(keys, "kind", "positive", "sensitivity", "specificity")
        return Question("classes", classes, positive=_positive(keys, classes))

    @property
    def _has_two(self) -> bool:
        return len(self.question.classes) == 2

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        if wanted is None:
            return Cutoffs()
        measure, share = wanted
        scores = output.probabilities[:, self.question.positive]
        is_positive = truth.labels == self.question.positive
        if measure == "sensitivity":
            return Cutoffs(operating_point=cut_keeping(scores[is_positive], share))
        return Cutoffs(operating_point=math.nextafter(-cut_keeping(-scores[~is_positive], share), math.inf))

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Predictions:
        predictions = super().conclude(output, cutoffs, counts)
        positive = self.question.positive
        if cutoffs.operating_point is None or positive is None:
            return predictions
        reached = output.probabilities[:, positive] >= cutoffs.operating_point
        return replace(predictions, predicted=np.where(reached, positive, 1 - positive))

    def contrasts(self) -> list[tuple[int, int | None]]:
        if not self._has_two:
            return super().contrasts()
        return [(self.drawn_class, 1 - self.drawn_class)]  # either will do: an effect names both

    def measures(self, clips: Sequence[Clip]) -> dict[str, Measure]:
        measures = super().measures(clips)
        if not self._has_two:
            return measures
        measures |= _probability_measures(self.drawn_class)
        measures |= {metric: _right_among("truth", label) for label, metric in self.recall_metrics.items()}
        if (positive := self.question.positive) is not None:
            measures |= {"ppv": _right_among("predicted", positive), "npv": _right_among("predicted", 1 - positive)}
        return measures

    @property
    def side_metrics(self) -> list[str]:
        return ["auc", *self.recall_metrics.values()] if self._has_two else super().side_metrics

    @property
    def recall_metrics(self) -> dict[int, str]:
        if not self._has_two:
            return {}
        if (positive := self.question.positive) is not None:
            return {positive: "sensitivity", 1 - positive: "specificity"}
        return {label: RECALL + name for label, name in enumerate(self.question.classes)}

    @property
    def added_metric(self) -> str:
        return "auc" if self._has_two else super().added_metric

    def contributions(self, metric: str, units: Predictions) -> np.ndarray:
        if metric == "auc":
            return auc_contributions(units.truth == self.drawn_class, units.probabilities[:, self.drawn_class])
        return super().contributions(metric, units)

    @property
    def views(self) -> list[str]:
        return ["two_classes", "confusion"] if self._has_two else super().views


def cut_keeping(scores: np.ndarray, share: float) -> float:
    """The highest cut that this share of new scores, drawn like these, is expected to reach."""
    may_miss = math.floor((len(scores) + 1) * (1 - share) + 1e-9)
    return float(np.sort(scores)[np.clip(may_miss - 1, 0, len(scores) - 1)])


def _positive(keys: "TargetKeys", classes: list[str]) -> int | None:
    """Only the user knows which class is to be detected: the alphabet puts `HC` after `ALS`."""
    if keys.sensitivity is not None and keys.specificity is not None:
        raise ParaboostError("sensitivity, specificity: one operating point cannot promise both; remove one")
    if keys.positive is None and keys.sensitivity is None and keys.specificity is None:
        return None
    named = [number for number, name in enumerate(classes) if text_key(name) == text_key(keys.positive or "")]
    if not named:
        fault = "an operating point needs it" if keys.positive is None else f"no clip is {keys.positive!r}"
        raise ParaboostError(f"positive: {fault}; name the class to detect, from {listing(classes)}")
    return named[0]


def _right_among(field: str, label: int) -> Measure:
    return lambda units, bootstrap: bootstrap.share(units.truth == units.predicted, getattr(units, field) == label)


def _probability_measures(label: int) -> dict[str, Measure]:
    def squared_errors(units: Predictions) -> np.ndarray:
        return (units.probabilities[:, label].astype(np.float64) - (units.truth == label)) ** 2

    return {
        "auc": lambda units, bootstrap: bootstrap.auc(units.truth == label, units.probabilities[:, label]),
        "brier": lambda units, bootstrap: bootstrap.mean_error(squared_errors(units)),
    }
