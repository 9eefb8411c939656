"""float64 columns as float32, without losing what tells their values apart."""

from typing import NamedTuple

import numpy as np

_SAMPLE_ROWS = 101
_FAR = 100  # a column this many times its own spread from zero is moved there
_SAFE_EXPONENT = 100  # float32 reaches 2 to the power of 127, either way


class Narrowing(NamedTuple):
    """A column becomes (value - origin) / unit. Ordinary columns have an origin of 0 and a unit of 1."""

    origins: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Narrowing":
        origins, units = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        if matrix.dtype == np.float32:
            return cls(origins, units)
        ordered = np.sort(matrix[:: -(-len(matrix) // _SAMPLE_ROWS)], axis=0)  # missing values go last
        present, columns = np.count_nonzero(~np.isnan(ordered), axis=0), np.arange(matrix.shape[1])
        low, middle, high = (ordered[present * quarters // 4, columns] for quarters in (1, 2, 3))
        far = np.flatnonzero(np.abs(middle) > _FAR * (high - low))
        with np.errstate(over="ignore"):
            rounded = far[(np.abs(matrix[:, far].astype(np.float32) - matrix[:, far]) > 0).any(axis=0)]
        origins[rounded] = middle[rounded]
        reach = np.fmax(np.fmax.reduce(matrix) - origins, origins - np.fmin.reduce(matrix))
        exponents = np.frexp(np.nan_to_num(reach))[1] - 1
        return cls(origins, np.ldexp(units, np.where(np.abs(exponents) > _SAFE_EXPONENT, exponents, 0)))

    def applied(self, matrix: np.ndarray) -> np.ndarray:
        changed = np.flatnonzero((self.origins != 0) | (self.units != 1))
        with np.errstate(over="ignore"):  # infinity lies on the right side of every threshold
            narrow = matrix.astype(np.float32, order="C", copy=len(changed) > 0)
            if len(changed):
                narrow[:, changed] = (matrix[:, changed] - self.origins[changed]) / self.units[changed]
        return narrow
