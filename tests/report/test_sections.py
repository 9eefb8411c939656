"""What the page's sections say. test_task.py draws them, and checks the files."""

import re
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from simulated_studies import (
    answering,
    deciding,
    edited,
    reported,
    simulate,
    system,
    with_covariates,
)
from sklearn.metrics import balanced_accuracy_score
from written_tables import read

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.audio.properties import PROPERTIES
from paraboost.core.files import read_json
from paraboost.report import task
from paraboost.tasks.outputs import Cutoffs
from paraboost.tasks.predictions import Heading
from paraboost.training.combining import Decider, alone

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """The page's content without the figures, which are slow. In a figure's place is all that it would show."""
    monkeypatch.setattr(task, "drawing", lambda *_: nullcontext())
    monkeypatch.setattr(task, "figure_block", lambda plot, _: {"name": plot.name, "shows": repr(plot)})

    def page_of(scores, **arguments):
        reported(scores, tmp_path, **arguments)
        page = read_json(tmp_path / "page.json")
        return page | {
            "weaknesses": [one["text"] for one in page["weaknesses"]],
            "scores": read(tmp_path / "scores.csv"),
        }

    return page_of


def uar_of(test, chosen=slice(None)):
    return pytest.approx(balanced_accuracy_score(test.truth[chosen], test.predicted[chosen]), abs=1e-6)


def test_robustness_gives_each_conditions_score_and_warns_only_of_a_real_loss(write, tmp_path):
    scores = simulate(speakers=36, conditions={"quiet": 2.4, "room": 0})
    (weakness,) = write(scores)["weaknesses"]
    assert "room" in weakness and "quiet" not in weakness
    rows = read(tmp_path / "robustness.csv")
    assert ",".join(rows[0]) == "condition,metric,value,low,high"
    conditions = {name: scores.predictions[Heading("selected", "test", name)] for name in (CLEAN, *CONDITIONS)}
    found = {row["condition"]: float(row["value"]) for row in rows}
    assert found == {name: uar_of(test) for name, test in conditions.items()}
    changed = float(read(tmp_path / "tables/robustness.csv")[1 + list(CONDITIONS).index("room")]["answers changed"])
    assert changed == pytest.approx(np.mean(conditions["room"].predicted != conditions["clean"].predicted), abs=1e-6)


@pytest.mark.parametrize(("recall", "listed"), [(0.53, True), (0.58, False)])
def test_with_too_few_speakers_for_a_p_the_loss_of_half_a_small_lead_is_listed(write, recall, listed):
    def recalling(test, share):
        predicted = test.truth.copy()
        for label in (0, 1):
            own = np.flatnonzero(test.truth == label)
            predicted[own[round(share * len(own)) :]] = 1 - label
        return replace(test, predicted=predicted)

    scores = simulate(classes="ab", speakers=6, each=100)
    scores = answering(scores, "selected", lambda test: recalling(test, 0.61))
    summary = write(answering(scores, "selected", lambda test: recalling(test, recall), "room"))
    assert any("room" in weakness for weakness in summary["weaknesses"]) == listed


@pytest.mark.parametrize("flagged", [False, True])
def test_a_flagged_shortcut_replaces_the_verdict(write, tmp_path, flagged):
    scores = simulate(speakers=24)
    properties = np.random.default_rng(0).normal(size=(len(scores.clips), len(PROPERTIES)))
    properties[:, PROPERTIES.index("level")] += [50 * flagged * clip.label for clip in scores.clips]
    text = write(scores, properties=properties)["verdict"]
    assert ("level alone scores" in text, "Clearly above chance" in text) == (flagged, not flagged)
    assert read_json(tmp_path / "verdict.json")["verdict"] == text
    rows = {row["property"]: row for row in read(tmp_path / "shortcuts.csv")}
    assert (",".join(rows["level"]), rows["level"]["flagged"]) == (
        "property,metric,value,low,high,flagged",
        str(flagged),
    )


def test_each_pair_of_corpora_gets_its_own_score(write, tmp_path):
    scores = simulate(speakers=24, corpora=("x", "y"))
    runs = {
        (a, b): simulate(speakers=24, corpora=("x", "y"), seed=1, sets=(a, b), purpose="within" if a == b else "from")
        for a in "xy"
        for b in "xy"
    }
    summary = write(scores, variants=list(runs.values()))
    rows = read(tmp_path / "corpora.csv")
    assert ",".join(rows[0]) == "system,train,test,metric,value,low,high"
    found = {
        (row["train"], row["test"]): float(row["value"]) for row in rows if row["system"] + row["metric"] == "svmuar"
    }
    test = scores.answers("svm", "test")
    assert found == {pair: uar_of(run.answers("svm", "test")) for pair, run in runs.items()} | {
        ("x+y", name): uar_of(test, [scores.clips[at].corpus == name for at in test.clips]) for name in "xy"
    }
    table, matrix = summary["sections"]["Corpora"]
    assert (len(table["rows"]), matrix["name"]) == (6, "corpora")


