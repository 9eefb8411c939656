"""Making a system's choices on a split's dev set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from paraboost.evaluation.metrics import event_f1, uaauc, uar
from paraboost.evaluation.outcome import Curve, Kind
from paraboost.learners.two_step import step_labels, step_sizes, uar_of_pairs
from paraboost.tasks.calibration import fit_line, fit_scale
from paraboost.tasks.events.smoothing import THRESHOLDS, WIDTHS, by_clip, find_events, smooth_clips
from paraboost.tasks.tally import Tally, softmax
from paraboost.training.curves import choose_stops
from paraboost.training.deciding import Decision, Output, decide, signed_margins
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class Choice:
    """One system on one split's dev set."""

    decision: Decision
    output: Output
    score: float
    curves: list[Curve]


def dev_score(kind: Kind, truth: np.ndarray, probabilities: np.ndarray) -> float:
    return uaauc(truth, probabilities) if kind == "frames" else uar(truth, probabilities.argmax(axis=1))


def _scores_at_stops(kind: Kind, tallies: Iterator[Tally], truth: np.ndarray) -> np.ndarray:
    if kind == "frames":
        return np.array([uaauc(truth, softmax(tally.margins)) for tally in tallies])
    winners = np.array([tally.winners() for tally in tallies])
    if kind == "two_steps":
        first, second = np.split(winners, 2)
        return uar_of_pairs(first, second, truth)
    return np.array([uar(truth, row) for row in winners])


def best_event_threshold(task: TaskData, clips: Sequence[int], probabilities: np.ndarray) -> float:
    assert task.target.events is not None
    truth = [task.target.events[clip] or [] for clip in clips]
    posteriors = by_clip(probabilities, task.unit_counts(clips))

    def f1(threshold: float) -> float:
        return event_f1(truth, [find_events(clip, task.target.classes, threshold) for clip in posteriors])

    return max(THRESHOLDS, key=f1)


def choose(
    task: TaskData,
    clips: Sequence[int],
    read: Callable[[], Iterator[Tally]],
    stops: Sequence[float],
    *,
    smoothed: bool,
    balanced: bool,
) -> Choice:
    """`read` streams the tallies of `clips`: every stop of the first step, then of the second if there is one."""
    kind, truth, counts = task.target.kind, task.truth(clips), task.unit_counts(clips)
    scores = _scores_at_stops(kind, read(), truth)
    best = choose_stops(scores, smoothed=smoothed)
    steps = range(len(step_sizes(kind, len(task.target.classes))))
    tallies = [next(islice(read(), step * len(stops) + best[step], None)) for step in steps]
    labels = step_labels(kind, truth)
    decision = Decision(
        stops=tuple(stops[index] for index in best),
        scales=tuple(fit_scale(tallies[step].margins, labels[step], balanced=balanced) for step in steps),
    )
    if task.target.values is not None:
        slope, intercept = fit_line(signed_margins(tallies[0]), np.array([task.target.values[clip] for clip in clips]))
        decision = replace(decision, slope=slope, intercept=intercept)
    output = decide(kind, tallies, decision, counts)
    if kind == "frames":
        raw = output.probabilities
        decision = replace(decision, smoothing=max(WIDTHS, key=lambda w: uaauc(truth, smooth_clips(raw, counts, w))))
        output = decide(kind, tallies, decision, counts)
        decision = replace(decision, event_threshold=best_event_threshold(task, clips, output.probabilities))
    # Each step's curve is drawn with the other step at its chosen stop.
    along = [scores[tuple(slice(None) if axis == step else best[axis] for axis in steps)] for step in steps]
    curves = [Curve(list(stops), along[step].tolist(), stops[best[step]]) for step in steps]
    return Choice(decision, output, dev_score(kind, truth, output.probabilities), curves)
