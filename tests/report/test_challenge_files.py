import csv

import numpy as np
import pytest
from simulated_studies import (
    FRAMES,
    edited,
    simulate,
    system,
)
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from paraboost.evaluation.challenges import UPLOAD, write_challenge_files
from paraboost.training.settings import CorpusFacts

LEARNERS = {name: system(name) for name in ("stump", "product", "tree", "svm")}  # later ones are better


def write_for(builtin, scores, folder):
    return write_challenge_files(edited(scores, corpora={"corpus": CorpusFacts(16000, builtin)}), folder)


def upload(folder):
    header, data = (folder / UPLOAD).read_text().split("@data\n")
    attributes = [line.removeprefix("@attribute ") for line in header.splitlines() if line.startswith("@attribute")]
    return attributes, list(csv.reader(data.splitlines(), quotechar="'", escapechar="\\"))


def rows_of(table):
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def percent(metric, predictions):
    return pytest.approx(100 * metric(predictions.truth, predictions.probabilities.argmax(axis=1)), abs=0.0051)


@pytest.mark.parametrize(("builtin", "folds"), [("demo", 1), ("emodb", 1), ("compare2018", 3)])
def test_only_a_challenges_own_split_gets_files(tmp_path, builtin, folds):
    assert write_for(builtin, simulate(folds=folds), tmp_path) == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("builtin", "name"), [("compare2013_emotion", "tree"), ("compare2018", "svm")])
def test_the_upload_is_of_the_best_boosted_system_in_2013_and_of_the_selected_one_in_2018(tmp_path, builtin, name):
    scores = simulate(classes=["joy", "hot anger", "it's"], systems=LEARNERS, each=90)
    assert scores.weights("selected") == [{"svm": 1}]
    write_for(builtin, scores, tmp_path)
    attributes, rows = upload(tmp_path)
    assert attributes == [
        "instance_name string",
        r"prediction {joy,'hot anger','it\'s'}",
        *("score_joy numeric", "'score_hot anger' numeric", r"'score_it\'s' numeric"),
    ]
    test = scores.answers(name, "test")
    assert [row[0] for row in rows] == [scores.clips[clip].name for clip in test.clips]
    assert [row[1] for row in rows] == [scores.classes[label] for label in test.probabilities.argmax(axis=1)]
    np.testing.assert_allclose(np.array([row[2:] for row in rows], float), test.probabilities, rtol=1e-5)


def test_the_upload_has_a_row_for_each_test_clip_whether_or_not_it_is_scored(tmp_path):
    scores = simulate(hidden=0.25)
    write_for("compare2013_emotion", scores, tmp_path)
    assert [row[0] for row in upload(tmp_path)[1]] == [scores.clips[at].name for at in scores.splits[0].test]


def test_a_clip_task_is_laid_beside_its_table(tmp_path):
    scores = simulate(systems=LEARNERS, each=90, labels={"target": ["valence"]})
    (table,) = write_for("compare2013_emotion", scores, tmp_path)
    rows = rows_of(table)
    assert "Table 2" in table.title
    assert [row["published UAR %"] for row in rows] == [80.77, 80.29, 79.81, 77.88, 63.26, 61.60]
    assert [row["our system"] for row in rows] == [*LEARNERS, "tree", "svm"]
    for row in rows:
        predictions = scores.answers(row["our system"], row["set"])
        assert row["our UAR %"] == percent(balanced_accuracy_score, predictions)
        assert row["our accuracy %"] == percent(accuracy_score, predictions)


def test_missing_systems_and_withheld_labels_leave_cells_empty(tmp_path):
    scores = simulate("two_steps", hidden=1.0)
    rows = rows_of(*write_for("compare2013_autism", scores, tmp_path))
    assert [row["our UAR %"] is not None for row in rows] == [True, False, False, True, False, False]
    assert rows[-1]["published UAR %"] == 67.10
    assert len(upload(tmp_path)[1]) == len(scores.splits[0].test)


def test_social_signals_are_compared_before_smoothing_and_uploaded_by_frame(tmp_path):
    systems = {f"tree{context}": system("tree", context=context) for context in (8, 0)}
    scores = simulate("events", ["background", "filler", "laughter"], systems, speakers=3, each=4)
    rows = rows_of(*write_for("compare2013_signals", scores, tmp_path))
    (row,) = [row for row in rows if row["method"] == "tree, context 8"]
    dev = scores.answers("tree8", "dev")
    for column, given in [("our UAAUC %", dev.raw), ("our smoothed UAAUC %", dev.probabilities)]:
        areas = [roc_auc_score(dev.truth == label, given[:, label]) for label in (1, 2)]
        assert row[column] == pytest.approx(100 * np.mean(areas), abs=0.0051)
    assert [row["published UAAUC %"] for row in (row, *rows[-2:])] == [94.26, 89.70, 83.30]
    attributes, lines = upload(tmp_path)
    assert attributes[1:3] == ["frame_index numeric", "prediction {garbage,laughter,filler}"]
    uploaded = scores.answers("selected", "test").probabilities
    np.testing.assert_allclose([float(line[4]) for line in lines], uploaded[:, 2], rtol=1e-5)
    names = [scores.clips[clip].name for clip in scores.splits[0].test]
    assert [line[:2] for line in lines] == [[name, str(frame)] for name in names for frame in range(FRAMES)]


def test_2018_is_laid_beside_the_under_sampled_systems_and_the_baseline(tmp_path):
    systems = {
        f"{sampler}-{learner}": system(learner, features="mfcc", resample=sampler)
        for sampler in ("under", "over")
        for learner in ("dnn", "gbdt")
    }
    scores = simulate(classes=["angry", "happy", "neutral", "sad"], systems=systems)
    counts, under_sampled, against_baseline = map(rows_of, write_for("compare2018", scores, tmp_path))
    assert list(counts[0].values()) == ["angry", 125, 12, 50, 12]
    assert under_sampled[3]["published UAR %"] == 31.04
    assert under_sampled[3]["our UAR %"] == percent(balanced_accuracy_score, scores.answers("under-gbdt", "test"))
    assert [row["published test UAR %"] for row in against_baseline] == [43.4, 36.42, 31.04, None]
    assert against_baseline[3]["our dev UAR %"] == percent(balanced_accuracy_score, scores.answers("selected", "dev"))
