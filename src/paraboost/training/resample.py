"""Which examples each model learns from: the resampler applied to a task's training clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.features.store import FeatureStore
from paraboost.learners.two_step import step_labels, step_sizes
from paraboost.training.inputs import stored_inputs
from paraboost.training.samplers import SAMPLERS, draw_indices, make_rows
from paraboost.training.system import System
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class Draw:
    """One step's training data: indices into its units for each model or for all, or rows that the sampler made."""

    before: np.ndarray  # the count of each class
    after: np.ndarray
    indices: Sequence[np.ndarray] = ()
    rows: np.ndarray | None = None
    row_labels: np.ndarray | None = None


def draw_steps(task: TaskData, system: System, store: FeatureStore, clips: Sequence[int], threads: int) -> list[Draw]:
    """A draw for each step. Only the samplers that make rows read the store."""
    kind, seeds = task.target.kind, task.model_seeds(range(system.models))
    loaded = stored_inputs(task, system, store, clips) if SAMPLERS[system.resample].makes_rows else None
    draws = []
    for labels, size in zip(
        step_labels(kind, task.truth(clips)), step_sizes(kind, len(task.target.classes)), strict=True
    ):
        if loaded is not None:
            labels = np.repeat(labels, loaded.sizes)
        known = labels[labels != UNKNOWN]
        before = np.bincount(known, minlength=size)
        present, compact = np.unique(known, return_inverse=True)
        if loaded is None:
            indices = draw_indices(system.resample, compact, seeds)
            draws.append(Draw(before, np.bincount(known[indices[0]], minlength=size), indices))
        else:
            values = loaded.examples.take(labels != UNKNOWN).dense()
            rows, made = make_rows(system.resample, values, compact, seeds[0], threads)
            draws.append(Draw(before, np.bincount(present[made], minlength=size), (), rows, present[made]))
    return draws
