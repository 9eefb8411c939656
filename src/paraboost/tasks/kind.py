"""What a kind of task does, from reading its labels to being scored. The defaults are for classes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.examples import Examples
from paraboost.core.types import UNKNOWN, Event
from paraboost.core.words import counted, in_words
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells, text_key
from paraboost.features.sets import FeatureSettings
from paraboost.learners.interface import Training
from paraboost.learners.samplers import Sampler
from paraboost.learners.table import learner
from paraboost.stats.catalogue import METRICS, RECALL
from paraboost.stats.metrics import distinct, ratio, uar
from paraboost.tasks.outputs import Cutoffs, Decision, Output, Tally, favour, fit_scale, softmax
from paraboost.tasks.predictions import Predictions, class_columns, probability_columns, rounded_values
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.stats.intervals import Bootstrap, Estimate, Resampled
    from paraboost.tasks.keys import TargetKeys

LEAST_PROBABILITY = 1e-30
COLLAPSED = 0.9  # the share of the average class that gets one and the same answer

OperatingPoint = tuple[str, float]  # such as ("sensitivity", 0.9)
Measure = Callable[[Predictions, "Bootstrap"], "Resampled"]

DECISIONS: dict[str, Measure] = {
    "uar": lambda units, bootstrap: bootstrap.recall(units.truth, units.truth == units.predicted),
    "accuracy": lambda units, bootstrap: bootstrap.share(units.truth == units.predicted),
}
F1_SCORES: dict[str, Measure] = {
    "macro_f1": lambda units, bootstrap: bootstrap.f1(units.truth, units.predicted, weighted=False),
    "weighted_f1": lambda units, bootstrap: bootstrap.f1(units.truth, units.predicted, weighted=True),
}


class Evidence(IntEnum):
    """That a score beats guessing, from the weakest to the strongest."""

    UNSCORED = 0
    NO_BETTER = 1
    UNCLEAR = 2
    TOO_FEW_SPEAKERS = 3
    CLEAR = 4


class Margin(NamedTuple):
    """What one step's margin compares, in an explanation."""

    step: int
    signs: np.ndarray  # for each output of the step: 1 for the answer, -1 for the runner-up
    against: str | None


class AnswerRow(NamedTuple):
    """A row that `predict` writes. Its times count from the start of the clip."""

    cells: Sequence[Any]  # under `Kind.answer_header`
    start: float = 0
    end: float | None = None  # None is the clip's end


def require(holds: object, what: str) -> None:
    """For a model that came from a file."""
    if not holds:
        raise ValueError(f"its {what} cannot be right")


