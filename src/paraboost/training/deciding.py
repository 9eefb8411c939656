"""From tallies to a system's output, given the choices that dev made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.evaluation.outcome import Kind
from paraboost.learners.two_step import final_classes, final_probabilities
from paraboost.tasks.calibration import favour
from paraboost.tasks.events.smoothing import smooth_clips
from paraboost.tasks.tally import Tally, softmax


@dataclass(frozen=True)
class Decision:
    """Everything that is chosen on dev."""

    stops: tuple[float, ...]  # a round count, epoch count or C for each step
    scales: tuple[float, ...]  # for each step, the factor that calibrates its margins
    slope: float = 0.0  # numeric: from the margin to the value
    intercept: float = 0.0
    smoothing: int = 1  # frames: the window's width
    event_threshold: float = 0.5


@dataclass(frozen=True)
class Output:
    probabilities: np.ndarray
    raw: np.ndarray | None = None  # frames: before smoothing
    values: np.ndarray | None = None  # numeric


def signed_margins(tally: Tally) -> np.ndarray:
    return (tally.margins[:, 1] - tally.margins[:, 0]).astype(np.float64)


def decide(kind: Kind, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
    """`tallies` holds one for each step, and `counts` each clip's units."""
    precision: type = np.float32 if kind == "frames" else np.float64
    steps = [
        softmax(scale * np.asarray(t.margins, precision)) for t, scale in zip(tallies, decision.scales, strict=True)
    ]
    if kind == "frames":
        return Output(smooth_clips(steps[0], counts, decision.smoothing), raw=steps[0])
    probabilities = favour(final_probabilities(steps), final_classes([tally.winners() for tally in tallies]))
    if kind == "numeric":
        return Output(probabilities, values=decision.slope * signed_margins(tallies[0]) + decision.intercept)
    return Output(probabilities)


def fuse(outputs: Sequence[Output], weights: Sequence[float] | np.ndarray) -> Output:
    """The mean of several systems, each weighted by its own weight and by its confidence in each unit."""
    if len(outputs) == 1:
        return outputs[0]
    shares = np.array([output.probabilities.max(axis=1) for output in outputs], np.float32)
    shares *= np.array(weights, np.float32)[:, None]
    shares /= shares.sum(axis=0)

    def mean(part: str) -> np.ndarray | None:
        arrays = [getattr(output, part) for output in outputs]
        if arrays[0] is None:
            return None
        return np.sum([(array.T * share).T for array, share in zip(arrays, shares, strict=True)], axis=0)

    return Output(np.asarray(mean("probabilities")), mean("raw"), mean("values"))
