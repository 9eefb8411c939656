import csv
from dataclasses import replace

import numpy as np
import pytest
from outcomes import answering, make_outcome, selecting, settings_of
from scipy import stats
from simulated_pairs import scoring_for
from sklearn import metrics

from paraboost.core.types import Split
from paraboost.evaluation.groups import levels, without_audio
from paraboost.evaluation.interface import Standing
from paraboost.evaluation.outcome import Predictions, TaskClip
from paraboost.evaluation.units import Units
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import event_f1, uaauc, uar
from paraboost.tasks.scorings import scores_of


def pooled(outcome, field):
    """One field of the selected system's labelled test units."""
    tests = [split.test for split in outcome.systems[0].splits]
    return np.concatenate([getattr(test, field)[test.truth >= 0] for test in tests])


def measured(outcome):
    return {name: score.value for name, score in scores_of(outcome).of("selected", "test").metrics.items()}


def class_scores(truth, predicted):
    return {
        "uar": metrics.balanced_accuracy_score(truth, predicted),
        "accuracy": metrics.accuracy_score(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "weighted_f1": metrics.f1_score(truth, predicted, average="weighted"),
    }


def test_classes_in_two_steps_agree_with_scikit_learn_when_pooled_over_folds():
    outcome = selecting(make_outcome("two_steps", folds=4, hidden=0.3), ["svm", "stump", "stump", "svm"])
    truth, predicted = pooled(outcome, "truth"), pooled(outcome, "predicted")
    first_step = metrics.balanced_accuracy_score(truth > 0, predicted > 0)
    assert measured(outcome) == pytest.approx(class_scores(truth, predicted) | {"uar_step1": first_step})
    assert np.array_equal(scores_of(outcome).shown_units.confusion(3), metrics.confusion_matrix(truth, predicted))
    assert len(truth) < len(outcome.clips)


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_agree_with_scikit_learn_at_an_operating_point(positive):
    outcome = make_outcome(classes="ab", folds=3, hidden=0.3, each=11, positive=positive)
    outcome = answering(outcome, "selected", lambda test: replace(test, predicted=(test.probabilities[:, 1] > 0.2) * 1))
    truth, predicted = pooled(outcome, "truth"), pooled(outcome, "predicted")
    probability = pooled(outcome, "probabilities")[:, positive]
    assert measured(outcome) == pytest.approx(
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
    outcome = make_outcome("regression", classes, folds=3, hidden=0.3)
    truth, values, (low, high) = pooled(outcome, "true_values"), pooled(outcome, "values"), pooled(outcome, "bounds").T
    expected = {
        "mae": metrics.mean_absolute_error(truth, values),
        "rmse": np.sqrt(metrics.mean_squared_error(truth, values)),
        "r2": metrics.r2_score(truth, values),
        "pearson": stats.pearsonr(truth, values).statistic,
        "ccc": 1 - np.mean((truth - values) ** 2) / np.mean((truth[:, None] - values) ** 2),
        "coverage": np.mean((low <= truth) & (truth <= high)),
    }
    assert measured(outcome) == pytest.approx(expected | (class_scores(truth > 0, values > 0) if classes else {}))


def test_frames_are_scored_raw_smoothed_and_as_events():
    outcome = make_outcome("events", folds=3, hidden=0.3, each=3)
    tests = [split.test for split in outcome.systems[0].splits]
    events = [(outcome.clips[at].events, found) for test in tests for at, found in test.events.items()]
    expected = {
        "uaauc": uaauc(pooled(outcome, "truth"), pooled(outcome, "probabilities")),
        "uaauc_raw": uaauc(pooled(outcome, "truth"), pooled(outcome, "raw")),
        "event_f1": event_f1(*zip(*(pair for pair in events if pair[0] is not None), strict=True)),
    }
    assert {name: measured(outcome)[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "classes"), [("classes", "ab"), ("two_steps", "abc"), ("regression", ""), ("events", "abc")]
)
def test_every_metric_has_words_and_an_interval_and_the_units_contributions_sum_to_the_score(kind, classes):
    scores = scores_of(make_outcome(kind, classes, folds=3, each=4))
    scored, scoring = scores.of("selected", "test"), scores.scoring
    assert set(scored.metrics) == set(scoring.measures) <= set(METRICS)
    assert all(low < high and low <= value <= high for value, low, high in map(scored.estimate, scored.metrics))
    assert scoring.score(scores.shown_units) == pytest.approx(scored.metrics[scores.headline].value)
    for metric in (scores.headline, scoring.added_metric):
        sums = [part.sum() for part in scoring.parts(metric, scores.shown_units)]
        assert sums == pytest.approx([scored.metrics[metric].value] * 2)


def standings(values_from, speakers, trials):
    """On a skewed target, as questionnaire scores are."""
    random, owners = np.random.default_rng(0), np.repeat(np.arange(speakers), 8)
    scoring, zeros = scoring_for("mae", owners, classes=0), np.zeros(len(owners), int)
    for _ in range(trials):
        truth = random.exponential(size=speakers)[owners] + random.exponential(size=len(owners))
        fields = {"true_values": truth, "values": values_from(truth, random), "training_mean": zeros + 2.0}
        yield scoring.standing(Units(np.arange(len(owners)), zeros, zeros, zeros[:, None], **fields))


def test_a_number_is_better_than_the_mean_only_if_it_follows_the_truth():
    def shuffled(truth, random):
        return random.permutation(truth)

    def near_the_median(truth, random):
        return 1.68 + random.normal(0, 0.01, len(truth))

    assert Standing.CLEAR not in set(standings(shuffled, 10, 60))
    assert list(standings(near_the_median, 300, 20)).count(Standing.CLEAR) <= 1
    assert set(standings(lambda truth, random: truth + random.normal(0, 0.5, len(truth)), 20, 5)) == {Standing.CLEAR}


def test_each_comparison_with_the_baseline_counts_once():
    systems = {"weak": settings_of("svm"), "svm": settings_of("svm"), "stump": settings_of("stump")}
    scores = scores_of(make_outcome(systems=systems, speakers=36))
    assert (scores.baseline, scores.twin) == ("svm", "stump")
    tests, raw = scores.against("svm"), [scores.test(name, "svm").p for name in ("weak", "stump")]
    assert min(test.p for test in tests.values()) == pytest.approx(2 * min(raw))
    assert tests["selected"] == tests["stump"]
    assert list(scores.all_pairs()) == [("selected", "weak"), ("selected", "svm"), ("weak", "svm")]


@pytest.mark.parametrize(("kind", "best"), [("classes", max), ("regression", min)])
def test_the_baseline_is_the_svm_of_the_table_that_is_strongest_on_test(kind, best):
    for seed in range(4):
        systems = {name: settings_of("svm") for name in "xyz"}
        scores = scores_of(make_outcome(kind, systems=systems, folds=6, skills=[1, 1, 1], seed=seed))
        tested = {name: scores.scoring.score(scores.units(name, "test")) for name in systems}
        assert scores.baseline == best(tested, key=tested.get)


def test_numbers_are_cut_into_ranges_and_words_are_not():
    names, codes = levels([*map(str, range(20, 32)), None])
    assert [names[code] for code in codes[[0, 11, 12]]] == ["under 23", "29 or more", "(empty)"]
    names, codes = levels(["m", "f", "7"])
    assert [names[code] for code in codes] == ["m", "f", "7"]


def with_groups(outcome, value):
    return replace(
        outcome, clips=[replace(clip, groups={"site": value(at, clip)}) for at, clip in enumerate(outcome.clips)]
    )


def score_without_audio(outcome, column):
    units = without_audio(scores_of(outcome), [column], "uar")
    return uar(units.truth, units.predicted)


def test_a_column_scores_only_by_what_it_showed_outside_test():
    outcome = make_outcome()
    tested = set(outcome.splits[0].test)
    telling = with_groups(outcome, lambda _, clip: f"site {clip.label}")
    telling_in_test = with_groups(outcome, lambda at, clip: f"site {clip.label}" if at in tested else "other")
    assert score_without_audio(telling, "site") == 1
    assert score_without_audio(telling_in_test, "site") == pytest.approx(1 / 3)


def test_a_column_predicts_a_number_by_its_levels():
    outcome = make_outcome("regression", speakers=30)
    telling = scores_of(with_groups(outcome, lambda _, clip: str(clip.value)))
    errors = [telling.scoring.score(without_audio(own, ["site"], "mae")) for own in (telling, scores_of(outcome))]
    assert errors[0] < 0.25
    assert errors[1] == pytest.approx(telling.scoring.chance(telling.shown_units), rel=0.02)


def test_age_alone_tells_typical_voices_in_the_saarbruecken_table(corpora):
    (table,) = [path for path in corpora.glob("*/clips.csv") if "typicality" in path.read_text().partition("\n")[0]]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    labels = np.unique([row["typicality"] for row in rows], return_inverse=True)[1]
    clips = [
        TaskClip(row["file"], row["speaker"], 1, label, groups={"age": row["age"]})
        for row, label in zip(rows, labels, strict=True)
    ]
    sets = [[at for at, row in enumerate(rows) if row["partition"] == name] for name in ("train", "dev", "test")]
    dev, test = (
        Predictions(np.array(chosen), labels[chosen], labels[chosen], np.ones((len(chosen), 2))) for chosen in sets[1:]
    )
    outcome = make_outcome(classes="ab", systems={"svm": settings_of("svm")})
    system = replace(outcome.systems[0], splits=[replace(outcome.systems[0].splits[0], dev=dev, test=test)])
    outcome = replace(outcome, clips=clips, splits=[Split("fixed", *sets)], systems=[system])
    assert score_without_audio(outcome, "age") > 0.78
