"""The whole workflow through Snakemake, as users run it: again, after changes, and after faults."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from experiments import edit_table, paraboost, result_bytes, run_workflow, write_clip, write_config

from paraboost import load
from paraboost.config.reading import ROOT

ONE_SYSTEM = {"emotion": {"target": "emotion", "learners": "svm"}}


def rules_in(told):
    return set(re.findall(r"^\[\d+/\d+\] (\w+):", told, re.MULTILINE))


def rules_run(folder, *arguments):
    return rules_in(paraboost("run", *arguments, cwd=folder).stderr)


def errors(done):
    """What a failed run told, without its progress."""
    assert done.returncode != 0
    return [line for line in done.stderr.splitlines() if line and not line.startswith(("[", " "))]


def assert_equals_a_fresh_run(folder):
    shutil.rmtree(folder / "fresh", ignore_errors=True)
    run_workflow(folder / "config.yaml", results="fresh")
    assert result_bytes(folder / "results") == result_bytes(folder / "fresh")


def snakemake(*arguments, cwd):
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def started(folder):
    command = [sys.executable, "-m", "paraboost", "run", "--cores", "1"]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True)


def jobs_of(run, rule=""):
    """The processes of this run's session that run a step."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
            is_job = any(word.startswith(f"paraboost.workflow.rules.{rule}".encode()) for word in words)
            found += [int(process.name)] if is_job and os.getsid(int(process.name)) == run.pid else []
        except OSError:
            pass
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_a_run_then_nothing_then_one_replaced_recording(finished):
    chain = {"extract_features", "train", "vote", "predict_test", "predictions", "score", "feature_usage", "report"}
    assert chain <= rules_in((finished / "told.txt").read_text())
    written = {"predictions.csv", "selection.csv", "splits.csv", "usage.csv", "usage.png", "model.paraboost"}
    assert written <= {path.name for path in (finished / "results/emotion").iterdir()}
    assert json.loads((finished / "results/run.json").read_text())["versions"]["numba"]
    again = paraboost("run", cwd=finished)  # the folder has moved
    assert "up to date" in again.stderr and "emotion: test UAR" in again.stdout
    (finished / "results/emotion/figures/scores.pdf").unlink()
    assert rules_run(finished) == {"publish_task", "report"}
    assert (finished / "results/emotion/figures/scores.pdf").exists()

    before = result_bytes(finished / "results")
    write_clip(finished / "audio/7_0.wav", seed=999)
    os.utime(finished / "audio/7_0.wav", (0, 0))
    rules_run(finished)
    (receipt,) = finished.glob("results/.paraboost/extract_features/*/*/*/1")
    assert json.loads(receipt.read_text())["computed"] == 1
    assert result_bytes(finished / "results") != before
    assert_equals_a_fresh_run(finished)


def test_damaged_work_files_are_made_again_and_never_published(finished):
    results, before = finished / "results", result_bytes(finished / "results")
    for damaged in ("export_model/emotion/model.paraboost", "score/emotion/predictions.csv"):
        os.truncate(results / ".paraboost" / damaged, 100)
    (results / "emotion/model.paraboost").unlink()
    assert rules_run(finished) == {"export_model", "score", "report_task", "publish_task", "report"}
    assert load(results / "emotion/model.paraboost").classes == ["calm", "glad", "tense"]
    assert result_bytes(results) == before


def test_when_one_task_fails_the_others_are_published(finished):
    (finished / "mine.py").write_text("def broken(samples, rate):\n    raise OverflowError('too loud')\n")
    tasks = {"emotion": {"target": "emotion"}, "bad": {"target": "emotion", "features": "mine:broken"}}
    write_config(finished, tasks)
    (finished / "results/emotion/predictions.csv").unlink()
    done = paraboost("run", cwd=finished, check=False)
    assert errors(done)[0].startswith("error: extract_features") and "too loud" in done.stderr
    assert (finished / "results/emotion/predictions.csv").exists()
    assert set(pd.read_csv(finished / "results/scores.csv").task) == {"emotion"}
    assert json.loads((finished / "results/run.json").read_text())["failed_tasks"] == ["bad"]


def test_jobs_die_with_a_killed_run_and_the_same_command_finishes(finished):
    before = result_bytes(finished / "results")
    write_config(finished, {"emotion": {"target": "emotion", "iterations": 10**6, "models": 2}})
    with started(finished) as run:
        wait_for(lambda: jobs_of(run, "train"))
        assert "another run is using" in paraboost("run", cwd=finished, check=False).stderr
        run.kill()
        run.wait()
        wait_for(lambda: not jobs_of(run), seconds=5)
    assert result_bytes(finished / "results") == before
    write_config(finished)
    assert "train" in rules_run(finished)
    assert result_bytes(finished / "results") == before


@pytest.mark.parametrize("fault", ["interrupted", "out of memory"])
def test_an_interruption_or_a_killed_job_is_one_line(finished, fault):
    write_config(finished, {"emotion": {"target": "emotion", "iterations": 10**6, "models": 2}})
    with started(finished) as run:
        (job,) = wait_for(lambda: jobs_of(run, "train"))
        time.sleep(1)
        os.killpg(run.pid, signal.SIGINT) if fault == "interrupted" else os.kill(job, signal.SIGKILL)
        told = run.stderr.read()
    lines = errors(subprocess.CompletedProcess([], run.returncode, "", told))
    assert len(lines) == 1, lines
    assert ("Interrupted" if fault == "interrupted" else "lack of memory") in lines[0]


