"""The manual's walk-throughs, read as steps that can be run."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pandas as pd

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Command(NamedTuple):
    line: str
    shown: list[str]  # what the manual says that it prints; `...` stands for lines left out


def _emotion(corpora, folder):
    for name in ("emodb", "ravdess"):
        shutil.copytree(corpora / name / "audio", folder / "corpora" / name)


def _clinic(corpora, folder):
    shutil.copytree(corpora / "svd/audio", folder / "audio")
    clips = pd.read_csv(corpora / "svd/clips.csv").rename(columns={"speaker": "patient", "typicality": "voice"})
    clips[["file", "patient", "voice"]].to_csv(folder / "clips.csv", index=False)
    clips.groupby("patient")[["age", "sex"]].first().to_excel(folder / "patients.xlsx")


def _events(corpora, folder):
    shutil.copytree(corpora / "ami/audio", folder / "audio")
    shutil.copy(corpora / "ami/events.csv", folder)
    pd.read_csv(corpora / "ami/clips.csv")[["file", "speaker"]].to_csv(folder / "clips.csv", index=False)


# For each page, what puts the reader's own data into a folder.
WALKS = {"walk-emotion": _emotion, "walk-clinic": _clinic, "walk-events": _events}


def read_walk(page):
    """The files that the page has its reader write, each named in a first line of comment; and its commands."""
    files, commands = {}, []
    for language, text in _BLOCK.findall((DOCS / f"{page}.md").read_text(encoding="utf-8")):
        if language == "console":
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                line, *shown = step.splitlines()
                commands.append(Command(line, shown))
        else:
            name, _, content = text.partition("\n")
            files[name.removeprefix("# ")] = content
    return files, commands


def follow(page, corpora, folder, environment):
    """Run the page's commands in `folder`, and yield each with the lines that it printed."""
    WALKS[page](corpora, folder)
    files, commands = read_walk(page)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    for command in commands:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(command.line, shell=True, cwd=folder, env=environment, **options)
        assert done.returncode == 0, f"{command.line}\n{done.stdout}"
        yield command, done.stdout.replace(f"{folder}{os.sep}", "").splitlines()
