"""What scoring and the report ask of a kind of task. Each kind answers in its `scoring.py` under `tasks/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from paraboost.evaluation.outcome import Predictions, TaskOutcome
from paraboost.evaluation.units import Units, distinct
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Bootstrap, Estimate, Resampled
from paraboost.stats.paired import Comparison, Parts, paired_test

Measure = Callable[[Units, Bootstrap], Resampled]


class Standing(IntEnum):
    """How a score stands against guessing, from the worst to the best."""

    UNSCORED = 0
    NO_BETTER = 1
    UNCLEAR = 2
    TOO_FEW_SPEAKERS = 3
    CLEAR = 4


class Scoring(ABC):
    """How one task is scored and spoken of."""

    by_frame = False  # whether a clip holds many units
    guessing = "chance"  # what a score is judged against
    beating = "above chance"  # completes "Clearly ..."
    apparently_beating = "above chance"  # the same where no test can be made

    def __init__(self, outcome: TaskOutcome):
        self.outcome = outcome
        self.headline = outcome.metric
        # Of two classes, the one whose probability is drawn. The AUC and the Brier score are the same for either.
        self.drawn_class = 1 if outcome.positive is None else outcome.positive
        # The report asks for some scores several times, and a million frames take a second to score.
        self._measured: WeakKeyDictionary[Units, dict[str, Resampled]] = WeakKeyDictionary()
        self._parts: WeakKeyDictionary[Units, dict[str, Parts]] = WeakKeyDictionary()

    @property
    @abstractmethod
    def measures(self) -> dict[str, Measure]:
        """How each of this task's metrics is computed, by its name in `catalogue.METRICS`."""

    @property
    @abstractmethod
    def side_metrics(self) -> list[str]:
        """The metrics that stand beside the headline."""

    @property
    @abstractmethod
    def views(self) -> list[str]:
        """How the predictions are shown: any of `confusion`, `two_classes`, `values` and `timeline`."""

    @abstractmethod
    def about(self) -> str:
        """A few words on what is predicted."""

    @abstractmethod
    def method(self) -> str:
        """The sentence that opens the methods paragraph."""

    @abstractmethod
    def score(self, units: Units | Predictions) -> float:
        """The headline score alone, which is quick. NaN where the units do not define it."""

    @abstractmethod
    def contributions(self, metric: str, units: Units) -> np.ndarray:
        """What each unit adds to the headline or to `added_metric`."""

    @abstractmethod
    def chance(self, units: Units) -> float:
        """The headline score of guessing."""

    @abstractmethod
    def collapse(self, units: Units) -> str | None:
        """If the system gives nearly the same answer whatever it hears, a phrase that says so."""

    @abstractmethod
    def class_amounts(self, metric: str = "") -> np.ndarray:
        """(clips, classes): how much of each class, as this metric sees classes, a clip holds. Zeros if unknown."""

    def hidden_shares(self, units: Units) -> dict[str, tuple[float, int]]:
        """Shares that can fall while the headline holds, by title, each with the number of cases that it is of."""
        return {}

    def scale(self, units: Units) -> float:
        """What a gap in the headline is measured against: 100%, or for an error that of guessing."""
        return self.chance(units) if METRICS[self.headline].is_error else 1.0

    def caveat(self, units: Units) -> str | None:
        """A sentence that belongs in the verdict, where the headline alone would flatter the system."""
        return None

    def weaknesses(self, units: Units) -> Iterator[str]:
        """What weakens a score on these units, that only this kind of task can tell."""
        yield from ()

    @property
    def recall_metrics(self) -> dict[int, str]:
        """With two classes, the metric that is each one's recall."""
        return {}

    @property
    def added_metric(self) -> str:
        """The metric by which the voice is said to add to covariates."""
        return self.headline

    @property
    def confound_metrics(self) -> list[str]:
        """The metrics by which a column of the table may rival the audio."""
        return [self.headline]

    @cached_property
    def unit(self) -> str:
        """The word for what gets one decision."""
        if self.by_frame:
            return "frame"
        if self.outcome.unit == "speaker":
            return "speaker"
        return "recording" if any(clip.whole for clip in self.outcome.clips) else "clip"

    @cached_property
    def speakers(self) -> np.ndarray:
        """A number for each clip's speaker. Where the speaker is unknown, the recording stands in."""
        keys = [(clip.speaker is None, clip.speaker or clip.name, clip.corpus) for clip in self.outcome.clips]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        return np.array([numbers[key] for key in keys])

    def bootstrap(self, units: Units) -> Bootstrap:
        return Bootstrap(self.speakers[units.clips], self.outcome.seed)

    def measure(self, units: Units, metrics: list[str] | None = None) -> dict[str, Resampled]:
        """Each of these metrics, or of all the task's, that the units define."""
        if not len(units):
            return {}
        measures, known = self.measures, self._measured.setdefault(units, {})
        wanted = metrics or list(measures)
        if missing := [name for name in wanted if name not in known]:
            bootstrap = self.bootstrap(units)
            known |= {name: measures[name](units, bootstrap) for name in missing}
        return {name: known[name] for name in wanted if not np.isnan(known[name].value)}

    def estimate(self, units: Units, metric: str = "") -> Estimate:
        """One metric, by default the headline, with its interval."""
        measured = self.measure(units, [metric or self.headline])
        return next((score.estimate() for score in measured.values()), Estimate(np.nan))

    def parts(self, metric: str, units: Units) -> Parts:
        """The contributions, summed by clip and by speaker."""
        known = self._parts.setdefault(units, {})
        if metric not in known:
            contributions, owners = self.contributions(metric, units), (units.clips, self.speakers[units.clips])
            known[metric] = Parts(*(np.bincount(own, contributions)[distinct(own)] for own in owners))
        return known[metric]

    def compare(self, one: Units, other: Units, metric: str = "") -> Comparison:
        """The paired test of two sets of answers for the same units."""
        metric = metric or self.headline
        first, second = (self.measure(units, [metric]).get(metric) for units in (one, other))
        if first is None or second is None:
            return Comparison(Estimate(np.nan), np.nan)
        return paired_test(first, second, self.parts(metric, one), self.parts(metric, other))

    def standing(self, units: Units) -> Standing:
        value, low, _ = self.estimate(units)
        chance = self.chance(units)
        if np.isnan(value) or np.isnan(chance):
            return Standing.UNSCORED
        if value <= chance + 1e-12:
            return Standing.NO_BETTER
        if np.isnan(low):
            return Standing.TOO_FEW_SPEAKERS
        return Standing.CLEAR if low > chance else Standing.UNCLEAR
