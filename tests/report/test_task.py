import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from simulated_studies import (
    edited,
    make_usage,
    reported,
    simulate,
    system,
    with_covariates,
)
from written_tables import AWKWARD, read

from paraboost.core.types import Source
from paraboost.evaluation.usage import summarise_usage
from paraboost.evaluation.usage_section import usage_ranking
from paraboost.features.naming import compare_names
from paraboost.report.page import write_page
from paraboost.training.vote import Curve

FEATURES = [*compare_names()[:40], "F0final_sma_amean", *AWKWARD]
RUN = {"version": "1.2", "versions": {"numpy": "2"}, "data_digest": "abc", "seed": 0, "synthetic_tasks": ["events"]}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def awkward_task():
    systems = {"hf:a/../b $x$": system("svm", features="mfcc"), "<b>x</b>": system("stump", top_k=5, resample="under")}
    scores = simulate("two_steps", AWKWARD, systems, folds=3, hidden=0.2, fusion=True, name_speakers=True)
    return edited(scores, lambda _, clip: clip._replace(speaker=f"<b>{clip.speaker}"))


def events_task():
    """Its clips are segments of one recording."""
    scores = simulate("events", ["garbage", *AWKWARD[:3]], {"tree": system("tree", context=1)}, each=2)
    return edited(scores, lambda at, clip: clip._replace(name="../long.wav", source=Source(Path(), 10.0 * at)))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, svm = tmp_path_factory.mktemp("results"), {"svm": system("svm")}
    tasks = {
        "awkward": (awkward_task(), make_usage(FEATURES, AWKWARD)),
        "events": (events_task(), make_usage(FEATURES, AWKWARD[:2], context=1)),
        "clinic": (with_covariates(1, 2, speakers=30, each=4), None),
        "blind": (simulate("regression", ["low", "high"], svm, hidden=1), None),
    }
    for name, (scores, usage) in tasks.items():
        reported(edited(scores, name=name), folder / name, usage)
    rankings = {name: usage_ranking(usage) for name, (_, usage) in tasks.items() if usage}
    write_page({name: folder / name for name in tasks}, rankings, RUN, folder)
    return folder


def test_scores_have_their_columns_and_no_rows_without_labels(results):
    rows = [row for path in results.glob("*/scores.csv") for row in read(path)]
    assert (
        ",".join(rows[0]) == "task,system,features,context,normalise,resample,learner,partition,metric,value,low,high"
    )
    assert {row["partition"] for row in rows if row["task"] == "blind"} == {"dev"}
    assert {row["learner"] for row in rows if row["system"] == "selected"} == {"selected"}
    metrics = {task: {row["metric"] for row in rows if row["task"] == task} for task in ("awkward", "events", "blind")}
    assert {task: found - {"uar", "accuracy", "macro_f1", "weighted_f1"} for task, found in metrics.items()} == {
        "awkward": {"uar_step1"},
        "events": {"uaauc", "uaauc_raw", "event_f1"},
        "blind": {"mae", "rmse", "r2", "pearson", "ccc", "coverage"},
    }
    assert all(float(row["low"]) <= float(row["value"]) <= float(row["high"]) for row in rows)


def test_usage_lists_every_feature_at_every_offset(results):
    rows = read(results / "events/usage.csv")
    assert list(rows[0])[:6] == ["feature", "descriptor", "functional", "offset", "count", "importance"]
    assert list(rows[0].values())[:3] == ["F0final_sma_amean", "F0final_sma", "amean"]
    assert {(row["feature"], int(row["offset"])) for row in rows} == {(f, o) for f in FEATURES for o in (-1, 0, 1)}
    assert sum(float(row["importance"]) for row in rows) == pytest.approx(1)
    assert (results / "events/usage.png").read_bytes().startswith(b"\x89PNG")
    shared = read(results / "_across_tasks/tables/most_used_features.csv")
    assert shared[0] == {
        "feature": "F0final_sma_amean",
        "tasks": "2",
        "which": "awkward, events",
        "in words": "mean pitch",
    }


def test_the_page_is_one_file_in_which_text_stays_text(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert set(re.findall(r'href="#([^"]*)"', page)) <= set(re.findall(r'id="([^"]*)"', page))
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not re.search("<b>(x|s0)", page)
    assert page.count("<b>Synthetic data.</b>") == 1
    assert not re.search(r"\b(nan|None)\b", re.sub(r'"data:[^"]*"', "", page))


def test_every_figure_and_table_on_the_page_is_saved_both_ways(results):
    named = re.findall(
        r'<code class="path">([^<]*\.(?:pdf|csv))</code>', (results / "report.html").read_text(encoding="utf-8")
    )
    for path in (results / name for name in named):
        assert path.stat().st_size
        assert path.with_suffix({".pdf": ".png", ".csv": ".tex"}[path.suffix]).stat().st_size
    stems = {re.split("[/.]", name)[2] for name in named}
    assert stems >= {
        "roc",
        "calibration",
        "covariates",
        "pairs",
        "samplers",
        "resampling",
        "top_k",
        "timeline",
        "usage_by_offset",
        "values",
    }


def test_the_same_bytes_come_from_several_processes(results, tmp_path):
    reported(edited(events_task(), name="events"), tmp_path, make_usage(FEATURES, AWKWARD[:2], context=1), threads=2)
    written = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert len(written) == len(list((results / "events").rglob("*.*")))
    assert [
        path for path in written if (tmp_path / path).read_bytes() != (results / "events" / path).read_bytes()
    ] == []


def test_a_task_that_learnt_nothing_is_still_reported(tmp_path):
    """No speakers, no event in test or dev, a flat curve without a score, and models that used no feature."""
    scores = simulate("events", systems={"stump": system("stump")}, speakers=3, each=1)
    nothing_found = {
        heading: replace(answers, truth=0 * answers.truth, events=0 * answers.events)
        for heading, answers in scores.predictions.items()
    }
    (vote,) = scores.selection.votes["stump"]
    selection = replace(scores.selection, votes={"stump": [replace(vote, curves=[Curve([100], [np.nan], 100)])]})
    scores = edited(
        scores, lambda _, clip: clip._replace(speaker=None, events=[]), predictions=nothing_found, selection=selection
    )
    nothing = np.zeros((1, 3))
    usage = summarise_usage("stump", ["F0"], 1, nothing, nothing, nothing, nothing)
    reported(scores, tmp_path / "task", usage)
    write_page({"task": tmp_path / "task"}, {}, RUN, tmp_path)
    assert "There is nothing to score" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert {row["metric"] for row in read(tmp_path / "task/scores.csv")} == {"uar", "accuracy"}
