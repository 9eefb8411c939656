"""Smoothing over time, and turning frames into events."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from paraboost.core.types import HOP_SECONDS, Event

WIDTHS = (1, 3, 5, 9, 15, 25, 41, 65, 101, 161)  # frames under the window
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


def smooth(values: np.ndarray, width: int) -> np.ndarray:
    """A mean along the first axis under a triangular window of odd `width`, which shrinks to fit at the ends."""
    reach = width // 2
    window = reach + 1.0 - np.abs(np.arange(-reach, reach + 1))

    def summed(series: np.ndarray) -> np.ndarray:
        return np.convolve(series, window)[reach : reach + len(series)]

    weights = summed(np.ones(len(values)))
    return np.stack([summed(series) / weights for series in values.reshape(len(values), -1).T], 1).reshape(values.shape)


def by_clip(frames: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(frames, np.cumsum(counts)[:-1])


def smooth_clips(probabilities: np.ndarray, counts: np.ndarray, width: int) -> np.ndarray:
    """Smooth each clip's `counts` frames apart from the other clips'."""
    if width == 1:
        return probabilities
    return np.concatenate([smooth(clip, width).astype(np.float32) for clip in by_clip(probabilities, counts)])


def find_events(probabilities: np.ndarray, classes: Sequence[str], threshold: float) -> list[Event]:
    """The runs of one clip's frames in which an event class is more probable than `threshold`, a half or more."""
    labels = np.where(probabilities.max(axis=1) > threshold, probabilities.argmax(axis=1), 0)
    edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1)).tolist()
    return [
        Event(round(first * HOP_SECONDS, 2), round(last * HOP_SECONDS, 2), classes[labels[first]])
        for first, last in pairwise(edges)
        if labels[first]
    ]
