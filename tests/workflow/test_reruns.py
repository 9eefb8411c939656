"""The whole workflow through Snakemake, as users run it."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from experiments import edit_table, paraboost, result_bytes, run_here, write_clip, write_config

from paraboost.experiment.running import ROOT
from paraboost.planning.launch import start

TASKS = {"emotion": {"target": "emotion", "learners": ["stump", "svm"]}}
ONE_SYSTEM = {"emotion": {"target": "emotion", "learners": "svm"}}


def rules_run(folder, *arguments):
    return set(re.findall(r"^\[\d+/\d+\] (\w+):", paraboost("run", *arguments, cwd=folder).stderr, re.MULTILINE))


def assert_equals_a_fresh_run(folder):
    fresh = folder.parent / "fresh"
    shutil.rmtree(fresh, ignore_errors=True)
    run_here(folder / "config.yaml", results=fresh)
    assert result_bytes(folder / "results") == result_bytes(fresh)


def snakemake(*arguments, cwd):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_run_in_an_awkward_folder_then_nothing_then_one_replaced_recording(tiny):
    folder = tiny.rename(tiny.with_name("my {étude}; $x"))
    write_config(folder, TASKS)
    assert {"check_corpus", "extract_features", "train", "vote", "predict_test", "report"} <= rules_run(folder)
    written = {"predictions.csv", "selection.csv", "splits.csv", "usage.csv", "usage.png", "model.paraboost"}
    assert written <= {path.name for path in (folder / "results/emotion").iterdir()}
    assert json.loads((folder / "results/run.json").read_text())["versions"]["numba"]
    assert rules_run(folder) == set()

    before = result_bytes(folder / "results")
    write_clip(folder / "audio/7_0.wav", seed=999)
    os.utime(folder / "audio/7_0.wav", (0, 0))
    rules_run(folder, "--cores", "1")
    receipts = folder.glob("results/.paraboost/extract_features/*/shard-*")
    assert sorted(json.loads(path.read_text())["computed"] for path in receipts) == [1, 72]
    assert result_bytes(folder / "results") != before
    assert_equals_a_fresh_run(folder)


def test_a_second_run_in_the_same_folder_is_refused(tiny):
    with ExitStack() as held:
        start(write_config(tiny), {}, "", held)
        assert "another run is using" in paraboost("run", cwd=tiny, check=False).stderr


def test_an_error_inside_a_rule_is_one_line(tiny):
    write_config(tiny, {"emotion": {"target": "emotion", "features": "hf:./no/such/model", "learners": "svm"}})
    done = paraboost("run", cwd=tiny, check=False)
    (line,) = [line for line in done.stderr.splitlines() if not line.startswith(("[", " "))]
    assert done.returncode == 1
    assert line.startswith("error: ")
    assert "no/such/model" in line


def test_snakemakes_linter_is_content(tiny):
    done = snakemake("--lint", "--configfile", write_config(tiny), cwd=tiny)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_plain_snakemake_does_the_same_and_writes_its_own_report(tiny):
    config = write_config(tiny, TASKS)
    done = snakemake("--cores", "all", "--configfile", config, cwd=tiny)
    assert done.returncode == 0, done.stderr
    assert_equals_a_fresh_run(tiny)
    done = snakemake("--configfile", config, "--report", tiny / "workflow.html", cwd=tiny)
    assert done.returncode == 0, done.stderr
    assert "extract_features" in (tiny / "workflow.html").read_text()


@pytest.mark.slow
def test_each_kind_of_change_ends_as_a_fresh_run_would(tiny):
    write_config(tiny, TASKS)
    rules_run(tiny)
    edit_table(tiny, lambda row: row.update(emotion="glad") if row["file"] == "audio/0_0.wav" else None)
    assert "extract_features" not in rules_run(tiny)
    assert_equals_a_fresh_run(tiny)

    write_config(tiny, TASKS | {"second": {"target": "diagnosis", "learners": "svm"}})
    assert "emotion" not in paraboost("run", cwd=tiny).stderr
    assert_equals_a_fresh_run(tiny)

    shutil.rmtree(tiny / "results/.paraboost/.snakemake")
    moved = tiny.rename(tiny.with_name("moved"))
    write_config(moved, ONE_SYSTEM)
    assert "train" not in rules_run(moved)
    assert not (moved / "results/second").exists()
    assert "stump" not in (moved / "results/scores.csv").read_text()
    assert_equals_a_fresh_run(moved)

    (moved / "results/scores.csv").unlink()
    assert rules_run(moved) == {"report"}
    shutil.rmtree(moved / "results/.paraboost")
    edit_table(moved, lambda row: row["file"] != "audio/1_1.wav")
    rules_run(moved)
    assert_equals_a_fresh_run(moved)


@pytest.mark.slow
def test_every_learner_gives_the_same_bytes_on_any_number_of_threads(tiny):
    learners = ["stump", "product", "tree", "svm", "logistic", "gbdt", "dnn"]
    task = {"target": "emotion", "features": "mfcc", "resample": "smote", "learners": learners, "fusion": True}
    config = write_config(tiny, {"t": task | {"options": {"dnn": {"epochs": 2}}}})
    for threads in (1, 3):
        run_here(config, threads=threads, results=tiny / str(threads))
    assert result_bytes(tiny / "1") == result_bytes(tiny / "3")


@pytest.mark.slow
@pytest.mark.parametrize("with_jobs", [True, False])
def test_after_kill_9_the_same_command_finishes(tiny, with_jobs):
    write_config(tiny, TASKS)
    for rule in ("extract_features", "train", "predict_test", "report_task", "report"):
        command = [sys.executable, "-m", "paraboost", "run"]
        with subprocess.Popen(command, cwd=tiny, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
            if any(f"] {rule}:" in line for line in run.stderr):
                time.sleep(0.4)
                (os.killpg if with_jobs else os.kill)(run.pid, signal.SIGKILL)
    rules_run(tiny)
    assert_equals_a_fresh_run(tiny)


@pytest.mark.slow
@pytest.mark.parametrize("largest_file", [1000, 30_000, 200_000])
def test_after_writes_fail_the_same_command_finishes(tiny, largest_file):
    write_config(tiny, TASKS)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    done = paraboost("run", cwd=tiny, check=False, preexec_fn=fill_the_disk)
    assert done.returncode == 1
    assert "free space" in done.stderr
    assert not (tiny / "results/scores.csv").exists()
    rules_run(tiny)
    assert_equals_a_fresh_run(tiny)
