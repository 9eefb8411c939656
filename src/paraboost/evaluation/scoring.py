"""A task's scores: pooled over splits, with intervals, and compared in pairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from paraboost.evaluation.interface import Scoring
from paraboost.evaluation.outcome import VOICE, Predictions, SystemOutcome, TaskOutcome
from paraboost.evaluation.units import Units
from paraboost.kernels.threads import thread_map
from paraboost.learners.table import learner
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate, Resampled
from paraboost.stats.paired import Comparison, Parts, holm, paired_test

Partition = Literal["dev", "test"]
Pair = tuple[str, str]
PARTITIONS: tuple[Partition, ...] = ("dev", "test")


@dataclass(frozen=True)
class Scored:
    """One system on one partition. Without labels it has no metrics."""

    metrics: dict[str, Resampled]

    def estimate(self, metric: str) -> Estimate:
        return self.metrics[metric].estimate() if metric in self.metrics else Estimate(np.nan)


class TaskScores:
    """Every system's scores, by the system's name. Each is computed when it is first asked for."""

    def __init__(self, outcome: TaskOutcome, scoring: Scoring, threads: int = 1):
        self.outcome, self.scoring, self.headline = outcome, scoring, scoring.headline
        self.names = [system.name for system in outcome.systems]
        self.selected = self.names[0]
        self.systems = dict(zip(self.names, outcome.systems, strict=True))
        self.voice = VOICE if VOICE in self.systems else self.selected  # what the audio alone gives
        self._threads = threads
        self._scored: dict[tuple[str, Partition], Scored] = {}
        self._parts: dict[str, Parts] = {}
        self._tests: dict[Pair, Comparison] = {}

    @cached_property
    def trained_here(self) -> bool:
        """False where a saved model is scored, with no training or dev set."""
        return any(split.train for split in self.outcome.splits)

    @cached_property
    def corpora(self) -> list[str]:
        """The corpora that the task's clips come from."""
        return list(dict.fromkeys(clip.corpus for clip in self.outcome.clips))

    @cached_property
    def shown(self) -> Partition:
        """What the report describes in detail: test, unless its labels give no score."""
        scorable = self.headline in self.of(self.selected, "test").metrics
        return "test" if scorable or not self.trained_here else "dev"

    @cached_property
    def shown_units(self) -> Units:
        """What the selected system predicted on the partition that is shown."""
        return self.units(self.selected, self.shown)

    @cached_property
    def baselines(self) -> list[str]:
        """The names of the SVMs."""
        trained = [system for system in self.outcome.systems[1:] if not system.is_combination]
        return [system.name for system in trained if learner(system.settings["learner"]).baseline]

    @cached_property
    def baseline(self) -> str | None:
        """The SVM that scores best on the partition shown. Choosing it there can only narrow our lead."""

        def merit(name: str) -> float:
            score = self.of(name, self.shown).estimate(self.headline).value
            return -np.inf if np.isnan(score) else METRICS[self.headline].sign * score

        return max(self.baselines, key=merit, default=None)

    @cached_property
    def twin(self) -> str | None:
        """The system, if any, that the selected one merely repeats."""
        for name in self.names[1:]:
            if all(map(_same_answers, self.sets(self.selected, "test"), self.sets(name, "test"))):
                return name
        return None

    def sets(self, system: str, partition: Partition) -> list[Predictions]:
        return [getattr(split, partition) for split in self.systems[system].splits]

    def units(self, system: str, partition: Partition) -> Units:
        """The selected system's test units are kept, since most of the report is about them."""
        if (system, partition) == (self.selected, "test"):
            return self._selected_test
        return Units.of(self.sets(system, partition))

    @cached_property
    def _selected_test(self) -> Units:
        return Units.of(self.sets(self.selected, "test"))

    def of(self, system: str, partition: Partition) -> Scored:
        if (system, partition) not in self._scored:
            self._scored[system, partition] = Scored(self.scoring.measure(self.units(system, partition)))
        return self._scored[system, partition]

    def score_all(self) -> None:
        """Score every system now, on several threads."""
        wanted = [(system, partition) for system in self.systems for partition in PARTITIONS]
        thread_map(lambda key: self.of(*key), wanted, self._threads)

    def members(self, system: str) -> list[SystemOutcome]:
        """The systems that a combination draws on in any split; otherwise the system itself."""
        splits = self.systems[system].splits
        names = dict.fromkeys(name for split in splits for name, weight in split.weights.items() if weight > 0)
        return [self.systems[name] for name in names if name in self.systems] or [self.systems[system]]

    def ingredients(self, system: str) -> list[SystemOutcome]:
        """The trained systems behind this one, through any combinations."""
        found: dict[str, SystemOutcome] = {}
        for member in self.members(system):
            if not member.is_combination:
                found[member.name] = member
            elif member.name != system:
                found |= {one.name: one for one in self.ingredients(member.name)}
        return list(found.values())

    def against(self, reference: str | None) -> dict[str, Comparison]:
        """Each other system's test score less the reference's, with Holm's correction."""
        if reference is None:
            return {}
        tests = self._corrected((name, reference) for name in self._distinct() if not self.same(name, reference))
        found = {name: test for (name, _), test in tests.items()}
        if self.selected in found and self.twin in self.names:
            found[self.twin] = found[self.selected]
        return found

    def all_pairs(self) -> dict[Pair, Comparison]:
        """The first system's test score less the second's, with Holm's correction for all the pairs."""
        return self._corrected(combinations(self._distinct(), 2))

    def same(self, one: str, other: str) -> bool:
        return one == other or {one, other} == {self.selected, self.twin}

    def test(self, one: str, other: str) -> Comparison:
        """One system's test score less another's, with no correction."""
        if (one, other) not in self._tests:
            for name in {one, other} - self._parts.keys():
                self._parts[name] = self.scoring.parts(self.headline, self.units(name, "test"))
            first, second = (self.of(name, "test").metrics[self.headline] for name in (one, other))
            self._tests[one, other] = paired_test(first, second, self._parts[one], self._parts[other])
        return self._tests[one, other]

    def _distinct(self) -> list[str]:
        return [name for name in self.names if name != self.twin]

    def _corrected(self, pairs: Iterable[Pair]) -> dict[Pair, Comparison]:
        scorable = [pair for pair in pairs if all(self.headline in self.of(name, "test").metrics for name in pair)]
        tests = [self.test(*pair) for pair in scorable]
        corrected = holm([test.p for test in tests])
        return {pair: Comparison(test.gap, p) for pair, test, p in zip(scorable, tests, corrected, strict=True)}


def _same_answers(one: Predictions, other: Predictions) -> bool:
    if not np.array_equal(one.predicted, other.predicted):
        return False
    if one.values is not None and other.values is not None:
        return np.allclose(one.values, other.values, rtol=1e-6, atol=0)
    return np.allclose(one.probabilities, other.probabilities, rtol=0, atol=1e-6)
