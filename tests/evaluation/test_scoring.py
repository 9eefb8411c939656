import csv
from dataclasses import replace

import numpy as np
import pytest
from outcomes import make_outcome, settings_of

from paraboost.core.types import Split
from paraboost.evaluation.groups import levels, without_audio
from paraboost.evaluation.intervals import paired_test
from paraboost.evaluation.metrics import event_f1, pearson, uaauc, uar
from paraboost.evaluation.outcome import Predictions, TaskClip
from paraboost.evaluation.scoring import TaskScores


def winners(outcome):
    return [outcome.systems[system].splits[split].test for split, system in enumerate(outcome.selected)]


def pooled(outcome, field):
    return np.concatenate([getattr(test, field) for test in winners(outcome)])


def test_selected_pools_each_folds_winner():
    outcome = replace(make_outcome("two_steps", folds=4, hidden=0.3), selected=[0, 1, 1, 0])
    scores = TaskScores(outcome)
    truth, predicted = pooled(outcome, "truth"), pooled(outcome, "probabilities").argmax(axis=1)
    test = scores.of(scores.selected, "test")
    assert test.estimate("uar").value == pytest.approx(uar(truth, predicted))
    assert test.estimate("uar_step1").value == pytest.approx(uar(np.minimum(truth, 1), np.minimum(predicted, 1)))
    assert test.confusion[0, 1] == np.sum((truth == 0) & (predicted == 1))
    assert test.confusion.sum() == np.sum(truth >= 0) < len(truth)


def test_frames_are_scored_raw_smoothed_and_as_events():
    outcome = make_outcome("frames", folds=3, hidden=0.3, each=3)
    scores = TaskScores(outcome)
    events = [(outcome.clips[at].events, found) for test in winners(outcome) for at, found in test.events.items()]
    expected = {
        "uaauc": uaauc(pooled(outcome, "truth"), pooled(outcome, "probabilities")),
        "uaauc_raw": uaauc(pooled(outcome, "truth"), pooled(outcome, "raw")),
        "event_f1": event_f1(*zip(*(pair for pair in events if pair[0] is not None), strict=True)),
    }
    assert {name: scores.of(scores.selected, "test").estimate(name).value for name in expected} == pytest.approx(
        expected
    )


def test_values_are_scored_against_their_clips():
    outcome = make_outcome("numeric", ["low", "high"], hidden=0.3)
    scores = TaskScores(outcome)
    truth = np.array([outcome.clips[at].value for at in pooled(outcome, "clips")], float)
    expected = pearson(truth, pooled(outcome, "values"))
    assert scores.of(scores.selected, "test").estimate("pearson").value == pytest.approx(expected)


def test_the_baseline_is_the_best_svm_on_dev_and_each_comparison_counts_once():
    systems = {"weak": settings_of("svm"), "svm": settings_of("svm"), "stump": settings_of("stump")}
    scores = TaskScores(make_outcome(systems=systems, speakers=24))
    assert (scores.baseline, scores.selected) == ((1,), (2,))
    raw = [paired_test(*(scores.of((at,), "test").metrics["uar"] for at in (other, 1)))[1] for other in (0, 2)]
    assert min(test.p for test in scores.against(scores.baseline).values()) == pytest.approx(2 * min(raw))


def test_numbers_are_cut_into_ranges_and_words_are_not():
    names, codes = levels([*map(str, range(20, 32)), None])
    assert [names[code] for code in codes[[0, 11, 12]]] == ["20 to 22", "29 to 31", "(empty)"]
    names, codes = levels(["m", "f", "7"])
    assert [names[code] for code in codes] == ["m", "f", "7"]


def with_groups(outcome, value):
    return replace(
        outcome, clips=[replace(clip, groups={"site": value(at, clip)}) for at, clip in enumerate(outcome.clips)]
    )


def score_without_audio(outcome, column):
    units = without_audio(TaskScores(outcome), [column])
    return uar(units.truth, units.predicted)


def test_a_column_scores_only_by_what_it_showed_outside_test():
    outcome = make_outcome()
    tested = set(outcome.splits[0].test)
    telling = with_groups(outcome, lambda _, clip: f"site {clip.label}")
    telling_in_test = with_groups(outcome, lambda at, clip: f"site {clip.label}" if at in tested else "other")
    assert score_without_audio(telling, "site") == 1
    assert score_without_audio(telling_in_test, "site") == pytest.approx(1 / 3)


def test_age_alone_tells_typical_voices_in_the_saarbruecken_table(corpora):
    (table,) = [path for path in corpora.glob("*/clips.csv") if "typicality" in path.read_text().partition("\n")[0]]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    labels = np.unique([row["typicality"] for row in rows], return_inverse=True)[1]
    clips = [
        TaskClip(row["file"], row["speaker"], 1, label, groups={"age": row["age"]})
        for row, label in zip(rows, labels, strict=True)
    ]
    sets = [[at for at, row in enumerate(rows) if row["partition"] == name] for name in ("train", "dev", "test")]
    dev, test = (Predictions(np.array(chosen), labels[chosen], np.ones((len(chosen), 2))) for chosen in sets[1:])
    outcome = make_outcome(classes="ab", systems={"svm": settings_of("svm")})
    system = replace(outcome.systems[0], splits=[replace(outcome.systems[0].splits[0], dev=dev, test=test)])
    outcome = replace(outcome, clips=clips, splits=[Split("fixed", *sets)], systems=[system])
    assert score_without_audio(outcome, "age") > 0.78
