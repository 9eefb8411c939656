"""Reading the inputs that several rules share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paraboost.core.records import read_arrays, read_record
from paraboost.core.spreadsheet import read_columns
from paraboost.tasks.task import Task, read_task
from paraboost.training.inputs import StoredInputs
from paraboost.training.settings import Study, SystemSettings

VOTES, SELECTION, DEV_OUTPUTS = "votes.json", "selection.json", "dev.npz"


def read_system(table: Path, system: Path, stores: Path, robustness_clips: Sequence[int] = ()) -> StoredInputs:
    settings = read_record(system, SystemSettings)
    return StoredInputs(read_task(settings.task, table), settings, stores, robustness_clips)


def read_systems(task: Task, systems: list[Path], stores: Path) -> dict[str, StoredInputs]:
    all_settings = [read_record(path, SystemSettings) for path in systems]
    return {settings.system.name: StoredInputs(task, settings, stores) for settings in all_settings}


def read_study(task: Path, table: Path) -> tuple[Study, Task]:
    study = read_record(task, Study)
    return study, read_task(study.task, table)


def read_robustness_clips(paths: list[Path]) -> list[int]:
    """There is no such file where there is no robustness test."""
    return [int(str(cell)) for path in paths for cell in read_columns(path)["clip"]]


def read_properties(task: Task, paths: list[Path]) -> np.ndarray | None:
    """A row for each of the task's clips; None if it has no audio."""
    by_digest: dict[str, np.ndarray] = {}
    for arrays in map(read_arrays, paths):
        by_digest.update(zip(arrays["digests"].tolist(), arrays["properties"], strict=True))
    return np.array([by_digest[clip.digest] for clip in task.clips]) if paths else None
