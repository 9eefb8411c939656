"""Studies of several corpora, and of patients, through the real workflow."""

import numpy as np
import pandas as pd
import pytest
import yaml
from experiments import QUICK, edit_table, read_rows, read_table, run_workflow, write_clip, write_config, write_table

import paraboost
from paraboost.commands.check import summary
from paraboost.core.errors import ParaboostError
from paraboost.workflow.project import Project

PITCHES = {"quiet": 120, "glad": 150, "tense": 190}  # the second corpus calls `calm` quiet


@pytest.fixture
def two(tiny):
    """Adds a second corpus, whose speakers have the first one's names. Gives a function that writes the config."""
    rows = []
    for clip in range(8 * 6):
        emotion = list(PITCHES)[clip % 3]
        write_clip(tiny / f"other/{clip}.wav", PITCHES[emotion], seed=1000 + clip)
        rows.append({"file": f"other/{clip}.wav", "speaker": f"0{clip // 6}", "emotion": emotion})
    write_table(tiny / "other.csv", rows)

    def configure(**keys):
        task = QUICK | {"target": "emotion", "learners": "ridge", "relabel": {"quiet": "calm"}} | keys
        config = {"corpora": {"tiny": {"table": "clips.csv"}, "other": {"table": "other.csv"}}, "tasks": {"t": task}}
        (tiny / "config.yaml").write_text(yaml.safe_dump(config))
        return tiny / "config.yaml"

    return configure


def checked(config):
    return Project(config, {}).experiment.tasks["t"]


def corpora_in(task, clips):
    return {task.task.clips[clip].corpus for clip in clips}


def test_leaving_one_corpus_out_gives_the_matrix_from_one_extraction_each(two):
    config = two(corpus=["tiny", "other"], folds="corpus", matrix=True, normalise="corpus")
    run_workflow(config)
    results = config.parent / "results"
    predictions = read_table(results / "t/predictions.csv")
    assert (predictions.split == predictions.corpus).all() and predictions.speaker.nunique() == 16
    cells = pd.read_csv(results / "t/corpora.csv").query("system == 'selected' and metric == 'uar'")
    pairs = set(zip(cells.train, cells.test, strict=True))
    assert {(a, b) for a in ("tiny", "other") for b in ("tiny", "other")} <= pairs
    assert len(list(results.glob(".paraboost/extract_features/*/*/*/1"))) == 2


def test_a_test_on_corpus_is_only_tested_and_its_labels_choose_nothing(two):
    config = two(test_on="other", folds=2)
    task = checked(config)
    (split,), (internal,) = task.task.splits, task.variants
    assert (corpora_in(task, split.train + split.dev), corpora_in(task, split.test)) == ({"tiny"}, {"other"})
    assert all(corpora_in(task, own.train + own.dev + own.test) == {"tiny"} for own in internal.task.splits)
    rows = read_rows(config.parent / "other.csv")
    write_table(
        config.parent / "other.csv", [row | {"emotion": rows[at - 1]["emotion"]} for at, row in enumerate(rows)]
    )
    assert checked(config).task.splits == task.task.splits


@pytest.mark.parametrize("keys", [{"corpus": ["tiny", "other"]}, {"test_on": "other"}])
def test_the_matrixs_diagonal_tests_every_clip_as_its_other_cells_do(two, keys):
    task = checked(two(matrix=True, **keys))
    diagonal = [variant for variant in task.variants if variant.study.purpose in ("within", "internal")]
    assert [variant.study.variant for variant in diagonal] == keys.get("corpus", ["tiny"])
    for variant in diagonal:
        tested = sorted(clip for split in variant.task.splits for clip in split.test)
        assert tested == [at for at, clip in enumerate(task.task.clips) if clip.corpus == variant.study.variant]


def test_without_folds_every_corpus_is_split_and_tested(two):
    task = checked(two(corpus=["tiny", "other"]))
    (split,) = task.task.splits
    assert all(corpora_in(task, part) == {"tiny", "other"} for part in (split.train, split.dev, split.test))


