"""Events: every 10 ms gets a class, whose probabilities are smoothed and cut into events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from paraboost.core.types import HOP_SECONDS, UNKNOWN, Event
from paraboost.stats.metrics import event_f1, uaauc
from paraboost.tasks.answers import Answers, Cutoffs, Decision, Output
from paraboost.tasks.events.smoothing import THRESHOLDS, WIDTHS, by_clip, find_events, smooth_clips
from paraboost.tasks.kind import Kind, OperatingPoint
from paraboost.tasks.tally import Tally, softmax
from paraboost.tasks.target import Target, Truth, frame_count

BACKGROUND_CLASS = 0


class Events(Kind):
    by_frame = True
    default_features = "frames141"
    default_resample = "background"
    default_learners = ("tree", "svm")

    def classes_in(self, target: Target, clip: int) -> set[int]:
        assert target.events is not None
        if (events := target.events[clip]) is None:
            return set()
        return {BACKGROUND_CLASS, *(self.question.classes.index(event.label) for event in events)}

    def unit_counts(self, seconds: Sequence[float]) -> np.ndarray:
        return np.array([frame_count(length) for length in seconds], np.int64)

    def truth(self, target: Target, clips: Sequence[int], seconds: Sequence[float]) -> Truth:
        assert target.events is not None
        events, counts = [target.events[clip] for clip in clips], self.unit_counts(seconds)
        labels = np.concatenate([self._frame_labels(own, count) for own, count in zip(events, counts, strict=True)])
        return Truth(labels, counts, events=[own or [] for own in events])

    def _frame_labels(self, events: list[Event] | None, frames: int) -> np.ndarray:
        labels = np.full(frames, UNKNOWN if events is None else BACKGROUND_CLASS, np.int64)
        centres = (np.arange(frames) + 0.5) * HOP_SECONDS
        for event in events or []:
            first, last = np.searchsorted(centres, [event.start, event.end])
            labels[first:last] = self.question.classes.index(event.label)
        return labels

    def dev_score(self, truth: Truth, output: Output) -> float:
        return uaauc(truth.labels, output.probabilities)

    def chance(self, truth: Truth) -> float:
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
            return event_f1(truth.events or [], self._events(output, threshold, truth.counts))

        return Cutoffs(event_threshold=max(THRESHOLDS, key=f1))

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        raw = softmax(decision.scales[0] * tallies[0].margins.astype(np.float32, copy=False))
        return Output(smooth_clips(raw, counts, decision.smoothing), raw)

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Answers:
        assert cutoffs.event_threshold is not None
        events = self._events(output, cutoffs.event_threshold, counts)
        return Answers(output.probabilities.argmax(axis=1), output.probabilities, output.raw, events=events)

    def _events(self, output: Output, threshold: float, counts: np.ndarray) -> list[list[Event]]:
        return [find_events(clip, self.question.classes, threshold) for clip in by_clip(output.probabilities, counts)]
