"""How a task of classes is scored. The other kinds build on it wherever they have classes."""

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.core.words import counted, in_words
from paraboost.evaluation.interface import Measure, Scoring
from paraboost.evaluation.outcome import Predictions
from paraboost.evaluation.units import Units, distinct
from paraboost.stats.catalogue import METRICS, RECALL
from paraboost.stats.metrics import auc_contributions, ratio, uar

COLLAPSED = 0.9  # the share of the average class that gets one and the same answer

DECISIONS: dict[str, Measure] = {
    "uar": lambda units, bootstrap: bootstrap.recall(units.truth, units.truth == units.predicted),
    "accuracy": lambda units, bootstrap: bootstrap.share(units.truth == units.predicted),
}
F1_SCORES: dict[str, Measure] = {
    "macro_f1": lambda units, bootstrap: bootstrap.f1(units.truth, units.predicted, weighted=False),
    "weighted_f1": lambda units, bootstrap: bootstrap.f1(units.truth, units.predicted, weighted=True),
}


def _right_among(field: str, label: int) -> Measure:
    return lambda units, bootstrap: bootstrap.share(units.truth == units.predicted, getattr(units, field) == label)


def _probability_measures(label: int) -> dict[str, Measure]:
    def squared_errors(units: Units) -> np.ndarray:
        return (units.probabilities[:, label].astype(np.float64) - (units.truth == label)) ** 2

    return {
        "auc": lambda units, bootstrap: bootstrap.auc(units.truth == label, units.probabilities[:, label]),
        "brier": lambda units, bootstrap: bootstrap.mean_error(squared_errors(units)),
    }


class ClassScoring(Scoring):
    @property
    def two_classes(self) -> bool:
        return len(self.outcome.classes) == 2

    @property
    def recall_metrics(self) -> dict[int, str]:
        if not self.two_classes:
            return {}
        if (positive := self.outcome.positive) is not None:
            return {positive: "sensitivity", 1 - positive: "specificity"}
        return {label: RECALL + name for label, name in enumerate(self.outcome.classes)}

    @property
    def measures(self) -> dict[str, Measure]:
        measures = DECISIONS | F1_SCORES
        if not self.two_classes:
            return measures
        measures |= _probability_measures(self.drawn_class)
        measures |= {metric: _right_among("truth", label) for label, metric in self.recall_metrics.items()}
        if (positive := self.outcome.positive) is not None:
            measures |= {"ppv": _right_among("predicted", positive), "npv": _right_among("predicted", 1 - positive)}
        return measures

    @property
    def side_metrics(self) -> list[str]:
        return ["auc", *self.recall_metrics.values()] if self.two_classes else ["accuracy", "macro_f1"]

    @property
    def added_metric(self) -> str:
        return "auc" if self.two_classes else self.headline

    @property
    def views(self) -> list[str]:
        return ["two_classes", "confusion"] if self.two_classes else ["confusion"]

    def about(self) -> str:
        return f"{counted(len(self.outcome.classes), 'class')} of {in_words(self.outcome.target)}"

    def method(self) -> str:
        return f"We classified {self.outcome.target[0]} ({self._classes_in_words()})."

    def score(self, units: Units | Predictions) -> float:
        return uar(units.truth, units.predicted)

    def contributions(self, metric: str, units: Units) -> np.ndarray:
        if metric == "auc":
            return auc_contributions(units.truth == self.drawn_class, units.probabilities[:, self.drawn_class])
        sizes = np.bincount(units.truth)
        return (units.truth == units.predicted) / (sizes[units.truth] * np.count_nonzero(sizes))

    def chance(self, units: Units) -> float:
        present = len(distinct(units.truth)) or len(self.outcome.classes)
        return 1 / present if present > 1 else np.nan  # on one class, always giving that answer scores 100%

    def collapse(self, units: Units) -> str | None:
        confusion = units.confusion(len(self.outcome.classes))
        present = confusion[confusion.any(axis=1)]
        if len(present) < 2:
            return None
        answers = ratio(present, present.sum(axis=1, keepdims=True)).mean(axis=0)
        if answers.max() < COLLAPSED:
            return None
        favourite = int(answers.argmax())
        times = f"{confusion[:, favourite].sum():,} of {counted(len(units), self.unit)}"
        return f"it answered {self.outcome.classes[favourite]} for {times}"

    def hidden_shares(self, units: Units) -> dict[str, tuple[float, int]]:
        shares = {}
        for label in distinct(units.truth):
            metric = self.recall_metrics.get(label, RECALL + self.outcome.classes[label])
            answers = units.predicted[units.truth == label]
            shares[METRICS[metric].title] = float(np.mean(answers == label)), len(answers)
        return shares

    def class_amounts(self, metric: str = "") -> np.ndarray:
        labels = np.array([clip.label for clip in self.outcome.clips])
        amounts = np.zeros((len(labels), len(self.outcome.classes)))
        if self.outcome.classes:
            known = np.flatnonzero(labels != UNKNOWN)
            amounts[known, labels[known]] = 1
        return amounts

    def _classes_in_words(self) -> str:
        return f"{counted(len(self.outcome.classes), 'class')}: {in_words(self.outcome.classes)}"