class Kind:
    default_features: ClassVar[str] = "compare"
    default_resample: ClassVar[str] = "none"
    default_learners: ClassVar[tuple[str, ...]] = ("stump", "logistic", "svm")
    augment_helps_baseline: ClassVar[bool] = False  # then the SVM is run both without and with `augment`
    covariate_learners: ClassVar[tuple[str, ...]] = ("stump", "logistic")
    ignored_keys: ClassVar[tuple[str, ...]] = ()  # of a system
    family_metric: ClassVar[str] = "uar"  # what the families of features are scored by

    def __init__(self, question: Question) -> None:
        self.question = question

    # What a config may ask for

    @classmethod
    def feature_name(cls, name: str) -> str:
        """The set that serves this kind, where the config names this one."""
        return name

    @classmethod
    def preparation(cls, prepare: str) -> str:
        return prepare

    @classmethod
    def key_problems(cls, unit: str, covariates: Sequence[str]) -> list[str]:
        return []

    @classmethod
    def feature_problems(cls, features: str, are_frames: bool) -> list[str]:
        return []

    @classmethod
    def sampler_problems(cls, name: str, sampler: Sampler, keys: "TargetKeys") -> list[str]:
        if sampler.needs_background:
            return [f"resample: `{name}` needs `target: events`; use `under` for a clip target"]
        return []

    @classmethod
    def learner_defaults(cls, name: str) -> Mapping[str, Any]:
        """The learner's options whose defaults differ for this kind."""
        return {}

    @classmethod
    def verify_learner(cls, name: str, options: Mapping[str, Any]) -> None:
        learner(name).verify(name, options, regression=False)

    def refuse_erasing_labels(self, clips: Sequence[Clip]) -> None:
        """Raise if normalising these training clips by speaker would take away what is to be told."""
        by_speaker = defaultdict(set)
        for clip in clips:
            by_speaker[clip.speaker].add((clip.label, clip.value))
        single = sum(len(answers) == 1 for answers in by_speaker.values())
        if 2 * single > len(by_speaker):
            raise ParaboostError(
                f"`normalise: speaker` would erase the signal, since {single} of {len(by_speaker)} speakers have a "
                "single label; use `normalise: none`"
            )

    # Labels. `columns` holds the target's cells for each clip, after `relabel`.

    @classmethod
    def ask(cls, keys: "TargetKeys", clips: Sequence[Clip], columns: Sequence[Cells]) -> Question:
        """The question that these labels pose."""
        raise NotImplementedError

    def labelled(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[Clip]:
        """The clips with their answers. A label that is no class counts as unknown."""
        names = self.class_names(columns)
        numbers = {name: self._class_number(name) for name in set(names)}
        return [clip._replace(label=numbers[name]) for clip, name in zip(clips, names, strict=True)]

    def class_names(self, columns: Sequence[Cells]) -> Cells:
        """What each clip's class is called in the table."""
        return columns[0]

    def labels_given(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[str]:
        """Every name of a class in the table, as often as it occurs."""
        return [name for name in self.class_names(columns) if name is not None]

    def _class_number(self, name: str | None) -> int:
        keys = list(map(text_key, self.question.classes))
        return keys.index(text_key(name)) if name is not None and text_key(name) in keys else UNKNOWN

    def with_units(self, clips: Sequence[Clip], unit: str) -> list[Clip]:
        """The pieces of a row share a decision, and with `unit: speaker` so do the clips of a known speaker."""
        members = defaultdict(list)
        for place, clip in enumerate(clips):
            members[(unit == "speaker" and clip.speaker) or (clip.corpus, clip.row)].append(place)
        if len(members) == len(clips):
            return list(clips)
        firsts, mixed = [0] * len(clips), []
        for owner, places in members.items():
            labelled = [place for place in places if clips[place].label != UNKNOWN]
            if len({(clips[place].label, clips[place].value) for place in labelled}) > 1:
                mixed.append(owner)
            for place in places:
                firsts[place] = (labelled or places)[0]
        if mixed:
            raise ParaboostError(
                f"`unit: speaker` needs one label a speaker, and these have several labels: {listing(mixed)}",
                cure="correct their rows, or use `unit: clip`",
            )
        return [clip._replace(unit=first) for clip, first in zip(clips, firsts, strict=True)]

    def classes_in(self, clip: Clip) -> set[int]:
        """What splits are stratified by. Empty if the clip is unlabelled."""
        return {clip.label} - {UNKNOWN}

    def can_learn_from(self, classes: set[int], *, training: bool) -> bool:
        """Whether a train or dev set with only these classes will do."""
        return len(classes) >= 2

    def unit_counts(self, clips: Sequence[Clip]) -> np.ndarray:
        return np.ones(len(clips), np.int64)

    def truth(self, clips: Sequence[Clip], places: list[int]) -> Truth:
        """Of the clips at these places, each on its own."""
        chosen = [clips[place] for place in places]
        return Truth(places, self.unit_counts(chosen), np.array([clip.label for clip in chosen], np.int64))

    # Learning. Each step is one problem for the learner.

    def step_sizes(self) -> list[int]:
        """The number of classes in each step; 0 where the learner regresses."""
        return [len(self.question.classes)]

    def step_labels(self, labels: np.ndarray) -> list[np.ndarray]:
        """Each step's classes, with UNKNOWN for the units that it does not learn from."""
        return [labels]

    def class_counts(self, step_counts: Sequence[np.ndarray]) -> list[int]:
        """The examples of each class, from the counts of each step's classes."""
        return step_counts[0].tolist()

    def feature_rows(self, features: FeatureSettings | None, clip: Clip, rows: int) -> np.ndarray | None:
        """For each of a clip's units, its row of the clip's features. None where all the rows make one unit."""
        return None

    def for_learner(self, training: Training) -> tuple[Training, np.ndarray]:
        """The training data with its classes numbered without gaps, and which classes those are."""
        present, compact = np.unique(training.labels, return_inverse=True)
        return replace(training, labels=compact, classes=len(present)), present

    def pool_frames(self, margins: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Clips' (models, clips, classes) margins from their frames': the probabilities are averaged."""
        means = np.add.reduceat(softmax(margins), starts, axis=1) / sizes[:, None]
        return np.log(np.maximum(means, LEAST_PROBABILITY))

    def votes(self, margins: np.ndarray, present: np.ndarray, outputs: int) -> np.ndarray:
        """`Tally.votes`, from (models, units, classes) margins for the classes that are `present`."""
        units = margins.shape[1]
        cells = np.arange(units) * outputs + present[margins.argmax(axis=2)]
        return np.bincount(cells.ravel(), minlength=units * outputs).astype(np.int16).reshape(units, outputs)

    # Choices on dev

    def dev_score(self, truth: Truth, output: Output) -> float:
        """Higher is better."""
        return uar(truth.labels, output.probabilities.argmax(axis=1))

    def dev_chance(self, truth: Truth) -> float:
        """The dev score of guessing."""
        return 1 / max(1, len(np.unique(truth.labels)))

    def loss(self, truth: Truth, output: Output) -> float:
        """A smooth measure of error, in which the classes weigh the same."""
        given = output.probabilities[np.arange(len(truth.labels)), truth.labels]
        weights = 1 / np.bincount(truth.labels)[truth.labels]
        return float(np.average(-np.log(np.maximum(given, 1e-6)), weights=weights))

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        """An axis for each step. `tallies` holds every stop of the first step, then of the next."""
        return np.array([uar(truth.labels, tally.winners()) for tally in tallies])

    def calibrate(self, truth: Truth, tallies: Sequence[Tally], stops: tuple[float, ...], balanced: bool) -> Decision:
        """`tallies` holds one for each step, at its chosen stop."""
        steps = zip(tallies, self.step_labels(truth.labels), strict=True)
        return Decision(stops, tuple(fit_scale(tally.margins, labels, balanced=balanced) for tally, labels in steps))

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        """`learnt` is the truth of the clips that the final models learn from."""
        return Cutoffs()

    def choices_shown(self, decision: Decision) -> dict[str, float]:
        """Those beside the stops that selection.csv lists."""
        return {}

    # Answers

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        (tally,) = tallies
        return Output(favour(softmax(decision.scales[0] * tally.margins.astype(np.float64)), tally.winners()))

    def stack(self, outputs: Sequence[Output], weights: Sequence[float], centre: float) -> Output:
        """Add up independent evidence, where an average would dilute it."""
        logs = np.log(np.maximum([output.probabilities for output in outputs], LEAST_PROBABILITY))
        return Output(softmax(np.tensordot(weights, logs, axes=1)))

    def after_combining(self, output: Output) -> Output:
        """Make the most probable class the one that this kind answers with, as it is in each system's output."""
        return output

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Predictions:
        return Predictions(output.probabilities.argmax(axis=1), output.probabilities, values=output.values)

    def truth_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        return {"truth": self._names(predictions.truth)}

    def answer_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        columns: dict[str, Any] = {"prediction": self._names(predictions.predicted)}
        if predictions.values is not None:
            columns["value"] = rounded_values(predictions.values)
        if predictions.bounds is not None:
            columns["value_low"], columns["value_high"] = rounded_values(predictions.bounds).T
        return columns | probability_columns(self.question.classes, predictions.probabilities)

    def _names(self, labels: np.ndarray) -> np.ndarray:
        return np.array([*self.question.classes, None], object)[labels]  # UNKNOWN, being -1, takes the last

    def unit_starts(self, predictions: Predictions) -> np.ndarray | None:
        """When each unit begins within its clip; None where a unit covers whole clips."""
        return None

    def found_events(self, predictions: Predictions) -> dict[int, list[Event]] | None:
        """By clip; None where there are no events to find."""
        return None

    # A saved model

    def validate(self, cutoffs: Cutoffs, decisions: Sequence[Decision]) -> None:
        """Raise ValueError unless a model from a file can decide with these."""
        require(min(self.step_sizes()) >= 2, "classes")
        require(all(len(decision.scales) == len(self.step_sizes()) for decision in decisions), "number of steps")
        require(all(scale > 0 for decision in decisions for scale in decision.scales), "calibration")

    def learnt_cuts(self, cuts: list[str | float | None]) -> list[str | float | None]:
        """Of the ways in which training recordings were cut, those that new ones should follow."""
        return cuts

    def length_limit(self, longest_seconds: float) -> float:
        """Beyond this, a clip is too much longer than the training clips to be given one label without a warning."""
        return max(2 * longest_seconds, longest_seconds + 10)

    def answer_header(self) -> list[str]:
        return ["prediction", *class_columns(self.question.classes)]

    def time_columns(self, every_frame: bool) -> list[str]:
        """Those that `predict` needs beyond a clip's own."""
        if every_frame:
            raise ParaboostError("frames: this model labels whole clips; leave that option out")
        return []

    def answer_rows(
        self, predictions: Predictions, counts: np.ndarray, every_frame: bool
    ) -> Iterator[Iterable[AnswerRow]]:
        """The rows for each of `counts`."""
        return ([AnswerRow(cells)] for cells in self._cells(predictions))

    def blank_rows(self) -> list[AnswerRow]:
        """The rows for a clip with nothing to hear."""
        return [AnswerRow([None] * len(self.answer_header()))]

    def _cells(self, predictions: Predictions) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.tolist() for column in self.answer_columns(predictions).values()), strict=True)

    # Explanations

    def contrasts(self) -> list[tuple[int, int | None]]:
        """The pairs of classes that a feature's effect may be measured between. None is all the rest."""
        return [(label, None) for label in range(len(self.question.classes))]

    def unit_features(self, examples: Examples, units: np.ndarray, most_rows: int) -> np.ndarray:
        """A row for each of these units, from the examples of the clips that they lie in: here, their one mean."""
        values = examples.take(slice(None, None, len(examples) // most_rows + 1)).dense()
        if len(values) == 1:
            return values
        return np.ma.masked_invalid(values).mean(axis=0, dtype=np.float64, keepdims=True).filled(np.nan)

    def margins_behind(self, predictions: Predictions, unit: int) -> Iterator[Margin]:
        """One for each step that led to the answer."""
        probabilities, classes = predictions.probabilities[unit], np.array(self.question.classes, object)
        for step, step_classes in enumerate(self.step_labels(np.arange(len(classes)))):
            if (answer := step_classes[predictions.predicted[unit]]) == UNKNOWN:
                continue
            others = sorted(set(step_classes.tolist()) - {answer, UNKNOWN})
            rival = max(others, key=lambda other: probabilities[step_classes == other].sum())
            signs = np.zeros(step_classes.max() + 1)
            signs[[answer, rival]] = 1, -1
            yield Margin(step, signs, " or ".join(classes[step_classes == rival]))

    def size_of(self, margin: Margin, output: Output | Predictions, unit: int) -> float:
        """The log odds of the answer against the runner-up."""
        answer, rival = self._pair(margin, output.probabilities[unit])
        return float(np.log(answer / rival))

    def margin_weights(self, margin: Margin, outputs: Sequence[Output], shares: np.ndarray, unit: int) -> np.ndarray:
        """What each member's margin counts for in that of a blend, in which the members have these shares.

        A blend averages probabilities, so its p - q is the mean of its members' p - q. And p - q is the log odds times
        the logarithmic mean of p and q. So the blend's log odds are exactly a weighted sum of its members' log odds.
        """
        pairs = np.array([self._pair(margin, output.probabilities[unit]) for output in outputs])
        return shares * np.array([_logarithmic_mean(*pair) for pair in pairs]) / _logarithmic_mean(*shares @ pairs)

    def _pair(self, margin: Margin, probabilities: np.ndarray) -> tuple[float, float]:
        """The probabilities of the answer and of the runner-up, as classes of the margin's step."""
        step_classes = self.step_labels(np.arange(len(probabilities)))[margin.step]
        answer = probabilities[step_classes == margin.signs.argmax()].sum()
        rival = probabilities[step_classes == margin.signs.argmin()].sum()
        return max(float(answer), LEAST_PROBABILITY), max(float(rival), LEAST_PROBABILITY)

    # Scores. `units` are labelled predictions.

    def measures(self, clips: Sequence[Clip]) -> dict[str, Measure]:
        """How each of this task's metrics is computed, by its name in `METRICS`."""
        return DECISIONS | F1_SCORES

    @property
    def side_metrics(self) -> list[str]:
        """Those that stand beside the headline."""
        return ["accuracy", "macro_f1"]

    @property
    def recall_metrics(self) -> dict[int, str]:
        """With two classes, the metric that is each one's recall."""
        return {}

    @property
    def added_metric(self) -> str:
        """The one by which the voice is said to add to covariates."""
        return self.question.metric

    @property
    def confound_metrics(self) -> list[str]:
        """Those by which a column of the table may rival the audio."""
        return [self.question.metric]

    @property
    def drawn_class(self) -> int:
        """Of two classes, the one whose probability is drawn. The AUC and the Brier score are the same for either."""
        return 1 if self.question.positive is None else self.question.positive

    def score(self, predictions: Predictions) -> float:
        """The headline score alone, which is quick. NaN where the labels do not define it."""
        return uar(predictions.truth, predictions.predicted)

    def contributions(self, metric: str, units: Predictions) -> np.ndarray:
        """What each unit adds to the headline or to `added_metric`."""
        sizes = np.bincount(units.truth)
        return (units.truth == units.predicted) / (sizes[units.truth] * np.count_nonzero(sizes))

    def chance(self, units: Predictions) -> float:
        """The headline score of guessing."""
        present = len(distinct(units.truth)) or len(self.question.classes)
        return 1 / present if present > 1 else np.nan  # on one class, always giving that answer scores 100%

    def evidence(self, units: Predictions, headline: "Estimate", bootstrap: "Bootstrap") -> Evidence:
        chance = self.chance(units)
        if np.isnan(headline.value) or np.isnan(chance):
            return Evidence.UNSCORED
        if headline.value <= chance + 1e-12:
            return Evidence.NO_BETTER
        if np.isnan(headline.low):
            return Evidence.TOO_FEW_SPEAKERS
        return Evidence.CLEAR if headline.low > chance else Evidence.UNCLEAR

    def collapse(self, units: Predictions, unit: str) -> str | None:
        """If the system gives nearly the same answer whatever it hears, a phrase that says so."""
        confusion = units.confusion(len(self.question.classes))
        present = confusion[confusion.any(axis=1)]
        if len(present) < 2:
            return None
        answers = ratio(present, present.sum(axis=1, keepdims=True)).mean(axis=0)
        if answers.max() < COLLAPSED:
            return None
        favourite = int(answers.argmax())
        times = f"{confusion[:, favourite].sum():,} of {counted(len(units), unit)}"
        return f"it answered {self.question.classes[favourite]} for {times}"

    def hidden_shares(self, units: Predictions, clips: Sequence[Clip]) -> dict[str, tuple[float, int]]:
        """Shares that can fall while the headline holds, by title, each with the number of cases that it is of."""
        shares = {}
        for label in distinct(units.truth) if self.question.classes else []:
            metric = self.recall_metrics.get(label, RECALL + self.question.classes[label])
            answers = units.predicted[units.truth == label]
            shares[METRICS[metric].title] = float(np.mean(answers == label)), len(answers)
        return shares

    def class_amounts(self, clips: Sequence[Clip], metric: str = "") -> np.ndarray:
        """(clips, classes): how much of each class, as this metric sees classes, a clip holds. Zeros if unknown."""
        labels = np.array([clip.label for clip in clips])
        return (labels[:, None] == np.arange(len(self.question.classes))).astype(np.float64)

    def class_seconds(self, clips: Sequence[Clip]) -> np.ndarray:
        return self.class_amounts(clips) * [[clip.seconds] for clip in clips]

    def caveat(self, estimate: Callable[[str], "Estimate"]) -> str | None:
        """A sentence that belongs in the verdict, where the headline alone would flatter the system."""
        return None

    def weaknesses(
        self, units: Predictions, clips: Sequence[Clip], estimate: Callable[[str], "Estimate"]
    ) -> Iterator[tuple[str, str]]:
        """What weakens a score that only this kind of task can tell, each with its kind."""
        yield from ()

    # Words

    guessing = "chance"  # what a score is judged against
    beating = "above chance"  # completes "Clearly ..."
    apparently_beating = "above chance"  # the same where no test can be made
    frames_method: ClassVar[str] = "The learner saw single frames, and a clip's answer was the mean of theirs."

    @property
    def views(self) -> list[str]:
        """How the predictions are shown: any of `confusion`, `two_classes`, `values` and `timeline`."""
        return ["confusion"]

    def unit_word(self, clip_word: str) -> str:
        """For what gets one decision, where `clip_word` is that for what one label is given to."""
        return clip_word

    def about(self, target: Sequence[str]) -> str:
        """A few words on what is predicted."""
        return f"{counted(len(self.question.classes), 'class')} of {in_words(target)}"

    def method(self, target: Sequence[str]) -> str:
        """The sentence that opens the methods paragraph."""
        return f"We classified {target[0]} ({self._classes_in_words()})."

    def learner_words(self, name: str, options: Mapping[str, Any]) -> str:
        return learner(name).words(options, False)

    def _classes_in_words(self) -> str:
        return f"{counted(len(self.question.classes), 'class')}: {in_words(self.question.classes)}"


def _logarithmic_mean(first: float, second: float) -> float:
    log_odds = np.log(first / second)
    return (first - second) / log_odds if abs(log_odds) > 1e-6 else first
