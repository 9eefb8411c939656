"""The cache of compiled kernels. It stands in for numba's own, through numba's private parts.

That is why numba's version is bounded. With `cache=True`, each process imports the whole compiler before it reads a
kernel, an edit to a kernel's callee goes unnoticed, and a damaged file crashes every later run.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from paraboost.core.fingerprint import code_digest, digest

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PATIENCE_SECONDS = 60


@cache
def _root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paraboost")) / "kernels"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # compute nodes often have no writable home
        return Path(tempfile.mkdtemp(prefix="paraboost-"))
    return root


def _read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, kernel = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return kernel if checksum == hashlib.sha256(kernel).digest() else None


class KernelCache:
    """A file for each signature of one kernel. A file that is damaged, or still being written, counts as missing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._turns: dict[Path, Any] = {}  # the locks of the signatures that we are compiling
        # Taken now, while the source on disk is the source that was imported.
        self._source_digest = code_digest(function.__module__)

    @property
    def cache_path(self) -> str:
        return str(_root() / self._source_digest)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        captured = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        code = function.__module__, function.__code__.co_firstlineno, function.__code__.co_code.hex(), captured.hex()
        # `magic_tuple` names the processor, which keeps unlike cluster nodes apart.
        compiler = numba.__version__, sys.implementation.cache_tag, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        return Path(self.cache_path, f"{function.__name__}-{digest(code, compiler, repr(signature))}")

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        path = self._path(signature, context.codegen())
        if (kernel := _read(path)) is None:
            self._wait_for_turn(path)
            if (kernel := _read(path)) is None:
                return None  # numba now compiles it, and `save_overload` ends our turn
            self._end_turn(path)
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(kernel))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        path = self._path(signature, compiled.codegen)
        if not compiled.library.has_dynamic_globals:  # or it holds addresses in this process
            kernel = dumps(compiled._reduce())
            with suppress(OSError):  # a full home folder costs the next job a compilation, and this one nothing
                path.write_bytes(hashlib.sha256(kernel).digest() + kernel)
        self._end_turn(path)

    def _wait_for_turn(self, path: Path) -> None:
        """Jobs that start together would all compile the same kernel, where one can do it for the others."""
        from filelock import FileLock

        with suppress(OSError, NotImplementedError):  # out of patience, or no locks here: compile it anyway
            path.parent.mkdir(parents=True, exist_ok=True)
            self._turns.setdefault(path, FileLock(f"{path}.lock")).acquire(timeout=_PATIENCE_SECONDS)

    def _end_turn(self, path: Path) -> None:
        if path in self._turns:
            self._turns.pop(path).release(force=True)
