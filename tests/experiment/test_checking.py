import itertools
import os

import pytest
import soundfile
from experiments import edit_table, paraboost, read_rows, write_config

from paraboost.config.checking import check_experiment
from paraboost.config.reading import read_config
from paraboost.core.errors import ParaboostError

CONFIG = "corpora:\n  tiny:\n    table: clips.csv\ntasks:\n  t:\n    corpus: tiny\n    target: emotion\n"


def checked(config):
    return check_experiment(*read_config(config), config.parent / "cache")


def task_of(folder, corpus_keys=None, **task):
    return checked(write_config(folder, {"t": {"target": "emotion", **task}}, corpus_keys)).tasks["t"]


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"lerners": "svm"}, "tasks.t.lerners is not a known key; did you mean 'learners'"),
        ({"systems": [{"folds": 2}]}, "tasks.t.systems.folds is not a known key"),
        ({"learners": ["stumps"]}, "'stumps' is not known; did you mean 'stump'"),
        ({"learners": []}, "tasks.t.learners is"),
        ({"features": "hf:"}, "there is no feature set 'hf:'"),
        ({"resample": "smot"}, "did you mean 'smote'"),
        ({"options": {"tree": {"leafs": 4}}}, "options.tree.leafs is not a known key; did you mean 'leaves'"),
        ({"options": {"tree": {"leaves": 1}}}, "options.tree.leaves is '1'; it should be greater than or equal to 2"),
        ({"options": {"svm": {"c": "nan"}}}, "options.svm.c is"),
        ({"models": 10**6}, "tasks.t.models is '1000000'; it should be less than or equal to 1000"),
        ({"context": 4}, "context: 4 needs frame features"),
        ({"features": "mfcc", "context": [0, 4], "resample": "smote"}, "needs `context: 0`, not 4"),
        ({"resample": "background"}, "needs `target: events`"),
        ({"target": "events", "features": "compare"}, "needs frame features"),
        ({"features": "files"}, "needs `feature_files`"),
        ({"top_k": list(range(1, 102))}, "202 systems, and the limit is 200"),
        ({"fusion": True, "learners": "svm"}, "only one system"),
        ({"corpus": "tinny"}, "did you mean 'tiny'"),
        ({"target": "emotoin"}, "no column 'emotoin'; did you mean 'emotion'"),
        ({"groups": "sex"}, "groups: the table has no column 'sex'"),
        ({"exclude": "tens"}, "did you mean 'tense'"),
        ({"exclude": "calm, glad"}, r"write several labels as \[one, another\]"),
        ({"exclude": ["calm", "glad"]}, "too few classes"),
        ({"threshold": 0}, "must hold plain numbers, but it has 'calm'"),
        ({"target": "score", "learners": "logistic"}, "only classifies.*use ridge"),
        ({"target": "score", "resample": "under"}, "for regression use `none`"),
        ({"target": "score", "metric": "uar"}, "metric: it needs a `threshold`"),
        ({"sensitivity": 0.9}, "sensitivity: it needs a target of two classes"),
        ({"target": "typicality", "sensitivity": 0.9}, "positive: an operating point needs it"),
        ({"target": "typicality", "positive": "maybe"}, "no clip is 'maybe'.*no, yes"),
        ({"include": ["calm", "sleepy"]}, "include: no clip has the label 'sleepy'"),
        ({"relabel": {"tens": "glad"}}, "relabel: no clip has the label 'tens'; did you mean 'tense'"),
        ({"unit": "speaker"}, "one label a speaker, and these have several labels: 00"),
        ({"covariates": "emotion"}, "is the target itself"),
        ({"matrix": True}, "matrix: it needs several corpora"),
        ({"test_on": "tiny"}, "is also trained on"),
        ({"resample": "smote", "augment": 2}, "needs `augment: 0`"),
        ({"learners": "sklearn.svm:SVC"}, "add one of ours"),
        ({"target": "score", "threshold": 50}, "one side of 50"),
        ({"target": ["typicality", "diagnosis"], "typical": "fine"}, "no clip is 'fine'"),
        ({"target": ["emotion", "diagnosis"]}, "typical: it is not given"),
        ({"folds": 9}, "more than the 8 speakers"),
        ({"folds": 1}, "give a number from 2 to"),
        ({"folds": 0}, "give a number from 2 to"),
        ({"folds": "emotion"}, "are in several folds"),
        ({"target": "partition"}, "only train has train, and only dev has dev"),
        ({"target": "partition", "exclude": "dev", "folds": "partition"}, "too few speakers|holds only"),
    ],
)
def test_a_bad_task_is_refused_with_its_key_value_and_cure(tiny, task, message):
    with pytest.raises(ParaboostError, match=message):
        task_of(tiny, **task)


