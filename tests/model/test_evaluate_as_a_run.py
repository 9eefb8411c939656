"""`evaluate` on a model says of a table all that a run with that table as `test_on` says."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from experiments import NOISES, PITCHES, edit_table, read_rows, write_clip, write_table
from experiments import paraboost as command
from saved_models import SMALL

import paraboost

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PATIENTS = {"target": "group", "unit": "speaker", "positive": "ill", "sensitivity": 0.9, "covariates": ["age", "sex"]}
TASKS = {
    "classes": {"target": "emotion", "learners": ["stump", "svm"], "groups": "sex", "robustness": True},
    "patients": PATIENTS | {"learners": ["logistic", "svm"], "groups": ["sex", "age"]},
    "two_steps": {"target": ["typicality", "diagnosis"], "learners": "svm", "normalise": "corpus"},
    "number": {"target": "score", "learners": ["ridge", "svm"], "prepare": "none", "covariates": "age"},
    "events": {"target": "events", "features": "mfcc", "learners": "stump", "models": 1},
}


def write_other_clinic(folder):
    """Its patients are younger than its controls, where at home they are older. One clip has no labels."""
    random, rows, events = np.random.default_rng(1), [], []
    for at in range(16 * 4):
        speaker, name, hiss = at // 4, f"away/{at}.wav", at % 2 == 0
        emotion, diagnosis, score = random.choice(list(PITCHES)), random.choice(list(NOISES)), random.uniform(-5, 5)
        write_clip(folder / name, PITCHES[emotion] + 10, NOISES[diagnosis], 0.1 * 1.2**score, hiss, 1000 + at)
        labels = {"emotion": emotion, "typicality": "yes" if diagnosis == "none" else "no", "diagnosis": diagnosis}
        labels |= {"score": score, "group": ["ill", "well"][speaker % 2]}
        details = {"speaker": f"p{speaker}", "age": 40 + 20 * (speaker % 2) + speaker, "sex": "fm"[speaker // 2 % 2]}
        rows.append({"file": name} | details | (dict.fromkeys(labels, "") if at == 5 else labels))
        events += [{"file": name, "start": 0.15, "end": 0.25, "label": "hiss"}] * hiss
    write_table(folder / "away.csv", rows)
    write_table(folder / "away-events.csv", events)


def run(folder, corpora, tasks):
    (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": corpora, "tasks": tasks}))
    command("run", "--cores", 1, cwd=folder)


@pytest.fixture
def two_clinics(tiny):
    def add_details(row):
        speaker = int(row["speaker"])
        row.update(group=["ill", "well"][speaker % 2], age=70 - 25 * (speaker % 2) - speaker)
        row.update(sex="fm"[speaker // 2 % 2], partition="dev" if speaker > 5 else "train")

    edit_table(tiny, add_details)
    write_other_clinic(tiny)
    corpora = {
        "home": {"table": "clips.csv", "events": "events.csv"},
        "away": {"table": "away.csv", "events": "away-events.csv"},
    }
    run(tiny, corpora, {name: SMALL | {"corpus": "home", "test_on": "away"} | task for name, task in TASKS.items()})
    return tiny


def assert_says_the_same(results, task, evaluation):
    """Returns the verdict."""
    (again,) = (path.parent for path in evaluation.glob("*/verdict.json"))
    said = json.loads((results / task / "verdict.json").read_bytes())
    assert json.loads((again / "verdict.json").read_bytes()) == said

    found = pd.read_csv(evaluation / "scores.csv").drop(columns="task")
    scores = pd.read_csv(results / "scores.csv").query("task == @task and partition == 'test'").drop(columns="task")
    assert set(found.system) == {name for name in scores.system if name.endswith("svm") or "-" not in name}
    expected = scores.set_index(["system", "metric"]).loc[pd.MultiIndex.from_frame(found[["system", "metric"]])]
    assert len(expected) == scores.system.isin(found.system).sum()
    pd.testing.assert_frame_equal(found.set_index(["system", "metric"]), expected, check_dtype=False, atol=1e-5)
    for name in ("robustness.csv", "shortcuts.csv", "tables/groups.csv"):
        if (results / task / name).exists():
            pd.testing.assert_frame_equal(pd.read_csv(again / name), pd.read_csv(results / task / name), atol=1e-5)
    return said


def test_the_scores_the_verdict_and_the_weaknesses_are_the_runs(two_clinics, tmp_path):
    results, config, said = two_clinics / "results", two_clinics / "config.yaml", {}
    for task in TASKS:
        paraboost.evaluate(results / task / "model.paraboost", config, corpus="away", output=tmp_path / task)
        said[task] = assert_says_the_same(results, task, tmp_path / task)
    assert "operating_point" in {weakness["kind"] for weakness in said["patients"]["weaknesses"]}
    assert said["patients"]["tone"] != "good"


@pytest.mark.slow
def test_and_so_they_are_for_real_patients(corpora, tmp_path):
    """Men are learnt from and women tested, so the threshold that was set for the men need not hold."""
    rows = read_rows(corpora / "svd/clips.csv")
    tested = {row["speaker"] for row in rows if row["sex"].startswith("f") and row["speaker"][-1] < "7"}
    for name in ("home", "away"):
        chosen = [row | {"partition": ""} for row in rows if (row["speaker"] in tested) == (name == "away")]
        write_table(tmp_path / f"{name}.csv", chosen)
    tables = {name: {"table": f"{name}.csv", "audio": str(corpora / "svd")} for name in ("home", "away")}
    task = PATIENTS | {"target": "typicality", "positive": "pathological", "groups": ["age", "diagnosis"]}
    run(tmp_path, tables, {"t": task | {"corpus": "home", "test_on": "away", "features": "egemaps"}})
    arguments = ["results/t/model.paraboost", "away.csv", "--audio", corpora / "svd"]
    printed = command("evaluate", *arguments, cwd=tmp_path).stdout
    assert assert_says_the_same(tmp_path / "results", "t", tmp_path / "evaluation")["verdict"] in printed
