"""The power of a recording's frames, and the level of its active part."""

import numpy as np

from paraboost.core.types import HOP_SECONDS

ACTIVE_RANGE_DB = 16  # frames this far below the active level still count towards it, as in ITU-T P.56
_LOUDEST_FRAMES = 20  # the search for the level starts from this many, so that one knock cannot hold it
_MOST_STEPS = 20


def power_ratio(decibels: float) -> float:
    """The factor on power that is `decibels` dB."""
    return 10 ** (decibels / 10)


def frame_length(rate: int) -> int:
    """The samples in a frame of 10 ms."""
    return round(HOP_SECONDS * rate)


def frame_powers(samples: np.ndarray, length: int) -> np.ndarray:
    """The variance of each whole frame of `length` samples, so that a constant offset counts as silence."""
    frames = samples[: len(samples) // length * length].reshape(-1, length)
    mean = np.einsum("ij->i", frames) / length
    return np.maximum(np.einsum("ij,ij->i", frames, frames) / length - mean * mean, 0).astype(np.float64)


def active_power(powers: np.ndarray) -> float:
    """The mean power of the frames within 16 dB of that mean. Pauses, however long, do not change it."""
    sounding = np.sort(powers[powers > 0])[::-1]
    if not len(sounding):
        return 0.0
    means = np.cumsum(sounding) / np.arange(1, len(sounding) + 1)
    count = min(_LOUDEST_FRAMES, len(sounding))
    for _ in range(_MOST_STEPS):
        within = int(np.count_nonzero(sounding >= means[count - 1] * power_ratio(-ACTIVE_RANGE_DB)))
        if within <= count:
            break
        count = within
    return float(means[count - 1])


def active_rms(samples: np.ndarray, rate: int) -> float:
    """The root mean square of the active part of mono `samples`; 0 for digital silence."""
    return active_power(frame_powers(samples, max(1, min(frame_length(rate), len(samples))))) ** 0.5
