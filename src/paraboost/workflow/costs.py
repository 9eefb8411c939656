"""Rough times and sizes, from which jobs are batched and their threads, memory and run time are declared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.spans import even_spans
from paraboost.core.types import HOP_SECONDS
from paraboost.features.sets import FeatureSettings, extraction_seconds, feature_set
from paraboost.learners.samplers import SAMPLERS
from paraboost.learners.table import learner
from paraboost.tasks.task import Task
from paraboost.training.fit import conditions_drawn
from paraboost.training.settings import System
from paraboost.workflow.layout import Resources

MOST_THREADS = 8
JOB_SECONDS = 240  # of one core: long enough to dwarf a job's start, and short enough to spread over a cluster
_SECONDS_A_THREAD = 4  # a shorter job does better beside another than spread over the cores
_BASE_MB = 700  # the interpreter, its libraries and numba's compiler
_SAFETY = 5  # a node may be slower, and a job that is killed at its limit is all lost


def resources_for(seconds: float, megabytes: float, most_threads: int = 1) -> Resources:
    threads = max(1, min(most_threads, math.ceil(seconds / _SECONDS_A_THREAD)))
    return Resources(threads, _BASE_MB + math.ceil(megabytes), 5 + math.ceil(_SAFETY * seconds / 60))


def extraction_resources(settings: Sequence[FeatureSettings], clip_seconds: Sequence[float], rate: int) -> Resources:
    """With none, those of measuring the recordings."""
    seconds = extraction_seconds(settings, sum(clip_seconds))
    longest = sum(sorted(clip_seconds)[-resources_for(seconds, 0, MOST_THREADS).threads :])
    models_mb = max((feature_set(one.name).memory_mb for one in settings), default=0)
    return resources_for(seconds, models_mb + longest * rate * 4e-5, MOST_THREADS)


@dataclass(frozen=True)
class SystemCost:
    """Of one system on one task, taken on all of its clips."""

    system: System
    splits: int
    model_seconds: float
    megabytes: float
    units_mb: float  # of one copy of its probabilities

    @classmethod
    def of(cls, task: Task, system: System, files_width: int) -> "SystemCost":
        outputs = max(1, *task.kind.step_sizes())
        rows = sum(clip.seconds for clip in task.clips) / HOP_SECONDS if system.on_frames else len(task.clips)
        columns = len(task.settings.covariates)
        if system.features:
            columns = feature_set(system.features.name).width if system.hears_audio else files_width
        width = min(columns, system.top_k or columns) * (2 * system.context + 1)
        conditions = len(conditions_drawn(system, np.arange(1), 0)[0])
        drawn = rows * SAMPLERS[system.resample].growth * conditions
        seconds, megabytes = learner(system.learner).cost(system.learner_options, drawn, width, outputs)
        held = rows * (system.augment + 1) * columns * 12 + rows * outputs * 12 * system.models + 3e6 * system.models
        units = int(task.kind.unit_counts(task.clips).sum())
        return cls(system, len(task.splits), seconds, held / 1e6 + megabytes, units * outputs * 8 / 1e6)

    def model_batches(self) -> list[range]:
        """They follow from the data and never from the cores, as sums must not."""
        models = self.system.models
        return even_spans(models, min(math.ceil(models / 2), math.ceil(models * self.model_seconds / JOB_SECONDS)))

    def split_runs(self) -> list[range]:
        """Quick splits share a job, which then starts Python and reads the features once."""
        return even_spans(self.splits, math.ceil(self.splits * self.system.models * self.model_seconds / JOB_SECONDS))

    def fitting(self, splits: int, models: int) -> Resources:
        """Threads take a split each or, if there is only one, share it."""
        most = min(MOST_THREADS, splits if splits > 1 else models if self.system.boosted else MOST_THREADS)
        seconds = splits * models * self.model_seconds
        return resources_for(seconds, self.megabytes * min(splits, resources_for(seconds, 0, most).threads), most)

    def making_rows(self) -> Resources:
        return resources_for(self.megabytes / 10, self.megabytes, MOST_THREADS)

    def voting(self) -> Resources:
        return resources_for(5 * self.units_mb, 12 * self.units_mb)


def together(parts: Sequence[Resources]) -> Resources:
    """For a job that does these one after another."""
    return Resources(max(p.threads for p in parts), max(p.memory_mb for p in parts), sum(p.minutes for p in parts))
