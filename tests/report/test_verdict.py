import re
from dataclasses import replace

import numpy as np
import pytest
from simulated_studies import (
    answering,
    deciding,
    edited,
    simulate,
    system,
    with_covariates,
)
from sklearn.calibration import calibration_curve

from paraboost.corpus.findings import weakening
from paraboost.evaluation.answers import assumed_prevalence, calibration
from paraboost.evaluation.blocks import p_text
from paraboost.evaluation.groups import breakdown_section
from paraboost.evaluation.shortcuts import Shortcut
from paraboost.evaluation.verdict import answer, verdict
from paraboost.evaluation.weaknesses import weaknesses
from paraboost.tasks.outputs import Cutoffs
from paraboost.training.combining import Blend, Combination, Decider, alone

TWO_CORPORA = {"speakers": 36, "corpora": ("x", "y")}


def said(scores):
    return verdict(scores)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"speakers": 30}, ["Clearly above chance", "points above the SVM (svm, ", "a significant difference"]),
        ({"speakers": 12}, ["Clearly above chance", "which could be chance"]),
        ({"speakers": 6}, ["too few speakers to be sure", "too few speakers to test"]),
        ({"skills": [3, 1]}, ["The SVM itself (svm) was selected"]),
        ({"skills": [-1, -1]}, ["No better than chance"]),
        ({"hidden": 1}, ["this is the dev score"]),
        ({"each": 1}, ["Only one class was tested"]),
        ({"systems": {"tree": system("tree")}}, ["There is no SVM"]),
        ({"kind": "regression", "speakers": 30}, ["Clearly better than predicting the mean", "below the SVM's"]),
        ({"kind": "regression", "skills": [0, 0]}, ["No better than predicting the mean", "has collapsed"]),
        ({"kind": "regression", "classes": ["low", "high"], "question": {"metric": "uar"}}, ["Clearly above chance"]),
        (TWO_CORPORA, ["Clearly above chance on each corpus: x ("]),
    ],
)
def test_the_verdict(arguments, expected):
    text = said(simulate(**arguments)).text
    assert [phrase for phrase in expected if phrase not in text] == []


def test_of_several_svms_the_verdict_names_the_strongest_with_the_tables_score_and_p():
    systems = {"weak": system("svm"), "strong": system("svm"), "stump": system("stump")}
    scores = simulate("regression", systems=systems, skills=[1.9, 2, 3], folds=6, speakers=18)
    error, test = scores.of("strong").value, scores.against("strong")["selected"]
    text = verdict(scores).text
    assert f"below the strongest SVM's (strong, {error:.3f})" in text and p_text(test.p) in text


def answering_on(scores, system, corpus, answers):
    def change(test):
        mine = np.array([scores.clips[at].corpus == corpus for at in test.clips])
        return replace(test, predicted=np.where(mine, answers(test), test.predicted))

    return answering(scores, system, change)


