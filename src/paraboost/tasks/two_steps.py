"""Typical or not, and then which diagnosis: class 0 against the rest, then the rest among themselves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells, text_key
from paraboost.tasks.kind import Kind, Measure
from paraboost.tasks.labels import classes_of, refuse_keys_but
from paraboost.tasks.outputs import Decision, Output, Tally, favour, softmax
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.stats.intervals import Bootstrap, Resampled
    from paraboost.tasks.keys import TargetKeys

TYPICAL = 0


class TwoSteps(Kind):
    @classmethod
    def ask(cls, keys: "TargetKeys", clips: Sequence[Clip], columns: Sequence[Cells]) -> Question:
        refuse_keys_but(keys, "typical")
        diagnoses: dict[str, set[str]] = defaultdict(set)
        for typicality, diagnosis in zip(*columns, strict=True):
            if typicality is not None:
                diagnoses[typicality].update([] if diagnosis is None else [diagnosis])
        typical = _typical_class(keys, diagnoses)
        of_typical = diagnoses.pop(typical)
        name = min(of_typical) if len(of_typical) == 1 else typical
        others = classes_of(set().union(*diagnoses.values()), f"{keys.target[1]!r}, outside {typical!r},")
        if both := sorted((of_typical | {name}) & set(others)):
            raise ParaboostError(
                f"target: {listing(both)} in {keys.target[1]!r} occurs with and without {typical!r}; correct those rows"
            )
        return Question("two_steps", [name, *others], typical=typical)

    def class_names(self, columns: Sequence[Cells]) -> Cells:
        """A table that a saved model is scored on may give the final class in one column."""
        if len(columns) == 1:
            return columns[0]
        first_class = self.question.classes[TYPICAL]
        typical = text_key(self.question.typical or first_class)
        return [
            typicality and (first_class if text_key(typicality) == typical else diagnosis)
            for typicality, diagnosis in zip(*columns, strict=True)
        ]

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

    def measures(self, clips: Sequence[Clip]) -> dict[str, Measure]:
        return super().measures(clips) | {"uar_step1": _first_step_uar}

    @property
    def side_metrics(self) -> list[str]:
        return ["uar_step1", *super().side_metrics]

    @property
    def confound_metrics(self) -> list[str]:
        return [self.question.metric, "uar_step1"]

    def class_amounts(self, clips: Sequence[Clip], metric: str = "") -> np.ndarray:
        amounts = super().class_amounts(clips)
        return np.stack([amounts[:, 0], amounts[:, 1:].sum(axis=1)], axis=1) if metric == "uar_step1" else amounts

    def method(self, target: Sequence[str]) -> str:
        return (
            f"We classified {target[-1]} ({self._classes_in_words()}) in two "
            f"steps: one model separated {self.question.classes[0]} from the rest, and a second, trained on the rest "
            "alone, sorted those."
        )


def _typical_class(keys: "TargetKeys", diagnoses: dict[str, set[str]]) -> str:
    if keys.typical is None:
        candidates = [label for label in diagnoses if len(diagnoses[label]) <= 1]
    else:
        candidates = [label for label in diagnoses if text_key(label) == text_key(keys.typical)]
    if len(candidates) != 1:
        raise ParaboostError(
            f"typical: {'it is not given' if keys.typical is None else f'no clip is {keys.typical!r}'}; name the class "
            f"of {keys.target[0]!r} that ends at step 1, from {listing(sorted(diagnoses))}"
        )
    return candidates[0]


def _first_step_uar(units: Predictions, bootstrap: "Bootstrap") -> "Resampled":
    return bootstrap.recall(np.minimum(units.truth, 1), (units.truth > 0) == (units.predicted > 0))
