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


@cache
def _root() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("paraboost")) / "kernels"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # compute nodes often have no writable home
        return Path(tempfile.mkdtemp(prefix="paraboost-"))
    return root


class KernelCache:
    """A file for each signature of one kernel. A file that is damaged, or still being written, counts as missing."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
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
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, kernel = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(kernel).digest():
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(kernel))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses in this process
            return
        path, kernel = self._path(signature, compiled.codegen), dumps(compiled._reduce())
        with suppress(OSError):  # a full home folder costs the next job a compilation, and this one nothing
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(kernel).digest() + kernel)