def test_a_pooled_score_is_not_called_clear_while_one_corpus_is_at_chance():
    scores = answering_on(simulate(**TWO_CORPORA), "selected", "y", lambda test: test.clips // 3 % 3)
    assert scores.of("selected").low > 1 / 3
    text, tone = said(scores)
    assert text.startswith("On y (33.3%): no better than chance. The result is clear only on x")
    assert tone == "bad"


def test_a_test_on_another_corpus_is_called_that():
    scores = simulate(**TWO_CORPORA, sets=("x", "y"), protocol="external")
    assert said(scores).text.startswith("On data that had no part in training: clearly")


@pytest.mark.parametrize("corpora", [("y",), ("x", "y")])
def test_no_lead_is_claimed_over_an_svm_that_gave_one_answer(corpora):
    text = said(answering_on(simulate(speakers=36, corpora=corpora), "svm", "y", lambda _: 2)).text
    assert "collapsed" in text and "answered c for" in text
    assert "points above" not in text


def test_mostly_answering_the_commonest_class_is_no_collapse_if_the_rare_one_is_found():
    def rare(test):
        truth = (test.clips % 24 == 0).astype(int)
        return replace(test, truth=truth, predicted=truth)

    assert "collapsed" not in said(answering(simulate(classes="ab"), "selected", rare)).text


@pytest.mark.parametrize(
    ("kind", "of_covariates", "of_voice", "opening", "tone"),
    [
        ("classes", 1, 2.5, "The voice adds to age and sex: AUC 0.8", "good"),
        ("classes", 2, 0.2, "The voice adds nothing", "bad"),
        ("regression", 1, 3, "The voice adds to age and sex: MAE", "good"),
        ("regression", 3, 0.1, "The voice adds nothing", "bad"),
    ],
)
def test_with_covariates_the_verdict_leads_with_what_the_voice_adds(kind, of_covariates, of_voice, opening, tone):
    found = said(with_covariates(of_covariates, of_voice, kind, speakers=60, folds=3, each=4))
    assert (found.text[: len(opening)], found.tone) == (opening, tone)
    assert re.search("The voice( alone|'s own error) is .* the SVM", found.text)


def test_a_model_that_gives_the_voice_no_weight_is_not_said_to_have_it():
    scores = with_covariates(2, -2, speakers=60, folds=3, each=4)
    assert answer(scores)["system"] == "age and sex alone, as the voice got no weight"
    assert said(scores).text.startswith("The voice adds nothing to age and sex: it got no weight")
    assert "Together" not in said(scores).text


def test_a_shortcut_comes_before_what_the_voice_seems_to_add():
    scores = with_covariates(1, 2.5, speakers=60, folds=3, each=4)
    text, tone = verdict(scores, [Shortcut("level", "uar", 0.8, 0.7, 0.9, True)])
    assert text.startswith("The recording's level alone scores 80.0%") and "The voice adds to" in text
    assert tone == "bad"


def test_frames_that_rank_well_do_not_hide_that_no_event_was_found_right():
    scores = simulate("events", each=2)
    misplaced = answering(scores, "selected", lambda test: replace(test, events=1 * (np.arange(len(test)) < 5)))
    assert (said(scores).tone, said(misplaced).tone) == ("good", "doubtful")
    assert "Clearly above chance. Whole events are seldom found right (event F1 0.0%)" in said(misplaced).text


def test_speakers_are_counted_as_speakers_where_each_gets_one_decision():
    basis = answer(simulate(classes="ab", each=1, folds=3, unit="speaker", hidden=0.5))["basis"]
    assert basis.startswith("10 speakers, with one decision each, pooled over 3 folds; 2 more have no label")


def test_the_selected_system_is_described_by_its_members():
    scores = deciding(simulate(folds=3), [Decider(alone(name), Cutoffs()) for name in ("svm", "stump", "stump")])
    assert answer(scores)["system"] == "stump in 2 folds and svm in 1 fold"
    blended = Decider(Combination((Blend({"svm": 1, "stump": 3}),)), Cutoffs())
    assert answer(deciding(scores, [blended] * 3))["system"] == "a combination of stump (75%) and svm (25%)"


def weak_points(scores, groups=None, **changes):
    scores = edited(scores, lambda _, clip: clip._replace(**changes), groups)
    return [one.text for one in (*weaknesses(scores), *breakdown_section(scores).weaknesses)]


def test_a_sound_result_has_no_weakness():
    unused = {"svm": system("svm", normalise="speaker"), "stump": system("stump")}
    assert weak_points(simulate(speakers=30, systems=unused, hidden=0.05)) == []
    assert weak_points(simulate("regression", speakers=30)) == []
    assert weak_points(simulate(speakers=30, skills=[0, 0])) == []  # columns at chance rival nothing


def test_each_weakness_is_named_where_it_holds():
    sound, numbers = simulate(speakers=30), simulate("regression", speakers=30)

    def normalised(how):
        return simulate(systems={"svm": system("svm", normalise=how)})

    cases = {
        "speaker of 360 clips is unknown": weak_points(sound, speaker=None),
        "Test shares 1 speaker": weak_points(sound, speaker="one"),
        "no difference between systems can be significant": weak_points(simulate()),
        "site alone reached 100.0%": weak_points(sound, groups=lambda _, clip: {"site": str(clip.label)}),
        "site alone reached 0.": weak_points(numbers, groups=lambda _, clip: {"site": str(clip.value)}),
        "Speaker normalisation": weak_points(normalised("speaker")),
        "unlabelled audio of each corpus": weak_points(normalised("corpus")),
        "fewer than 10 test clips: a (4)": weak_points(simulate(each=3)),
        "left out of the score: b, c, d": weak_points(simulate(classes="abcd", each=1, speakers=3)),
        "rests on 16 events": weak_points(simulate("events", each=2)),
        "sensitivity of 99%, but": weak_points(simulate(classes="ab", skills=[1, 1], labels={"sensitivity": 0.99})),
        "too narrow": weak_points(answering(numbers, "selected", lambda test: replace(test, bounds=test.bounds / 9))),
        "From the check.": weak_points(edited(sound, notes=weakening([], ["from the check"]))),
    }
    assert [phrase for phrase, found in cases.items() if phrase not in " ".join(found)] == []


def test_calibration_is_scikit_learns_and_can_be_weighted_to_the_prevalence_assumed():
    random = np.random.default_rng(0)
    positive = random.random(40_000) < 0.1
    balanced = 1 / (1 + np.exp(-2 * (random.normal(size=len(positive)) + 2 * positive - 1)))
    observed, predicted = calibration_curve(positive, balanced, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(calibration(positive, balanced), [predicted, observed])
    assert np.abs(observed - predicted).max() > 0.2
    np.testing.assert_allclose(*calibration(positive, balanced, 0.5), atol=0.04)


@pytest.mark.parametrize(("class_weight", "share"), [("balanced", 0.5), ("none", 41 / 81)])
def test_the_prevalence_that_the_probabilities_assume(class_weight, share):
    scores = simulate(classes="ab", systems={"svm": system("svm", class_weight=class_weight)})
    assert assumed_prevalence(scores) == share
