"""A task's scores, from its table of predictions: pooled over splits, with intervals, and compared in pairs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np

from paraboost.core.types import Split
from paraboost.corpus.spelling import Cells
from paraboost.kernels.threads import thread_map
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Bootstrap, Estimate, Resampled
from paraboost.stats.metrics import distinct
from paraboost.stats.paired import Comparison, Parts, holm, paired_test
from paraboost.tasks.kind import Evidence
from paraboost.tasks.predictions import Heading, Predictions, PredictionTable
from paraboost.tasks.task import Task
from paraboost.training.select import Selection
from paraboost.training.settings import SELECTED, VOICE, Study, System

PARTITIONS = ("dev", "test")
_TEST_FOLDS = 5
Pair = tuple[str, str]


class Scores:
    """Each score is computed when it is first asked for. `units` are always predictions that have a label."""

    def __init__(
        self,
        study: Study,
        task: Task,
        predictions: PredictionTable,
        selection: Selection,
        groups: Mapping[str, Cells] | None = None,
    ) -> None:
        """`groups` holds the cells of the study's `groups`, for each of the task's clips."""
        self.study = study
        self.task = task
        self.predictions = predictions
        self.selection = selection
        self.groups = groups or {}

        self.kind = task.kind
        self.clips = task.clips
        self.splits = task.splits
        self.classes = task.classes
        self.question = task.settings.question
        self.headline = self.question.metric
        self.covariates = [covariate.name for covariate in task.settings.covariates]

        self.names = list(selection.deciders)  # of the systems and their combinations, with SELECTED first
        self.systems = {system.name: system for system in study.systems if system.name in self.names}
        self.voice = VOICE if VOICE in self.names else SELECTED  # what the audio alone gives
        self.measures = self.kind.measures(self.clips)

        # Some scores are asked for several times, and a million frames take a second to score.
        self._units: dict[Heading, Predictions] = {}
        self._measured: WeakKeyDictionary[Predictions, dict[str, Resampled]] = WeakKeyDictionary()
        self._parts: WeakKeyDictionary[Predictions, dict[str, Parts]] = WeakKeyDictionary()
        self._tests: dict[Pair, Comparison] = {}

    # What was tested

    @cached_property
    def has_training(self) -> bool:
        """False where only the test set is known, as for a saved model."""
        return any(split.train for split in self.splits)

    @cached_property
    def corpora(self) -> list[str]:
        """Those that the task's clips come from."""
        return list(dict.fromkeys(clip.corpus for clip in self.clips))

    @cached_property
    def clip_word(self) -> str:
        """For what one label is given to."""
        if self.task.settings.unit == "speaker":
            return "speaker"
        return "recording" if any(clip.whole and clip.unit is not None for clip in self.clips) else "clip"

    @property
    def unit(self) -> str:
        """The word for what gets one decision."""
        return self.kind.unit_word(self.clip_word)

    @cached_property
    def speakers(self) -> np.ndarray:
        """A number for each clip's speaker. Where the speaker is unknown, the recording stands in."""
        keys = [(clip.speaker is None, clip.speaker or clip.name, clip.corpus) for clip in self.clips]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        return np.array([numbers[key] for key in keys])

    def people_in(self, units: Predictions) -> int:
        return len(distinct(self.speakers[units.clips]))

    @cached_property
    def shown(self) -> str:
        """The partition that the report describes in detail: test, unless its labels give no score."""
        return "test" if self.headline in self.metrics(SELECTED, "test") or not self.has_training else "dev"

    @property
    def shown_units(self) -> Predictions:
        return self.units(SELECTED, self.shown)

    def answers(self, system: str, partition: str) -> Predictions:
        """With those that have no label."""
        found = self.predictions.get(Heading(system, partition))
        return self.predictions[Heading(system, "test")].take(slice(0)) if found is None else found

    def units(self, system: str, partition: str) -> Predictions:
        heading = Heading(system, partition)
        if heading not in self._units:
            self._units[heading] = self.answers(system, partition).labelled()
        return self._units[heading]

    def tested_alone(self) -> "Scores":
        """The same without anything but the test set, which is all that `evaluate` has."""
        tested = self.task.tested
        new_place = np.zeros(len(self.clips), np.int64)
        new_place[tested] = np.arange(len(tested))
        clips = [self.clips[place] for place in tested]
        clips = [clip if clip.unit is None else clip._replace(unit=int(new_place[clip.unit])) for clip in clips]
        splits = [Split(split.name, [], [], new_place[split.test].tolist()) for split in self.splits]
        predictions = {
            heading: replace(answers, clips=new_place[answers.clips])
            for heading, answers in self.predictions.items()
            if heading.partition == "test"
        }
        groups = {name: [cells[place] for place in tested] for name, cells in self.groups.items()}
        return Scores(self.study, Task(self.task.settings, clips, splits), predictions, self.selection, groups)

    # The systems

    def weights(self, system: str) -> list[dict[str, float]]:
        """In each split, the share of each system in this one, which may be a combination."""
        return [decider.combination.weights for decider in self.selection.deciders[system]]

    def members(self, system: str) -> list[System]:
        """The systems that a combination draws on in any split; otherwise the system itself."""
        names = (name for weights in self.weights(system) for name, weight in weights.items() if weight > 0)
        by_name = {one.name: one for one in self.study.systems}
        return [by_name[name] for name in dict.fromkeys(names)]

    @cached_property
    def baselines(self) -> list[str]:
        """The names of the SVMs."""
        return [name for name, system in self.systems.items() if system.baseline]

    @cached_property
    def baseline(self) -> str | None:
        """The SVM that scores best on the partition shown. Choosing it there can only narrow our lead."""

        def merit(name: str) -> float:
            score = self.of(name).value
            return -np.inf if np.isnan(score) else METRICS[self.headline].sign * score

        return max(self.baselines, key=merit, default=None)

    def same(self, one: str, other: str) -> bool:
        """Whether two systems gave the same answers on test."""
        first, second = self.answers(one, "test"), self.answers(other, "test")
        if not np.array_equal(first.predicted, second.predicted):
            return False
        if first.values is not None and second.values is not None:
            return np.allclose(first.values, second.values, rtol=1e-6, atol=0)
        return np.allclose(first.probabilities, second.probabilities, rtol=0, atol=1e-6)

    @cached_property
    def twin(self) -> str | None:
        """The system, if any, that the selected one merely repeats."""
        return next((name for name in self.names[1:] if self.same(SELECTED, name)), None)

    # Scores

    def of(self, system: str, metric: str = "", partition: str = "") -> Estimate:
        """By default the headline, on the partition that is shown."""
        return self.estimate(self.units(system, partition or self.shown), metric)

    def metrics(self, system: str, partition: str = "") -> dict[str, Resampled]:
        return self.measure(self.units(system, partition or self.shown))

    def score_all(self, threads: int) -> None:
        wanted = [self.units(system, partition) for system in self.names for partition in PARTITIONS]
        thread_map(self.measure, wanted, threads)

    def bootstrap(self, units: Predictions) -> Bootstrap:
        return Bootstrap(self.speakers[units.clips], self.task.settings.seed)

    def measure(self, units: Predictions, metrics: Sequence[str] = ()) -> dict[str, Resampled]:
        """Each of these metrics, or of all the task's, that the units define."""
        if not len(units):
            return {}
        known = self._measured.setdefault(units, {})
        wanted = [name for name in metrics or self.measures if name in self.measures]
        if missing := [name for name in wanted if name not in known]:
            bootstrap = self.bootstrap(units)
            known |= {name: self.measures[name](units, bootstrap) for name in missing}
        return {name: known[name] for name in wanted if not np.isnan(known[name].value)}

    def estimate(self, units: Predictions, metric: str = "") -> Estimate:
        """One metric, by default the headline, with its interval."""
        measured = self.measure(units, [metric or self.headline])
        return next((score.estimate() for score in measured.values()), Estimate(np.nan))

    def evidence(self, units: Predictions) -> Evidence:
        if not len(units):
            return Evidence.UNSCORED
        return self.kind.evidence(units, self.estimate(units), self.bootstrap(units))

    def collapse(self, units: Predictions) -> str | None:
        return self.kind.collapse(units, self.unit)

    def scale(self, units: Predictions) -> float:
        """What a gap in the headline is measured against: 100%, or for an error that of guessing."""
        return self.kind.chance(units) if METRICS[self.headline].is_error else 1.0

    # Paired tests

    def compare(self, one: Predictions, other: Predictions, metric: str = "") -> Comparison:
        """The first set of answers less the second, for the same units."""
        metric = metric or self.headline
        first, second = (self.measure(units, [metric]).get(metric) for units in (one, other))
        if first is None or second is None:
            return Comparison(Estimate(np.nan), np.nan)
        return paired_test(first, second, self._contributions(metric, one), self._contributions(metric, other))

    def _contributions(self, metric: str, units: Predictions) -> Parts:
        known = self._parts.setdefault(units, {})
        if metric not in known:
            by_unit = self.kind.contributions(metric, units)
            by_clip, by_speaker = (
                np.bincount(owners, by_unit)[distinct(owners)] for owners in (units.clips, self.speakers[units.clips])
            )
            known[metric] = Parts(by_clip, by_speaker)
        return known[metric]

    def test(self, one: str, other: str) -> Comparison:
        """One system's test score less another's, with no correction."""
        if (one, other) not in self._tests:
            self._tests[one, other] = self.compare(self.units(one, "test"), self.units(other, "test"))
        return self._tests[one, other]

    def against(self, reference: str | None) -> dict[str, Comparison]:
        """Each other system's test score less the reference's, with Holm's correction.

        The voice against the SVM is the one comparison that every study plans, so it is not corrected.
        """
        if reference is None:
            return {}
        repeats = {SELECTED, self.twin} if reference in (SELECTED, self.twin) else {reference}
        tests = self._corrected((name, reference) for name in self._distinct() if name not in repeats)
        found = {name: test for (name, _), test in tests.items()}
        planned = SELECTED if self.voice == self.twin else self.voice
        if reference == self.baseline and planned in found:
            found[planned] = self.test(planned, reference)
        if SELECTED in found and self.twin is not None:
            found[self.twin] = found[SELECTED]
        return found

    def all_pairs(self) -> dict[Pair, Comparison]:
        """The first system's test score less the second's, with Holm's correction for all the pairs."""
        return self._corrected(combinations(self._distinct(), 2))

    def _distinct(self) -> list[str]:
        return [name for name in self.names if name != self.twin]

    def _corrected(self, pairs: Iterable[Pair]) -> dict[Pair, Comparison]:
        scorable = [pair for pair in pairs if all(self.headline in self.metrics(name, "test") for name in pair)]
        tests = [self.test(*pair) for pair in scorable]
        corrected = holm([test.p for test in tests])
        return {pair: Comparison(test.gap, p) for pair, test, p in zip(scorable, tests, corrected, strict=True)}

    # What can be learnt without the voice

    @cached_property
    def unit_clips(self) -> np.ndarray:
        """For each clip, the one that stands for its decision."""
        return np.array([place if clip.unit is None else clip.unit for place, clip in enumerate(self.clips)])

    def without_voice(self, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Predictions:
        """`shown_units`, as a simple model of other inputs answers them.

        `predict` learns from the first clips, and gives for each of the second a value, if the headline is an error, or
        else a score for each class. Clips that share a decision are pooled, as they are for the voice.
        """
        units, are_values = self.shown_units, METRICS[self.headline].is_error
        answers = np.zeros((len(units), 1 if are_values else len(self.classes)))
        for learnt, tested, rows in self._folds_without_voice:
            outputs = predict(learnt, tested)
            owners, owner_of = np.unique(self.unit_clips[tested], return_inverse=True)
            sums = np.zeros((len(owners), outputs.shape[1]))
            np.add.at(sums, owner_of, outputs)
            answers[rows] = (sums / np.bincount(owner_of)[:, None])[np.searchsorted(owners, units.clips[rows])]
        if are_values:
            return replace(units, values=answers[:, 0])
        return replace(units, predicted=answers.argmax(axis=1), probabilities=answers, raw=None)

    @cached_property
    def _folds_without_voice(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The clips to learn from, those to answer for, and their rows of `shown_units`.

        Without a training set, the test set's speakers take turns.
        """
        units = self.shown_units
        if self.has_training:
            return [
                (
                    np.array(split.train + split.dev if self.shown == "test" else split.train),
                    np.array(getattr(split, self.shown)),
                    np.flatnonzero(units.splits == number),
                )
                for number, split in enumerate(self.splits)
            ]
        people = np.unique(self.speakers if np.ptp(self.speakers) else self.unit_clips, return_inverse=True)[1]
        folds = np.random.default_rng(self.task.settings.seed).permutation(people.max() + 1)[people] % _TEST_FOLDS
        return [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold), np.flatnonzero(folds[units.clips] == fold))
            for fold in distinct(folds)
        ]
