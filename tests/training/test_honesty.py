"""No test label may reach a choice."""

import shutil

import numpy as np
import pandas as pd
import pytest
from experiments import edit_table, read_rows, read_table, run_here, write_config, write_table

from paraboost.core.files import read_record
from paraboost.evaluation.metrics import uar
from paraboost.training.gather import gather

SAMPLERS = ["under", "over", "centroids", "smote"]
UP_TO_TEST = {"check_corpus", "extract_features", "resample", "train", "vote", "select_system", "predict_test"}
TASKS = {
    "emotion": {
        "target": "emotion",
        "fusion": True,
        "systems": [{"learners": ["stump", "logistic"], "normalise": "speaker"}, {"top_k": 20, "resample": "smote"}],
    },
    "score": {"target": "score", "threshold": 0, "learners": "stump"},
    "diagnosis": {"target": ["typicality", "diagnosis"], "learners": "svm"},
    "hiss": {"target": "events", "learners": "stump"},
}


def outcomes(config):
    """Each task's outcome, without the time that drawing its report takes."""
    plan = run_here(config, UP_TO_TEST)

    def read(paths):
        return read_record(f"{plan.work}/{paths}") if isinstance(paths, str) else [read(path) for path in paths]

    for job in plan.jobs.values():
        if job.rule == "report_task":
            task, about, selection, draws, tests = (
                read(job.inputs[name]) for name in ("task", "description", "selection", "draws", "tests")
            )
            drawn = [[pair[0] for pair in split] for split in zip(*draws, strict=True)]
            yield gather(task, about, selection, drawn, list(zip(*tests, strict=True)))


def test_changing_or_hiding_test_labels_changes_no_prediction(tiny):
    config = write_config(tiny, TASKS)
    before = list(outcomes(config))

    def scramble(row):
        if row["partition"] == "test":
            row.update(
                emotion="?" if row["speaker"] == "06" else "calm", score="99", typicality="no", diagnosis="hoarse"
            )

    edit_table(tiny, scramble)
    write_table(tiny / "events.csv", [row for row in read_rows(tiny / "events.csv") if row["file"] < "audio/6"])
    for old, new in zip(before, outcomes(config), strict=True):
        assert old.selected == new.selected
        for one, other in zip(old.systems, new.systems, strict=True):
            assert not np.array_equal(one.splits[0].test.truth, other.splits[0].test.truth)
            np.testing.assert_array_equal(one.splits[0].test.probabilities, other.splits[0].test.probabilities)
            np.testing.assert_array_equal(one.splits[0].test.values, other.splits[0].test.values)


def test_with_no_test_labels_predictions_are_still_written(tiny):
    edit_table(tiny, lambda row: row.update(emotion="") if row["partition"] == "test" else None)
    run_here(write_config(tiny, {"emotion": {"target": "emotion", "learners": "svm"}}))
    predictions = read_table(tiny / "results/emotion/predictions.csv")
    assert (len(predictions), predictions.truth.count(), predictions.prediction.count()) == (18, 0, 18)
    assert set(pd.read_csv(tiny / "results/scores.csv").partition) == {"dev"}


def test_a_class_that_only_test_holds_shifts_no_label(tiny):
    config = write_config(tiny, {"emotion": {"target": "emotion"}})
    (before,) = outcomes(config)
    edit_table(tiny, lambda row: row.update(emotion="angry") if row["file"] == "audio/7_0.wav" else None)
    (after,) = outcomes(config)
    assert after.classes == ["angry", *before.classes]
    for old, new in zip(before.systems, after.systems, strict=True):
        np.testing.assert_allclose(new.splits[0].test.probabilities[:, 1:], old.splits[0].test.probabilities)


def test_shuffled_labels_on_real_features_score_at_chance(corpora, tmp_path):
    rows = read_rows(corpora / "emodb/clips.csv")[::3]
    grids = [{"resample": ["none", *SAMPLERS], "learners": "svm"}, {"top_k": 30, "learners": "svm"}]
    rng, scores = np.random.default_rng(0), []
    for shuffle in range(6):
        labels = rng.permutation(["rare"] * (len(rows) // 4) + ["common"] * (len(rows) - len(rows) // 4))
        shuffled = [
            {"file": row["file"], "speaker": row["speaker"], "label": label}
            for row, label in zip(rows, labels, strict=True)
        ]
        write_table(tmp_path / "clips.csv", shuffled)
        task = {"target": "label", "folds": 2, "systems": grids}
        corpus = {"audio": str(corpora / "emodb"), "events": None}
        (outcome,) = outcomes(write_config(tmp_path, {"noise": task}, corpus, seed=shuffle))
        tests = [[split.test for split in system.splits] for system in outcome.systems]
        scores.append([np.mean([uar(t.truth, t.probabilities.argmax(axis=1)) for t in own]) for own in tests])
    assert np.mean(scores, axis=0) == pytest.approx(0.5, abs=0.05)  # a mean's standard error is 0.018
    shutil.rmtree(tmp_path / "results")
