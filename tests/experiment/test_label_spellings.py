"""Labels and covariates that are written in several ways."""

import re

import pytest
import yaml
from experiments import edit_table, read_rows, write_config, write_table

from paraboost.config.checking import check_experiment
from paraboost.config.reading import read_config
from paraboost.core.errors import ParaboostError
from paraboost.ingest.reading import read_clips
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Vocabulary

PHONES = {"calm": "S", "glad": "s", "tense": "z"}


def checked(config):
    return check_experiment(*read_config(config), config.parent / "cache").tasks["t"]


def task_of(folder, corpus=None, **task):
    return checked(write_config(folder, {"t": {"target": "emotion", **task}}, corpus))


def advice(text):
    return yaml.safe_load(re.search("`(relabel: .*?)`", text)[1])


def code_sex(folder, trained, tested):
    edit_table(
        folder, lambda row: row.update(sex=(tested if row["partition"] == "test" else trained)[int(row["speaker"]) % 2])
    )


@pytest.mark.parametrize("target", ["emotion", "events"])
def test_labels_that_differ_in_case_are_noted_and_can_be_kept_apart(tiny, target):
    edit_table(tiny, lambda row: row.update(emotion=PHONES[row["emotion"]]))
    events = read_rows(tiny / "events.csv")
    write_table(tiny / "events.csv", [row | {"label": "Ssz"[at % 3]} for at, row in enumerate(events)])
    task = task_of(tiny, target=target)
    (note,) = [note.named for note in task.study.notes if "only in case" in note.named]
    assert (task.task.classes[-2:], "'S', 's'" in note) == (["s", "z"], True)
    apart = task_of(tiny, target=target, **advice(note))
    assert apart.task.classes[-3:] == ["NAME1", "NAME2", "z"]
    assert not any(
        "only in case" in note for note in apart.notes + task_of(tiny, target=target, relabel={"S": "s"}).notes
    )
    only_small = task_of(tiny, target=target, relabel={"S": "sh", "s": "s"}, exclude="S")
    assert only_small.task.classes[-2:] == ["s", "z"] and "sh" not in only_small.task.classes
    with pytest.raises(ParaboostError, match="differ by more than case"):
        task_of(tiny, target=target, relabel={"S": "S", "s": "s"})


def test_a_saved_models_table_keeps_the_case_that_relabel_needs(tiny):
    edit_table(tiny, lambda row: row.update(emotion=PHONES[row["emotion"]]))
    cells = read_clips(tiny / "clips.csv").column("emotion", "target")[:3]
    vocabulary = Vocabulary(TargetKeys(target="emotion", relabel={"S": "sh", "s": "s"}), cells)
    assert list(map(vocabulary.renamed, cells)) == ["sh", "s", "z"]


def test_relabel_changes_the_case_of_a_label(tiny):
    edit_table(tiny, lambda row: row.update(emotion=row["emotion"].title()))
    assert task_of(tiny, relabel={"Calm": "calm"}).task.classes == ["Glad", "Tense", "calm"]


@pytest.mark.parametrize("tested", [("m", "f"), ("M", "female")])
def test_a_covariate_coded_otherwise_in_test_is_refused_with_a_cure_that_works(tiny, tested):
    code_sex(tiny, ("male", "female"), tested)
    with pytest.raises(ParaboostError, match="only test has") as raised:
        task_of(tiny, covariates="sex")
    task = task_of(tiny, advice(str(raised.value)), covariates="sex").task
    assert task.settings.covariates[0].levels == ["female", "male"]
    assert [clip.covariates for clip in task.clips[-18::9]] == [("male",), ("female",)]


@pytest.mark.parametrize(("trained", "tested"), [("01", "12"), ("01", "mf"), (("man", "woman"), ("male", "female"))])
def test_codes_that_cannot_be_paired_are_refused_too(tiny, trained, tested):
    code_sex(tiny, trained, tested)
    with pytest.raises(ParaboostError, match=r"only train has .* only test has .*NEW"):
        task_of(tiny, covariates="sex")


def test_a_new_value_in_test_is_only_noted_and_numbers_are_no_codes(tiny):
    code_sex(tiny, ("male", "female"), ("male", "female"))
    edit_table(tiny, lambda row: row.update(age=20 + int(row["speaker"])))
    edit_table(tiny, lambda row: row.update(sex="diverse") if row["file"] == "audio/7_0.wav" else None)
    edit_table(tiny, lambda row: row.update(site="abcdabae"[int(row["speaker"])]))
    notes = task_of(tiny, covariates=["sex", "age", "site"]).study.test_notes
    assert [note.anonymous for note in notes if "covariate" in note.anonymous] == [
        "Test clips with a value of the covariate 'sex' that training lacks: 1.",
        "Test clips with a value of the covariate 'site' that training lacks: 9.",
    ]


@pytest.mark.parametrize("tested", [("m", "f"), ("Male", "FEMALE")])
def test_a_covariate_in_a_test_corpus(tiny, tested):
    code_sex(tiny, ("male", "female"), tested)
    rows = read_rows(tiny / "clips.csv")
    write_table(tiny / "home.csv", rows[:54])
    write_table(tiny / "away.csv", rows[54:])
    corpora = {"home": {"table": "home.csv"}, "away": {"table": "away.csv"}}
    task = {"corpus": "home", "test_on": "away", "target": "emotion", "covariates": "sex"}

    def config():
        (tiny / "two.yaml").write_text(yaml.safe_dump({"corpora": corpora, "tasks": {"t": task}}))
        return tiny / "two.yaml"

    if tested[0] == "m":
        with pytest.raises(ParaboostError, match=r"only the corpus away has f, m.*under corpora\.away") as raised:
            checked(config())
        corpora["away"] |= advice(str(raised.value))
    assert checked(config()).task.settings.covariates[0].levels == ["female", "male"]


def test_relabel_of_a_corpus_comes_first_and_names_a_column_that_is_not_there(tiny):
    edit_table(tiny, lambda row: row.update(partition=row["partition"].replace("test", "Test1")))
    assert len(task_of(tiny, {"relabel": {"Partition": {"test1": "test"}}}).task.splits[0].test) == 18
    with pytest.raises(ParaboostError, match="relabel: there is no column 'emotoin'; did you mean 'emotion'"):
        task_of(tiny, {"relabel": {"emotoin": {"calm": "glad"}}})
