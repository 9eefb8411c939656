"""Which degraded copies of the training clips each model learns from."""

import numpy as np

from paraboost.training.system import System


def versions_drawn(system: System, units: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The units that a model learns from, given those that the sampler drew for it, and the version of each.

    Version 0 is the clean clip, and 1 to `system.augment` are its copies. `seed` is the model's own.

    A lone model learns from every version. Each of several learns from the clean clips and one copy of each, drawn
    clip by clip so that every model meets every distortion. That halves the cost, and suits clean audio better.
    """
    if system.models == 1 or not system.augment:
        versions = np.arange(system.augment + 1)
        return np.tile(units, len(versions)), np.repeat(versions, len(units))
    copies = 1 + np.random.default_rng(seed).permutation(len(units)) % system.augment
    return np.tile(units, 2), np.concatenate([np.zeros_like(copies), copies])


def mean_versions(system: System) -> float:
    """How many versions of a clip a model learns from. Jobs are sized by this."""
    return float(len(versions_drawn(system, np.arange(1), 0)[0]))
