"""How a task in two steps is scored: as classes, and by its first step alone."""

import numpy as np

from paraboost.evaluation.interface import Measure
from paraboost.evaluation.units import Units
from paraboost.stats.intervals import Bootstrap, Resampled
from paraboost.tasks.classes.scoring import ClassScoring


def _first_step_uar(units: Units, bootstrap: Bootstrap) -> Resampled:
    return bootstrap.recall(np.minimum(units.truth, 1), (units.truth > 0) == (units.predicted > 0))


class TwoStepScoring(ClassScoring):
    @property
    def measures(self) -> dict[str, Measure]:
        return super().measures | {"uar_step1": _first_step_uar}

    @property
    def side_metrics(self) -> list[str]:
        return ["uar_step1", *super().side_metrics]

    @property
    def confound_metrics(self) -> list[str]:
        return [self.headline, "uar_step1"]

    def method(self) -> str:
        return (
            f"We classified {self.outcome.target[-1]} ({self._classes_in_words()}) in two "
            f"steps: one model separated {self.outcome.classes[0]} from the rest, and a second, trained on the rest "
            "alone, sorted those."
        )

    def class_amounts(self, metric: str = "") -> np.ndarray:
        amounts = super().class_amounts()
        return np.stack([amounts[:, 0], amounts[:, 1:].sum(axis=1)], axis=1) if metric == "uar_step1" else amounts
