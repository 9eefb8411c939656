"""The exported model, run on the test audio, gives predictions.csv, whatever the learner and the corpus."""

import pandas as pd
import pytest
from experiments import paraboost as command
from experiments import read_rows, read_table, run_workflow, write_config, write_table
from saved_models import SMALL, assert_same_answers, train

import paraboost
from paraboost.learners.table import LEARNERS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
KINDS = {
    "classes": {"target": "emotion"},
    "two_steps": {"target": ["typicality", "diagnosis"]},
    "regression": {"target": "score"},
    "events": {"target": "events", "features": "frames141", "context": 1},
}
OPTIONS = {"options": {"dnn": {"widths": [16], "epochs": 5}, "gbdt": {"stages": 5}}}


def reproduced(folder, task, sources="new.csv"):
    model = paraboost.load(folder / task / "model.paraboost")
    found = model.predict(folder / sources, frames=model.question.kind == "events")
    assert_same_answers(found, read_table(folder / task / "predictions.csv"))
    return model


@pytest.mark.parametrize("kind", KINDS)
def test_every_learner(tiny, kind):
    learners = [name for name, own in LEARNERS.items() if (own.regresses if kind == "regression" else own.classifies)]
    train(tiny, {name: KINDS[kind] | OPTIONS | {"learners": name} for name in learners})
    for name in learners:
        if reproduced(tiny, name).question.kind == "events":
            found = paraboost.load(tiny / name / "model.paraboost").predict(tiny / "new.csv")
            expected = pd.read_csv(tiny / name / "events.csv")
            assert found[["file", "start", "end", "prediction"]].values.tolist() == expected.values.tolist()


def test_frames_for_clips_fusion_and_folds(tiny):
    emotion = {"target": "emotion", "learners": "svm"}
    tasks = {
        "frames": emotion | {"features": "mfcc", "context": 2, "top_k": 9, "resample": "under"},
        "fused": emotion | {"features": ["egemaps", "mfcc"], "fusion": True, "select": "best"},
        "folds": emotion | {"features": "compare", "folds": 3, "options": {"svm": {"c": 1}}},
    }
    train(tiny, tasks)
    reproduced(tiny, "frames")
    reproduced(tiny, "fused")
    tested, rows = read_table(tiny / "folds/predictions.csv"), read_rows(tiny / "clips.csv")
    assert sorted(tested.file) == sorted(row["file"] for row in rows)
    assert (tested.truth != tested.prediction).any()
    of_all_clips = paraboost.load(tiny / "folds/model.paraboost").predict(tiny / "clips.csv")
    assert of_all_clips.prediction.tolist() == [row["emotion"] for row in rows]


def test_a_model_of_feature_files_predicts_from_such_files(tiny):
    command("extract", "clips.csv", "--features", "egemaps", "-o", "all.arff", cwd=tiny)
    train(tiny, {"t": {"target": "emotion", "learners": "svm", "features": "files"}}, {"feature_files": "all.arff"})
    command("extract", "new.csv", "--features", "egemaps", "-o", "new.parquet", cwd=tiny)
    model, tested = reproduced(tiny, "t", "new.parquet"), read_table(tiny / "t/predictions.csv")
    features = paraboost.extract(tiny / "new.csv", "egemaps")
    assert_same_answers(model.predict(features), tested)
    scores = paraboost.evaluate(model, features.assign(emotion=tested.truth.to_numpy())).set_index("metric")
    assert scores.value["uar"] == pytest.approx((tested.truth == tested.prediction).mean(), abs=1e-5)
    with pytest.raises(paraboost.ParaboostError, match="learnt from feature files"):
        model.predict(tiny / "audio/0_0.wav")


def test_segments_work_from_the_table_to_the_prediction(tiny):
    rows = read_rows(tiny / "clips.csv")
    write_table(tiny / "clips.csv", [row | {"start": at, "end": at + 0.2} for row in rows for at in (0, 0.2)])
    train(tiny, {"t": {"target": "emotion", "learners": "svm"}})
    assert reproduced(tiny, "t").predict(tiny / "new.csv").start.tolist() == [0, 0.2] * 18


def test_recordings_are_cut_and_pooled_as_in_training(tiny):
    train(tiny, {"t": {"target": "emotion"}}, {"segment": 0.25, "rate": 8000})
    model, tested = reproduced(tiny, "t"), read_table(tiny / "t/predictions.csv")
    scores = paraboost.evaluate(model, tiny / "clips.csv").set_index("metric")
    assert scores.value["uar"] == pytest.approx((tested.truth == tested.prediction).mean(), abs=1e-5)


def test_the_order_of_the_corpora_does_not_decide_how_new_audio_is_cut(tiny):
    rows = read_rows(tiny / "clips.csv")
    for name, speakers in (("whole", "00 01 04 06"), ("cut", "02 03 05 07")):
        write_table(tiny / f"{name}.csv", [row for row in rows if row["speaker"] in speakers.split()])
    corpora = {"whole": {"table": "whole.csv"}, "cut": {"table": "cut.csv", "segment": 0.25}}
    orders = {"one": ["whole", "cut"], "other": ["cut", "whole"]}
    tasks = {name: SMALL | {"corpus": order, "target": "emotion", "learners": "svm"} for name, order in orders.items()}
    models = [f".paraboost/export_model/{name}/model.paraboost" for name in tasks]
    run_workflow(write_config(tiny, tasks, corpora=corpora), *models)
    one, other = (paraboost.load(tiny / "results" / model).facts for model in models)
    assert one.segment == other.segment == 0.25
    assert one.other_segments == other.other_segments == [None]


@pytest.mark.parametrize("with_audio", [False, True])
def test_training_clips_are_known_by_their_features_whatever_else_the_files_hold(tiny, with_audio):
    table = pd.read_csv(tiny / "clips.csv", index_col="file")
    features = paraboost.extract(tiny / "clips.csv", "egemaps").assign(score=table.score, emotion=table.emotion)
    features.to_csv(tiny / "all.csv")
    task = {"learners": "svm", "features": "files"}
    tasks = {name: task | {"target": name} for name in ("score", "emotion")}
    if with_audio:
        tasks["heard"] = {"target": "emotion", "learners": "svm"}
    train(tiny, tasks, {"feature_files": "all.csv"})
    for name, metric in (("score", "mae"), ("emotion", "uar")):
        with pytest.warns(UserWarning, match="trained on them.*54 recordings"):
            scores = paraboost.evaluate(tiny / name / "model.paraboost", features.iloc[:, ::-1])
        assert metric in set(scores.metric)


def test_files_and_audio_may_be_compared_if_one_of_them_is_exported(tiny):
    command("extract", "clips.csv", "--features", "compare/voice", "-o", "all.arff", cwd=tiny)
    task = {"target": "emotion", "learners": "svm", "features": ["files", "egemaps"], "select": "best"}
    train(tiny, {"t": task}, {"feature_files": "all.arff"})
    ((features, _),) = paraboost.load(tiny / "t/model.paraboost").feature_sets
    command("extract", "new.csv", "--features", "compare/voice", "-o", "new.arff", cwd=tiny)
    reproduced(tiny, "t", "new.arff" if features.name == "files" else "new.csv")
