"""Fitting a batch of a system's models, and tallying their answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from paraboost.core.examples import Examples
from paraboost.core.types import UNKNOWN
from paraboost.evaluation.outcome import Kind
from paraboost.features.store import FeatureStore
from paraboost.learners.interface import Model, Training
from paraboost.learners.table import load_learner
from paraboost.learners.two_step import step_labels, step_sizes
from paraboost.tasks.tally import Tally, softmax
from paraboost.training.inputs import Inputs, stored_inputs
from paraboost.training.resample import Draw, draw_steps
from paraboost.training.system import System
from paraboost.training.task import TaskData
from paraboost.training.top_features import keeping, top_columns

StepStops = Sequence[Sequence[float]]
Progress = Callable[[float], None]


@dataclass(frozen=True)
class FittedStep:
    present: np.ndarray  # the classes that training held, which are the ones that the models know
    columns: np.ndarray | None  # the top k, if the system keeps only those
    models: list[Model]


def _tally(logits: np.ndarray, present: np.ndarray, classes: int, inputs: Inputs, *, voting: bool) -> Tally:
    if len(inputs.sizes) < len(inputs.examples):  # a clip's probabilities are the mean of its frames'
        means = np.add.reduceat(softmax(logits), inputs.starts, axis=1) / inputs.sizes[:, None]
        logits = np.log(np.maximum(means, 1e-30))
    sums = np.full((len(inputs.sizes), classes), -np.inf, np.float32)
    sums[:, present] = logits.sum(axis=0, dtype=np.float64)
    votes = np.zeros((len(sums) if voting else 0, classes), np.int16)
    if voting:
        cells = np.arange(len(sums)) * classes + present[logits.argmax(axis=2)]
        votes.flat[:] = np.bincount(cells.ravel(), minlength=votes.size)
    return Tally(len(logits), sums, votes)


def tallies(
    system: System, steps: Sequence[FittedStep], stops: StepStops, inputs: Inputs, task: tuple[Kind, int], threads: int
) -> Iterator[Tally]:
    """Every stop of the first step, then of the second. `task` is the kind and the number of classes."""
    for step, own_stops, classes in zip(steps, stops, step_sizes(*task), strict=True):
        examples = keeping(inputs.examples, step.columns)
        for logits in load_learner(system.learner).logits(step.models, examples, own_stops, threads):
            yield _tally(logits, step.present, classes, inputs, voting=task[0] != "frames")


def _examples_of_units(units: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    if sizes.max() == 1:
        return units
    counts = sizes[units]
    return np.repeat((np.cumsum(sizes) - sizes)[units] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


@dataclass(frozen=True)
class Fitter:
    """A system and the clips that it learns from."""

    task: TaskData
    system: System
    store: FeatureStore
    clips: Sequence[int]
    draws: list[Draw]
    threads: int
    progress: Progress

    @classmethod
    def drawing(
        cls, task: TaskData, system: System, store: FeatureStore, clips: Sequence[int], threads: int, progress: Progress
    ) -> "Fitter":
        return cls(task, system, store, clips, draw_steps(task, system, store, clips, threads), threads, progress)

    def _training(self, inputs: Inputs, step: int, models: Sequence[int]) -> tuple[Training, np.ndarray]:
        draw = self.draws[step]
        if draw.rows is not None and draw.row_labels is not None:
            examples, labels = Examples.of(draw.rows), draw.row_labels
            picks = [np.arange(len(labels))] * len(models)
        else:
            unit_labels = step_labels(self.task.target.kind, self.task.truth(self.clips))[step]
            known = np.flatnonzero(unit_labels != UNKNOWN)
            sizes = inputs.sizes[known]
            examples = inputs.examples.take(_examples_of_units(known, inputs.sizes))
            labels = np.repeat(unit_labels[known], sizes)
            picks = [_examples_of_units(draw.indices[model % len(draw.indices)], sizes) for model in models]
        present, compact = np.unique(labels, return_inverse=True)
        training = Training(
            examples,
            compact,
            len(present),
            balanced=self.system.class_weight == "balanced",
            seeds=self.task.model_seeds(models),
            draws=picks,
            threads=self.threads,
            progress=lambda share: self.progress((step + share) / len(self.draws)),
        )
        return training, present

    def fit(self, models: Sequence[int], stops: StepStops, *, shuffled: bool = False) -> list[FittedStep]:
        """Fit the models with these numbers. With `shuffled` labels they show what chance alone would use."""
        inputs, fitted = stored_inputs(self.task, self.system, self.store, self.clips), []
        for step, own_stops in enumerate(stops):
            training, present = self._training(inputs, step, models)
            if shuffled:
                training = _shuffled(training, self.task.seed)
            columns = top_columns(training, self.system.top_k, self.task.seed) if self.system.top_k else None
            training = replace(training, examples=keeping(training.examples, columns))
            own = load_learner(self.system.learner).fit(training, self.system.learner_options, own_stops)
            fitted.append(FittedStep(present, columns, own))
        return fitted

    def usage(self, steps: Sequence[FittedStep]) -> np.ndarray:
        """(2, models, features) of a boosted system: how often each feature was used, and the loss that it removed."""
        columns, offsets = len(self.store.names()), 2 * self.system.context + 1
        usage = np.zeros((2, len(steps[0].models), columns * offsets), np.float32)
        for step in steps:
            kept = np.arange(columns) if step.columns is None else step.columns
            features = (np.arange(offsets)[:, None] * columns + kept).ravel()
            for index, model in enumerate(step.models):
                usage[:, index, features] += cast(Any, load_learner(self.system.learner)).usage(model, len(features))
        return usage

    def tallies(self, steps: Sequence[FittedStep], stops: StepStops, clips: Sequence[int]) -> Iterator[Tally]:
        inputs, target = stored_inputs(self.task, self.system, self.store, clips), self.task.target
        return tallies(self.system, steps, stops, inputs, (target.kind, len(target.classes)), self.threads)


def _shuffled(training: Training, seed: int) -> Training:
    # Moving the rows rather than the labels keeps each draw's class counts.
    order = np.random.default_rng(seed).permutation(len(training.labels))
    return replace(training, examples=training.examples.take(order))
