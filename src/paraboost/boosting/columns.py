"""Examples laid out a column at a time, so that a neighbour in time is the same column read a few places along."""

from collections.abc import Iterator

import numpy as np

from paraboost.core.examples import Examples

_BLOCK_ROWS = 256  # a transposition of this many rows stays in the cache


def reach(examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `values` that the examples read, ascending, and each example's place among them."""
    read = np.zeros(len(examples.values), bool)
    for offset in range(-examples.context, examples.context + 1):
        read[examples.rows + offset] = True
    rows = np.flatnonzero(read)
    return rows, np.searchsorted(rows, examples.rows)


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, min(start + _BLOCK_ROWS, count)) for start in range(0, count, _BLOCK_ROWS))


def transposed(values: np.ndarray, rows: np.ndarray, spare: int = 0) -> np.ndarray:
    """`values[rows].T`, contiguous, with `spare` zeros after each column."""
    columns = np.zeros((values.shape[1], len(rows) + spare), np.float32)
    for block in blocks(len(rows)):
        columns[:, block] = values[rows[block]].T
    return columns


def feature_starts(columns: np.ndarray, context: int) -> np.ndarray:
    """For each feature, what to add to an example's place to find its value in the flattened `columns`."""
    offsets = np.arange(-context, context + 1)
    return (offsets[:, None] + np.arange(len(columns)) * columns.shape[1]).ravel()
