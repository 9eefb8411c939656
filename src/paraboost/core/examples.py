"""The rows that a learner sees, with their neighbours in time read by offset instead of copied."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Examples:
    """Example i is rows `rows[i] - context` to `rows[i] + context` of `values`, side by side.

    Whoever builds `values` pads each clip by `context` rows, so every neighbour exists and belongs to the same clip.
    Feature `(offset + context) * values.shape[1] + column` is `values[row + offset, column]`.
    """

    values: np.ndarray  # float32, C-contiguous; NaN is a missing value
    rows: np.ndarray  # int64; may repeat
    context: int = 0

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Examples":
        """Every row of a plain matrix."""
        return cls(np.ascontiguousarray(matrix, np.float32), np.arange(len(matrix)))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return self.values.shape[1] * (2 * self.context + 1)

    def take(self, chosen: np.ndarray | slice) -> "Examples":
        return replace(self, rows=self.rows[chosen])

    def dense(self) -> np.ndarray:
        """A fresh examples-by-width matrix. Large sets should `take` a block at a time."""
        neighbours = self.rows[:, None] + np.arange(-self.context, self.context + 1)
        return self.values[neighbours].reshape(len(self), self.width)
