"""Fitting a batch of a system's models, and tallying their answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraboost.audio.degrading import CLEAN
from paraboost.core.examples import Examples
from paraboost.core.types import UNKNOWN
from paraboost.learners.interface import REGRESSION, Model, Training
from paraboost.learners.table import load_learner
from paraboost.tasks.kind import Kind
from paraboost.tasks.outputs import Tally
from paraboost.training.inputs import Inputs, StoredInputs, runs_from
from paraboost.training.resample import Draw, draw_steps
from paraboost.training.settings import System
from paraboost.training.top_features import keeping, top_columns

StepStops = Sequence[Sequence[float]]  # the stops wanted of each step
Progress = Callable[[float], None]


@dataclass(frozen=True)
class FittedStep:
    present: np.ndarray  # the classes that training held, which are the ones that the models know; [0] for regression
    columns: np.ndarray | None  # the top k, if the system keeps only those
    models: list[Model]


def only(stops: Sequence[float]) -> StepStops:
    """Just the chosen stop of each step."""
    return [[stop] for stop in stops]


def _tally(kind: Kind, margins: np.ndarray, present: np.ndarray, outputs: int, inputs: Inputs) -> Tally:
    if len(inputs.sizes) < len(inputs.examples):
        margins = kind.pool_frames(margins, inputs.starts, inputs.sizes)
    sums = np.full((len(inputs.sizes), outputs), -np.inf, np.float32)
    sums[:, present] = margins.sum(axis=0, dtype=np.float64)
    return Tally(len(margins), sums, kind.votes(margins, present, outputs))


def tallies(
    kind: Kind, system: System, steps: Sequence[FittedStep], stops: StepStops, inputs: Inputs, threads: int
) -> Iterator[Tally]:
    """Every stop of the first step, then of the second."""
    for step, step_stops, classes in zip(steps, stops, kind.step_sizes(), strict=True):
        examples = keeping(inputs.examples, step.columns)
        for margins in load_learner(system.learner).logits(step.models, examples, step_stops, threads):
            yield _tally(kind, margins, step.present, max(1, classes), inputs)


def _examples_of_units(units: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The examples that these units consist of, when the units have these sizes and lie end to end."""
    if sizes.max() == 1:
        return units
    return runs_from((np.cumsum(sizes) - sizes)[units], sizes[units])