def test_corpora_that_name_a_class_differently_or_share_audio_are_refused(two):
    config = two(corpus=["tiny", "other"], relabel={})
    with pytest.raises(ParaboostError, match="only the corpus tiny has calm, and only the corpus other has quiet"):
        checked(config)
    (config.parent / "other/0.wav").write_bytes((config.parent / "audio/0_0.wav").read_bytes())
    with pytest.raises(ParaboostError, match=r"hold the same audio.*audio/0_0\.wav = other/0\.wav"):
        checked(two(corpus=["tiny", "other"]))


def test_a_learning_curve_nests_its_speakers_and_repeats_draw_other_splits(tiny):
    task = checked(write_config(tiny, {"t": {"target": "emotion", "folds": 8, "learning_curve": True, "repeats": 2}}))
    repeat, *curve = task.variants
    assert repeat.task.settings.seed != task.task.settings.seed and repeat.task.splits != task.task.splits
    assert curve and {variant.study.purpose for variant in curve} == {"curve"}
    for smaller, larger in zip(curve, [*curve[1:], task], strict=True):
        for small, large in zip(smaller.task.splits, larger.task.splits, strict=True):
            assert small.test == large.test and set(small.train) < set(large.train) and set(small.dev) <= set(large.dev)


def test_a_patient_gets_one_decision_with_the_covariates_beside_the_voice(tiny):
    def as_patient(row):
        patient = f"{row['speaker']}{row['diagnosis']}"
        row.update(speaker=patient, age=30 + 20 * (row["typicality"] == "no") + 5 * int(patient[1]))

    edit_table(tiny, as_patient)
    task = {"target": "typicality", "unit": "speaker", "covariates": "age", "learners": "svm", "folds": 2}
    run_workflow(write_config(tiny, {"t": task | {"positive": "no", "sensitivity": 0.8, "robustness": True}}))
    people, clips = (read_table(tiny / "results/t" / name) for name in ("speaker_predictions.csv", "predictions.csv"))
    assert list(people) == ["speaker", "split", "truth", "prediction", "no", "yes", "threshold_class", "threshold"]
    assert (people.prediction == "no").equals(people.no >= people.threshold)
    exported = paraboost.load(tiny / "results/t/model.paraboost").deciders["selected"].cutoffs.operating_point
    assert f"{exported:.3f}" in (tiny / "results/t/methods.txt").read_text(encoding="utf-8")
    assert (len(people), len(clips), clips.groupby("speaker").prediction.nunique().max()) == (24, 72, 1)
    scores = pd.read_csv(tiny / "results/scores.csv").query("partition == 'test' and metric == 'uar'")
    by_system = scores.set_index("system").value
    recalls = (people.truth == people.prediction).groupby(people.truth).mean()
    assert by_system["selected"] == pytest.approx(np.mean(recalls), abs=1e-6)
    assert {"voice", "covariates"} <= set(by_system.index)
    robustness = pd.read_csv(tiny / "results/t/robustness.csv").query("metric == 'uar'").set_index("condition").value
    assert list(robustness.index) == ["clean", "quiet", "padded", "telephone", "noise", "room"]
    assert robustness["clean"] == by_system["selected"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_length_of_audio_is_claimed_for_feature_files(tmp_path):
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))
    features.assign(file=[f"{at}.wav" for at in range(80)], speaker=np.arange(80) // 8, label=["x", "y"] * 40).to_csv(
        tmp_path / "features.csv", index=False
    )
    task = {"corpus": "c", "target": "label", "learners": "svm"}
    config = {"corpora": {"c": {"feature_files": "features.csv"}}, "tasks": {"t": task}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    assert next(summary(checked(tmp_path / "config.yaml"))) == "t: 80 clips, 10 speakers"
    run_workflow(tmp_path / "config.yaml")
    paraboost.evaluate(tmp_path / "results/t/model.paraboost", tmp_path / "features.csv", output=tmp_path / "again")
    for folder in ("results", "again"):
        page = (tmp_path / folder / "report.html").read_text(encoding="utf-8")
        assert "speakers" in page and " minutes" not in page and " kHz" not in page
