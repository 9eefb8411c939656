"""Which degraded copies of the training clips each model learns from."""

import numpy as np

from paraboost.training.system import System


def versions_drawn(system: System, model: int, units: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The units that a model learns from, given those that the sampler drew for it, and the version of each.

    Version 0 is the clean clip, and 1 to `system.augment` are its copies. `seed` is the model's own.
    """
    if system.models == 1 or not system.augment:
        versions = np.arange(system.augment + 1)
    else:
        versions = np.array([0, 1 + model % system.augment])
    return np.tile(units, len(versions)), np.repeat(versions, len(units))


def mean_versions(system: System) -> float:
    """How many versions of a clip a model learns from, on average. Jobs are sized by this."""
    return float(len(versions_drawn(system, 0, np.arange(1000), 0)[0]) / 1000)
