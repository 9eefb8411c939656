"""A results folder belongs to the config that made it."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
import yaml
from experiments import paraboost, write_config

from paraboost import ParaboostError, run
from paraboost.config.reading import ROOT, find_config
from paraboost.workflow.ownership import config_name
from paraboost.workflow.project import Project
from paraboost.workflow.publishing import WORK, Results

OTHER = {"other": {"target": "diagnosis"}}


def published(folder):
    return {path: path.read_bytes() for path in folder.glob("results/[a-z]*/**/*") if path.is_file()}


def checked_tasks(folder, name):
    with chdir(folder):
        return list(Project(*find_config(name)).experiment.tasks)


def add_config(folder, name, tasks=None):
    """Beside config.yaml."""
    own = (folder / "config.yaml").read_text()
    write_config(folder, tasks).rename(folder / name)
    (folder / "config.yaml").write_text(own)


def forget_the_owner(folder):
    """As paraboost 0.2.0 left a folder, whose record has absolute paths."""
    for path in folder.glob("results/**/.paraboost-files.json"):
        path.write_text(json.dumps({key: json.loads(path.read_text())[key] for key in ("shown", "files")}))
    record = json.loads((folder / "results/run.json").read_text())
    record["config"] |= {"relative_to": "/home/ada", "results": "/home/ada/results"}
    record["config"]["corpora"]["tiny"]["table"] = "/home/ada/clips.csv"
    (folder / "results/run.json").write_text(json.dumps(record))


@pytest.mark.parametrize(
    "command",
    [
        ["paraboost", "run", "second.yaml"],
        ["paraboost", "check", "second.yaml"],
        ["snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "1", "--configfile", "second.yaml"],
    ],
)
def test_a_second_config_is_refused_and_deletes_nothing(finished, command):
    before = published(finished)
    add_config(finished, "second.yaml", OTHER)
    done = subprocess.run([sys.executable, "-m", *command], cwd=finished, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"holds the results of {finished / 'config.yaml'}, which this config would replace" in done.stderr
    assert "--results" in done.stderr and "Traceback" not in done.stderr
    assert published(finished) == before


def test_a_renamed_config_keeps_its_folder_and_the_demo_does_not_take_it(finished):
    (finished / "config.yaml").rename(finished / "study.yaml")
    with pytest.raises(ParaboostError, match=r"config\.yaml \(now gone\)"):
        checked_tasks(finished, None)
    assert "up to date" in paraboost("run", "study.yaml", cwd=finished).stderr
    write_config(finished)
    with pytest.raises(ParaboostError, match=r"holds the results of .*study\.yaml"):
        checked_tasks(finished, None)


def test_a_copy_of_the_config_is_another_also_without_the_work_folder(finished):
    shutil.rmtree(finished / "results/.paraboost")
    add_config(finished, "copy.yaml")
    with pytest.raises(ParaboostError, match="holds the results of"):
        checked_tasks(finished, "copy.yaml")
    write_config(finished, OTHER)
    assert checked_tasks(finished, "config.yaml") == ["other"]


def test_two_projects_do_not_share_results_through_a_link(finished, tiny):
    (tiny / "results").symlink_to(finished / "results")
    write_config(tiny)
    with pytest.raises(ParaboostError, match="holds the results of"):
        checked_tasks(tiny, "config.yaml")


def test_a_folder_with_no_owner_goes_to_a_config_that_asks_for_what_it_holds(finished):
    forget_the_owner(finished)
    add_config(finished, "more.yaml", {"emotion": {"target": "emotion"}} | OTHER)
    assert checked_tasks(finished, "more.yaml") == ["emotion", "other"]
    for tasks in (OTHER, {"emotion": {"target": "emotion", "features": "mfcc"}}):
        write_config(finished, tasks)
        with pytest.raises(ParaboostError, match="holds the results of another config"):
            checked_tasks(finished, "config.yaml")


def test_a_folder_whose_results_were_taken_away_is_free(finished):
    subprocess.run("rm -r results/*", shell=True, cwd=finished, check=True)
    add_config(finished, "second.yaml", OTHER)
    assert checked_tasks(finished, "second.yaml") == ["other"]


def test_a_preset_owns_its_folder_from_the_start_of_its_run(tiny):
    (tiny / "results" / WORK).mkdir(parents=True)
    Results(tiny / "results").assign_to(config_name(find_config("emodb")[0], tiny / "results"))
    write_config(tiny)
    for name in ("config.yaml", "demo"):
        with pytest.raises(ParaboostError, match="holds the results of the preset emodb"):
            checked_tasks(tiny, name)


@pytest.mark.parametrize(("tasks", "owner"), [(OTHER, r"other tasks \(emotion\)"), (None, r".*config\.yaml")])
def test_a_dict_does_not_take_the_folder(finished, tasks, owner):
    add_config(finished, "dict.yaml", tasks)
    with chdir(finished), pytest.raises(ParaboostError, match=f"holds the results of {owner}"):
        run(yaml.safe_load((finished / "dict.yaml").read_text()), quiet=True)
