"""How kernels are compiled and cached: decided once, here."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite import binding
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from paraboost.core.fingerprint import code_digest, digest

# Reordering and fusing only: kernels still have to see NaN and infinity.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paraboost")) / "kernels"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # compute nodes often have no writable home
        return Path(tempfile.mkdtemp(prefix="paraboost-"))
    return root


class _LeanCache(FunctionCache):
    """numba's cache, made quick to read and safe to share between jobs."""

    def _turn_to(self, signature: Any, codegen: Any) -> None:
        # With one index for all signatures, two jobs that save at once could each file its code under the other's.
        name = f"{self._impl.filename_base}-{digest(repr(self._index_key(signature, codegen)), numba.__version__)}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, source_stamp=0)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba's own method imports the whole compiler here, in a third of a second
        self._turn_to(signature, context.codegen())
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._turn_to(signature, compiled.codegen)
        with suppress(OSError):  # a full home folder costs the next job a compilation, and this one nothing
            super().save_overload(signature, compiled)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    # numba watches only a kernel's own file and would serve stale code after a callee's edit, so the folder is
    # named after everything that the module imports. The CPU's name keeps unlike cluster nodes apart.
    folder = _cache_root() / f"{binding.get_host_cpu_name()}-{code_digest(function.__module__)}"
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        compiled._cache = _LeanCache(function)
        return compiled
    finally:
        numba.config.CACHE_DIR = users_folder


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
