"""Letting a system's models vote on a split's dev set, and making its choices there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from paraboost.evaluation.outcome import Curve
from paraboost.tasks.answers import Decision, Output
from paraboost.tasks.kind import Kind
from paraboost.tasks.tally import Tally
from paraboost.training.curves import choose_stops
from paraboost.training.task import Units


@dataclass(frozen=True)
class Vote:
    """One system on one split's dev set."""

    decision: Decision
    output: Output
    score: float
    curves: list[Curve]


def output_of(kind: Kind, tallies: Sequence[Tally], decision: Decision, units: Units) -> Output:
    return kind.decide([tally.pooled(units.owners) for tally in tallies], decision, units.truth.counts)


def vote(
    kind: Kind, dev: Units, read: Callable[[], Iterator[Tally]], stops: Sequence[float], smoothed: bool, balanced: bool
) -> Vote:
    """`read` streams the tallies of dev's clips: every stop of the first step, then of the second if there is one."""
    scores = kind.scores_at_stops(dev.truth, (tally.pooled(dev.owners) for tally in read()))
    best, steps = choose_stops(scores, smoothed=smoothed), range(scores.ndim)
    tallies = [next(islice(read(), step * len(stops) + best[step], None)).pooled(dev.owners) for step in steps]
    decision = kind.calibrate(dev.truth, tallies, tuple(stops[index] for index in best), balanced)
    output = kind.decide(tallies, decision, dev.truth.counts)
    # Each step's curve is drawn with the other step at its chosen stop.
    along = [scores[tuple(slice(None) if axis == step else best[axis] for axis in steps)] for step in steps]
    curves = [Curve(list(stops), along[step].tolist(), stops[best[step]]) for step in steps]
    return Vote(decision, output, kind.dev_score(dev.truth, output), curves)
