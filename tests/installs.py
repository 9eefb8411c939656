"""Installing the package from a wheel into an environment of its own, as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def install(folder, resolution):
    """With the `highest` or `lowest-direct` versions that pyproject.toml admits. Returns the variables to run in."""
    uv = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if uv is None:
        pytest.skip("needs uv")
    venv = folder / "venv"
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def run_uv(*arguments):
        subprocess.run([uv, "--quiet", *arguments], cwd=folder, env=variables, check=True)

    run_uv("venv", "--python", sys.executable, venv)
    run_uv("build", "--wheel", "--out-dir", folder, ROOT)
    run_uv("pip", "install", "--resolution", resolution, "--requirement", ROOT / "pyproject.toml")
    run_uv("pip", "install", *folder.glob("*.whl"), "pytest", "hypothesis")
    return variables
