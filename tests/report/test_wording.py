from dataclasses import replace

import numpy as np
import pytest
from outcomes import make_outcome, settings_of

from paraboost.evaluation.scoring import TaskScores
from paraboost.features.naming import compare_names, frames141_names
from paraboost.learners.table import LEARNERS
from paraboost.report import methods, score_tables, verdict
from paraboost.tasks.columns import class_columns, rounded_probabilities
from paraboost.report.families import DELTA_ORDERS, DESCRIPTOR_FAMILIES, FUNCTIONAL_FAMILIES, parts
from paraboost.report.tables import Score, Table, latex, save_table
from paraboost.training.samplers import SAMPLERS


def test_every_feature_of_ours_has_its_families():
    named = [parts(name) for name in compare_names() + frames141_names() + ["mfcc[0]", "mfcc_de_de[12]"]]
    assert {part.descriptor_family for part in named} <= set(DESCRIPTOR_FAMILIES)
    assert {part.functional_family for part in named} == {*DELTA_ORDERS, *FUNCTIONAL_FAMILIES}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("F0final_sma_quartile2", "pitch: level"),
        ("audspec_lengthL1norm_sma_de_stddev", "change in loudness: variability"),
        ("audSpec_Rfilt_sma[17]_minSegLen", "middle bands: durations"),
        ("mfcc_sma[14]_lpc0", "fine detail, MFCC 5+: modulation"),
        ("mfcc_de[1]", "change in envelope, MFCC 1-4"),
        ("layer03_017_mean", "layer03: level"),
        ("heart rate", "heart rate"),
    ],
)
def test_features_in_words(name, words):
    assert parts(name).in_words() == words


def test_class_columns_collide_with_nothing():
    assert class_columns(["file", "p_file", "truth", "joy"]) == ["p_p_file", "p_file", "p_truth", "joy"]


def test_rounding_keeps_the_prediction_the_greatest():
    rounded = rounded_probabilities(np.array([[0.4999999, 0.5000001], [0.5, 0.5], [0.25, 0.75]]))
    assert rounded.tolist() == [[0.5, 0.500001], [0.500001, 0.5], [0.25, 0.75]]


def test_tables_keep_text_as_text(tmp_path):
    rows = [["$\\alpha_1 & <b>", Score(0.5, 0.25, 0.75)], ["[x]\n%", Score(np.nan)], ["=1+1", None]]
    table = Table("t", "Title", "", ["class", "UAR %"], rows)
    save_table(table, tmp_path)
    assert r"\$\textbackslash{}alpha\_1 \& \textless{}b\textgreater{} & 50.0 (25.0 to 75.0) \\" in latex(table)
    assert r"{[}x] \% & -- \\" in latex(table)
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert [*lines[:2], lines[-1]] == ["class,UAR,UAR low,UAR high", "$\\alpha_1 & <b>,0.5,0.25,0.75", "'=1+1,,,"]


@pytest.mark.parametrize(
    ("arguments", "changes", "expected"),
    [
        ({"speakers": 30}, {}, ["Clearly above chance", "points above the SVM", "a significant difference"]),
        ({"speakers": 6}, {}, ["too few speakers to be sure", "too few speakers to test"]),
        ({}, {"selected": [0]}, ["The SVM itself was selected"]),
        ({"hidden": 1}, {}, ["this is the dev score"]),
        ({"systems": {"tree": settings_of("tree")}}, {}, ["No SVM was run"]),
    ],
)
def test_the_verdict(arguments, changes, expected):
    text = verdict.answer(TaskScores(replace(make_outcome(**arguments), **changes)))["verdict"]
    assert [phrase for phrase in expected if phrase not in text] == []


def weaknesses(outcome, **clip_changes):
    clips = [replace(clip, **{key: make(clip) for key, make in clip_changes.items()}) for clip in outcome.clips]
    scores = TaskScores(replace(outcome, clips=clips))
    return verdict.weaknesses(scores, score_tables.no_audio_table(scores))


def test_each_weakness_is_named_only_where_it_holds():
    sound = make_outcome(speakers=30)
    assert [text[:25] for text in weaknesses(sound)] == ["Dev scores are optimistic"]
    cases = {
        "speaker of 360 clips is unknown": weaknesses(sound, speaker=lambda _: None),
        "Test shares 1 speaker": weaknesses(sound, speaker=lambda _: "one"),
        "site alone reached 100.0%": weaknesses(sound, groups=lambda clip: {"site": str(clip.label)}),
        "Speaker normalisation": weaknesses(make_outcome(systems={"svm": settings_of("svm", normalise="speaker")})),
        "fewer than 10 test clips: a (4)": weaknesses(make_outcome(each=3)),
        "left out of the score: b, c, d": weaknesses(make_outcome(classes="abcd", each=1, speakers=3)),
        "No label is known for 24 of 48": weaknesses(make_outcome(hidden=0.5)),
        "from the check": weaknesses(replace(sound, notes=["from the check"])),
    }
    assert [phrase for phrase, found in cases.items() if phrase not in " ".join(found)] == []


def test_methods_say_what_ran_and_cite_only_that():
    tree = settings_of("tree", resample="smote", top_k=50, models=7, features="mfcc")
    tree["feature_options"] = {"denoise": True}
    tree["options"] |= {"leaves": 16, "search": "exp3p", "arms": 3, "iterations": 250}
    text, references = methods.methods(TaskScores(make_outcome(systems={"tree": tree}, folds=4)))
    said = ["trees of 16 leaves", "250 rounds", "3 features drawn by EXP3.P", "7 differently", "top 50", "4 folds"]
    assert [phrase for phrase in [*said, "shared no speaker", "subtracted"] if phrase not in text] == []
    assert "SVM" not in text
    assert "real-valued" not in text
    assert [line.partition(",")[0] for line in references] == ["Auer", "Chawla", "Gosztolya", "Schapire"]


def test_methods_have_words_for_every_learner_and_sampler():
    systems = {name: settings_of(name) for name in [*LEARNERS, "fusion"]}
    text, _ = methods.methods(TaskScores(make_outcome(systems=systems)))
    assert "{" not in text
    assert "real-valued votes" in text
    assert set(methods.CLASSIFIERS) == set(LEARNERS)
    assert set(methods.SAMPLERS) >= set(SAMPLERS)