def test_every_problem_is_listed_at_once(tiny):
    (tiny / "audio/0_0.wav").unlink()
    (tiny / "audio/1_1.wav").write_bytes(b"")
    with pytest.raises(ParaboostError) as raised:
        task_of(tiny, target="mood", learners="forest", iteration=5)
    assert all(word in str(raised.value) for word in ("0_0.wav", "1_1.wav", "mood", "forest", "iteration"))


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        CONFIG.replace("clips.csv", ".\\clips.csv").encode(),
        f"---\n{CONFIG}    exclude:\n    # - calm\n".encode(),
    ],
)
def test_a_config_as_people_save_it(tiny, saved):
    (tiny / "plain.yaml").write_text(CONFIG)
    (tiny / "saved.yaml").write_bytes(saved)
    assert checked(tiny / "saved.yaml").tasks == checked(tiny / "plain.yaml").tasks


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CONFIG.replace("    ", "\t").encode(), "line 3.*indent with spaces"),
        (f"{CONFIG}    target: score\n".encode(), "line 8: 'target' is given twice"),
        (f"# Größe\n{CONFIG}".encode("cp1252"), "save it as plain UTF-8"),
        (b"", "is not a config"),
        (b"file,label\na.wav,x\n", "is not a config"),
        (CONFIG.replace("  t:", "  ../t:").encode(), "must serve as a folder's"),
        (f"{CONFIG}  later:\n".encode(), "tasks.later is empty"),
    ],
)
def test_a_config_that_cannot_be_read_says_why(tiny, saved, message):
    (tiny / "saved.yaml").write_bytes(saved)
    with pytest.raises(ParaboostError, match=message):
        checked(tiny / "saved.yaml")


def test_labels_are_printed_whatever_the_locale(tiny):
    edit_table(tiny, lambda row: row.update(emotion=row["emotion"].replace("calm", "müde")))
    config, ascii_only = write_config(tiny, {"t": {"target": "emotion"}}), os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "müde" in paraboost("check", config, cwd=tiny, env=ascii_only, encoding="utf-8").stdout


def test_labels_that_yaml_would_take_for_other_types_stay_text(tiny):
    edit_table(tiny, lambda row: row.update(emotion={"calm": "no", "glad": "03"}.get(row["emotion"], row["diagnosis"])))
    (tiny / "config.yaml").write_text(f"{CONFIG}    exclude: [No, 03]\n")
    assert checked(tiny / "config.yaml").tasks["t"].task.classes == ["breathy", "hoarse", "none"]


def test_grids_inherit_and_systems_are_named_after_their_choices(tiny):
    grids = [
        {"features": "mfcc", "context": [0, 2], "resample": "under"},
        {"learners": "tree", "class_weight": "none", "top_k": 50, "options": {"tree": {"leaves": 4}}},
        {"learners": "tree", "class_weight": "none", "top_k": 50, "iterations": 300},
    ]
    options = {"tree": {"arms": 5}, "dnn": {"models": 2}}
    systems = task_of(tiny, learners="dnn", options=options, systems=grids).study.systems
    assert [(system.name, system.models) for system in systems] == [
        ("mfcc-under-dnn", 2),
        ("mfcc-context2-under-dnn", 2),
        ("compare-unweighted-top50-tree", 3),
        ("compare-unweighted-top50-tree-2", 3),
    ]
    assert {key: systems[2].options[key] for key in ("arms", "leaves", "iterations")} == {
        "arms": 5,
        "leaves": 4,
        "iterations": 200,
    }