def test_the_learning_curve_and_the_repeats_are_the_variants_scores(write, tmp_path):
    scores, fewer, again = simulate(), simulate(speakers=6, purpose="curve"), simulate(seed=1, purpose="repeat")
    summary = write(scores, variants=[again, fewer])
    full, half, other = (uar_of(run.answers("selected", "test")) for run in (scores, fewer, again))
    curve = read(tmp_path / "tables/learning_curve.csv")
    assert [(float(row["training speakers"]), float(row["test UAR"])) for row in curve] == [(4, half), (8, full)]
    *runs, mean, _ = (float(row["test UAR"]) for row in read(tmp_path / "tables/repeats.csv"))
    assert runs == [full, other]
    assert summary["answer"]["others"][-1][:2] == ["mean of 2 runs", f"{100 * mean:.1f}"]


@pytest.mark.parametrize("kind", ["classes", "regression", "events"])
@pytest.mark.parametrize("named", [False, True])
def test_only_csv_files_name_speakers_and_recordings_unless_asked(write, tmp_path, kind, named):
    """IDs can also come as a fold's name, or as a column of `groups`."""
    scores = simulate(kind, folds=3, each=3, name_speakers=named)
    scores = edited(
        scores,
        lambda _, clip: clip._replace(speaker=f"Patient{clip.speaker}", name=f"Patient{clip.name}"),
        lambda _, clip: {"id": clip.speaker},
    )
    summary = write(
        edited(scores, splits=[replace(split, name=scores.clips[split.test[0]].speaker) for split in scores.splits])
    )
    (tmp_path / "sections.json").unlink()  # it holds the CSV files' cells, and is not published
    naming = {
        path.name for path in tmp_path.rglob("*.*") if path.is_file() and "Patient" in path.read_text(encoding="utf-8")
    }
    assert ("Patient" in str(summary)) == named
    assert naming >= {"speakers.csv", "groups.csv", "splits.csv"}
    assert all(name.endswith(".csv") for name in naming) != named


def test_a_group_of_one_class_shows_its_counts_and_no_score(write, tmp_path):
    scores = simulate()
    write(edited(scores, groups=lambda _, clip: {"ward": "west" if clip.label else "east"}))
    east, west = read(tmp_path / "tables/groups.csv")
    assert (east["of each class"], east["UAR"], west["of each class"]) == ("a 16", "", "b 16, c 16")
    assert float(west["UAR"]) > 0.5


def test_a_person_with_several_values_of_a_column_is_in_none_of_its_groups(write, tmp_path):
    scores = simulate(unit="speaker")
    scores.groups["sex"][1] = "m"
    write(scores)
    people = {row["group"]: row["speakers"] for row in read(tmp_path / "tables/groups.csv") if row["column"] == "sex"}
    assert people == {"f": "1", "m": "2", "(several)": "1"}


def test_ids_that_are_numbers_are_not_shown_as_the_ends_of_ranges(write):
    scores = simulate()
    scores = edited(
        scores, lambda _, clip: clip._replace(speaker=f"7310{clip.speaker[1:]}"), lambda _, clip: {"id": clip.speaker}
    )
    assert "7310" not in str(write(scores)["sections"]["Speakers and groups"])


def test_speakers_of_one_class_have_an_accuracy_and_no_uar(write, tmp_path):
    write(simulate(each=1))
    assert list(read(tmp_path / "tables/speakers.csv")[0]) == ["rank", "speaker", "clips", "classes", "accuracy"]


@pytest.mark.parametrize("kind", ["classes", "two_steps", "regression", "events"])
@pytest.mark.parametrize("hidden", [0, 1])
def test_a_saved_model_is_reported_without_a_word_of_training(write, kind, hidden):
    summary = write(simulate(kind, hidden=hidden, speakers=24, each=6).tested_alone())
    assert {row["partition"] for row in summary["scores"]} == (set() if hidden else {"test"})
    assert summary["verdict"].startswith("There is nothing to score" if hidden else "Clearly")
    assert not re.search("dev|train|fold", str([summary["verdict"], summary["weaknesses"]]))
    assert "Training" not in summary["sections"]


