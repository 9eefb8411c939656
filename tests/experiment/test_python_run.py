import asyncio
import os
import shutil
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.svm import SVC

import paraboost
from paraboost import ParaboostError
from paraboost.commands.python_run import write_config
from paraboost.commands.run_results import _read

OWN_CODE = """
import numpy as np
from sklearn.neighbors import KNeighborsClassifier


def spectrum(samples, rate):
    return np.log(1e-6 + np.abs(np.fft.rfft(samples[:1024] * np.hanning(1024)))[:{bins}])


class Neighbours(KNeighborsClassifier):
    pass
"""
LABELS = {"calm": "NA", "glad": "=1+1", "tense": "03"}
TASK = {"corpus": "tiny", "target": "emotion", "learners": "svm", "augment": 0, "robustness": False}


def clips_of(folder):
    return pd.read_csv(folder / "clips.csv", dtype={"speaker": str})


@pytest.fixture(scope="module")
def notebook(tiny_original, tmp_path_factory):
    """A run on DataFrames, from within an event loop, with code that only this process's path can find."""
    folder, code = shutil.copytree(tiny_original, tmp_path_factory.mktemp("a") / "study"), tmp_path_factory.mktemp("b")
    (code / "my_ideas.py").write_text(OWN_CODE.format(bins=40))
    clips = clips_of(folder).replace({"emotion": LABELS})
    sheet = pd.DataFrame({"speaker": clips["speaker"].unique(), "site": ["north", "south"] * 4})
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.syspath_prepend(code)
        ideas = import_module("my_ideas")
        own = {"features": ideas.spectrum, "learners": ["svm", ideas.Neighbours], "groups": ("site",)}
        task = TASK | own | {"options": {ideas.Neighbours: {"n_neighbors": np.int64(3)}}}
        config = {"corpora": {"tiny": {"table": clips, "sheet": sheet}}, "tasks": {"emotion": task}}

        async def cell():
            return paraboost.run(config, cores=1)

        before = dict(os.environ), Path.cwd()
        results = asyncio.run(cell())
        assert (dict(os.environ), Path.cwd()) == before
        yield config, results, code


def test_the_results_agree_with_each_other_and_keep_labels_as_text(notebook):
    _, results, _ = notebook
    rows = results.predictions("emotion")
    assert set(rows["truth"]) == set(LABELS.values()) <= set(rows.columns)
    assert set(rows["speaker"]) == {"06", "07"}
    (headline,) = results.scores.query("system == 'selected' and partition == 'test' and metric == 'uar'")["value"]
    assert headline == pytest.approx((rows["truth"] == rows["prediction"]).groupby(rows["truth"]).mean().mean(), 1e-5)
    assert set(results.table("emotion", "groups")["group"]) == {"north", "south"}
    assert results.report.is_file()


def test_the_model_gives_the_test_predictions(notebook):
    _, results, _ = notebook
    rows = results.predictions("emotion")
    answers = results.model("emotion").predict(list(rows["file"]), extractor="my_ideas:spectrum")
    assert list(answers["prediction"]) == list(rows["prediction"])


def test_a_rival_is_scored_but_not_selected(notebook):
    _, results, _ = notebook
    (rival,) = {name for name in results.scores["system"] if "Neighbours" in name}
    (svm,) = set(results.scores["system"]) - {rival, "selected"}
    pd.testing.assert_frame_equal(results.predictions("emotion", svm), results.predictions("emotion"))
    assert not results.predictions("emotion", rival).equals(results.predictions("emotion"))
    with pytest.raises(ParaboostError, match="did you mean 'emotion'"):
        results.model("emotoin")


def test_a_second_run_has_nothing_to_do(notebook, capsys):
    config, results, _ = notebook
    pd.testing.assert_frame_equal(paraboost.run(config).scores, results.scores)
    assert "Nothing to be done" in capsys.readouterr().out


def test_every_problem_comes_in_one_error(notebook, tmp_path):
    config, _, _ = notebook
    with pytest.raises(ParaboostError, match=r"(?s)^2 problems.*did you mean 'folds'.*did you mean 'emotion'"):
        paraboost.run(config | {"tasks": {"a": TASK | {"target": "emotoin", "fods": 3}}}, tmp_path)


@pytest.mark.slow
def test_an_edited_extractor_runs_again_and_the_old_results_say_that_they_are_gone(notebook, tmp_path):
    config, results, code = notebook
    first = paraboost.run(config, shutil.copytree(results.folder, tmp_path / "results"), quiet=True)
    before = first.predictions("emotion")
    try:
        (code / "my_ideas.py").write_text(OWN_CODE.format(bins=4))
        second = paraboost.run(config, first.folder, quiet=True)
    finally:
        (code / "my_ideas.py").write_text(OWN_CODE.format(bins=40))
    assert not second.predictions("emotion").equals(before)
    with pytest.raises(ParaboostError, match="a later run has replaced"):
        first.predictions("emotion")


def test_a_dict_is_written_in_plain_values(tmp_path):
    task = {"learners": [SVC], "positive": np.True_, "include": {"b", "a"}, "relabel": {0: "no"}, "folds": np.int8(3)}
    path = write_config({"corpora": {"c": {"table": Path("t.csv")}}, "tasks": {"t": task}}, tmp_path)
    written = yaml.safe_load(path.read_text())
    expected = {"learners": ["sklearn.svm:SVC"], "positive": "True", "include": ["a", "b"], "relabel": {0: "no"}}
    assert written["tasks"]["t"] == expected | {"folds": 3}
    assert (written["corpora"], written["relative_to"]) == ({"c": {"table": "t.csv"}}, str(Path.cwd()))


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"learners": [SVC(C=2)]}, "tasks.t.learners holds a SVC.*its class"),
        ({"features": lambda samples, rate: [0]}, "cannot import.*top of a module"),
        ({"features": "__main__:mine"}, "move it to a file"),
        ({"learners": "__main__:Mine"}, "move it to a file"),
    ],
)
def test_what_the_jobs_cannot_be_given_is_refused(task, message, tmp_path):
    with pytest.raises(ParaboostError, match=message):
        paraboost.run({"corpora": {"tiny": {"table": "clips.csv"}}, "tasks": {"t": TASK | task}}, tmp_path)


def test_a_regressions_answers_are_numbers_and_a_thresholds_are_not(tmp_path):
    for row, expected in (("1.5,2,2", [1.5, 2]), ("low,high,2", ["low", "high"])):
        (tmp_path / "p.csv").write_text(f"truth,prediction,value\n{row}\n")
        assert _read(tmp_path / "p.csv").iloc[0].tolist()[:2] == expected


@pytest.mark.parametrize("name", sorted(set(paraboost.__all__) - {"ParaboostError"}))
def test_every_public_name_documents_its_parameters_with_an_example(name):
    assert all(part in getattr(paraboost, name).__doc__ for part in ("Parameters\n", ">>> "))
