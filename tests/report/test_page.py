"""The page, and what a paper takes from the report, for every kind of task."""

import re
from dataclasses import replace

import pytest
from latex_runs import latex_complaints, needs_latex
from outcomes import make_outcome, make_usage, settings_of, with_covariates

from paraboost.features.naming import compare_names
from paraboost.report.page import write_page
from paraboost.report.task import write_task

RUN = {"version": "1.2", "versions": {"numpy": "2"}, "data_digest": "abc", "seed": 0, "synthetic_tasks": []}


def page_of(outcomes, folder, usage=None, **run):
    for name, outcome in outcomes.items():
        write_task(replace(outcome, name=name), folder / name, usage=usage)
    write_page({name: folder / name for name in outcomes}, RUN | run, folder)
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_verdict_and_its_weaknesses_show_and_all_detail_is_folded(tmp_path):
    page = page_of({"few": make_outcome(speakers=6)}, tmp_path, failed_tasks=["<broken>"])
    unfolded = page.partition("<details")[0]
    assert re.search('&lt;broken&gt;.*class="verdict".*What weakens this result', unfolded, re.DOTALL)
    assert "<figure" not in unfolded
    assert not re.search("<details[^>]* open", page)


def test_a_run_in_which_every_task_failed_still_has_a_page(tmp_path):
    assert "Not finished" in page_of({}, tmp_path, failed_tasks=["only"])


@pytest.mark.slow
@needs_latex
def test_every_table_fits_the_page_and_no_figure_has_type_3_fonts(tmp_path):
    learners = ("svm", "stump", "logistic", "gbdt", "dnn")
    grid = {f"compare_{way}_{name}": settings_of(name, resample=way) for name in learners for way in ("none", "smote")}
    outcomes = {
        "grid": make_outcome(systems=grid, speakers=200, each=3, folds=50, name_speakers=True),
        "two_steps": make_outcome("two_steps"),
        "clinic": with_covariates(1, 2),
        "score": make_outcome("regression"),
        "events": make_outcome("events", each=2),
    }
    page_of(outcomes, tmp_path, make_usage(compare_names(), "abc"))
    tables, figures = sorted(tmp_path.glob("*/tables/*.tex")), list(tmp_path.glob("*/figures/*.pdf"))
    assert min(len(tables), len(figures)) > 25
    assert latex_complaints(tables, tmp_path) == []
    assert [path for path in figures if b"/Type3" in path.read_bytes()] == []
