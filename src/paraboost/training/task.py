"""A task as training sees it: audio digests, labels and splits, and nothing that only the report needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.types import HOP_SECONDS, UNKNOWN, Event, Split
from paraboost.evaluation.outcome import Kind


@dataclass(frozen=True)
class Target:
    """What is to be told, for each of a task's clips."""

    kind: Kind
    classes: list[str]
    labels: list[int]  # UNKNOWN for a clip without one, and always for frames
    values: list[float | None] | None = None
    events: list[list[Event] | None] | None = None

    def classes_in(self, clip: int) -> set[int]:
        """Empty if the clip is unlabelled."""
        if self.events is None:
            return {self.labels[clip]} - {UNKNOWN}
        events = self.events[clip]
        return set() if events is None else {0, *(self.classes.index(event.label) for event in events)}


def frame_count(seconds: float) -> int:
    return max(1, int(seconds / HOP_SECONDS + 1e-6))


@dataclass(frozen=True)
class TaskData:
    target: Target
    splits: list[Split]
    # These four run on past the task's own clips to those that it excludes, which speaker normalisation also uses.
    audio_keys: list[str]  # in the feature store
    file_keys: list[str]  # none unless the corpus has feature files
    seconds: list[float]
    speakers: list[str | None]
    seed: int

    def fitting_clips(self, split: int | None, refit: bool) -> list[int]:
        """Train, or train and dev, of a split; with no split, every labelled clip."""
        if split is None:
            return [clip for clip in range(len(self.target.labels)) if self.target.classes_in(clip)]
        return sorted(self.splits[split].train + self.splits[split].dev) if refit else self.splits[split].train

    def unit_counts(self, clips: Sequence[int]) -> np.ndarray:
        """How many units each clip has. A unit is what gets a label: a clip, or 10 ms of one."""
        on_frames = self.target.kind == "frames"
        return np.array([frame_count(self.seconds[clip]) if on_frames else 1 for clip in clips], np.int64)

    def truth(self, clips: Sequence[int]) -> np.ndarray:
        """The class of each unit."""
        if self.target.events is None:
            return np.array([self.target.labels[clip] for clip in clips], np.int64)
        return np.concatenate([self._frame_labels(self.target.events[clip], self.seconds[clip]) for clip in clips])

    def _frame_labels(self, events: list[Event] | None, seconds: float) -> np.ndarray:
        labels = np.full(frame_count(seconds), UNKNOWN if events is None else 0, np.int64)
        centres = (np.arange(len(labels)) + 0.5) * HOP_SECONDS
        for event in events or []:
            first, last = np.searchsorted(centres, [event.start, event.end])
            labels[first:last] = self.target.classes.index(event.label)
        return labels

    def speaker_numbers(self, clips: Sequence[int]) -> np.ndarray:
        """A number for each clip's speaker. A clip with no speaker counts as its own."""
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(self.speakers[clip] or clip, len(numbers)) for clip in clips], np.int64)

    def model_seeds(self, models: Sequence[int]) -> list[int]:
        return [int(np.random.SeedSequence([self.seed, model]).generate_state(1)[0] >> 1) for model in models]
