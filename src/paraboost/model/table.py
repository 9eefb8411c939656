"""A model's answers as rows: one a clip, a frame or an event."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paraboost.core.types import HOP_SECONDS
from paraboost.evaluation.outcome import Kind
from paraboost.model.recordings import Recording
from paraboost.tasks.columns import DECIMALS, class_columns, rounded_probabilities
from paraboost.tasks.events.smoothing import by_clip, find_events
from paraboost.training.deciding import Output

Row = list[Any]


@dataclass(frozen=True)
class PredictionTable:
    kind: Kind
    classes: list[str]
    event_threshold: float
    every_frame: bool
    segments: bool

    @property
    def header(self) -> list[str]:
        in_time = self.kind == "frames"
        times = ["start", "end"] if in_time and not self.every_frame else ["start"] * (in_time or self.segments)
        return ["file", *times, "prediction", *["value"] * (self.kind == "numeric"), *class_columns(self.classes)]

    def rows(self, batches: Iterable[tuple[list[Recording], np.ndarray, Output]]) -> Iterator[Row]:
        for recordings, counts, output in batches:
            for index, probabilities in enumerate(by_clip(output.probabilities, counts)):
                recording = recordings[index]
                if self.kind == "frames":
                    yield from (self._frames if self.every_frame else self._events)(recording, probabilities)
                    continue
                prediction, *shares = next(self._answers(probabilities))
                value = [] if output.values is None else [float(f"{output.values[index]:.7g}")]
                yield [recording.name, *[recording.start or 0.0] * self.segments, prediction, *value, *shares]

    def _answers(self, probabilities: np.ndarray) -> Iterator[Row]:
        for best, row in zip(probabilities.argmax(axis=1), rounded_probabilities(probabilities).tolist(), strict=True):
            yield [self.classes[best], *row]

    def _frames(self, recording: Recording, probabilities: np.ndarray) -> Iterator[Row]:
        for frame, answer in enumerate(self._answers(probabilities)):
            yield [recording.name, round((recording.start or 0) + frame * HOP_SECONDS, DECIMALS), *answer]

    def _events(self, recording: Recording, probabilities: np.ndarray) -> Iterator[Row]:
        for event in find_events(probabilities, self.classes, self.event_threshold):
            mean = probabilities[round(event.start / HOP_SECONDS) : round(event.end / HOP_SECONDS)].mean(axis=0)
            times = [round((recording.start or 0) + time, DECIMALS) for time in (event.start, event.end)]
            yield [recording.name, *times, *next(self._answers(mean[None]))]
