"""From one clip's samples to the features of each condition: degrade, then prepare, then compute."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from paraboost.audio.degrading import AugmentOptions, degrade
from paraboost.audio.preparing import prepare
from paraboost.core.errors import ParaboostError
from paraboost.features.sets import FeatureSettings, feature_set


def compute_parts(samples: np.ndarray, parts: Sequence[FeatureSettings], name: str) -> list[np.ndarray]:
    """A matrix for each of `parts`, which are whole sets at the samples' rate. `name` is the clip's, for errors."""
    rate = parts[0].rate
    for part in parts:
        described = feature_set(part.name)
        if len(samples) < round(described.shortest_seconds * rate):
            raise ParaboostError(
                f"{name}: {len(samples) / rate:.4g} s long, but {described.short_name(part.name)} features need at "
                f"least {described.shortest_seconds:g} s; lengthen it or leave it out"
            )

    # Parts are taken in the order of their audio, so that one condition of a long recording is held at a time.
    @lru_cache(maxsize=1)
    def degraded(condition: str, options: AugmentOptions) -> np.ndarray:
        return degrade(samples, rate, condition, options) if condition else samples

    @lru_cache(maxsize=1)
    def prepared(condition: str, options: AugmentOptions, how: str) -> np.ndarray:
        return prepare(degraded(condition, options), rate, how)

    audio = [(part.condition or "", part.augmenting(), part.prepare) for part in parts]
    matrices = {
        index: _computed(prepared(*audio[index]), parts[index], name)
        for index in sorted(range(len(parts)), key=lambda index: str(audio[index]))
    }
    return [matrices[index] for index in range(len(parts))]


def _computed(samples: np.ndarray, part: FeatureSettings, name: str) -> np.ndarray:
    described = feature_set(part.name)
    if (lacking := round(described.shortest_seconds * part.rate) - len(samples)) > 0:  # trimming took too much
        samples = np.pad(samples, (0, lacking))
    try:
        return np.asarray(described.compute(samples, part), np.float32)
    except ParaboostError as error:
        raise ParaboostError(f"{name}: {error}") from None
