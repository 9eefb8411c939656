import os

import pytest
from experiments import paraboost, write_config

from paraboost.core.errors import ParaboostError
from paraboost.workflow.publishing import PAGE, WORK, Results


@pytest.fixture
def publish(tmp_path):
    def publish(run, texts):
        (tmp_path / "results" / WORK).mkdir(parents=True, exist_ok=True)
        sources = {name: tmp_path / f"source{number}" for number, name in enumerate(texts)}
        for name, source in sources.items():
            source.write_text(texts[name])
        Results(tmp_path / "results").publish(PAGE, run, sources, tasks=[])

    return publish


def test_our_old_files_leave_and_the_users_stay(tmp_path, publish):
    results = tmp_path / "results"
    publish("first", {"a/x.csv": "1", "b/deep/y.csv": "2", "c/edited.csv": "3"})
    (results / "a/notes.txt").write_text("mine")
    (results / "c/edited.csv").write_text("mine now")
    publish("second", {"z.csv": "4"})
    assert {str(path.relative_to(results)) for path in results.glob("[a-z]*/*")} == {"a/notes.txt", "c/edited.csv"}
    assert not (results / "b").exists()
    assert Results(results).shows(PAGE, "second")
    (results / "z.csv").unlink()
    assert not Results(results).shows(PAGE, "second")


def test_an_edited_result_is_not_overwritten(tmp_path, publish):
    publish("first", {"x.csv": "1", "y.csv": "1"})
    (tmp_path / "results/y.csv").write_text("annotated")
    with pytest.raises(ParaboostError, match=r"edited since: y\.csv"):
        publish("second", {"x.csv": "2", "y.csv": "2"})
    assert [(tmp_path / "results" / name).read_text() for name in ("x.csv", "y.csv")] == ["1", "annotated"]


def test_a_publication_that_was_cut_short_can_be_finished(tmp_path, publish, monkeypatch):
    publish("first", {"x.csv": "1", "gone.csv": "1"})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Results, "_remove", lambda self, name: 1 / 0)
        publish("second", {"x.csv": "2"})
    assert not any(Results(tmp_path / "results").shows(PAGE, run) for run in ("first", "second"))
    publish("third", {"x.csv": "3"})
    assert {path.name: path.read_text() for path in tmp_path.glob("results/*.csv")} == {"x.csv": "3"}


def test_a_file_in_the_way_is_named_before_any_work(tiny):
    (tiny / "results").mkdir()
    (tiny / "results/scores.csv").write_text("my own")
    done = paraboost("run", write_config(tiny), cwd=tiny, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "did not write, or that were damaged or edited since: scores.csv" in done.stderr
    assert (tiny / "results/scores.csv").read_text() == "my own"


@pytest.mark.parametrize("name", ["emotion/methods.txt", "report.html"])
def test_a_changed_result_is_named_by_the_check_and_before_any_work(finished, name):
    path = finished / "results" / name
    before = path.read_bytes()
    os.truncate(path, 100)
    for command in ("check", "run"):
        done = paraboost(command, cwd=finished, check=False)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)
        assert f"edited since: {name}; move them away or delete them" in done.stderr
    assert path.read_bytes() == before[:100]


def test_a_truncated_model_is_published_again(finished):
    path = finished / "results/emotion/model.paraboost"
    before = path.read_bytes()
    os.truncate(path, len(before) // 2)
    assert "up to date" not in paraboost("run", cwd=finished).stderr
    assert path.read_bytes() == before


def test_any_file_may_be_in_the_way_of_a_task_that_has_published_nothing(tiny):
    (tiny / "results/emotion").mkdir(parents=True)
    (tiny / "results/emotion/methods.txt").write_text("my own")
    assert "emotion/methods.txt; move" in paraboost("check", write_config(tiny), cwd=tiny, check=False).stderr


def test_the_removal_of_a_dropped_task_is_told(finished):
    results = finished / "results"
    (results / "emotion/methods.txt").write_text("my own")
    write_config(finished, {"other": {"target": "diagnosis", "learners": "svm"}})
    told = "warning: emotion: the config no longer has this task, so its results and its model were removed from"
    assert f"{told} {results / 'emotion'}\n" in paraboost("run", cwd=finished).stderr
    assert [path.name for path in (results / "emotion").iterdir()] == ["methods.txt"]
    assert "emotion/methods.txt" in Results(results).names_needed_by(["emotion"])


def test_a_damaged_ledger_is_replaced_by_its_spare(tmp_path, publish):
    publish("first", {"x.csv": "1"})
    (tmp_path / "results/.paraboost-files.json").write_text('{"fil')
    publish("second", {"x.csv": "2"})
    assert (tmp_path / "results/x.csv").read_text() == "2"
