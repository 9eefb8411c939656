"""What a run says when Snakemake itself fails or the user interrupts, and what it asks of the machine."""

import logging
import signal
import subprocess
import sys

import pytest
from experiments import paraboost
from snakemake_interface_logger_plugins.common import LogEvent

from paraboost.config.reading import ROOT
from paraboost.workflow.progress import LogHandler

COUNTING_TIMERS = """
import atexit, sys, threading
from snakemake.cli import main

timers, start = [], threading.Timer.start
threading.Timer.start = lambda timer: (timers.append(timer), start(timer))
atexit.register(lambda: print(len(timers)))
main(sys.argv[1:])
"""


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "MissingOutputException in rule train:\nJob 1 has no output",
            "error: MissingOutputException in rule train: Job",
        ),
        (
            "Traceback (most recent call last):\n  File x\nRuntimeError: no thread\n",
            "with RuntimeError: no thread; see",
        ),
    ],
)
def test_snakemakes_own_error_is_told_after_a_job_has_started(capsys, monkeypatch, message, expected):
    monkeypatch.setattr(LogHandler, "has_told_of_error", False, raising=False)
    handler = LogHandler(None, None)
    start = {
        "event": LogEvent.JOB_INFO,
        "jobid": 1,
        "rule_name": "train",
        "rule_msg": "emotion",
        "levelno": logging.INFO,
    }
    handler.emit(logging.makeLogRecord(start))
    handler.emit(logging.makeLogRecord({"event": LogEvent.ERROR, "levelno": logging.ERROR, "msg": message}))
    _, error = capsys.readouterr().err.splitlines()
    assert expected in error


def test_a_failure_is_told_even_if_snakemake_is_quiet(finished):
    done = paraboost("run", "--", "--quiet", "all", "--", "no-such-file", cwd=finished, check=False)
    assert done.returncode == 1 and "error: " in done.stderr


@pytest.mark.parametrize(("options", "is_limited"), [([], False), (["--max-jobs-per-timespan", "50/1s"], True)])
def test_a_local_run_starts_no_timers_unless_a_rate_is_asked_for(finished, options, is_limited):
    (finished / "results/scores.csv").unlink()
    arguments = ["--snakefile", ROOT / "Snakefile", "--cores", "1", "--configfile", "config.yaml", *options]
    timers = subprocess.check_output([sys.executable, "-c", COUNTING_TIMERS, *arguments], cwd=finished)
    assert (int(timers) > 0) == is_limited
    assert (finished / "results/scores.csv").exists()


def test_ctrl_c_during_a_jobs_imports_prints_nothing(tmp_path):
    (tmp_path / "numpy.py").write_text("import os, signal, time\nos.kill(os.getpid(), signal.SIGINT)\ntime.sleep(60)\n")
    done = subprocess.run(
        [sys.executable, "-m", "paraboost.workflow.rules.train"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")