def test_looking_at_the_workflow_leaves_no_results(tiny):
    config = ["--configfile", write_config(tiny)]
    assert "predict_test" in snakemake("--list-rules", *config, cwd=tiny)
    assert "system: compare-stump" in snakemake("--dag", *config, cwd=tiny)
    assert "select_systems" in snakemake("--dry-run", *config, cwd=tiny)
    snakemake("--lint", *config, cwd=tiny)
    assert not (tiny / "results").exists()


def test_plain_snakemake_makes_any_one_published_file(finished):
    write_config(finished, {"emotion": {"target": "emotion"}, "other": {"target": "diagnosis"}})
    (finished / "results").symlink_to((finished / "results").rename(finished.parent / "scratch"))  # as on a cluster
    for name in ("emotion/predictions.csv", "emotion/systems/compare-svm/predictions.csv"):
        before = (finished / "results" / name).read_bytes()
        (finished / "results" / name).unlink()
        snakemake("--cores", "2", "--configfile", "config.yaml", "--", f"results/{name}", cwd=finished)
        assert (finished / "results" / name).read_bytes() == before
    assert not (finished / "results/other").exists()


def test_a_sampler_is_added_in_one_line(finished, edited_checkout):
    line = 'SAMPLERS = {\n    "half": Sampler("by halving", lambda counts: counts // 2),'
    environment = edited_checkout("learners/samplers.py", lambda text: text.replace("SAMPLERS = {", line))
    write_config(finished, {"emotion": {"target": "emotion", "learners": "svm", "resample": "half"}})
    paraboost("run", cwd=finished, env=environment)
    assert pd.read_csv(finished / "results/emotion/tables/resampling.csv").half.tolist() == [6, 6, 6]
    assert "by halving" in (finished / "results/report.html").read_text()


@pytest.mark.slow
def test_plain_snakemake_does_the_same_and_writes_its_own_report(tiny):
    config = write_config(tiny)
    snakemake("--cores", "all", "--configfile", config, cwd=tiny)
    assert_equals_a_fresh_run(tiny)
    snakemake("--configfile", config, "--report", tiny / "workflow.html", cwd=tiny)
    assert "extract_features" in (tiny / "workflow.html").read_text()


@pytest.mark.slow
def test_each_kind_of_change_ends_as_a_fresh_run_would(finished):
    edit_table(finished, lambda row: row.update(emotion="glad") if row["file"] == "audio/0_0.wav" else None)
    write_config(finished, {"emotion": {"target": "emotion"}, "second": {"target": "diagnosis", "learners": "svm"}})
    assert "extract_features" not in rules_run(finished)
    assert_equals_a_fresh_run(finished)

    shutil.rmtree(finished / "results/.paraboost/.snakemake")
    write_config(finished, ONE_SYSTEM)
    assert "train" not in rules_run(finished)
    assert not [*finished.glob("results/second"), *finished.glob("results/.paraboost/*/second")]
    assert "stump" not in (finished / "results/scores.csv").read_text()
    assert_equals_a_fresh_run(finished)

    (finished / "results/scores.csv").unlink()
    assert rules_run(finished) == {"report"}
    shutil.rmtree(finished / "results/.paraboost/features")
    write_config(finished, ONE_SYSTEM, seed=1)
    assert "extract_features" in rules_run(finished)
    shutil.rmtree(finished / "results/.paraboost")
    edit_table(finished, lambda row: row["file"] != "audio/1_1.wav")
    rules_run(finished)
    assert_equals_a_fresh_run(finished)


@pytest.mark.slow
def test_a_store_is_removed_once_other_code_has_made_its_features_again(finished, edited_checkout):
    before = set(finished.glob("results/.paraboost/features/compare*"))
    paraboost("run", cwd=finished, env=edited_checkout("features/compare.py"))
    after = set(finished.glob("results/.paraboost/features/compare*"))
    assert len(before) == len(after) == 1 and before != after


@pytest.mark.slow
def test_every_learner_gives_the_same_bytes_on_any_number_of_threads(tiny):
    learners = ["stump", "product", "tree", "svm", "logistic", "ridge", "gbdt", "dnn"]
    task = {"target": "emotion", "features": "mfcc", "resample": "smote", "learners": learners, "fusion": True}
    write_config(tiny, {"t": task | {"folds": 3, "options": {"dnn": {"epochs": 2}}}})
    for threads in (1, 3):
        forced = [f"{rule}={threads}" for rule in ("extract_features", "resample", "train", "predict_test")]
        paraboost("run", "--results", threads, "--cores", threads, "--", "--set-threads", *forced, cwd=tiny)
    assert result_bytes(tiny / "1") == result_bytes(tiny / "3")


@pytest.mark.slow
@pytest.mark.parametrize("with_jobs", [True, False])
def test_after_kill_9_at_each_stage_the_same_command_finishes(tiny, with_jobs):
    write_config(tiny)
    for rule in ("extract_features", "train", "predict_test", "report_task", "publish_task", "report"):
        with started(tiny) as run:
            if any(f"] {rule}:" in line for line in run.stderr):
                time.sleep(0.1)
                (os.killpg if with_jobs else os.kill)(run.pid, signal.SIGKILL)
    rules_run(tiny)
    assert_equals_a_fresh_run(tiny)


@pytest.mark.slow
@pytest.mark.parametrize("largest_file", [1000, 30_000, 200_000])
def test_after_writes_fail_the_same_command_finishes(tiny, largest_file):
    write_config(tiny)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    (line,) = errors(paraboost("run", cwd=tiny, check=False, preexec_fn=fill_the_disk))
    assert "free space" in line
    assert not (tiny / "results/scores.csv").exists()
    rules_run(tiny)
    assert_equals_a_fresh_run(tiny)
