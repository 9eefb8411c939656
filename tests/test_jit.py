import os
import shutil
import subprocess
import sys
from pathlib import Path

import paraboost
from paraboost.kernels import cache
from paraboost.kernels.jit import kernel


def test_a_cached_kernel_follows_an_edit_to_a_kernel_that_it_calls(tmp_path):
    package = shutil.copytree(Path(paraboost.__file__).parent, tmp_path / "paraboost")
    kernel = "from paraboost.kernels.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"
    (package / "caller.py").write_text(kernel.format("from paraboost.callee import inner", "outer", "inner()"))

    def answer(value):
        (package / "callee.py").write_text(kernel.format("", "inner", value))
        script = "from paraboost.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True).split()

    assert [answer(1), answer(1), answer(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    def double(value):
        return 2 * value

    def was_cached():
        compiled = kernel(double)
        assert compiled(21) == 42
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr(cache, "_root", lambda: tmp_path)
    assert [was_cached(), was_cached()] == [False, True]
    (file,) = (path for path in tmp_path.glob("*/*") if path.suffix != ".lock")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]):
        file.write_bytes(damaged)
        assert [was_cached(), was_cached()] == [False, True]
