"""Events: every 10 ms gets a class, whose probabilities are smoothed and cut into events."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from paraboost.audio.preparing import without_trimming
from paraboost.core.errors import listing
from paraboost.core.examples import Examples
from paraboost.core.types import HOP_SECONDS, UNKNOWN, Event
from paraboost.core.words import counted, in_words
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells, text_key
from paraboost.features.sets import FeatureSettings, frame_form
from paraboost.learners.samplers import Sampler
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import auc_contributions, distinct, event_counts, event_f1, uaauc
from paraboost.tasks.kind import DECISIONS, AnswerRow, Kind, Measure, OperatingPoint, require
from paraboost.tasks.labels import classes_of, refuse_keys_but, with_events_renamed
from paraboost.tasks.outputs import Cutoffs, Decision, Output, Tally, softmax
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.stats.intervals import Bootstrap, Estimate, Resampled
    from paraboost.tasks.keys import TargetKeys

BACKGROUND_CLASS, BACKGROUND_LABEL = 0, "background"
WIDTHS = (1, 3, 5, 9, 15, 25, 41, 65, 101, 161)  # frames under the window
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
POOR_EVENT_F1 = 0.25
FEW_EVENTS = 50  # of a class: with fewer, the 95% interval of even its recall can be wider than 25 points


class Events(Kind):
    default_features = "frames141"
    default_resample = "background"
    default_learners = ("tree", "svm")
    family_metric = "uaauc"
    frames_method = ""

    # What a config may ask for

    @classmethod
    def feature_name(cls, name: str) -> str:
        return frame_form(name)

    @classmethod
    def preparation(cls, prepare: str) -> str:
        return without_trimming(prepare)

    @classmethod
    def key_problems(cls, unit: str, covariates: Sequence[str]) -> list[str]:
        rules = {
            "unit: events are decided 10 ms at a time; remove it": unit != "clip",
            "covariates: they cannot tell when an event happens; use `groups`": covariates,
        }
        return [message for message, broken in rules.items() if broken]

    @classmethod
    def feature_problems(cls, features: str, are_frames: bool) -> list[str]:
        if are_frames:
            return []
        return [f"`target: events` needs frame features, which {features!r} are not; use frames141 or mfcc"]

    @classmethod
    def sampler_problems(cls, name: str, sampler: Sampler, keys: "TargetKeys") -> list[str]:
        return []

    def refuse_erasing_labels(self, clips: Sequence[Clip]) -> None:
        """Every speaker has some background."""

    # Labels. They are the clips' `events`, of which one that is no class becomes background.

    @classmethod
    def ask(cls, keys: "TargetKeys", clips: Sequence[Clip], columns: Sequence[Cells]) -> Question:
        refuse_keys_but(keys)
        return Question("events", [BACKGROUND_LABEL, *classes_of(_event_labels(clips), "`events`", fewest=1)], "uaauc")

    def labelled(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[Clip]:
        numbers = {label: self._class_number(label) for label in set(_event_labels(clips))}
        names = {label: self.question.classes[number] for label, number in numbers.items() if number != UNKNOWN}
        return with_events_renamed(clips, names)

    def labels_given(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[str]:
        return _event_labels(clips)

    def with_units(self, clips: Sequence[Clip], unit: str) -> list[Clip]:
        return list(clips)

    def classes_in(self, clip: Clip) -> set[int]:
        if clip.events is None:
            return set()
        return {BACKGROUND_CLASS, *(self.question.classes.index(event.label) for event in clip.events)}

    def unit_counts(self, clips: Sequence[Clip]) -> np.ndarray:
        return np.array([frame_count(clip.seconds) for clip in clips], np.int64)

    def truth(self, clips: Sequence[Clip], places: list[int]) -> Truth:
        chosen = [clips[place] for place in places]
        labels = np.concatenate([self._frame_labels(clip) for clip in chosen])
        return Truth(places, self.unit_counts(chosen), labels, events=[clip.events or [] for clip in chosen])

    def _frame_labels(self, clip: Clip) -> np.ndarray:
        centres = _frame_centres(clip)
        labels = np.full(len(centres), UNKNOWN if clip.events is None else BACKGROUND_CLASS, np.int64)
        for event in clip.events or []:
            first, last = np.searchsorted(centres, [event.start, event.end])
            labels[first:last] = self.question.classes.index(event.label)
        return labels

    # Learning

    def feature_rows(self, features: FeatureSettings | None, clip: Clip, rows: int) -> np.ndarray | None:
        """The row centred nearest to each 10 ms, so that all feature sets share one time grid."""
        assert features is not None
        return features.row_at(_frame_centres(clip), rows)

    def votes(self, margins: np.ndarray, present: np.ndarray, outputs: int) -> np.ndarray:
        return np.zeros((0, outputs), np.int16)

    # Choices on dev

    def dev_score(self, truth: Truth, output: Output) -> float:
        return uaauc(truth.labels, output.probabilities)

    def dev_chance(self, truth: Truth) -> float:
        return 0.5

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        return np.array([uaauc(truth.labels, softmax(tally.margins)) for tally in tallies])

    def calibrate(self, truth: Truth, tallies: Sequence[Tally], stops: tuple[float, ...], balanced: bool) -> Decision:
        decision = super().calibrate(truth, tallies, stops, balanced)
        raw = self.decide(tallies, decision, truth.counts).probabilities
        best = max(WIDTHS, key=lambda width: uaauc(truth.labels, smooth_clips(raw, truth.counts, width)))
        return replace(decision, smoothing=best)

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        def f1(threshold: float) -> float:
            frames = by_clip(event_frames(output.probabilities, threshold), truth.counts)
            return event_f1(truth.events or [], [find_events(clip, self.question.classes) for clip in frames])

        return Cutoffs(event_threshold=max(THRESHOLDS, key=f1))

    def choices_shown(self, decision: Decision) -> dict[str, float]:
        return {"smoothing": decision.smoothing}

    # Answers

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        raw = softmax(decision.scales[0] * tallies[0].margins.astype(np.float32, copy=False))
        return Output(smooth_clips(raw, counts, decision.smoothing), raw)

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Predictions:
        assert cutoffs.event_threshold is not None
        events = event_frames(output.probabilities, cutoffs.event_threshold)
        return Predictions(output.probabilities.argmax(axis=1), output.probabilities, output.raw, events)

    def unit_starts(self, predictions: Predictions) -> np.ndarray | None:
        starts = predictions.clip_starts()
        firsts = np.repeat(starts, np.diff(starts, append=len(predictions)))
        return (np.arange(len(predictions)) - firsts) * HOP_SECONDS

    def found_events(self, predictions: Predictions) -> dict[int, list[Event]] | None:
        clips = predictions.clips[predictions.clip_starts()].tolist()
        return dict(zip(clips, self._found_by_clip(predictions), strict=True))

    def _found_by_clip(self, predictions: Predictions) -> list[list[Event]]:
        assert predictions.events is not None
        clips = np.split(predictions.events, predictions.clip_starts())[1:]
        return [find_events(frames, self.question.classes) for frames in clips]

    # A saved model. It finds events in any stretch of audio.

    def validate(self, cutoffs: Cutoffs, decisions: Sequence[Decision]) -> None:
        super().validate(cutoffs, decisions)
        require(0.5 <= (cutoffs.event_threshold or 0) < 1, "event threshold")
        require(all(decision.smoothing in range(1, 10 * max(WIDTHS), 2) for decision in decisions), "smoothing")

    def learnt_cuts(self, cuts: list[str | float | None]) -> list[str | float | None]:
        return []

    def length_limit(self, longest_seconds: float) -> float:
        return math.inf

    def time_columns(self, every_frame: bool) -> list[str]:
        return ["start"] if every_frame else ["start", "end"]

    def answer_rows(
        self, predictions: Predictions, counts: np.ndarray, every_frame: bool
    ) -> Iterator[Iterable[AnswerRow]]:
        assert predictions.events is not None
        clips = zip(by_clip(predictions.probabilities, counts), by_clip(predictions.events, counts), strict=True)
        for probabilities, frames in clips:
            yield self._frame_rows(probabilities) if every_frame else self._event_rows(probabilities, frames)

    def blank_rows(self) -> list[AnswerRow]:
        return []

    def _frame_rows(self, probabilities: np.ndarray) -> Iterator[AnswerRow]:
        for frame, cells in enumerate(self._cells(Predictions(probabilities.argmax(axis=1), probabilities))):
            yield AnswerRow(cells, frame * HOP_SECONDS)

    def _event_rows(self, probabilities: np.ndarray, frames: np.ndarray) -> Iterator[AnswerRow]:
        for start, end, _ in find_events(frames, self.question.classes):
            mean = probabilities[round(start / HOP_SECONDS) : round(end / HOP_SECONDS)].mean(axis=0, keepdims=True)
            yield AnswerRow(next(self._cells(Predictions(mean.argmax(axis=1), mean))), start, end)

    # Explanations

    def contrasts(self) -> list[tuple[int, int | None]]:
        return [(label, BACKGROUND_CLASS) for label in range(1, len(self.question.classes))]

    def unit_features(self, examples: Examples, units: np.ndarray, most_rows: int) -> np.ndarray:
        return examples.take(units).dense()

    # Scores: frame by frame, and as whole events

    def measures(self, clips: Sequence[Clip]) -> dict[str, Measure]:
        def unsmoothed(units: Predictions, bootstrap: "Bootstrap") -> "Resampled":
            return bootstrap.uaauc(units.truth, units.probabilities if units.raw is None else units.raw)

        def whole_events(units: Predictions, bootstrap: "Bootstrap") -> "Resampled":
            return bootstrap.ratio(units.clip_starts(), event_counts(*self._true_and_found(units, clips)))

        return DECISIONS | {
            "uaauc": lambda units, bootstrap: bootstrap.uaauc(units.truth, units.probabilities),
            "uaauc_raw": unsmoothed,
            "event_f1": whole_events,
        }

    def _true_and_found(self, units: Predictions, clips: Sequence[Clip]) -> tuple[list[list[Event]], list[list[Event]]]:
        return [clips[place].events or [] for place in units.clips[units.clip_starts()]], self._found_by_clip(units)

    @property
    def side_metrics(self) -> list[str]:
        return ["uaauc_raw", "event_f1"]

    def score(self, predictions: Predictions) -> float:
        return uaauc(predictions.truth, predictions.probabilities)

    def contributions(self, metric: str, units: Predictions) -> np.ndarray:
        labels = [label for label in distinct(units.truth) if label > 0]
        total = np.zeros(len(units))
        for label in labels:
            total += auc_contributions(units.truth == label, units.probabilities[:, label])
        return total / len(labels)

    def chance(self, units: Predictions) -> float:
        return 0.5

    def collapse(self, units: Predictions, unit: str) -> str | None:
        return "it found no event" if units.truth.any() and not np.any(units.events) else None

    def hidden_shares(self, units: Predictions, clips: Sequence[Clip]) -> dict[str, tuple[float, int]]:
        true, found = self._true_and_found(units, clips)
        return {METRICS["event_f1"].title: (event_f1(true, found), sum(map(len, true)))}

    def class_amounts(self, clips: Sequence[Clip], metric: str = "") -> np.ndarray:
        """In seconds."""
        amounts = np.zeros((len(clips), len(self.question.classes)))
        places = {name: place for place, name in enumerate(self.question.classes)}
        for row, clip in zip(amounts, clips, strict=True):
            if clip.events is not None:
                for event in clip.events:
                    row[places.get(event.label, 0)] += event.end - event.start
                row[0] = max(0, clip.seconds - row[1:].sum())
        return amounts

    def class_seconds(self, clips: Sequence[Clip]) -> np.ndarray:
        return self.class_amounts(clips)

    def caveat(self, estimate: Callable[[str], "Estimate"]) -> str | None:
        """Frames can be ranked well while few whole events are found."""
        f1 = estimate("event_f1").value
        return f"Whole events are seldom found right (event F1 {f1:.1%})." if f1 < POOR_EVENT_F1 else None

    def weaknesses(
        self, units: Predictions, clips: Sequence[Clip], estimate: Callable[[str], "Estimate"]
    ) -> Iterator[tuple[str, str]]:
        counts = Counter(_event_labels([clips[place] for place in distinct(units.clips)]))
        if few := [f"{name} ({counts[name]})" for name in self.question.classes[1:] if 0 < counts[name] < FEW_EVENTS]:
            yield (
                "few_events",
                (
                    f"The score rests on {counted(counts.total(), 'event')}, however many frames they span. Fewer than "
                    f"{FEW_EVENTS} of a class are thin evidence: {listing(few)}."
                ),
            )

    # Words

    @property
    def views(self) -> list[str]:
        return ["timeline", "confusion"]

    def unit_word(self, clip_word: str) -> str:
        return "frame"

    def about(self, target: Sequence[str]) -> str:
        return f"{counted(len(self.question.classes) - 1, 'class')} of events"

    def method(self, target: Sequence[str]) -> str:
        return (
            f"We labelled every 10 ms frame as "
            f"{in_words([*self.question.classes[1:], 'background'], 'or')}, and smoothed the posteriors over time with "
            "a width chosen on the development set."
        )


def _event_labels(clips: Iterable[Clip]) -> list[str]:
    labels = (event.label for clip in clips for event in clip.events or [])
    return [label for label in labels if text_key(label) != BACKGROUND_LABEL]


def frame_count(seconds: float) -> int:
    return max(1, int(seconds / HOP_SECONDS + 1e-6))


def _frame_centres(clip: Clip) -> np.ndarray:
    return (np.arange(frame_count(clip.seconds)) + 0.5) * HOP_SECONDS


def smooth(values: np.ndarray, width: int) -> np.ndarray:
    """A mean along the first axis under a triangular window of odd `width`, which shrinks to fit at the ends."""
    reach = width // 2
    window = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))

    def summed(series: np.ndarray) -> np.ndarray:
        return np.convolve(series, window)[reach : reach + len(series)]

    weights = summed(np.ones(len(values)))
    return np.stack([summed(series) / weights for series in values.reshape(len(values), -1).T], 1).reshape(values.shape)


def by_clip(frames: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(frames, np.cumsum(counts)[:-1])


def smooth_clips(probabilities: np.ndarray, counts: np.ndarray, width: int) -> np.ndarray:
    """Smooth each clip's `counts` frames apart from the other clips'."""
    if width == 1:
        return probabilities
    return np.concatenate([smooth(clip, width).astype(np.float32) for clip in by_clip(probabilities, counts)])


def event_frames(probabilities: np.ndarray, threshold: float) -> np.ndarray:
    """Each frame's class where that is more probable than `threshold`, a half or more, and else the background."""
    return np.where(probabilities.max(axis=1) > threshold, probabilities.argmax(axis=1), BACKGROUND_CLASS)


def find_events(frames: np.ndarray, classes: Sequence[str]) -> list[Event]:
    """The runs of one event class in a clip's `event_frames`."""
    edges = np.flatnonzero(np.diff(frames, prepend=-1, append=-1)).tolist()
    return [
        Event(round(first * HOP_SECONDS, 2), round(last * HOP_SECONDS, 2), classes[frames[first]])
        for first, last in pairwise(edges)
        if frames[first] != BACKGROUND_CLASS
    ]
