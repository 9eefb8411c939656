"""A task's scores: pooled over splits, with intervals, and compared in pairs."""

from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.evaluation.intervals import Bootstrap, Estimate, Resampled, holm, paired_test
from paraboost.evaluation.metrics import event_counts
from paraboost.evaluation.outcome import SELECTED, Predictions, TaskOutcome
from paraboost.kernels.threads import thread_map

Partition = Literal["dev", "test"]
PARTITIONS: tuple[Partition, ...] = ("dev", "test")
Choice = tuple[int, ...]  # for each split, a system
BASELINE = "svm"


@dataclass(frozen=True)
class Units:
    """The labelled units of one or more sets, end to end."""

    clips: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray
    raw: np.ndarray | None = None
    values: np.ndarray | None = None

    @classmethod
    def of(cls, sets: list[Predictions]) -> "Units":
        present = [field.name for field in fields(cls) if getattr(sets[0], field.name) is not None]
        units = cls(**{name: np.concatenate([getattr(one, name) for one in sets]) for name in present})
        known = units.truth != UNKNOWN
        return units if known.all() else units.take(known)

    def take(self, chosen: np.ndarray) -> "Units":
        return replace(self, **{name: array[chosen] for name, array in vars(self).items() if array is not None})

    @property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)


@dataclass(frozen=True)
class Scored:
    """One system on one partition. Without labels it has no metrics."""

    metrics: dict[str, Resampled]
    confusion: np.ndarray  # (true class, predicted class)

    def estimate(self, metric: str) -> Estimate:
        return self.metrics[metric].estimate() if metric in self.metrics else Estimate(np.nan)


class Comparison(NamedTuple):
    gap: Estimate
    p: float  # corrected


def speaker_numbers(outcome: TaskOutcome) -> np.ndarray:
    """A number for each clip's speaker. Where the speaker is unknown, the recording stands in."""
    keys = [(clip.speaker is None, clip.speaker or clip.name) for clip in outcome.clips]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([numbers[key] for key in keys])


def _labelled_clips(predictions: Predictions) -> list[int]:
    return np.flatnonzero(np.bincount(predictions.clips[predictions.truth != UNKNOWN])).tolist()


class TaskScores:
    """Every system's scores, and those of two that are chosen on dev in each split: `selected` and the best SVM."""

    def __init__(self, outcome: TaskOutcome, threads: int = 1):
        self.outcome = outcome
        self.speakers = speaker_numbers(outcome)
        self.headline = "uaauc" if outcome.kind == "frames" else "uar"
        self.selected: Choice = tuple(outcome.selected)
        self.baseline = self.best_on_dev(
            [index for index, system in enumerate(outcome.systems) if system.settings["learner"] == BASELINE]
        )
        self.choices = {SELECTED: self.selected} | {
            system.name: (index,) * len(outcome.splits) for index, system in enumerate(outcome.systems)
        }
        distinct = dict.fromkeys(filter(None, [*self.choices.values(), self.baseline]))
        wanted = [(choice, partition) for choice in distinct for partition in PARTITIONS]
        scored = thread_map(lambda key: self._score(self.sets(*key)), wanted, threads)
        self._scored = dict(zip(wanted, scored, strict=True))
        # What the report describes in detail: test, unless its labels give no score.
        self.shown: Partition = "test" if self.headline in self.of(self.selected, "test").metrics else "dev"

    def best_on_dev(self, systems: list[int]) -> Choice:
        """For each split the best of these systems, which is the selected one if that is among them."""
        return tuple(
            winner if winner in systems else max(systems, key=lambda i: self.outcome.systems[i].splits[split].dev_score)
            for split, winner in enumerate(self.selected)
            if systems
        )

    def sets(self, choice: Choice, partition: Partition) -> list[Predictions]:
        return [getattr(self.outcome.systems[system].splits[split], partition) for split, system in enumerate(choice)]

    def of(self, choice: Choice, partition: Partition) -> Scored:
        return self._scored[choice, partition]

    def units(self) -> Units:
        """What the selected system predicted on the partition that is shown."""
        return Units.of(self.sets(self.selected, self.shown))

    def scored_clips(self) -> list[int]:
        """The labelled clips of the partition that is shown."""
        return sorted({clip for one in self.sets(self.selected, self.shown) for clip in _labelled_clips(one)})

    def bootstrap(self, units: Units) -> Bootstrap:
        return Bootstrap(self.speakers[units.clips], self.outcome.seed)

    def chance(self) -> float:
        """The headline score of guessing."""
        present = np.count_nonzero(self.of(self.selected, self.shown).confusion.sum(axis=1))
        return 0.5 if self.headline == "uaauc" else 1 / (present or len(self.outcome.classes))

    def against(self, reference: Choice) -> dict[Choice, Comparison]:
        """Each other system's test score less the reference's. The correction counts `selected` only if it differs."""
        others = [choice for choice in dict.fromkeys(self.choices.values()) if choice != reference]
        if not reference or self.headline not in self.of(reference, "test").metrics:
            return {}
        base = self.of(reference, "test").metrics[self.headline]
        tests = [paired_test(self.of(choice, "test").metrics[self.headline], base) for choice in others]
        corrected = holm([p for _, p in tests])
        return {choice: Comparison(gap, p) for choice, (gap, _), p in zip(others, tests, corrected, strict=True)}

    def measure(self, units: Units) -> dict[str, Resampled]:
        """Every metric of this kind of task that the units define, except the events' own."""
        if not len(units.truth):
            return {}
        bootstrap, truth, predicted = self.bootstrap(units), units.truth, units.predicted
        metrics = {
            "uar": bootstrap.recall(truth, truth == predicted),
            "accuracy": bootstrap.recall(np.zeros_like(truth), truth == predicted),
        }
        if self.outcome.kind == "two_steps":
            metrics["uar_step1"] = bootstrap.recall(np.minimum(truth, 1), (truth > 0) == (predicted > 0))
        if self.outcome.kind == "frames":
            metrics["uaauc"] = bootstrap.uaauc(truth, units.probabilities)
        if units.raw is not None:
            metrics["uaauc_raw"] = bootstrap.uaauc(truth, units.raw)
        if units.values is not None:
            metrics["pearson"], metrics["ccc"] = bootstrap.correlations(self.true_values(units), units.values)
        return {name: metric for name, metric in metrics.items() if not np.isnan(metric.value)}

    def true_values(self, units: Units) -> np.ndarray:
        return np.array([self.outcome.clips[clip].value for clip in units.clips], np.float64)

    def _score(self, sets: list[Predictions]) -> Scored:
        units, classes = Units.of(sets), len(self.outcome.classes)
        confusion = np.bincount(units.truth * classes + units.predicted, minlength=classes**2).reshape(classes, -1)
        metrics = self.measure(units)
        if metrics and self.outcome.kind == "frames":
            f1 = self._event_f1(sets, self.bootstrap(units))
            metrics |= {} if np.isnan(f1.value) else {"event_f1": f1}
        return Scored(metrics, confusion)

    def _event_f1(self, sets: list[Predictions], bootstrap: Bootstrap) -> Resampled:
        found = [(clip, (one.events or {}).get(clip, [])) for one in sets for clip in _labelled_clips(one)]
        truth = [self.outcome.clips[clip].events or [] for clip, _ in found]
        counts = event_counts(truth, [events for _, events in found])
        return bootstrap.ratio(self.speakers[[clip for clip, _ in found]], counts)
