"""Which examples each model learns from: the sampler applied to a task's training clips."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.records import read_arrays, write_arrays
from paraboost.core.types import UNKNOWN
from paraboost.learners.samplers import SAMPLERS, draw_indices, make_rows
from paraboost.training.inputs import StoredInputs


@dataclass(frozen=True)
class Draw:
    """One step's training data: indices into its units for each model or for all, or rows that the sampler made."""

    before: np.ndarray  # the count of each class
    after: np.ndarray
    indices: Sequence[np.ndarray] = ()
    rows: np.ndarray | None = None
    row_labels: np.ndarray | None = None


def draw_steps(stored: StoredInputs, clips: Sequence[int], threads: int) -> list[Draw]:
    """A draw for each step. Only the samplers that make rows read any features."""
    task, name = stored.task, stored.system.resample
    seeds = task.model_seeds(range(stored.system.models))
    loaded = stored.of(clips) if SAMPLERS[name].makes_rows else None
    draws = []
    for labels, size in zip(task.kind.step_labels(task.clip_truth(clips).labels), task.kind.step_sizes(), strict=True):
        size = size or len(task.classes)  # regression draws by the sides of its threshold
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


def draw_name(split: int, refit: bool) -> str:
    """A split has two: one from train, and one from train and dev."""
    return f"{split + 1}/{'refit' if refit else 'train'}"


def write_draws(path: Path, draws: Mapping[str, list[Draw]]) -> None:
    """Arrays named as `1/train/0/indices`: the `draw_name`, the step and the field."""
    arrays = {
        f"{name}/{step}/{key}": np.asarray(value)
        for name, steps in draws.items()
        for step, draw in enumerate(steps)
        for key, value in vars(draw).items()
        if value is not None
    }
    write_arrays(path, arrays)


def read_draws(paths: Sequence[Path], name: str) -> list[Draw] | None:
    """None if there are no such files, as for a sampler that keeps everything."""
    steps: dict[str, dict[str, Any]] = defaultdict(dict)
    for path in paths:
        for entry, array in read_arrays(path, lambda entry: entry.startswith(f"{name}/")).items():
            step, _, key = entry.rpartition("/")
            steps[step][key] = array
    return [Draw(**arrays) for arrays in steps.values()] or None
