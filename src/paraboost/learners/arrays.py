"""The arrays and the stops of a fitted model."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from paraboost.learners.interface import Model


def checked(model: Model, name: str, shape: tuple[int | None, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """The named array, if it has this type and shape and is finite. `None` stands for any length but zero."""
    array = model.get(name)
    if array is None or array.dtype != dtype or array.ndim != len(shape):
        raise ValueError(f"{name} is missing, or is not a {len(shape)}-dimensional array of {np.dtype(dtype)}")
    if array.size == 0 or any(wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)):
        raise ValueError(f"{name} has the shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds values that are not finite")
    return array


def check_scaling_and_stops(model: Model, width: int, stop: float | None) -> int:
    """Check the parts that linear models and networks share, and give the number of stops."""
    checked(model, "centre", (width,))
    checked(model, "gain", (width,))
    count = len(checked(model, "stops", (None,), np.float64))
    if stop is not None:
        stop_indices(model, [stop])
    return count


def check_steps(stop: float | None, steps: int) -> None:
    """Raise ValueError unless a model of this many rounds or stages can answer at `stop`."""
    if stop is not None and not (1 <= stop <= steps and stop == int(stop)):
        raise ValueError(f"the model has {steps} steps, and cannot stop at {stop}")


def stop_indices(model: Model, stops: Sequence[float]) -> np.ndarray:
    """Where the model keeps each of these stops."""
    found = np.isclose(np.asarray(stops)[:, None], model["stops"], rtol=1e-6, atol=0)
    if not found.any(axis=1).all():
        raise ValueError(f"the model was fitted at {model['stops'].tolist()}, not at {list(stops)}")
    return found.argmax(axis=1)


def stops_up_to(last: int, every: int) -> list[float]:
    return [*range(every, last, every), last]
