import numba
import numpy as np
import pytest

from paraboost.kernels.jit import inlined
from paraboost.kernels.simd import load, maximum, minimum, splat, sqrt, store, where

LANES = 8


@inlined
def mixture(a, b):
    total = splat(a[0] * np.float32(0), LANES)
    total += a * 2 - b / 4
    return where((a > b) & ~(b == 0), sqrt(abs(total)), -maximum(a, 0.5) + minimum(a, b))


@numba.njit
def apply(a, b, out):
    for index in range(0, len(a), LANES):
        store(out, index, mixture(load(a, index, LANES), load(b, index, LANES)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vector_arithmetic_equals_numpy(dtype):
    a, b = np.random.default_rng(0).normal(size=(2, 64)).astype(dtype)
    b[::5] = 0
    out = np.empty_like(a)
    apply(a, b, out)
    expected = np.where((a > b) & (b != 0), np.sqrt(abs(a * 2 - b / 4)), -np.maximum(a, 0.5) + np.minimum(a, b))
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("index", [-1, 3, 10])
def test_vectors_are_bounds_checked_on_request(index):
    last_lane = numba.njit(lambda values, at: load(values, at, LANES)[LANES - 1], boundscheck=True)
    assert last_lane(np.arange(10.0), 2) == 9
    with pytest.raises(IndexError):
        last_lane(np.arange(10.0), index)
