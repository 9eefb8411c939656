import csv
from dataclasses import replace

import numpy as np
import pytest
from outcomes import FRAMES, make_outcome, settings_of
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from paraboost.evaluation.outcome import CorpusFacts
from paraboost.report.challenges import UPLOAD, write_challenge_files

LEARNERS = {name: settings_of(name) for name in ("stump", "product", "tree", "svm")}  # later ones are better


def write_for(builtin, outcome, folder):
    return write_challenge_files(replace(outcome, corpora={"corpus": CorpusFacts(16000, builtin)}), folder)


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
    assert write_for(builtin, make_outcome(folds=folds), tmp_path) == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("builtin", "system"), [("compare2013_emotion", 3), ("compare2018", 4)])
def test_the_upload_is_of_the_best_boosted_system_in_2013_and_of_the_selected_one_in_2018(tmp_path, builtin, system):
    outcome = make_outcome(classes=["joy", "hot anger", "it's"], systems=LEARNERS, each=90)
    assert outcome.systems[0].splits[0].weights == {"svm": 1}
    write_for(builtin, outcome, tmp_path)
    attributes, rows = upload(tmp_path)
    assert attributes == [
        "instance_name string",
        r"prediction {joy,'hot anger','it\'s'}",
        *("score_joy numeric", "'score_hot anger' numeric", r"'score_it\'s' numeric"),
    ]
    test = outcome.systems[system].splits[0].test
    assert [row[0] for row in rows] == [outcome.clips[clip].name for clip in test.clips]
    assert [row[1] for row in rows] == [outcome.classes[label] for label in test.probabilities.argmax(axis=1)]
    np.testing.assert_allclose(np.array([row[2:] for row in rows], float), test.probabilities, rtol=1e-5)


def test_the_upload_has_a_row_for_each_test_clip_whether_or_not_it_is_scored(tmp_path):
    outcome = make_outcome(hidden=0.25)
    write_for("compare2013_emotion", outcome, tmp_path)
    assert [row[0] for row in upload(tmp_path)[1]] == [outcome.clips[at].name for at in outcome.splits[0].test]


def test_a_clip_task_is_laid_beside_its_table(tmp_path):
    outcome = replace(make_outcome(systems=LEARNERS, each=90), target=["valence"])
    (table,) = write_for("compare2013_emotion", outcome, tmp_path)
    rows = rows_of(table)
    assert "Table 2" in table.title
    assert [row["published UAR %"] for row in rows] == [80.77, 80.29, 79.81, 77.88, 63.26, 61.60]
    assert [row["our system"] for row in rows] == [*LEARNERS, "tree", "svm"]
    for row in rows:
        system = outcome.systems[list(LEARNERS).index(row["our system"]) + 1]
        predictions = getattr(system.splits[0], row["set"])
        assert row["our UAR %"] == percent(balanced_accuracy_score, predictions)
        assert row["our accuracy %"] == percent(accuracy_score, predictions)


def test_missing_systems_and_withheld_labels_leave_cells_empty(tmp_path):
    outcome = make_outcome("two_steps", hidden=1.0)
    rows = rows_of(*write_for("compare2013_autism", outcome, tmp_path))
    assert [row["our UAR %"] is not None for row in rows] == [True, False, False, True, False, False]
    assert rows[-1]["published UAR %"] == 67.10
    assert len(upload(tmp_path)[1]) == len(outcome.splits[0].test)


def test_social_signals_are_compared_before_smoothing_and_uploaded_by_frame(tmp_path):
    systems = {f"tree{context}": settings_of("tree", context=context) for context in (8, 0)}
    outcome = make_outcome("events", ["background", "filler", "laughter"], systems, speakers=3, each=4)
    rows = rows_of(*write_for("compare2013_signals", outcome, tmp_path))
    (row,) = [row for row in rows if row["method"] == "tree, context 8"]
    dev = outcome.systems[1].splits[0].dev
    for column, scores in [("our UAAUC %", dev.raw), ("our smoothed UAAUC %", dev.probabilities)]:
        areas = [roc_auc_score(dev.truth == label, scores[:, label]) for label in (1, 2)]
        assert row[column] == pytest.approx(100 * np.mean(areas), abs=0.0051)
    assert [row["published UAAUC %"] for row in (row, *rows[-2:])] == [94.26, 89.70, 83.30]
    attributes, lines = upload(tmp_path)
    assert attributes[1:3] == ["frame_index numeric", "prediction {garbage,laughter,filler}"]
    uploaded = outcome.systems[0].splits[0].test.probabilities
    np.testing.assert_allclose([float(line[4]) for line in lines], uploaded[:, 2], rtol=1e-5)
    names = [outcome.clips[clip].name for clip in outcome.splits[0].test]
    assert [line[:2] for line in lines] == [[name, str(frame)] for name in names for frame in range(FRAMES)]


def test_2018_is_laid_beside_the_under_sampled_systems_and_the_baseline(tmp_path):
    systems = {
        f"{sampler}-{learner}": settings_of(learner, features="mfcc", resample=sampler)
        for sampler in ("under", "over")
        for learner in ("dnn", "gbdt")
    }
    outcome = make_outcome(classes=["angry", "happy", "neutral", "sad"], systems=systems)
    counts, under_sampled, against_baseline = map(rows_of, write_for("compare2018", outcome, tmp_path))
    assert list(counts[0].values()) == ["angry", 125, 12, 50, 12]
    assert under_sampled[3]["published UAR %"] == 31.04
    assert under_sampled[3]["our UAR %"] == percent(balanced_accuracy_score, outcome.systems[2].splits[0].test)
    assert [row["published test UAR %"] for row in against_baseline] == [43.4, 36.42, 31.04, None]
    selected = outcome.systems[0].splits[0]
    assert against_baseline[3]["our dev UAR %"] == percent(balanced_accuracy_score, selected.dev)
