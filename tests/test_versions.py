"""The dependencies' bounds are true, and conda's environment keeps to them."""

import re
import subprocess
import tomllib

import pytest
import yaml
from installs import ROOT, install

CONDA_NAMES = {
    "huggingface-hub": "huggingface_hub",
    "matplotlib": "matplotlib-base",
    "soundfile": "pysoundfile",
    "soxr": "soxr-python",
    "xxhash": "python-xxhash",
}
# Only the process that starts a run uses these, to fetch and check the corpus and to drive the jobs.
NOT_IN_JOBS = ("openpyxl", "pooch", "pygments", "python-calamine", "snakemake")
# Between them, these call every dependency.
TESTS = [
    "audio/test_decoding.py",
    "audio/test_recordings.py",
    "boosting/test_estimator.py",
    "corpus/test_downloads.py",
    "corpus/test_events.py",
    "corpus/test_tables.py",
    "experiment/test_python_run.py",
    "features/test_extraction.py",
    "features/test_mfcc.py",
    "features/test_whisper.py",
    "learners/test_gbdt.py",
    "model/test_storage.py",
    "report/test_canvas.py",
    "report/test_sections.py",
    "report/test_task.py",
    "training/test_samplers.py",
]


def test_condas_environment_has_the_same_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = project["dependencies"]
    bounds = dict(re.fullmatch(r"([\w-]+)(.*)", requirement).groups() for requirement in required)
    expected = [CONDA_NAMES.get(name, name) + bounds[name] for name in bounds if not name.startswith(NOT_IN_JOBS)]
    environment = yaml.safe_load((ROOT / "envs/paraboost.yaml").read_text(encoding="utf-8"))
    _python, *listed, from_pip = environment["dependencies"]
    pyav = "av" + bounds["av"]
    assert from_pip == {"pip": [pyav, *project["optional-dependencies"]["praat"]]}
    assert sorted([*listed, pyav]) == sorted([*expected, "pip"])


@pytest.mark.slow
@pytest.mark.parametrize("resolution", ["lowest-direct", "highest"])
def test_a_wheel_works_at_either_end_of_the_bounds(resolution, tmp_path):
    variables = install(tmp_path, resolution)
    command = [
        "python",
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "-m",
        "not slow",
        *(ROOT / "tests" / name for name in TESTS),
    ]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
