from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from outcomes import as_saved_model, make_outcome, settings_of

from paraboost.audio.properties import PROPERTIES, RECORDING_PROPERTIES
from paraboost.config.header_checks import header_findings
from paraboost.evaluation.shortcuts import TOGETHER, audit, bandwidth_notes
from paraboost.tasks.scorings import scores_of


def outcome_of(kind="classes", skill=2.0, **arguments):
    return make_outcome(kind, systems={"svm": settings_of("svm")}, skills=[skill], speakers=30, folds=3, **arguments)


def labels_of(outcome):
    return np.array([clip.label for clip in outcome.clips])


def audited(outcome, **planted):
    properties = np.random.default_rng(0).normal(size=(len(outcome.clips), len(PROPERTIES)))
    for name, values in planted.items():
        properties[:, PROPERTIES.index(name)] += values
    return {shortcut.property: shortcut for shortcut in audit(scores_of(outcome), properties)}


def flagged(shortcuts):
    return [name for name, shortcut in shortcuts.items() if shortcut.flagged]


@pytest.mark.parametrize("kind", ["classes", "two_steps", "regression", "events"])
def test_unrelated_properties_are_not_flagged(kind):
    outcome = outcome_of(kind)
    shortcuts = audited(outcome)
    assert list(shortcuts) == [*RECORDING_PROPERTIES, TOGETHER]
    assert not flagged(shortcuts)
    assert all(one.metric == outcome.metric and one.low <= one.value <= one.high for one in shortcuts.values())


@pytest.mark.parametrize("kind", ["classes", "two_steps"])
def test_the_property_that_explains_the_result_is_named(kind):
    outcome = outcome_of(kind)
    shortcuts = audited(outcome, hum_first=20 * labels_of(outcome))
    assert flagged(shortcuts) == ["hum"]
    assert shortcuts["hum"].value > 0.97


@pytest.mark.parametrize("classes", [(), ("low", "high")])
def test_a_number_can_be_explained_too(classes):
    outcome = outcome_of("regression", classes=classes)
    assert flagged(audited(outcome, level=20 * np.array([clip.value for clip in outcome.clips]))) == ["level"]


def test_beating_chance_is_not_enough():
    outcome = outcome_of(skill=4)
    shortcuts = audited(outcome, level=labels_of(outcome))
    assert shortcuts["level"].low > 1 / 3
    assert not flagged(shortcuts)


def test_a_system_at_chance_needs_no_explaining():
    outcome = outcome_of(skill=0)
    shortcuts = audited(outcome, level=20 * labels_of(outcome))
    assert shortcuts["level"].value > 0.97
    assert not flagged(shortcuts)


def test_another_artefact_in_each_class():
    outcome = outcome_of(skill=6)
    planted = {"hum_first": 20 * (labels_of(outcome) == 0), "fall_at_4k": 20 * (labels_of(outcome) == 1)}
    assert flagged(audited(outcome, **planted)) == [TOGETHER]


def test_test_labels_are_not_learnt_from():
    outcome = outcome_of()
    outcome = replace(outcome, splits=outcome.splits[:1])
    outcome = replace(outcome, systems=[replace(one, splits=one.splits[:1]) for one in outcome.systems])
    tested = np.isin(np.arange(len(outcome.clips)), outcome.splits[0].test)
    assert audited(outcome, level=20 * (1 + labels_of(outcome)) * tested)["level"].value < 0.5


def test_nothing_is_audited_without_audio_or_training():
    assert not audited(outcome_of(), **dict.fromkeys(PROPERTIES, np.nan))
    assert not audited(as_saved_model(outcome_of()))


def test_corpora_that_differ_in_bandwidth_are_named():
    corpora, properties = ["studio"] * 20 + ["phone"] * 20, np.ones((40, len(PROPERTIES)))
    assert not bandwidth_notes(corpora, properties)
    assert not bandwidth_notes(corpora, properties * np.nan)
    properties[20:, PROPERTIES.index("fall_at_4k")] += 40
    assert "above 4 kHz, phone is 40 dB weaker than studio" in bandwidth_notes(corpora, properties)[0]


def files(rates):
    return [SimpleNamespace(rate=rate, format="WAV PCM_16", channels=1) for rate in rates]


def test_headers_that_follow_the_labels_are_found():
    clips = files([8000] * 18 + [16000] * 42)
    (finding,) = header_findings(["ill"] * 20 + ["well"] * 39 + [None], clips)
    assert "8000 Hz in 90% of ill and 0% of the rest" in finding
    assert "Resample" in finding
    assert "8000 Hz in 60% of the lower values" in header_findings(list(range(60)), clips, numeric=True)[0]


def test_headers_that_are_mixed_alike_or_by_chance_are_not():
    assert not header_findings(["ill", "well"] * 30, files([8000] * 18 + [16000] * 42))
    assert not header_findings(["ill", "ill", "well", "well"], files([8000, 8000, 16000, 16000]))
    assert not header_findings([1.0, 2.0], files([None, None]), numeric=True)
