"""Reading the inputs that several steps share."""

from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import read_record
from paraboost.core.records import read_settings
from paraboost.training.inputs import StoredInputs
from paraboost.training.system import Recipe
from paraboost.training.task import TaskData


def stored_inputs(task: TaskData, systems: list[Path], stores: Path) -> dict[str, StoredInputs]:
    recipes = [read_settings(path, Recipe) for path in systems]
    return {recipe.system.name: StoredInputs(task, recipe, stores) for recipe in recipes}


def merged(paths: list[Path]) -> dict[Any, Any]:
    """The entries of several jobs' dictionaries."""
    return {key: value for path in paths for key, value in read_record(path).items()}


def clip_properties(task: TaskData, paths: list[Path]) -> np.ndarray | None:
    """A row for each of the task's clips; None if it has no audio."""
    by_key = merged(paths)
    return np.array([by_key[key] for key in task.audio_keys[: len(task.target.labels)]]) if paths else None
