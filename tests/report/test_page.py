"""The page, and what a paper takes from the report, for every kind of task."""

import re

import pytest
from latex_runs import latex_complaints, needs_latex
from simulated_studies import (
    edited,
    make_usage,
    reported,
    simulate,
    system,
    with_covariates,
)

from paraboost.features.naming import compare_names
from paraboost.report.page import write_page

RUN = {"version": "1.2", "versions": {"numpy": "2"}, "data_digest": "abc", "seed": 0, "synthetic_tasks": []}


def page_of(tasks, folder, usage=None, **run):
    for name, scores in tasks.items():
        reported(edited(scores, name=name), folder / name, usage)
    write_page({name: folder / name for name in tasks}, {}, RUN | run, folder)
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_verdict_and_its_weaknesses_show_and_all_detail_is_folded(tmp_path):
    page = page_of({"few": simulate(speakers=6)}, tmp_path, failed_tasks=["<broken>"])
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
    grid = {f"compare_{way}_{name}": system(name, resample=way) for name in learners for way in ("none", "smote")}
    tasks = {
        "grid": simulate(systems=grid, speakers=200, each=3, folds=50, name_speakers=True),
        "two_steps": simulate("two_steps"),
        "clinic": with_covariates(1, 2),
        "score": simulate("regression"),
        "events": simulate("events", each=2),
    }
    page_of(tasks, tmp_path, make_usage(compare_names(), "abc"))
    tables, figures = sorted(tmp_path.glob("*/tables/*.tex")), list(tmp_path.glob("*/figures/*.pdf"))
    assert min(len(tables), len(figures)) > 25
    assert latex_complaints(tables, tmp_path) == []
    assert [path for path in figures if b"/Type3" in path.read_bytes()] == []
