import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulated_studies import (
    answering,
    edited,
    simulate,
    system,
)
from sklearn import metrics

from paraboost.core.types import Split
from paraboost.corpus.clips import Clip
from paraboost.evaluation.confounds import without_audio
from paraboost.evaluation.levels import levels
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import event_f1, uaauc, uar
from paraboost.stats.paired import holm
from paraboost.tasks.kind import Evidence
from paraboost.tasks.predictions import Heading, Predictions


def pooled(scores, field):
    """One field of the selected system's labelled test units."""
    test = scores.predictions[Heading("selected", "test")]
    return getattr(test, field)[test.truth >= 0]


def measured(scores):
    return {name: score.value for name, score in scores.metrics("selected", "test").items()}


def class_scores(truth, predicted):
    return {
        "uar": metrics.balanced_accuracy_score(truth, predicted),
        "accuracy": metrics.accuracy_score(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "weighted_f1": metrics.f1_score(truth, predicted, average="weighted"),
    }


def test_classes_in_two_steps_agree_with_scikit_learn_when_pooled_over_folds():
    scores = simulate("two_steps", folds=4, hidden=0.3)
    truth, predicted = pooled(scores, "truth"), pooled(scores, "predicted")
    first_step = metrics.balanced_accuracy_score(truth > 0, predicted > 0)
    assert measured(scores) == pytest.approx(class_scores(truth, predicted) | {"uar_step1": first_step})
    assert np.array_equal(scores.shown_units.confusion(3), metrics.confusion_matrix(truth, predicted))
    assert len(truth) < len(scores.clips)


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_agree_with_scikit_learn_at_an_operating_point(positive):
    scores = simulate(classes="ab", folds=3, hidden=0.3, each=11, question={"positive": positive})
    scores = answering(scores, "selected", lambda test: replace(test, predicted=(test.probabilities[:, 1] > 0.2) * 1))
    truth, predicted = pooled(scores, "truth"), pooled(scores, "predicted")
    probability = pooled(scores, "probabilities")[:, positive]
    assert measured(scores) == pytest.approx(
        class_scores(truth, predicted)
        | {
            "auc": metrics.roc_auc_score(truth == positive, probability),
            "brier": metrics.brier_score_loss(truth == positive, probability),
            "sensitivity": metrics.recall_score(truth, predicted, pos_label=positive),
            "specificity": metrics.recall_score(truth, predicted, pos_label=1 - positive),
            "ppv": metrics.precision_score(truth, predicted, pos_label=positive),
            "npv": metrics.precision_score(truth, predicted, pos_label=1 - positive),
        }
    )


@pytest.mark.parametrize("classes", [[], ["low", "high"]])
def test_values_agree_with_scikit_learn(classes):
    scores = simulate("regression", classes, folds=3, hidden=0.3)
    truth, values, (low, high) = pooled(scores, "true_values"), pooled(scores, "values"), pooled(scores, "bounds").T
    expected = {
        "mae": metrics.mean_absolute_error(truth, values),
        "rmse": np.sqrt(metrics.mean_squared_error(truth, values)),
        "r2": metrics.r2_score(truth, values),
        "pearson": stats.pearsonr(truth, values).statistic,
        "ccc": 1 - np.mean((truth - values) ** 2) / np.mean((truth[:, None] - values) ** 2),
        "coverage": np.mean((low <= truth) & (truth <= high)),
    }
    assert measured(scores) == pytest.approx(expected | (class_scores(truth > 0, values > 0) if classes else {}))


def test_frames_are_scored_raw_smoothed_and_as_events():
    scores = simulate("events", folds=3, hidden=0.3, each=3)
    found = scores.kind.found_events(scores.answers("selected", "test"))
    events = [(scores.clips[at].events, found[at]) for at in found]
    expected = {
        "uaauc": uaauc(pooled(scores, "truth"), pooled(scores, "probabilities")),
        "uaauc_raw": uaauc(pooled(scores, "truth"), pooled(scores, "raw")),
        "event_f1": event_f1(*zip(*(pair for pair in events if pair[0] is not None), strict=True)),
    }
    assert {name: measured(scores)[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "classes"), [("classes", "ab"), ("two_steps", "abc"), ("regression", ""), ("events", "abc")]
)
def test_every_metric_has_words_and_an_interval_and_the_units_contributions_sum_to_the_score(kind, classes):
    scores = simulate(kind, classes, folds=3, each=4)
    scored, units = scores.metrics("selected"), scores.shown_units
    assert set(scored) == set(scores.measures) <= set(METRICS)
    assert all(low < high and low <= value <= high for value, low, high in (one.estimate() for one in scored.values()))
    assert scores.kind.score(units) == pytest.approx(scored[scores.headline].value)
    for metric in (scores.headline, scores.kind.added_metric):
        assert scores.kind.contributions(metric, units).sum() == pytest.approx(scored[metric].value)


def evidence(values_from, speakers, trials):
    """On a skewed target, as questionnaire scores are."""
    random, owners = np.random.default_rng(0), np.repeat(np.arange(speakers), 8)
    scores, zeros = simulate("regression", speakers=speakers, each=8), np.zeros(len(owners), int)
    for _ in range(trials):
        truth = random.exponential(size=speakers)[owners] + random.exponential(size=len(owners))
        fields = {"true_values": truth, "values": values_from(truth, random), "training_mean": zeros + 2.0}
        yield scores.evidence(Predictions(zeros, zeros[:, None], clips=np.arange(len(owners)), truth=zeros, **fields))


def test_a_number_is_better_than_the_mean_only_if_it_follows_the_truth():
    def shuffled(truth, random):
        return random.permutation(truth)

    def near_the_median(truth, random):
        return 1.68 + random.normal(0, 0.01, len(truth))

    assert Evidence.CLEAR not in set(evidence(shuffled, 10, 60))
    assert list(evidence(near_the_median, 300, 20)).count(Evidence.CLEAR) <= 1
    assert set(evidence(lambda truth, random: truth + random.normal(0, 0.5, len(truth)), 20, 5)) == {Evidence.CLEAR}


def test_each_comparison_with_the_baseline_counts_once():
    systems = {"weak": system("svm"), "svm": system("svm"), "stump": system("stump")}
    scores = simulate(systems=systems, speakers=36)
    assert (scores.baseline, scores.twin) == ("svm", "stump")
    tests, raw = scores.against("svm"), [scores.test(name, "svm").p for name in ("weak", "stump")]
    assert (tests["weak"].p, tests["stump"].p) == (holm(raw)[0], raw[1])  # the second is the planned one
    assert tests["selected"] == tests["stump"]
    assert list(scores.all_pairs()) == [("selected", "weak"), ("selected", "svm"), ("weak", "svm")]


@pytest.mark.parametrize(("kind", "best"), [("classes", max), ("regression", min)])
def test_the_baseline_is_the_svm_of_the_table_that_is_strongest_on_test(kind, best):
    for seed in range(4):
        systems = {name: system("svm") for name in "xyz"}
        scores = simulate(kind, systems=systems, folds=6, skills=[1, 1, 1], seed=seed)
        tested = {name: scores.kind.score(scores.units(name, "test")) for name in systems}
        assert scores.baseline == best(tested, key=tested.get)


def test_numbers_are_cut_into_ranges_and_words_are_not():
    names, codes = levels([*map(str, range(20, 32)), None])
    assert [names[code] for code in codes[[0, 11, 12]]] == ["under 23", "29 or more", "(empty)"]
    names, codes = levels(["m", "f", "7"])
    assert [names[code] for code in codes] == ["m", "f", "7"]


def score_without_audio(scores, column):
    units = without_audio(scores, [column], "uar")
    return uar(units.truth, units.predicted)


def test_a_column_scores_only_by_what_it_showed_outside_test():
    scores = simulate()
    tested = set(scores.splits[0].test)
    telling = edited(scores, groups=lambda _, clip: {"site": f"site {clip.label}"})
    telling_in_test = edited(
        scores, groups=lambda at, clip: {"site": f"site {clip.label}" if at in tested else "other"}
    )
    assert score_without_audio(telling, "site") == 1
    assert score_without_audio(telling_in_test, "site") == pytest.approx(1 / 3)


def test_a_column_predicts_a_number_by_its_levels():
    scores = simulate("regression", speakers=30)
    telling = edited(scores, groups=lambda _, clip: {"site": str(clip.value)})
    errors = [
        telling.kind.score(without_audio(one, ["site"], "mae"))
        for one in (telling, edited(scores, groups=lambda *_: {"site": None}))
    ]
    assert errors[0] < 0.25
    assert errors[1] == pytest.approx(telling.kind.chance(telling.shown_units), rel=0.02)


def test_age_alone_tells_typical_voices_in_the_saarbruecken_table(corpora):
    (table,) = [path for path in corpora.glob("*/clips.csv") if "typicality" in path.read_text().partition("\n")[0]]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    labels = np.unique([row["typicality"] for row in rows], return_inverse=True)[1]
    clips = [
        Clip(row["file"], None, speaker=row["speaker"], label=label) for row, label in zip(rows, labels, strict=True)
    ]
    sets = [[at for at, row in enumerate(rows) if row["partition"] == name] for name in ("train", "dev", "test")]
    like = simulate(classes="ab")
    task = replace(like.task, clips=clips, splits=[Split("fixed", *sets)])
    test = Predictions(labels[sets[2]], np.ones((len(sets[2]), 2))).beside(task.truth(sets[2]), 0, None)
    ages = {"age": [row["age"] for row in rows]}
    scores = Scores(like.study, task, {Heading("selected", "test"): test}, like.selection, ages)
    assert score_without_audio(scores, "age") > 0.78


def test_without_a_training_set_a_column_is_learnt_from_the_other_test_speakers():
    scores = simulate(speakers=30).tested_alone()
    assert score_without_audio(edited(scores, groups=lambda _, clip: {"site": str(clip.label)}), "site") == 1
    personal = edited(scores, groups=lambda _, clip: {"site": f"{clip.speaker} {clip.label}"})
    assert score_without_audio(personal, "site") == pytest.approx(1 / 3)


def test_a_column_gains_nothing_from_knowing_the_mean_of_another_corpus():
    scores = simulate("regression", speakers=30).tested_alone()
    scores = answering(scores, "selected", lambda test: replace(test, training_mean=test.training_mean + 9))
    guessed = scores.kind.score(without_audio(scores, ["sex"], "mae"))
    assert guessed == pytest.approx(scores.kind.chance(scores.shown_units), rel=0.02)