def test_a_rival_is_compared_with_every_other_system(write, tmp_path):
    systems = {"svm": system("svm"), "mine": system("sklearn.svm:SVC"), "stump": system("stump")}
    summary = write(simulate(systems=systems, speakers=36, skills=[1, 0, 3]))
    assert "never selected: mine" in str(summary["sections"]["Systems"])
    against = {row["system"]: row for row in read(tmp_path / "tables/comparisons.csv")}
    assert float(against["mine"]["against selected"]) < 0 < float(against["mine"]["p against selected"]) < 0.05
    pairs = [(row["system"], row["other system"]) for row in read(tmp_path / "tables/pairs.csv")]
    assert pairs == [("selected", "svm"), ("selected", "mine"), ("svm", "mine")]


def test_without_positive_each_classes_recall_goes_by_its_name(write, tmp_path):
    scores = simulate(classes=["ALS", "HC"], question={"positive": None}, conditions={"room": 2})
    summary, test = write(scores), scores.answers("selected", "test")
    found = {
        row["metric"]: float(row["value"])
        for row in summary["scores"]
        if row["system"] + row["partition"] == "selectedtest"
    }
    for label, name in enumerate(scores.classes):
        assert found[f"recall_{name}"] == pytest.approx(np.mean(test.predicted[test.truth == label] == label), abs=1e-6)
    assert [title for title, *_ in summary["answer"]["others"]] == ["AUC", "recall of ALS %", "recall of HC %"]
    assert "recall of ALS" in read(tmp_path / "tables/robustness.csv")[0]
    advice = "For sensitivity, specificity and predictive values, name the class to detect as `positive`."
    assert not re.search("(?i)sensitivity|specificity|[pn]pv|positive class", str(summary).replace(advice, ""))


@pytest.mark.parametrize(
    ("thresholds", "expected"),
    [
        ([0.4312], "a probability of 0.431 for b"),
        ([0.5, 0.2, 0.43], "a probability of 0.200 to 0.500 for b, depending on the fold, and 0.430 in the exported"),
        ([0.999871], "a probability of 0.999871 for b"),
    ],
)
def test_the_page_and_the_methods_state_the_decision_threshold(write, tmp_path, thresholds, expected):
    scores = simulate(classes="ab", folds=len(thresholds), select="combine")
    scores = deciding(scores, [Decider(alone("svm"), Cutoffs(operating_point=threshold)) for threshold in thresholds])
    facts = {title: value for title, value, _ in write(scores)["answer"]["others"]}
    assert facts["decision threshold"].startswith(expected)
    assert f"The decision threshold was {expected}" in (tmp_path / "methods.txt").read_text(encoding="utf-8")


def test_no_cell_of_the_page_or_the_latex_tells_of_one_person(write, tmp_path):
    """One person comes from Malta, is the oldest, and is the only woman with class b."""
    scores = simulate(classes="ab", speakers=30, each=1, folds=3)

    def groups(at):
        sex = "f" if at % 4 == 0 or at == 29 else "m"
        return {"land": "Malta" if at == 29 else "xy"[at // 2 % 2], "sex": sex, "age": str(9437 if at == 29 else at)}

    scores = edited(scores, groups=lambda at, _: groups(at))
    summary = write(scores)
    shown = str(summary["sections"]) + (tmp_path / "tables/groups.tex").read_text(encoding="utf-8")
    assert not re.search(r"Malta|9437|a 8, b 1\b", shown) and "a 7, b 14" in shown
    rows = {row["group"]: row["of each class"] for row in read(tmp_path / "tables/groups.csv")}
    assert (rows["Malta"], rows["f"]) == ("b 1", "a 8, b 1")
    (speakers,) = (block for block in summary["sections"]["Speakers and groups"] if block["name"] == "speakers")
    assert speakers["columns"] == ["rank", "accuracy %"]
    assert "Malta" in str(write(edited(scores, name_speakers=True))["sections"])


def test_the_ends_of_a_numeric_target_are_only_in_the_csv_file(write, tmp_path):
    scores = simulate("regression")
    scores.clips[0] = scores.clips[0]._replace(value=947.0)
    assert "947" not in str(write(scores)["sections"]["Data"])
    assert float(read(tmp_path / "tables/target.csv")[0]["greatest"]) == 947


def test_errors_in_small_units_keep_their_digits(write):
    def shrunk(test):
        return replace(test, values=1e-6 * test.values, true_values=1e-6 * test.true_values)

    scores = simulate("regression")
    errors = [
        [
            float(row["value"])
            for row in write(own)["scores"]
            if row["system"] + row["partition"] + row["metric"] == "selectedtestmae"
        ]
        for own in (scores, answering(scores, "selected", shrunk))
    ]
    assert 1e6 * errors[1][0] == pytest.approx(errors[0][0])


def test_the_roc_plot_has_a_curve_for_each_source(write):
    (roc,) = (
        block for block in write(with_covariates(1, 2))["sections"]["Right and wrong"] if block.get("name") == "roc"
    )
    assert len(re.findall("(both|the voice|age and sex), AUC", roc["shows"])) == 3
