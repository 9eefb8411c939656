"""Functionals of a contour's level and trend: means and regression."""

import math

import numpy as np

from paraboost.features.naming import FUNCTIONALS
from paraboost.kernels.jit import borrowing_kernel, fast_kernel, inlined

MEAN, _FLATNESS, _POSITIVE_MEAN, _ROOT_MEAN_SQUARE = map(FUNCTIONALS.index, ("amean", "flatness", "posamean", "rqmean"))
_LINE, _PARABOLA, _CENTROID = map(FUNCTIONALS.index, ("linregc1", "qregc1", "centroid"))
_SAFE_PRODUCT = 1e200  # any float32 factor leaves it within float64


@inlined
def soft_limit(value: float, linear: float, headroom: float) -> float:
    """`value` itself up to `linear`, and then never more than `headroom` beyond."""
    excess = abs(value) - linear
    if excess <= 0:
        return value
    return math.copysign(linear + headroom * math.tanh(2 * (math.sqrt(excess + 1) - 1) / headroom), value)


@borrowing_kernel
def means(contours: np.ndarray, counts: np.ndarray, table: np.ndarray, bounds: np.ndarray) -> None:
    """Also notes each contour's least and greatest value in `bounds`."""
    for row in range(len(contours)):
        count = counts[row]
        if count == 0:
            continue
        low = high = np.float64(contours[row, 0])
        total = magnitudes = squares = logs = 0.0
        product, positives, nonzeros = 1.0, np.int64(0), np.int64(0)
        for index in range(count):
            value = np.float64(contours[row, index])
            low, high = value if value < low else low, value if value > high else high
            total, magnitudes, squares = total + value, magnitudes + abs(value), squares + value * value
            positives, nonzeros = positives + (value > 0), nonzeros + (value != 0)
            product *= abs(value) if value != 0 else 1.0
            if not 1 / _SAFE_PRODUCT < product < _SAFE_PRODUCT:
                logs, product = logs + math.log(product), 1.0
        bounds[row, 0], bounds[row, 1] = low, high
        table[row, MEAN], table[row, _ROOT_MEAN_SQUARE] = total / count, math.sqrt(squares / count)
        table[row, _POSITIVE_MEAN] = (total + magnitudes) / 2 / positives if positives else 0.0
        geometric = math.exp((logs + math.log(product)) / nonzeros)
        table[row, _FLATNESS] = geometric / (magnitudes / count) if nonzeros else 1.0


@fast_kernel
def regression(contours: np.ndarray, counts: np.ndarray, table: np.ndarray, absolute: bool) -> None:
    """A line and a parabola against the frame number, by orthogonal polynomials, and the centroid. Follows `means`."""
    for row in range(len(contours)):
        count, mean = counts[row], table[row, MEAN]
        if count == 0:
            continue
        size = np.float64(count)
        middle, spread = (size - 1) / 2, (size * size - 1) / 12
        squares = linear = quadratic = mass = moment = 0.0
        for index in range(count):
            value, time = np.float64(contours[row, index]), np.int32(index) - middle
            distance, weight = value - mean, abs(value) if absolute else value
            squares, linear = squares + distance * distance, linear + distance * time
            quadratic += distance * (time * time - spread)
            mass, moment = mass + weight, moment + weight * time
        slope = linear / (size * spread) if count > 1 else 0.0
        bend = quadratic / (size * spread * (size * size - 4) / 15) if count > 2 else 0.0
        error = squares - slope * linear
        table[row, _LINE], table[row, _LINE + 1] = slope, mean - slope * middle
        table[row, _LINE + 2] = abs(error) / size
        table[row, _PARABOLA], table[row, _PARABOLA + 1] = bend, slope - 2 * bend * middle
        table[row, _PARABOLA + 2] = mean - slope * middle + bend * (middle * middle - spread)
        table[row, _PARABOLA + 3] = abs(error - bend * quadratic) / size
        table[row, _CENTROID] = (moment / mass + middle) / size if mass else 0.0


@borrowing_kernel
def normalise_regression(table: np.ndarray, bounds: np.ndarray, frames_a_unit: float) -> None:
    """The 2016 set limits the slopes, and gives every coefficient relative to the contour's range."""
    for row in range(len(table)):
        low, extent = bounds[row, 0], bounds[row, 1] - bounds[row, 0]
        scale = 1 / extent if extent > 0 else 0.0
        for slope in (_LINE, _PARABOLA + 1):  # each is followed by an intercept and an error
            table[row, slope] = soft_limit(table[row, slope], extent / 10, extent / 10 + 0.01) * frames_a_unit * scale
            table[row, slope + 1] = (table[row, slope + 1] - low) * scale
            table[row, slope + 2] *= scale * scale
        limit = math.sqrt(extent / 10)
        bend = soft_limit(table[row, _PARABOLA], limit, limit + 0.01)
        table[row, _PARABOLA] = bend * frames_a_unit * frames_a_unit * scale