def conditions_drawn(system: System, units: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The units that a model learns from, given those that the sampler drew for it, and the condition of each.

    A condition is a place in `system.training_conditions`, so 0 is the clean clip. `seed` is the model's own.
    A lone model learns from every condition. Each of several learns from each clip clean and in one more, drawn clip by
    clip so that every model meets every distortion. That halves the cost, and suits clean audio better.
    """
    if system.models == 1 or not system.augment:
        conditions = np.arange(system.augment + 1)
        return np.tile(units, len(conditions)), np.repeat(conditions, len(units))
    augmented = 1 + np.random.default_rng(seed).permutation(len(units)) % system.augment
    return np.tile(units, 2), np.concatenate([np.zeros_like(augmented), augmented])


class Fitter:
    """A system and the clips that it learns from."""

    def __init__(
        self, stored: StoredInputs, clips: Sequence[int], draws: list[Draw] | None, threads: int, progress: Progress
    ) -> None:
        """Without `draws`, they are made here."""
        self.stored = stored
        self.task = stored.task
        self.system = stored.system
        self.clips = clips
        self.draws = draw_steps(stored, clips, threads) if draws is None else draws
        self.threads = threads
        self.progress = progress

    def fit(self, models: Sequence[int], stops: StepStops, *, shuffled: bool = False) -> list[FittedStep]:
        """Fit the models with these numbers. With `shuffled` labels they show what chance alone would use."""
        inputs = self.stored.of(self.clips, self.system.training_conditions)
        fitted = []
        for step, step_stops in enumerate(stops):
            training, present = self._training(inputs, step, models)
            if shuffled:  # moving the rows rather than the labels keeps each draw's class counts
                order = np.random.default_rng(self.task.settings.seed).permutation(len(training.labels))
                training = replace(training, examples=training.examples.take(order))
            columns = top_columns(training, self.system.top_k, self.task.settings.seed) if self.system.top_k else None
            training = replace(training, examples=keeping(training.examples, columns))
            learnt = load_learner(self.system.learner).fit(training, self.system.learner_options, step_stops)
            fitted.append(FittedStep(present, columns, learnt))
        return fitted

    def tallies(
        self, steps: Sequence[FittedStep], stops: StepStops, clips: Sequence[int], condition: str = CLEAN
    ) -> Iterator[Tally]:
        return tallies(self.task.kind, self.system, steps, stops, self.stored.of(clips, [condition]), self.threads)

    def usage(self, steps: Sequence[FittedStep]) -> np.ndarray:
        """(2, models, features) of a boosted system: how often each feature was used, and the loss that it removed."""
        columns, offsets = len(self.stored.names()), 2 * self.system.context + 1
        usage = np.zeros((2, len(steps[0].models), columns * offsets), np.float32)
        for step in steps:
            kept = np.arange(columns) if step.columns is None else step.columns
            features = (np.arange(offsets)[:, None] * columns + kept).ravel()
            for index, model in enumerate(step.models):
                usage[:, index, features] += load_learner(self.system.learner).usage(model, len(features))
        return usage

    def _training(self, inputs: Inputs, step: int, models: Sequence[int]) -> tuple[Training, np.ndarray]:
        """What the learner is given, and the classes in it."""
        draw, seeds = self.draws[step], self.task.model_seeds(models)
        bare = Training(
            inputs.examples,
            np.empty(0),
            REGRESSION,
            balanced=self.system.class_weight == "balanced",
            seeds=seeds,
            draws=[],
            threads=self.threads,
            progress=lambda share: self.progress((step + share) / len(self.draws)),
        )
        if draw.rows is None or draw.row_labels is None:
            training = self._from_clips(bare, inputs, step, models)
        else:
            everything = [np.arange(len(draw.rows))] * len(models)
            training = replace(bare, examples=Examples.of(draw.rows), labels=draw.row_labels, draws=everything)
        return self.task.kind.for_learner(training)

    def _from_clips(self, bare: Training, inputs: Inputs, step: int, models: Sequence[int]) -> Training:
        """The examples of the units that have a label in this step, in every condition."""
        truth = self.task.clip_truth(self.clips)
        conditions = len(self.system.training_conditions)
        indices = self.draws[step].indices
        labels = self.task.kind.step_labels(truth.labels)[step]
        known = np.flatnonzero(labels != UNKNOWN)
        in_all_conditions = (len(labels) * np.arange(conditions)[:, None] + known).ravel()
        sizes = inputs.sizes[in_all_conditions]

        def by_example(by_unit: np.ndarray) -> np.ndarray:
            return np.repeat(np.tile(by_unit[known], conditions), sizes)

        def drawn(model: int, seed: int) -> np.ndarray:
            units, condition = conditions_drawn(self.system, indices[model % len(indices)], seed)
            return _examples_of_units(condition * len(known) + units, sizes)

        # Clips that share a decision share one weight, or a person with many recordings would dominate.
        owners = self.task.truth(self.clips).owners
        return replace(
            bare,
            examples=inputs.examples.take(_examples_of_units(in_all_conditions, inputs.sizes)),
            labels=by_example(labels if truth.values is None else truth.values),
            draws=[drawn(model, seed) for model, seed in zip(models, bare.seeds, strict=True)],
            weights=None if owners is None else by_example(1 / np.bincount(owners)[owners]),
            groups=by_example(np.repeat(self.task.speaker_groups(self.clips), truth.counts)),
        )
