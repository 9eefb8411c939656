"""Which examples each model learns from: the sampler applied to a task's training clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.training.inputs import StoredInputs
from paraboost.training.samplers import SAMPLERS, draw_indices, make_rows


@dataclass(frozen=True)
class Draw:
    """One step's training data: indices into its units for each model or for all, or rows that the sampler made."""

    before: np.ndarray  # the count of each class
    after: np.ndarray
    indices: Sequence[np.ndarray] = ()
    rows: np.ndarray | None = None
    row_labels: np.ndarray | None = None


@dataclass(frozen=True)
class SplitDraws:
    """Each list has a draw for each step."""

    train: list[Draw]
    refit: list[Draw]  # from train and dev


def draw_steps(stored: StoredInputs, clips: Sequence[int], threads: int) -> list[Draw]:
    """A draw for each step. Only the samplers that make rows read any features."""
    task, name = stored.task, stored.system.resample
    seeds, classes = task.model_seeds(range(stored.system.models)), len(task.target.question.classes)
    loaded = stored.of(clips) if SAMPLERS[name].makes_rows else None
    draws = []
    for labels, size in zip(task.kind.step_labels(task.truth(clips).labels), task.kind.step_sizes(), strict=True):
        size = size or classes  # regression draws by the sides of its threshold
        if loaded is not None:
            labels = np.repeat(labels, loaded.sizes)
        known = labels[labels != UNKNOWN]
        before = np.bincount(known, minlength=size)
        present, compact = np.unique(known, return_inverse=True)
        if loaded is None:
            indices = draw_indices(name, compact, seeds)
            draws.append(Draw(before, np.bincount(known[indices[0]], minlength=size), indices))
        else:
            values = loaded.examples.take(labels != UNKNOWN).dense()
            rows, made = make_rows(name, values, compact, seeds[0], threads)
            draws.append(Draw(before, np.bincount(present[made], minlength=size), (), rows, present[made]))
    return draws
