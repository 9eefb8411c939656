"""Standardising features by each speaker's own clips."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from paraboost.core.errors import ParaboostError, listing

FEWEST_CLIPS = 5  # below this, a speaker's mean is mostly the clip itself


def refuse_too_few(speakers: Iterable[str | None]) -> None:
    counts = Counter(speakers)
    if None in counts:
        raise ParaboostError("`normalise: speaker` needs every clip's speaker; give a table with a `speaker` column")
    if few := [f"{speaker} ({count})" for speaker, count in counts.items() if count < FEWEST_CLIPS]:
        raise ParaboostError(
            f"`normalise: speaker` needs {FEWEST_CLIPS} clips of each speaker, and these have fewer: {listing(few)}; "
            "add clips, or leave those speakers out"
        )


class SpeakerScaler:
    """The mean and deviation of one speaker's rows, leaving out missing values."""

    def __init__(self, matrices: Iterable[np.ndarray]) -> None:
        rows = np.ma.masked_invalid(np.concatenate(list(matrices)), copy=False)
        self.mean = rows.mean(axis=0, dtype=np.float64).filled(0)
        deviation = rows.std(axis=0, dtype=np.float64).filled(0)
        self.deviation = np.where(deviation > 1e-7 * np.abs(self.mean), deviation, 1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return ((rows - self.mean) / self.deviation).astype(np.float32)
