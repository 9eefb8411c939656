"""Which jobs each change calls for. test_reruns.py checks the same through Snakemake, against fresh runs."""

import os
import shutil

import pytest
from experiments import edit_table, planned, read_rows, write_clip, write_config, write_table

from paraboost.core import fingerprint

TASK = {"target": "emotion", "learners": ["stump", "svm"]}
SELECTION = {"select_system", "export_model", "feature_usage", "report_task", "report"}
TRAINING = {"train", "vote", "predict_test"} | SELECTION
EVERYTHING = {"extract_features", "resample"} | TRAINING


def new_jobs(folder, change, tasks=None, **settings):
    before = planned(write_config(folder, {"t": TASK})).jobs
    folder = change() or folder
    after = planned(write_config(folder, tasks or {"t": TASK}, **settings)).jobs
    # A check is rerun only on behalf of a shard that is.
    return [job for name, job in after.items() if name not in before and job.rule != "check_corpus"]


def rules(jobs):
    return {job.rule for job in jobs}


def replace_recording(folder):
    path = folder / "audio/0_0.wav"
    old = path.stat()
    write_clip(path, seed=999)
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))  # the same size and date


def add_recording(folder):
    write_clip(folder / "audio/new.wav", seed=998)
    rows = read_rows(folder / "clips.csv")
    write_table(folder / "clips.csv", [*rows, rows[0] | {"file": "audio/new.wav"}])


def change_first_row(**cells):
    return lambda folder: edit_table(folder, lambda row: row.update(cells) if row["file"] == "audio/0_0.wav" else None)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda folder: None, set()),
        (lambda folder: (folder / "audio/0_0.wav").touch(), set()),
        (lambda folder: folder.rename(folder.with_name("moved")), {"report"}),
        (replace_recording, EVERYTHING),
        (add_recording, EVERYTHING),
        (lambda folder: edit_table(folder, lambda row: row["file"] != "audio/0_0.wav"), EVERYTHING),
        (change_first_row(emotion="glad"), {"resample"} | TRAINING),
        (change_first_row(speaker="01"), {"resample"} | TRAINING),
        (change_first_row(speaker="07", partition="test"), {"resample"} | TRAINING),
        (change_first_row(diagnosis="hoarse"), {"report"}),
    ],
)
def test_a_change_to_the_corpus(tiny, change, expected):
    assert rules(new_jobs(tiny, lambda: change(tiny))) == expected


@pytest.mark.parametrize(
    ("keys", "expected", "trained"),
    [
        ({"learners": ["stump", "svm", "logistic"]}, TRAINING, {"logistic"}),
        ({"learners": ["svm"]}, SELECTION, set()),
        ({"iterations": 300}, TRAINING, {"stump"}),
        ({"options": {"svm": {"c": 1}}}, TRAINING, {"svm"}),
        ({"resample": "under"}, {"resample"} | TRAINING, {"stump", "svm"}),
        ({"features": "compare13"}, {"extract_features"} | TRAINING, {"stump", "svm"}),
        ({"choose": "best"}, TRAINING - {"train"}, set()),
        ({"fusion": True}, SELECTION, set()),
        ({"groups": "diagnosis"}, {"report_task", "report"}, set()),
    ],
)
def test_a_change_to_a_task(tiny, keys, expected, trained):
    jobs = new_jobs(tiny, lambda: None, {"t": TASK | keys})
    assert rules(jobs) == expected
    assert {job.settings["system"].learner for job in jobs if job.rule == "train"} == trained


def test_a_new_task_shares_the_features_and_leaves_the_old_task_alone(tiny):
    jobs = new_jobs(tiny, lambda: None, {"t": TASK, "other": {"target": "diagnosis"}})
    assert rules(jobs) == {"resample"} | TRAINING
    assert {job.wildcards.get("task") for job in jobs} == {"other", None}


def test_the_seed_and_the_rate_count(tiny):
    assert rules(new_jobs(tiny, lambda: None, seed=1)) == {"resample"} | TRAINING
    assert rules(new_jobs(tiny, lambda: None, corpus={"rate": 8000})) == {"extract_features"} | TRAINING


@pytest.fixture
def edit_module(tmp_path, monkeypatch):
    """Edits a copy of the source, which the digests then read."""
    copy = shutil.copytree(fingerprint._SOURCE_ROOT / "paraboost", tmp_path / "src/paraboost")
    monkeypatch.setattr(fingerprint, "_SOURCE_ROOT", copy.parent)

    def forget():
        for cached in (fingerprint._source, fingerprint._imports, fingerprint.code_digest):
            cached.cache_clear()

    def edit(module):
        (copy / module).write_text((copy / module).read_text() + "# edited\n")
        forget()

    yield edit
    forget()


@pytest.mark.parametrize(
    ("module", "expected", "trained"),
    [
        ("features/compare.py", {"extract_features"} | TRAINING, {"stump", "svm"}),
        ("learners/svm.py", TRAINING, {"svm"}),
        ("learners/boosted.py", TRAINING, {"stump"}),
        ("training/curves.py", TRAINING - {"train"}, set()),
        ("report/page.py", {"report", "report_task"}, set()),
        ("learners/dnn.py", set(), set()),
    ],
)
def test_an_edited_module_reruns_the_rules_that_import_it(tiny, edit_module, module, expected, trained):
    jobs = new_jobs(tiny, lambda: edit_module(module))
    assert rules(jobs) == expected
    assert {job.settings["system"].learner for job in jobs if job.rule == "train"} == trained


def test_an_upgraded_library_reruns_everything(tiny, monkeypatch):
    assert (
        rules(new_jobs(tiny, lambda: monkeypatch.setattr("importlib.metadata.version", lambda name: "99")))
        == EVERYTHING
    )
