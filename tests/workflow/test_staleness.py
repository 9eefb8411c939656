"""Which jobs Snakemake's dry run calls for after each change. test_reruns.py checks the results against fresh runs."""

import os
import re
from pathlib import Path

import pytest
from experiments import edit_table, paraboost, read_rows, write_clip, write_config, write_table

from paraboost.config.reading import ROOT
from paraboost.core.fingerprint import PACKAGE
from paraboost.workflow.project import Project
from paraboost.workflow.settings import TRAINING_CODE

REPORT = {"report_task", "publish_task", "report"}
SELECTION = {"select_systems", "predictions", "score", "export_model", "feature_usage"} | REPORT
TRAINING = {"train", "vote", "predict_test"} | SELECTION
EVERYTHING = {"extract_features", "measure_recordings"} | TRAINING
BOTH = {"compare-stump", "compare-svm"}
slow = pytest.mark.slow


def dry_run(folder, **options):
    """The rules that would run, and the systems that would be trained."""
    done = paraboost("run", "--", "--dry-run", "--printshellcmds", cwd=folder, **options)
    told = done.stdout + done.stderr
    rules = set(re.findall(r"^(\w+) +\d+$", told, re.MULTILINE)) - {"all", "total"}
    return rules, set(re.findall(r"rules\.train .*/systems/(\S+)\.json", told))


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
        (lambda folder: (folder / "audio/0_0.wav").touch(), set()),  # and the copy is a folder that has moved
        (replace_recording, EVERYTHING),
        (change_first_row(emotion="glad"), TRAINING),
        pytest.param(add_recording, EVERYTHING, marks=slow),
        pytest.param(
            lambda folder: edit_table(folder, lambda row: row["file"] != "audio/0_0.wav"), EVERYTHING, marks=slow
        ),
        pytest.param(change_first_row(speaker="01"), TRAINING, marks=slow),
        pytest.param(change_first_row(diagnosis="hoarse"), {"report"}, marks=slow),
    ],
)
def test_a_change_to_the_corpus(finished, change, expected):
    change(finished)
    assert dry_run(finished)[0] == expected


@pytest.mark.parametrize(
    ("keys", "expected", "systems"),
    [
        ({"learners": ["stump", "svm", "logistic"]}, TRAINING, {"compare-logistic"}),
        ({"learners": ["svm"]}, SELECTION, set()),
        ({"iterations": 300}, TRAINING, {"compare-stump"}),
        ({"choose": "best"}, TRAINING, BOTH),
        ({"groups": "diagnosis"}, SELECTION, set()),
        pytest.param(
            {"resample": "under"}, {"resample"} | TRAINING, {"compare-under-stump", "compare-under-svm"}, marks=slow
        ),
        pytest.param({"prepare": "none"}, {"extract_features"} | TRAINING, BOTH, marks=slow),
        pytest.param({"fusion": True}, SELECTION, set(), marks=slow),
        pytest.param({"select": "best"}, SELECTION, set(), marks=slow),
    ],
)
def test_a_change_to_a_task(finished, keys, expected, systems):
    write_config(finished, {"emotion": {"target": "emotion"} | keys})
    assert dry_run(finished) == (expected, systems)


def test_a_new_task_shares_the_features_and_leaves_the_old_task_alone(finished):
    write_config(finished, {"emotion": {"target": "emotion"}, "other": {"target": "diagnosis"}})
    done = paraboost("run", "--", "--dry-run", cwd=finished)
    assert set(re.findall(r"^Job \d+: (\w+)", done.stdout + done.stderr, re.MULTILINE)) == {"other", "report"}


def test_reordering_the_tasks_outdates_the_page_alone(tiny):
    tasks = {"emotion": {"target": "emotion"}, "other": {"target": "diagnosis"}}
    first, second = (
        Project(write_config(tiny, {name: tasks[name] for name in order}), {}).settings.layout
        for order in (tasks, reversed(tasks))
    )
    assert first.published == second.published
    assert first.digest != second.digest


@pytest.mark.parametrize(
    ("module", "expected", "systems"),
    [
        ("features/compare.py", EVERYTHING, BOTH),
        ("features/compare_sets.py", EVERYTHING, BOTH),
        ("learners/svm.py", {"measure_recordings"} | TRAINING, BOTH),
        ("report/templates/page.css", SELECTION, set()),
    ],
)
def test_an_edited_module_reruns_the_rules_that_its_folder_serves(finished, edited_checkout, module, expected, systems):
    assert dry_run(finished, env=edited_checkout(module)) == (expected, systems)


def test_an_edit_to_the_reading_of_tables_extracts_and_trains_nothing(finished, edited_checkout):
    rules, _ = dry_run(finished, env=edited_checkout("ingest/formats/delimited.py"))
    assert rules.isdisjoint({"extract_features", "train"})


def test_an_upgraded_library_reruns_everything(finished, tmp_path):
    (tmp_path / "numpy-99.dist-info").mkdir()
    (tmp_path / "numpy-99.dist-info/METADATA").write_text("Name: numpy\nVersion: 99.0.0\n")
    path = os.pathsep.join([str(tmp_path), str(ROOT / "src")])
    assert dry_run(finished, env=os.environ | {"PYTHONPATH": path})[0] == EVERYTHING


def test_a_dry_run_changes_nothing_that_a_later_run_would_notice(finished):
    before = {path: path.stat().st_mtime_ns for path in finished.glob("results/.paraboost/settings/**/*")}
    write_config(finished, seed=1)
    assert dry_run(finished)[0] == TRAINING
    assert {path: path.stat().st_mtime_ns for path in finished.glob("results/.paraboost/settings/**/*")} == before


LISTING_MODULES = """
import os, sys
leave = os._exit

def list_and_leave(status):
    with open(os.environ["MODULE_LIST"], "a") as stream:
        for name, module in list(sys.modules.items()):
            if name.startswith("paraboost."):
                print(sys.modules["__main__"].__spec__.name.rpartition(".")[2], module.__file__, file=stream)
    leave(status)

os._exit = list_and_leave
"""


def test_every_module_that_a_job_loads_is_in_its_digest(tiny, tmp_path):
    """The rules after these depend on the whole package, and a store of features has a test of its own."""
    (tmp_path / "sitecustomize.py").write_text(LISTING_MODULES)
    grids = [{"learners": ["stump", "svm", "logistic"], "augment": 1}, {"resample": "smote", "top_k": 5}]
    task = {"target": "emotion", "features": "egemaps", "normalise": "corpus", "robustness": True, "systems": grids}
    write_config(tiny, {"t": task})
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "MODULE_LIST": str(tmp_path / "loaded")}
    paraboost("run", "--", "--until", "predictions", "measure_recordings", cwd=tiny, env=environment)

    loaded = [line.split(" ", 1) for line in (tmp_path / "loaded").read_text().splitlines()]
    rules = {"measure_recordings", "resample", "train", "vote", "predict_test"}
    assert rules <= {rule for rule, _ in loaded}
    files = {Path(file) for rule, file in loaded if rule in rules}
    digested = [PACKAGE / folder for folder in TRAINING_CODE]
    missed = {file.relative_to(PACKAGE) for file in files if not any(map(file.is_relative_to, digested))}
    assert missed == {Path("workflow/__init__.py")}  # which is digested on the way to `workflow/rules`
