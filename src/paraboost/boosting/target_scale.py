"""Regression learns a standardised target, so that no setting depends on its units."""

from typing import NamedTuple

import numpy as np

REGRESSION = 0  # in place of a number of classes


class TargetScale(NamedTuple):
    centre: float
    spread: float  # zero for a constant target
    lowest: float
    highest: float

    @classmethod
    def of(cls, targets: np.ndarray, weights: np.ndarray) -> "TargetScale":
        """The weighted mean and deviation of the training targets, and their range."""
        values = targets.astype(np.float64)
        lowest, highest = values.min(), values.max()
        centre = float(np.clip(np.average(values, weights=weights), lowest, highest))
        return cls(centre, np.sqrt(np.average(np.square(values - centre), weights=weights)), lowest, highest)

    def standardised(self, targets: np.ndarray) -> np.ndarray:
        return (targets.astype(np.float64) - self.centre) / (self.spread or 1)

    def in_units(self, margins: np.ndarray) -> np.ndarray:
        """Standardised predictions in the target's units, kept within its training range."""
        return (self.centre + self.spread * margins.astype(np.float64)).clip(self.lowest, self.highest)
