"""Preconditioned L-BFGS for convex objectives, run in lockstep so that several share each pass over the data."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

MEMORY = 12
MOST_PASSES = 500
SUFFICIENT_DECREASE = 1e-4


class Evaluation(NamedTuple):
    value: float
    gradient: np.ndarray
    precondition: Callable[[np.ndarray], np.ndarray]  # roughly, multiplies columns by the inverse Hessian


History = deque[tuple[np.ndarray, np.ndarray, float]]  # a step, the gradient's change over it, and their product


def minimise_together(
    evaluate: Callable[[dict[int, np.ndarray]], Sequence[Evaluation]],
    starts: Sequence[np.ndarray],
    progress: Callable[[float], None],
    tolerance: float,
) -> list[np.ndarray]:
    """The minimum of each objective. `evaluate` takes the points of those still running, keyed by their index.

    A search ends when its next step promises a decrease of less than `tolerance`, as a share of the objective.
    """
    searches = [_search(start, tolerance) for start in starts]
    points = {index: next(search) for index, search in enumerate(searches)}
    minima = list(starts)
    for passes in range(MOST_PASSES):
        for index, evaluation in zip(list(points), evaluate(points), strict=True):
            try:
                points[index] = searches[index].send(evaluation)
            except StopIteration as finished:
                minima[index] = finished.value
                del points[index]
        if not points:
            break
        progress(1 - len(points) / len(starts) * (1 - passes / MOST_PASSES))
    return minima


def _search(point: np.ndarray, tolerance: float) -> Generator[np.ndarray, Evaluation, np.ndarray]:
    """Yield each point to evaluate, and return the best."""
    history: History = deque(maxlen=MEMORY)
    here = yield point
    step = _newton_step(here, history)
    for _ in range(MOST_PASSES - 2):
        slope = np.vdot(here.gradient, step)
        if -slope <= tolerance * here.value:
            break
        there = yield point + step
        rise = there.value - here.value
        # By convexity a step that ends downhill has descended, even where rounding hides it in the value.
        if rise > SUFFICIENT_DECREASE * slope and np.vdot(there.gradient, step) > 0:
            step = step * np.clip(-slope / (2 * (rise - slope)), 0.1, 0.5)
            continue
        change = there.gradient - here.gradient
        if (product := float(np.vdot(step, change))) > 0:
            history.append((step, change, product))
        point, here = point + step, there
        step = _newton_step(here, history)
    return point


def _newton_step(here: Evaluation, history: History) -> np.ndarray:
    direction, shares = -here.gradient, []
    for step, change, product in reversed(history):
        shares.append(np.vdot(step, direction) / product)
        direction -= shares[-1] * change
    if not history:
        return here.precondition(direction)
    _, change, product = history[-1]
    direction, scaled_change = np.hsplit(here.precondition(np.hstack([direction, change])), 2)  # as cheap as one
    direction = direction * (product / np.vdot(change, scaled_change))
    for (step, change, product), share in zip(history, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / product) * step
    return direction
