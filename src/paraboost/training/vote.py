"""Letting a system's models vote on a split's dev set, and making its choices there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.tasks.events import smooth
from paraboost.tasks.kind import Kind
from paraboost.tasks.outputs import Decision, Output, Tally
from paraboost.tasks.question import Truth
from paraboost.training.tallies import DevTallies

_FEWEST_TO_SMOOTH = 10  # a grid of C has a few far-apart values, not a curve
_TIE = 1e-9


@dataclass(frozen=True)
class Curve:
    """The dev score at each stop, for one step. An error is negated, so that higher is always better."""

    stops: list[float]
    scores: list[float]
    chosen: float


@dataclass(frozen=True)
class Vote:
    """What one split's dev set chose for one system."""

    decision: Decision
    curves: list[Curve]  # one for each step
    counts_before: list[int]  # as in `TrainedBatch`
    counts_after: list[int]


def output_of(kind: Kind, tallies: Sequence[Tally], decision: Decision, truth: Truth) -> Output:
    return kind.decide([tally.pooled(truth.owners) for tally in tallies], decision, truth.counts)


def vote(kind: Kind, dev: Truth, tallies: DevTallies, *, smoothed: bool, balanced: bool) -> tuple[Vote, Output]:
    """The choices, and the system's output on dev once they are made."""
    stops, steps = tallies.first.stops, range(len(kind.step_sizes()))
    at_every_stop = (tallies.at(step, stop).pooled(dev.owners) for step in steps for stop in range(len(stops)))
    scores = kind.scores_at_stops(dev, at_every_stop)
    best = choose_stops(scores, smoothed=smoothed)
    chosen = [tallies.at(step, best[step]).pooled(dev.owners) for step in steps]
    decision = kind.calibrate(dev, chosen, tuple(stops[index] for index in best), balanced)

    curves = []
    for step in steps:  # each is drawn with the other step at its chosen stop
        along = scores[tuple(slice(None) if axis == step else best[axis] for axis in steps)]
        curves.append(Curve(list(stops), along.tolist(), stops[best[step]]))
    choices = Vote(decision, curves, tallies.first.counts_before, tallies.first.counts_after)
    return choices, kind.decide(chosen, decision, dev.counts)


def choose_stops(scores: np.ndarray, *, smoothed: bool) -> tuple[int, ...]:
    """The best index along each axis of `scores`, which has an axis for each step.

    On a smoothed curve a tie goes to more rounds. The plain best is the first.
    """
    scores = np.nan_to_num(scores)
    smoothed = smoothed and len(scores) >= _FEWEST_TO_SMOOTH
    if smoothed:
        for axis in range(scores.ndim):
            scores = _smooth_curve(scores.swapaxes(0, axis)).swapaxes(0, axis)
    tied = np.argwhere(scores >= scores.max() - _TIE)
    return tuple(tied[-1 if smoothed else 0].tolist())


def _smooth_curve(scores: np.ndarray) -> np.ndarray:
    """Before its first stop a model counts as at its worst, or that stop would take the credit for later ones."""
    reach = len(scores) // 4
    untrained = np.repeat(scores.min(axis=0, keepdims=True), reach, axis=0)
    return smooth(np.concatenate([untrained, scores]), 2 * reach + 1)[reach:]
