import numpy as np
import pytest
from simulated_studies import (
    simulate,
    system,
)

from paraboost.audio.properties import PROPERTIES, RECORDING_PROPERTIES
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import Clip
from paraboost.evaluation.data_notes import header_findings
from paraboost.evaluation.shortcuts import TOGETHER, audit, bandwidth_notes, bandwidths, fit_probes


def scores_of(kind="classes", skill=2.0, **arguments):
    return simulate(kind, systems={"svm": system("svm")}, skills=[skill], speakers=30, **{"folds": 3} | arguments)


def labels_of(scores):
    return np.array([clip.label for clip in scores.clips])


def audited(scores, **planted):
    properties = np.random.default_rng(0).normal(size=(len(scores.clips), len(PROPERTIES)))
    for name, values in planted.items():
        properties[:, PROPERTIES.index(name)] += values
    return {shortcut.property: shortcut for shortcut in audit(scores, properties)}


def flagged(shortcuts):
    return [name for name, shortcut in shortcuts.items() if shortcut.flagged]


@pytest.mark.parametrize("kind", ["classes", "two_steps", "regression", "events"])
def test_unrelated_properties_are_not_flagged(kind):
    scores = scores_of(kind)
    shortcuts = audited(scores)
    assert list(shortcuts) == [*RECORDING_PROPERTIES, TOGETHER]
    assert not flagged(shortcuts)
    assert all(one.metric == scores.headline and one.low <= one.value <= one.high for one in shortcuts.values())


@pytest.mark.parametrize("kind", ["classes", "two_steps"])
def test_the_property_that_explains_the_result_is_named(kind):
    scores = scores_of(kind)
    shortcuts = audited(scores, hum_first=20 * labels_of(scores))
    assert flagged(shortcuts) == ["hum"]
    assert shortcuts["hum"].value > 0.97


@pytest.mark.parametrize("classes", [(), ("low", "high")])
def test_a_number_can_be_explained_too(classes):
    scores = scores_of("regression", classes=classes)
    assert flagged(audited(scores, level=20 * np.array([clip.value for clip in scores.clips]))) == ["level"]


def test_beating_chance_is_not_enough():
    scores = scores_of(skill=4)
    shortcuts = audited(scores, level=labels_of(scores))
    assert shortcuts["level"].low > 1 / 3
    assert not flagged(shortcuts)


def test_a_system_at_chance_needs_no_explaining():
    scores = scores_of(skill=0)
    shortcuts = audited(scores, level=20 * labels_of(scores))
    assert shortcuts["level"].value > 0.97
    assert not flagged(shortcuts)


def test_another_artefact_in_each_class():
    scores = scores_of(skill=6)
    planted = {"hum_first": 20 * (labels_of(scores) == 0), "fall_at_4k": 20 * (labels_of(scores) == 1)}
    assert flagged(audited(scores, **planted)) == [TOGETHER]


def test_test_labels_are_not_learnt_from():
    scores = scores_of(folds=1)
    tested = np.isin(np.arange(len(scores.clips)), scores.splits[0].test)
    assert audited(scores, level=20 * (1 + labels_of(scores)) * tested)["level"].value < 0.5


def test_nothing_is_audited_without_audio():
    assert not audited(scores_of(), **dict.fromkeys(PROPERTIES, np.nan))


@pytest.mark.parametrize("kind", ["classes", "regression", "events"])
def test_without_a_training_set_or_probes_the_tests_speakers_take_turns(kind):
    scores = scores_of(kind, folds=1).tested_alone()
    assert not flagged(audited(scores))
    if kind == "classes":
        assert flagged(audited(scores, hum_first=20 * labels_of(scores))) == ["hum"]


def test_corpora_that_differ_in_bandwidth_are_named():
    corpora, properties = ["studio"] * 20 + ["phone"] * 20, np.ones((40, len(PROPERTIES)))
    assert not bandwidth_notes(bandwidths(corpora, properties))
    assert not bandwidth_notes(bandwidths(corpora, properties * np.nan))
    properties[20:, PROPERTIES.index("fall_at_4k")] += 40
    assert "above 4 kHz, phone is 40 dB weaker than studio" in bandwidth_notes(bandwidths(corpora, properties))[0]


def files(rates, labels, values=None):
    values = values or [None] * len(rates)
    rows = zip(rates, labels, values, strict=True)
    return [
        Clip("", None, rate=rate, format="WAV", channels=1, label=label, value=value) for rate, label, value in rows
    ]


def test_headers_that_follow_the_labels_are_found():
    rates = [8000] * 18 + [16000] * 42
    (finding,) = header_findings(files(rates, [0] * 20 + [1] * 39 + [UNKNOWN]), ["ill", "well"])
    assert "8000 Hz in 90% of ill and 0% of the rest" in finding
    assert "Resample" in finding
    assert "8000 Hz in 60% of the lower values" in header_findings(files(rates, [0] * 60, range(60)), [])[0]


def test_headers_that_are_mixed_alike_or_by_chance_are_not():
    assert not header_findings(files([8000] * 18 + [16000] * 42, [0, 1] * 30), "ab")
    assert not header_findings(files([8000, 8000, 16000, 16000], [0, 0, 1, 1]), "ab")
    assert not header_findings(files([None, None], [0, 0], [1.0, 2.0]), [])


@pytest.mark.parametrize("in_training", [True, False])
def test_another_corpus_is_audited_by_what_the_training_data_would_teach(in_training):
    scores = scores_of(folds=1)
    properties = np.random.default_rng(0).normal(size=(len(scores.clips), len(PROPERTIES)))
    planted = np.arange(len(scores.clips)) if in_training else scores.task.tested
    properties[planted, PROPERTIES.index("level")] += 20 * labels_of(scores)[planted]
    probes = fit_probes(scores.task, properties, scores.task.learnt_from(0))
    found = audit(scores.tested_alone(), properties[scores.task.tested], probes)
    assert [one.property for one in found if one.flagged] == (["level"] if in_training else [])
