"""The same results from an installed package, on Slurm and under conda."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from experiments import paraboost, result_bytes, run_workflow, write_config

from paraboost.config.reading import ROOT

pytestmark = pytest.mark.slow
TASKS = {"emotion": {"target": "emotion", "learners": ["stump", "svm"]}}
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
IS_ROOT = os.geteuid() == 0


def needs(program):
    return shutil.which(program) or pytest.skip(f"{program} is not on PATH")


def install(folder, python, requirement):
    if UV is None:
        pytest.skip("uv is not installed")
    subprocess.run([UV, "venv", "--quiet", "--python", python, folder], check=True)
    command = [UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "bin/python"]
    subprocess.run([*command, "--constraint", ROOT / "requirements.lock", requirement], check=True)
    return folder / "bin/paraboost"


def read_only(folder):
    """The start of a command line under which `folder` cannot be written, even by root."""
    if not IS_ROOT:
        subprocess.run(["chmod", "-R", "a-w", folder], check=True)
        return []
    return ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', folder]


def local_results(folder):
    run_workflow(folder / "config.yaml", results=folder / "local")
    return folder / "local"


def assert_scores_agree(folder):
    """Other builds of the libraries may round otherwise, which can turn a clip or two of the eighteen."""
    ours, theirs = (pd.read_csv(path / "scores.csv") for path in (local_results(folder), folder / "results"))
    assert ours.iloc[:, :9].equals(theirs.iloc[:, :9])
    assert (ours.value - theirs.value).abs().median() < 0.06


@pytest.mark.parametrize(("python", "source"), [("3.11", "wheel"), ("3.13", "git"), ("3.13", "wheel"), ("3.11", "git")])
def test_a_read_only_install_runs_from_an_unrelated_folder(tiny, tmp_path, python, source):
    interpreter, requirement = needs(f"python{python}"), f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([UV or needs("uv"), "build", "--quiet", "--out-dir", tmp_path / "dist", ROOT], check=True)
        (requirement,) = tmp_path.glob("dist/*.whl")
    program = install(tmp_path / "venv", interpreter, requirement)
    write_config(tiny, TASKS)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    subprocess.run([*read_only(tmp_path / "venv"), program, "run"], cwd=tiny, env=environment, check=True)
    assert_scores_agree(tiny)


def test_slurm_gives_the_local_runs_bytes(tiny, tmp_path):
    needs("slurmctld")
    if not IS_ROOT:
        pytest.skip("starting the test cluster needs root")
    program = install(tmp_path / "venv", sys.executable, f"paraboost[slurm] @ file://{ROOT}")
    write_config(tiny, TASKS)
    # The test cluster keeps no accounts for `sacct` to ask.
    polling = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2"]
    polling += ["--seconds-between-status-checks=2", "--slurm-no-account"]
    command = [Path(__file__).with_name("slurm_cluster.sh"), program, "run", "--profile", "slurm", "--", *polling]
    done = subprocess.run(command, cwd=tiny, capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("submitted with SLURM jobid") >= 8
    assert result_bytes(tiny / "results") == result_bytes(local_results(tiny))


def test_the_demo_runs_in_the_conda_environment(tmp_path):
    needs("conda")
    done = paraboost("run", "demo", "--", "--sdm", "conda", cwd=tmp_path)
    assert "Activating conda environment" in done.stderr
    scores = pd.read_csv(tmp_path / "results/scores.csv").query("system == 'selected' and partition == 'test'")
    assert scores.task.nunique() == 5
