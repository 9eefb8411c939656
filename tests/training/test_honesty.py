"""No test label may reach a choice."""

import numpy as np
import pandas as pd
import pytest
from experiments import edit_table, predicted, read_rows, read_table, run_workflow, write_config, write_table

from paraboost.stats.metrics import uar

SAMPLERS = ["under", "over", "centroids", "smote"]
TASKS = {
    "emotion": {
        "target": "emotion",
        "fusion": True,
        "systems": [{"learners": ["stump", "logistic"], "normalise": "speaker"}, {"top_k": 20, "resample": "smote"}],
    },
    "score": {"target": "score", "threshold": 0, "learners": "ridge", "covariates": "emotion_code"},
    "screen": {"target": "typicality", "learners": "svm", "positive": "no", "sensitivity": 0.8},
    "diagnosis": {"target": ["typicality", "diagnosis"], "learners": "svm"},
    "hiss": {"target": "events", "learners": "stump"},
}


def test_changing_or_hiding_test_labels_changes_no_prediction(tiny):
    edit_table(tiny, lambda row: row.update(emotion_code=row["emotion"]))
    config = write_config(tiny, TASKS)
    before = predicted(config, *TASKS)

    def scramble(row):
        if row["partition"] == "test":
            row.update(
                emotion="?" if row["speaker"] == "06" else "calm", score="99", typicality="no", diagnosis="hoarse"
            )

    edit_table(tiny, scramble)
    write_table(tiny / "events.csv", [row for row in read_rows(tiny / "events.csv") if row["file"] < "audio/6"])
    for old, new in zip(before, predicted(config, *TASKS), strict=True):
        assert old.selection == new.selection
        for system in old.names:
            one, other = (scores.answers(system, "test") for scores in (old, new))
            assert not np.array_equal(one.truth, other.truth)
            for part in ("predicted", "probabilities", "values", "bounds"):
                np.testing.assert_array_equal(getattr(one, part), getattr(other, part))


def test_with_no_test_labels_predictions_are_still_written(tiny):
    edit_table(tiny, lambda row: row.update(emotion="") if row["partition"] == "test" else None)
    run_workflow(write_config(tiny, {"emotion": {"target": "emotion", "learners": "svm"}}))
    predictions = read_table(tiny / "results/emotion/predictions.csv")
    assert (len(predictions), predictions.truth.count(), predictions.prediction.count()) == (18, 0, 18)
    assert set(pd.read_csv(tiny / "results/scores.csv").partition) == {"dev"}


def test_a_class_that_only_test_holds_shifts_no_label(tiny):
    config = write_config(tiny, {"emotion": {"target": "emotion", "learners": "svm"}})
    (before,) = predicted(config, "emotion")
    edit_table(tiny, lambda row: row.update(emotion="angry") if row["file"] == "audio/7_0.wav" else None)
    (after,) = predicted(config, "emotion")
    assert after.classes == ["angry", *before.classes]
    for system in before.names:
        old, new = (scores.answers(system, "test").probabilities for scores in (before, after))
        np.testing.assert_allclose(new[:, 1:], old, rtol=1e-6)


@pytest.mark.slow
def test_shuffled_labels_on_real_features_score_at_chance(corpora, tmp_path):
    rows, rng = read_rows(corpora / "emodb/clips.csv")[::3], np.random.default_rng(0)
    grids = [{"resample": ["none", *SAMPLERS], "learners": "svm"}, {"top_k": 30, "learners": "svm"}]
    tasks = {f"noise{shuffle}": {"target": f"noise{shuffle}", "folds": 2, "systems": grids} for shuffle in range(6)}
    for name in tasks:
        labels = rng.permutation(["rare"] * (len(rows) // 4) + ["common"] * (len(rows) - len(rows) // 4))
        rows = [row | {name: label} for row, label in zip(rows, labels, strict=True)]
    write_table(tmp_path / "clips.csv", rows)
    config = write_config(tmp_path, tasks, {"audio": str(corpora / "emodb"), "events": None})

    def mean_over_folds(answers):
        return np.mean([uar(fold.truth, fold.predicted) for fold in answers.grouped(answers.splits).values()])

    uars = [
        [mean_over_folds(task.answers(system, "test")) for system in task.names] for task in predicted(config, *tasks)
    ]
    assert np.mean(uars, axis=0) == pytest.approx(0.5, abs=0.05)  # a mean's standard error is 0.018
