"""Functionals of how a contour moves: rises, bends and linear prediction."""

import numpy as np

from paraboost.features.acoustics.lanes import LANES, ZERO
from paraboost.features.naming import FUNCTIONALS
from paraboost.kernels.jit import inlined, kernel
from paraboost.kernels.simd import load, splat, store

_RISE, _BEND, _GAIN = map(FUNCTIONALS.index, ("risetime", "leftctime", "lpgain"))
_ORDER = 5
_LEAST_ERROR = np.finfo(np.float32).tiny  # anything less has no reciprocal


@inlined
def _levinson(correlations: np.ndarray, coefficients: np.ndarray) -> np.float32:
    """Fill the coefficients and return the prediction error."""
    error = correlations[0]
    store(coefficients, 0, splat(ZERO, LANES))
    for order in range(_ORDER):
        if abs(error) < _LEAST_ERROR:
            break
        total = correlations[order + 1]
        for index in range(order):
            total += coefficients[index] * correlations[order - index]
        reflection = np.float32(-1) / error * total
        earlier = load(coefficients, 0, LANES)
        for index in range(order):
            coefficients[index] += reflection * earlier[order - 1 - index]
        coefficients[order] = reflection
        error *= np.float32(1) - reflection * reflection
    return error


@kernel
def dynamics(contours: np.ndarray, counts: np.ndarray, table: np.ndarray) -> None:
    """Prediction is ill-conditioned on smooth contours, so its float32 sums keep openSMILE's order, a lag a lane."""
    values = np.empty(contours.shape[1] + LANES, np.float32)
    correlations, coefficients = np.empty(np.int64(LANES), np.float32), np.empty(np.int64(LANES), np.float32)
    for row in range(len(contours)):
        count = counts[row]
        if count == 0:
            continue
        for index in range(count):
            values[index] = contours[row, index]
        store(values, count, splat(ZERO, LANES))
        rises = bends = 0
        for index in range(count - 1):
            rises += values[index + 1] > values[index]
        for index in range(count - 2):
            bends += values[index + 2] - values[index + 1] > values[index + 1] - values[index]
        table[row, _RISE], table[row, _BEND] = rises and rises / (count - 1), bends and bends / (count - 2)
        sums = splat(ZERO, LANES)
        for index in range(count):
            sums += load(values, index, LANES) * values[index]
        store(correlations, 0, sums)
        table[row, _GAIN] = _levinson(correlations, coefficients) / np.float32(count)
        for index in range(_ORDER):
            table[row, _GAIN + 1 + index] = coefficients[index]
