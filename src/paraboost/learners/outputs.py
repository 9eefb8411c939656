"""From a model's margins to its answers: a regression's units, and each feature's part in an answer."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from paraboost.boosting.target_scale import REGRESSION, TargetScale
from paraboost.learners.arrays import checked
from paraboost.learners.interface import Model

TARGET = "target"  # the array in which a regression keeps its TargetScale
_SMALLEST_CHANGE = 1e-7


def target_arrays(scale: TargetScale | None) -> Model:
    """What a model keeps of its target: nothing, if that is a class."""
    return {} if scale is None else {TARGET: np.array(scale, np.float64)}


def answers(model: Model, margins: np.ndarray) -> np.ndarray:
    """A regression's margins in its target's units; a classifier's as they are."""
    return TargetScale(*model[TARGET]).in_units(margins) if TARGET in model else margins


def answers_of_all(models: Sequence[Model], margins: np.ndarray) -> np.ndarray:
    """`answers` for float32 (models, examples, outputs) margins."""
    if TARGET not in models[0]:
        return margins
    return np.array([answers(model, margin) for model, margin in zip(models, margins, strict=True)], np.float32)


def check_target(model: Model, classes: int) -> int:
    """Raise ValueError unless the model is of the kind that `classes` says. Returns its number of outputs."""
    if classes != REGRESSION:
        if TARGET in model:
            raise ValueError(f"a classifier has no {TARGET}")
        return classes
    scale = TargetScale(*checked(model, TARGET, (len(TargetScale._fields),), np.float64))
    if scale.spread < 0 or not scale.lowest <= scale.centre <= scale.highest:
        raise ValueError(f"{TARGET} is not a centre, a spread and a range")
    return 1


def explained(
    link: Callable[[np.ndarray], np.ndarray], parts: np.ndarray, base: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Carry the (examples, features, outputs) parts of a margin, and its base, through a monotonic function.

    The parts are scaled by the function's mean slope between the base and the margin, so they still add up.
    """
    change = parts.sum(axis=1, keepdims=True)
    change[np.abs(change) < _SMALLEST_CHANGE] = _SMALLEST_CHANGE
    return parts * ((link(base + change) - link(base)) / change), link(base)


def mean_explanation(explanations: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of several models' parts and bases, holding only one model's at a time."""
    remaining = iter(explanations)
    (parts, base), count = next(remaining), 1
    for more_parts, more_base in remaining:
        parts, base, count = parts + more_parts, base + more_base, count + 1
    return parts / count, base / count
