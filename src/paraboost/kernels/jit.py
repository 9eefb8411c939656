"""How kernels are compiled: decided once, here."""

from collections.abc import Callable
from typing import Any

import numba

from paraboost.kernels.cache import KernelCache

# Reordering and fusing only: kernels still have to see NaN and infinity.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled._cache = KernelCache(function)
    return compiled


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with arithmetic exactly as written. Kernels release the GIL, so plain threads run them in parallel."""
    return _compile(function, fastmath=False)


def fast_kernel(function: Callable[..., Any]) -> Any:
    """Compile with leave to reorder and fuse arithmetic, which lets sums vectorise."""
    return _compile(function, fastmath=_REORDER)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small helper that only kernels call; it may take and return vectors."""
    return numba.njit(
        function, error_model="numpy", fastmath=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def borrowing_kernel(function: Callable[..., Any]) -> Any:
    """A `kernel` that allocates nothing. Neither it nor its callees count references, which threads fight over."""
    return _compile(function, fastmath=False, _nrt=False)


def callee(function: Callable[..., Any]) -> Any:
    """Compile a large function that only kernels call."""
    return numba.njit(function, error_model="numpy", fastmath=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def pasted(function: Callable[..., Any]) -> Any:
    """Paste a function into its one caller before compiling, so that what it calls is not optimised once more."""
    return numba.njit(function, inline="always")
