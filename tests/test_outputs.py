import subprocess
import sys

import pytest

from paraboost import ParaboostError
from paraboost.core.outputs import OutputFile


@pytest.fixture
def out(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    return tmp_path / "labels.csv"


def write(path, text, command="predict", force=False):
    with OutputFile(path, command, force).text() as stream:
        stream.write(text)


def test_a_command_replaces_its_own_output(out):
    write(out, "file,prediction\na.wav,joy\n")
    write(out, "é\n")
    assert [path.read_bytes() for path in out.parent.iterdir()] == ["é\n".encode()]


@pytest.mark.parametrize("whose", ["the user's", "edited", "another command's", "copied"])
def test_anything_else_needs_force(out, whose):
    theirs = "file,prediction\na.wav,joy\n"
    if whose == "edited":
        write(out, theirs.replace("joy", "sad"))
    elif whose == "another command's":
        write(out, theirs, "extract")
    elif whose == "copied":
        write(out.with_name("first.csv"), theirs)
    out.write_text(theirs)
    with pytest.raises(ParaboostError, match=r"labels\.csv: .*--force"):
        write(out, "new")
    assert out.read_text() == theirs
    write(out, "new", force=True)
    assert out.read_text() == "new"


def test_force_replaces_no_input(out):
    out.write_text("file\n")
    with pytest.raises(ParaboostError, match="one of the inputs"):
        OutputFile(out, "predict", force=True).check([out.parent / "." / out.name])


def test_a_file_that_appears_meanwhile_is_kept(out):
    with pytest.raises(ParaboostError, match="--force"), OutputFile(out, "predict").text():
        out.write_text("mine")
    assert out.read_text() == "mine"


def test_a_killed_command_leaves_the_earlier_output_and_nothing_else(out):
    write(out, "earlier")
    script = f"""
import os, signal
from paraboost.core.outputs import OutputFile, Path
with OutputFile(Path({str(out)!r}), "predict").text() as stream:
    print("half" * 10000, file=stream, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]
