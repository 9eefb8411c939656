"""The exported model, run on the test audio, gives predictions.csv."""

import numpy as np
import pandas as pd
import pytest
from experiments import paraboost as command
from experiments import read_rows, read_table, run_here, write_clip, write_config, write_table

import paraboost
from paraboost.learners.table import LEARNERS

KINDS = {
    "classes": {"target": "emotion"},
    "two_steps": {"target": ["typicality", "diagnosis"]},
    "numeric": {"target": "score", "threshold": 0},
    "frames": {"target": "events", "context": 1},
}
SMALL = {"options": {"dnn": {"widths": [16], "epochs": 5}, "gbdt": {"stages": 5}}}
QUICK_PAIRS = {
    ("classes", "product"),
    ("classes", "gbdt"),
    ("two_steps", "tree"),
    ("two_steps", "logistic"),
    ("numeric", "svm"),
    ("frames", "dnn"),
    ("frames", "stump"),
}
CASES = [
    pytest.param(
        task | {"learners": learner},
        id=f"{kind}-{learner}",
        marks=[pytest.mark.slow] * ((kind, learner) not in QUICK_PAIRS),
    )
    for kind, task in KINDS.items()
    for learner in LEARNERS
] + [
    pytest.param({"target": "emotion", "features": "mfcc", "context": 2, "top_k": 9, "resample": "under"}, id="mfcc"),
    pytest.param({"target": "emotion", "normalise": "speaker", "resample": "centroids"}, id="speaker"),
]


def table_of_test_clips(folder):
    write_table(folder / "new.csv", [row for row in read_rows(folder / "clips.csv") if row["partition"] == "test"])
    return folder / "new.csv"


def assert_reproduces(folder, sources):
    model, expected = (
        paraboost.load(folder / "results/t/model.paraboost"),
        read_table(folder / "results/t/predictions.csv"),
    )
    found = model.predict(sources, frames=model.kind == "frames")
    assert {"file", "prediction", *model.classes} <= set(found)
    pd.testing.assert_frame_equal(found, expected[found.columns], check_dtype=False, atol=1e-4)
    assert (found[model.classes].idxmax(axis=1) == found.prediction).all()
    return model


@pytest.mark.parametrize("task", CASES)
def test_the_export_reproduces_the_test_predictions(tiny, task):
    run_here(write_config(tiny, {"t": task | SMALL}))
    model = assert_reproduces(tiny, table_of_test_clips(tiny))
    if model.kind == "frames":
        events, expected = model.predict(tiny / "new.csv"), pd.read_csv(tiny / "results/t/events.csv")
        assert events[["file", "start", "end", "prediction"]].values.tolist() == expected.values.tolist()


def test_a_fusion_of_two_feature_sets_exports_whole(tiny, monkeypatch):
    from paraboost.training.select import Selection

    scores = Selection._scores
    monkeypatch.setattr(Selection, "_scores", lambda self: scores(self) + np.array([[0], [0], [1]]))
    run_here(
        write_config(
            tiny, {"t": {"target": "emotion", "features": ["compare", "mfcc"], "learners": "svm", "fusion": True}}
        )
    )
    assert len(assert_reproduces(tiny, table_of_test_clips(tiny)).members) == 2


def test_a_model_of_feature_files_predicts_from_such_files(tiny):
    command("extract", "clips.csv", "-o", "all.arff", cwd=tiny)
    command("extract", table_of_test_clips(tiny), "-o", "new.parquet", cwd=tiny)
    run_here(write_config(tiny, {"t": {"target": "emotion", "learners": "svm"}}, {"feature_files": "all.arff"}))
    model = assert_reproduces(tiny, tiny / "new.parquet")
    with pytest.raises(paraboost.ParaboostError, match="learnt from feature files"):
        model.predict(tiny / "audio/0_0.wav")


def test_segments_work_from_the_table_to_the_prediction(tiny):
    rows = read_rows(tiny / "clips.csv")
    write_table(tiny / "clips.csv", [row | {"start": at, "end": at + 0.2} for row in rows for at in (0, 0.2)])
    run_here(write_config(tiny, {"t": {"target": "emotion", "learners": "svm"}}))
    assert_reproduces(tiny, table_of_test_clips(tiny))
    assert read_table(tiny / "results/t/predictions.csv").start.tolist() == [0, 0.2] * 18


def test_with_folds_every_clip_is_tested_once_and_the_export_learns_from_all(tiny):
    run_here(
        write_config(tiny, {"t": {"target": "emotion", "learners": "svm", "folds": 3, "options": {"svm": {"c": 1}}}})
    )
    predictions = read_table(tiny / "results/t/predictions.csv")
    assert sorted(predictions.file) == sorted(row["file"] for row in read_rows(tiny / "clips.csv"))
    assert predictions.groupby("speaker").split.nunique().max() == 1
    assert (predictions.truth != predictions.prediction).any()
    fitted = paraboost.load(tiny / "results/t/model.paraboost").predict(tiny / "clips.csv")
    assert fitted.prediction.tolist() == [row["emotion"] for row in read_rows(tiny / "clips.csv")]


def test_a_speaker_normalised_model_asks_for_speakers_and_enough_clips(tiny):
    run_here(write_config(tiny, {"t": {"target": "emotion", "learners": "svm", "normalise": "speaker"}}))
    model, files = paraboost.load(tiny / "results/t/model.paraboost"), sorted(tiny.glob("audio/7_*"))
    with pytest.raises(paraboost.ParaboostError, match="needs every clip's speaker"):
        model.predict(files)
    with pytest.raises(paraboost.ParaboostError, match=r"Ada \(2\)"):
        model.predict(files[:2], speakers="Ada")
    write_clip(tiny / "one.wav")
    assert len(model.predict([*files, tiny / "one.wav"], speakers="Ada")) == 10
