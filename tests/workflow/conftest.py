import os
import shutil

import pytest
from experiments import paraboost, write_config

from paraboost.config.reading import ROOT


@pytest.fixture(scope="session")
def finished_original(tiny_original, tmp_path_factory):
    folder = shutil.copytree(tiny_original, tmp_path_factory.mktemp("finished") / "study")
    write_config(folder)
    (folder / "told.txt").write_text(paraboost("run", cwd=folder).stderr)
    return folder


@pytest.fixture
def finished(finished_original, tmp_path):
    """A copy, with its dates, of a study whose run has finished. Its name is awkward."""
    return shutil.copytree(finished_original, tmp_path / "my {étude}; $x")


@pytest.fixture
def edited_checkout(tmp_path):
    """Edits a module in a copy of the checkout, and gives the environment in which that copy runs."""
    copy = tmp_path / "checkout"
    for folder in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "Snakefile", copy)

    def edit(module, change=lambda text: f"{text}\n\n"):
        path = copy / "src/paraboost" / module
        path.write_text(change(path.read_text() if path.exists() else ""))
        return os.environ | {"PYTHONPATH": str(copy / "src")}

    return edit
