"""Predictions pooled over splits, ready to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from paraboost.core.types import UNKNOWN, Event
from paraboost.evaluation.outcome import Predictions


@dataclass(frozen=True, eq=False)
class Units:
    """The labelled units of one or more sets, end to end. The fields are those of `Predictions`."""

    clips: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray
    raw: np.ndarray | None = None
    true_values: np.ndarray | None = None
    values: np.ndarray | None = None
    bounds: np.ndarray | None = None
    training_mean: np.ndarray | None = None
    events: list[tuple[int, list[Event]]] | None = None  # a list, as one clip may be in several folds' dev sets

    @classmethod
    def of(cls, sets: Sequence[Predictions]) -> "Units":
        sets = [one for one in sets if len(one.clips)] or sets[:1]
        arrays = {
            name: np.concatenate([getattr(one, name) for one in sets])
            for name in (field.name for field in fields(cls))
            if name != "events" and all(getattr(one, name) is not None for one in sets)
        }
        events = None
        if sets[0].events is not None:
            events = [(clip, (one.events or {}).get(clip, [])) for one in sets for clip in distinct(one.clips)]
        units = cls(**arrays, events=events)
        known = units.truth != UNKNOWN
        return units if known.all() else units.take(known)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, chosen: np.ndarray) -> "Units":
        """The units that a mask or a list of indices picks."""
        arrays = {name: array[chosen] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        if self.events is None:
            return replace(self, **arrays)
        kept = set(distinct(arrays["clips"]))
        return replace(self, **arrays, events=[(clip, events) for clip, events in self.events if clip in kept])

    def by_level(self, codes: np.ndarray) -> dict[int, "Units"]:
        """The units of each level that has any. `codes` gives each clip's level."""
        order = np.argsort(codes[self.clips], kind="stable")
        present, starts = np.unique(codes[self.clips][order], return_index=True)
        return {int(code): self.take(part) for code, part in zip(present, np.split(order, starts)[1:], strict=True)}

    def confusion(self, classes: int) -> np.ndarray:
        """Counts by true class, then by predicted class."""
        cells = self.truth.astype(np.int64) * classes + self.predicted.astype(np.int64)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def distinct(numbers: np.ndarray) -> list[int]:
    """The distinct values among small whole numbers, in order. Counting is faster than `np.unique`, which sorts."""
    return np.flatnonzero(np.bincount(numbers)).tolist() if len(numbers) else []
