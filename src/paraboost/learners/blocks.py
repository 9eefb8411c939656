"""Going through many rows a block at a time. Blocks are cut by size alone, so no result depends on the threads."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from paraboost.kernels.threads import thread_map

BLOCK_VALUES = 2**19  # two megabytes of float32: several passes over a block stay in the cache
FEWEST_ROWS = 128  # below this, matrix products slow down
PARTIAL_SUMS = 16
MARGIN_VALUES = 2**26  # margins held at once, when several stops share a pass over the examples


def cut(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def row_blocks(rows: int, width: int) -> list[slice]:
    return cut(rows, max(FEWEST_ROWS, BLOCK_VALUES // width))


def sum_over(function: Callable[[slice], Sequence[Any]], blocks: list[slice], threads: int) -> Sequence[Any]:
    """The sum over the blocks of each array that `function` returns, added in a fixed order."""

    def add(first: Sequence[Any], second: Sequence[Any]) -> Sequence[Any]:
        return [a + b for a, b in zip(first, second, strict=True)]

    shares = cut(len(blocks), -(-len(blocks) // PARTIAL_SUMS))
    return reduce(add, thread_map(lambda share: reduce(add, map(function, blocks[share])), shares, threads))


def margins_by_stop(
    margins: Callable[[slice, slice], np.ndarray], shape: tuple[int, int, int, int], width: int, threads: int
) -> Iterator[np.ndarray]:
    """Yield an array of `shape` (stops, models, examples, classes) stop by stop, in bounded memory.

    `margins(stops, examples)` gives a part of it, for examples of this `width`.
    """
    stops, models, examples, classes = shape

    def compute(group: slice) -> np.ndarray:
        result = np.empty((group.stop - group.start, models, examples, classes), np.float32)
        blocks = row_blocks(examples, max(width, len(result) * classes))
        thread_map(lambda block: np.copyto(result[:, :, block], margins(group, block)), blocks, threads)
        return result

    for group in cut(stops, max(1, MARGIN_VALUES // max(1, models * examples * classes))):
        yield from compute(group)
