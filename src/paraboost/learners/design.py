"""The matrix that a linear learner is fitted on, and the shape of the problem that it poses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paraboost.kernels.threads import thread_map
from paraboost.learners.blocks import cut, row_blocks, sum_over

HELD_VALUES = 2**26  # a smaller matrix is made once; a larger one anew, block by block, at each pass
GRAM_ROWS = 4096  # beyond this, the Gram matrix costs more than it saves
FEW_ROWS = 1300  # up to here, work that grows with the cube of the rows is no dearer than the Gram matrix
PANEL_ROWS = 256
WIDEST_COVARIANCE = 2560
SKETCH_ROWS, SKETCH_DIRECTIONS = 2048, 256
SKETCH_STEP = 4  # a sketch takes at most every fourth row, and keeps at most a direction for four of its own


@dataclass(frozen=True)
class Design:
    block: Callable[[slice], np.ndarray]  # float32, and not to be written to
    rows: int
    width: int
    threads: int

    @classmethod
    def of(cls, matrix: np.ndarray, threads: int) -> "Design":
        return cls(matrix.__getitem__, len(matrix), matrix.shape[1], threads)

    @property
    def blocks(self) -> list[slice]:
        return row_blocks(self.rows, self.width)

    @property
    def suits_gram(self) -> bool:
        return self.rows <= min(self.width, GRAM_ROWS)

    def held(self) -> "Design":
        """The same matrix, kept in memory if it is small."""
        if self.rows * self.width > HELD_VALUES:
            return self
        matrix = np.empty((self.rows, self.width), np.float32)
        thread_map(lambda block: np.copyto(matrix[block], self.block(block)), self.blocks, self.threads)
        return Design.of(matrix, self.threads)

    def gram(self) -> np.ndarray:
        """The product of every row with every other."""
        gram, panels = np.empty((self.rows, self.rows), np.float32), cut(self.rows, PANEL_ROWS)

        def fill(index: int) -> None:
            first = self.block(panels[index])
            for panel in panels[index:]:
                product = first @ (first if panel == panels[index] else self.block(panel)).T
                gram[panels[index], panel], gram[panel, panels[index]] = product, product.T

        thread_map(fill, range(len(panels)), self.threads)
        return gram

    def combine(self, amounts: np.ndarray) -> np.ndarray:
        """(width, sums): for each column of `amounts`, the rows added up in those amounts."""
        amounts = amounts.astype(np.float32)
        return sum_over(lambda block: [amounts[block].T @ self.block(block)], self.blocks, self.threads)[0].T


@dataclass(frozen=True)
class Spectrum:
    """The largest eigenvalues, ascending, of a design's weighted second moments. The rest count as the least here."""

    values: np.ndarray
    directions: np.ndarray | None = None  # a column each; None where they are the design's own columns

    def solve(self, curvature: float, vectors: np.ndarray) -> np.ndarray:
        """Multiply by the inverse of (identity + curvature * moments)."""
        damping = 1 / (1 + curvature * self.values[:, None])
        if self.directions is None:
            return damping * vectors
        along = self.directions.T @ vectors
        return damping[0] * vectors + self.directions @ ((damping - damping[0]) * along)


def principal_axes(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, ascending, and eigenvectors of a float32 product, without those that are only its rounding."""
    values, vectors = np.linalg.eigh(moments.astype(np.float64))
    real = values > values[-1] * np.finfo(np.float32).eps
    return values[real], vectors[:, real]


def spectrum_of(design: Design, weights: np.ndarray) -> Spectrum:
    """Exact for a narrow design; for a wide one, the leading directions of evenly spread rows."""
    roots = np.sqrt(weights)[:, None]
    if design.width <= WIDEST_COVARIANCE:

        def moments(block: slice) -> list[np.ndarray]:
            weighted = design.block(block) * roots[block]
            return [weighted.T @ weighted]

        # Long blocks, since each adds a whole square matrix to the sum.
        return Spectrum(*principal_axes(sum_over(moments, cut(design.rows, WIDEST_COVARIANCE), design.threads)[0]))
    spread = slice(0, design.rows, max(SKETCH_STEP, -(-design.rows // SKETCH_ROWS)))
    sketch = Design.of(design.block(spread) * roots[spread], design.threads)
    kept = min(SKETCH_DIRECTIONS, -(-sketch.rows // SKETCH_STEP))
    values, vectors = (part[..., -kept:] for part in principal_axes(sketch.gram()))
    rough = sketch.combine(vectors / np.sqrt(values)).astype(np.float64)  # orthonormal, but for float32's rounding
    directions = rough @ np.linalg.inv(np.linalg.cholesky(rough.T @ rough)).T
    return Spectrum(values * spread.step, directions)
