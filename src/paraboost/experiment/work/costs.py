"""Rough times and sizes, from which jobs are batched and their threads, memory and run time are declared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from paraboost.core.types import HOP_SECONDS
from paraboost.features.sets import EMBEDDING_PREFIX, FeatureSettings
from paraboost.planning.jobs import Needs
from paraboost.training.system import System
from paraboost.training.task import TaskData

MOST_THREADS = 8
_SECONDS_A_THREAD = 4  # a shorter job does better beside another than spread over the cores
_BATCH_SECONDS = 240
_BASE_MB = 700  # the interpreter, its libraries and numba's compiler
_SAFETY = 5  # a node may be slower, and a job that is killed at its limit is all lost
_SCANS_A_ROUND = {"stump": 1, "product": 4, "tree": 6}
_USUAL_WIDTHS = {"frames141": 141, "mfcc": 39, "compare": 6373, "compare13": 6373}
_WIDEST_EMBEDDING = 85_000
_EMBEDDING_MB = 8000


def needs(seconds: float, megabytes: float, most_threads: int = 1) -> Needs:
    threads = max(1, min(most_threads, math.ceil(seconds / _SECONDS_A_THREAD)))
    return Needs(threads, _BASE_MB + math.ceil(megabytes), 5 + math.ceil(_SAFETY * seconds / 60))


def shard_seconds(features: FeatureSettings) -> float:
    """How much audio one extraction job takes."""
    return 1800 if features.name.startswith(EMBEDDING_PREFIX) else 3600


def extraction_needs(features: FeatureSettings, seconds: Sequence[float]) -> Needs:
    is_model = features.name.startswith(EMBEDDING_PREFIX)
    threads = min(MOST_THREADS, math.ceil(sum(seconds) / 600))
    longest = sum(sorted(seconds)[-threads:])
    rough = needs(
        sum(seconds) * (0.5 if is_model else 0.003), is_model * _EMBEDDING_MB + longest * features.rate * 2e-5
    )
    return Needs(max(threads, 2 * is_model), rough.memory_mb, rough.minutes)


@dataclass(frozen=True)
class Cost:
    """Of one system on one task, taken on all of its clips."""

    model_seconds: float
    megabytes: float
    units_mb: float  # of one copy of its probabilities
    system: System

    @classmethod
    def of(cls, task: TaskData, system: System, files_width: int) -> "Cost":
        clips, classes = len(task.target.labels), len(task.target.classes)
        rows = sum(task.seconds) / HOP_SECONDS if system.on_frames else clips
        is_model = system.features.name.startswith(EMBEDDING_PREFIX)
        columns = _WIDEST_EMBEDDING if is_model else _USUAL_WIDTHS.get(system.features.name, files_width)
        width = min(columns, system.top_k or columns) * (2 * system.context + 1)
        drawn = rows * {"background": 0.25, "over": 3, "smote": 3}.get(system.resample, 1)
        options = system.options
        if system.boosted:
            arms = width if options["search"] == "full" else min(width, options["arms"])
            scan = 4e-7 + drawn * (1 + classes / 8) * 6e-10
            seconds = options["iterations"] * arms * _SCANS_A_ROUND[system.learner] * scan
        elif system.learner == "dnn":
            seconds = options["epochs"] * drawn * (width * 256 + 130_000) * 1.5e-10
        else:
            seconds = drawn * width * classes * (2e-7 if system.learner == "gbdt" or system.on_frames else 2e-8)
        dense = drawn * width * 12 if system.learner == "gbdt" else min(drawn, 10_000) * max(width, 20_000) * 8
        held = rows * columns * 7 + rows * classes * 12 * system.models + dense + 3e6 * system.models
        units = rows if task.target.kind == "frames" else clips
        return cls(seconds, held / 1e6, units * classes * 8 / 1e6, system)

    def batches(self) -> list[range]:
        """Even batches of models. They follow from the data and never from the cores, as sums must not."""
        models = self.system.models
        count = min(math.ceil(models / 2), math.ceil(models * self.model_seconds / _BATCH_SECONDS))
        return [range(models * batch // count, models * (batch + 1) // count) for batch in range(count)]

    def fitting(self, models: int) -> Needs:
        most_threads = min(MOST_THREADS, models) if self.system.boosted else MOST_THREADS
        return needs(models * self.model_seconds, self.megabytes, most_threads)

    def making_rows(self) -> Needs:
        return needs(self.megabytes / 10, self.megabytes, MOST_THREADS)

    def scoring(self) -> Needs:
        return needs(5 * self.units_mb, 12 * self.units_mb)


def together(parts: Sequence[Needs]) -> Needs:
    """For a job that does these one after another."""
    return Needs(max(p.threads for p in parts), max(p.memory_mb for p in parts), sum(p.minutes for p in parts))
