"""Weaknesses that are real are listed, with few speakers too, and those that are not are not."""

from dataclasses import replace

import numpy as np
import pytest
from simulated_studies import (
    answering,
    edited,
    simulate,
)

from paraboost.evaluation.groups import breakdown_section
from paraboost.evaluation.robustness import condition_units, robustness_section
from paraboost.evaluation.weaknesses import weaknesses


def with_recalls(test, recalls, chosen=None):
    """The predictions, of which this share of each class is right among those chosen."""
    predicted = test.predicted.copy()
    for label, recall in enumerate(recalls):
        own = np.flatnonzero((test.truth == label) & (True if chosen is None else chosen))
        is_right = np.diff(np.rint(np.arange(len(own) + 1) * recall)) > 0
        predicted[own] = np.where(is_right, label, (label + 1) % len(recalls))
    return replace(test, predicted=predicted)


def fragility(scores, clean, noise):
    scores = answering(scores, "selected", lambda test: with_recalls(test, clean))
    scores = answering(scores, "selected", lambda test: with_recalls(test, noise), "noise")
    return texts(robustness_section(scores, condition_units(scores)).weaknesses)


def texts(found):
    return " ".join(weakness.text for weakness in found)


def test_a_large_fall_is_listed_though_four_speakers_cannot_make_it_significant():
    found = fragility(simulate(speakers=12, each=75), [0.71] * 3, [0.37] * 3)
    assert "noise (UAR from 71.0% to 37.0%" in found


@pytest.mark.parametrize(("positive", "title"), [(1, "specificity"), (0, "sensitivity"), (None, "recall of a")])
def test_a_class_that_falls_behind_a_steady_headline_is_listed(positive, title):
    scores = simulate(classes="ab", speakers=12, each=10, question={"positive": positive})
    assert f"noise ({title} from 75.0% to 35.0%)" in fragility(scores, [0.75, 0.6], [0.35, 1])


@pytest.mark.parametrize(("clean", "noise"), [([0.8, 0.8], [0.75, 0.75]), ([0.5, 0.5], [0.3, 0.3])])
def test_a_small_fall_or_one_from_chance_is_no_weakness(clean, noise):
    assert fragility(simulate(classes="ab", speakers=12, each=10), clean, noise) == ""


def test_whole_events_that_are_lost_in_a_condition_are_listed():
    scores = simulate("events", conditions={"noise": 0})
    (weakness,) = robustness_section(scores, condition_units(scores)).weaknesses
    assert "event F1 from" in weakness.text


def by_groups(scores, groups):
    return texts(breakdown_section(edited(scores, groups=lambda _, clip: groups(clip))).weaknesses)


def sex(clip):
    return {"sex": "fm"[int(clip.speaker[1:]) % 2]}


@pytest.mark.parametrize(
    ("speakers", "men", "expected"),
    [
        (12, 0.51, "UAR is 72.0% where sex is f, and 51.0% where it is m. With so few speakers, that could be chance."),
        (60, 0.6, "UAR is 72.0% where sex is f, and 60.0% where it is m."),
        (60, 0.68, ""),
    ],
)
def test_a_gap_between_groups_is_listed(speakers, men, expected):
    def unequal(test):
        are_women = test.clips // 150 % 2 == 0
        return with_recalls(with_recalls(test, [0.72] * 3, are_women), [men] * 3, ~are_women)

    found = by_groups(answering(simulate(speakers=speakers, each=150), "selected", unequal), sex)
    assert found.partition(": ")[2] == expected


def test_a_group_is_not_said_to_be_served_worse_for_having_the_harder_class():
    scores = answering(simulate(speakers=60), "selected", lambda test: with_recalls(test, [1, 1, 0]))
    found = by_groups(scores, lambda clip: {"sex": "m" if clip.label == 2 else "fm"[int(clip.speaker[1:]) % 2]})
    assert "unequally" not in found


@pytest.mark.parametrize("kind", ["classes", "regression"])
def test_groups_that_are_served_alike_are_seldom_said_to_differ(kind):
    alarms = [by_groups(simulate(kind, speakers=30, seed=seed), sex) for seed in range(40)]
    assert sum(map(bool, alarms)) <= 4


@pytest.mark.parametrize(
    ("column", "values", "is_a_confound"),
    [
        ("diagnosis", ["none", "paresis", "nodules"], False),
        ("Befund", ["healthy", "paresis", "nodules"], False),
        ("severity", ["0", "1", "2"], False),
        ("site", ["lab", "north", "south"], True),
        ("microphone", ["0", "1", "2"], True),
    ],
)
def test_a_finer_label_is_no_confound_but_a_site_of_patients_is(column, values, is_a_confound):
    scores = simulate(classes=["healthy", "ill"], speakers=30)
    found = by_groups(scores, lambda clip: {column: values[clip.label * (1 + int(clip.speaker[1:]) % 2)]})
    assert (f"{column} alone reached 100.0%" in found) == is_a_confound


def test_bands_of_a_numeric_target_are_no_confound():
    scores = simulate("regression", speakers=30, labels={"target": ["age"]})
    assert "alone reached" not in by_groups(scores, lambda clip: {"age_band": str(round(clip.value))})
    assert "alone reached" in by_groups(scores, lambda clip: {"site": str(round(clip.value))})


@pytest.mark.parametrize(("each", "unit", "listed"), [(6, "clip", True), (1, "clip", False), (6, "speaker", False)])
def test_speakers_who_have_one_class_each_are_a_weakness(each, unit, listed):
    scores = simulate(speakers=29, each=each, unit=unit)
    scores = edited(scores, lambda at, clip: clip._replace(label=at // each % 3) if at // each < 26 else clip)
    found = texts(weaknesses(scores))
    assert ("26 of 29 speakers have clips of one class only" in found) == ("one class only" in found) == listed