def test_without_speakers_we_refuse_to_split_but_use_the_users_own_split(tiny):
    edit_table(tiny, lambda row: row.pop("speaker"))
    assert len(task_of(tiny).task.splits[0].test) == 18
    edit_table(tiny, lambda row: row.pop("partition"))
    with pytest.raises(ParaboostError, match="speaker_pattern"):
        task_of(tiny)
    assert len(task_of(tiny, {"speakers": "unknown"}).task.splits[0].test) == 14


def test_speaker_normalisation_is_refused_where_it_would_erase_the_label_or_lacks_clips(tiny):
    edit_table(tiny, lambda row: row.update(sex="fm"[int(row["speaker"]) % 2]))
    with pytest.raises(ParaboostError, match="would erase the signal"):
        task_of(tiny, target="sex", normalise="speaker")
    edit_table(tiny, lambda row: row["file"] < "audio/7_3")
    with pytest.raises(ParaboostError, match=r"have fewer: 07 \(3\)"):
        task_of(tiny, normalise="speaker")


def test_a_two_step_target_puts_the_typical_class_first(tiny):
    task = task_of(tiny, target=["typicality", "diagnosis"]).task
    assert task.classes == ["none", "breathy", "hoarse"]
    assert [clip.label for clip in task.clips[:9]] == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("cells", "keys", "kind"),
    [
        ("1 2 3 4 5 6 7", {}, "classes"),
        ("0.5 1.5", {}, "classes"),
        ("1 2 3 4 5 6 7", {"kind": "regression"}, "regression"),
        ("1 2 3 4 5 6 7", {"threshold": 3}, "regression"),
        ("1.5 2 2.5 3 NA", {}, "regression"),
        (" ".join(map(str, range(20, 50))), {}, "regression"),
        ("1.5 2 2.5 3", {"kind": "classes"}, "classes"),
    ],
)
def test_the_kind_follows_the_column(tiny, cells, keys, kind):
    values = itertools.cycle(cells.split())
    edit_table(tiny, lambda row: row.update(score=next(values)))
    assert task_of(tiny, target="score", **keys).task.settings.question.kind == kind


def test_a_stray_word_among_scores_is_named_and_makes_no_classes(tiny):
    edit_table(tiny, lambda row: row.update(score="<5") if row["file"] == "audio/0_0.wav" else None)
    with pytest.raises(ParaboostError, match="must hold plain numbers, but it has '<5'"):
        task_of(tiny, target="score")


def test_a_class_spelt_otherwise_in_test_is_refused_with_the_pair_that_mends_it(tiny):
    edit_table(
        tiny,
        lambda row: row.update(emotion="tensed") if row["file"] > "audio/6" and row["emotion"] == "tense" else None,
    )
    with pytest.raises(ParaboostError, match=r"only train has tense, and only test has tensed.*\{tensed: tense\}"):
        task_of(tiny)
    assert task_of(tiny, relabel={"Tensed": "tense"}).task.classes == ["calm", "glad", "tense"]


def test_include_keeps_only_its_labels_and_folds_say_that_they_ignore_the_partitions(tiny):
    task = task_of(tiny, relabel={"glad": "joy"}, include=["calm", "joy"], folds=2)
    assert (task.task.classes, len(task.task.clips)) == (["calm", "joy"], 48)
    assert any("`partition` column is ignored" in note for note in task.notes)


def test_nested_aliases_are_refused_before_they_are_written_out(tiny):
    lists = [f"      - &l{level} [{', '.join([f'*l{level - 1}' if level else 'x'] * 9)}]\n" for level in range(12)]
    (tiny / "config.yaml").write_text(f"{CONFIG}    exclude:\n{''.join(lists)}")
    with pytest.raises(ParaboostError, match="do not nest aliases"):
        checked(tiny / "config.yaml")


def test_a_rate_that_follows_the_label_is_told_before_any_work(tiny):
    for row in read_rows(tiny / "clips.csv"):
        if row["emotion"] == "calm":
            soundfile.write(tiny / row["file"], soundfile.read(tiny / row["file"])[0][::2], 8000)
    told = paraboost("check", write_config(tiny), cwd=tiny).stdout
    assert "sampling rate gives the label away" in told
    assert "No problems" not in told
    assert not (tiny / "results").exists()
