"""`paraboost.run`: the workflow, started from Python.

It runs in a process of its own, because Snakemake changes the working folder and the environment, takes over signals,
and needs an event loop where a notebook already has one.
"""

import os
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paraboost.commands.notebook.config_writing import write_config
from paraboost.commands.notebook.results import RunResults
from paraboost.commands.run import find_config
from paraboost.config.reading import read_config
from paraboost.core.errors import ERROR_PREFIX, WARNING_PREFIX, ParaboostError

FilePath = str | os.PathLike[str]
_KEPT_LINES = 20  # of the output of a run that ended without saying why


def run(
    config: FilePath | Mapping[str, Any],
    results: FilePath | None = None,
    cores: int | None = None,
    *,
    quiet: bool = False,
) -> RunResults:
    """Run an experiment, as `paraboost run` does. What an earlier run in the same folder has done is not done again.

    Parameters
    ----------
    config : a config file, a preset's name, or a dict with the same keys. In a dict, paths are relative to the working
        folder, a corpus's `table`, `sheet` and `events` may be DataFrames, and your own learners and extractors may be
        given as classes and functions of any module that this process can import.
    results : the folder for the results; by default the config's `results`
    cores : how many to use; by default all
    quiet : print neither progress nor the headline scores. The check's warnings still come as Python warnings.

    Returns
    -------
    The results: `scores`, `predictions(task)`, `model(task)`, `table(task, name)` and `report`.

    Raises
    ------
    ParaboostError
        If the config or the corpus is wrong, or a job fails.

    Examples
    --------
    >>> clips = pandas.read_csv("clips.csv")  # doctest: +SKIP
    >>> tasks = {"emotion": {"corpus": "mine", "target": "emotion", "folds": 5}}
    >>> results = run({"corpora": {"mine": {"table": clips}}, "tasks": tasks})  # doctest: +SKIP
    >>> results.scores.query("system == 'selected' and partition == 'test'")  # doctest: +SKIP
    """
    if cores is not None and not (str(cores).isdecimal() and int(cores) > 0):
        raise ParaboostError(f"cores is {cores!r}; give 1 or more, or None for all")
    folder = None if results is None else Path(results).expanduser()
    if isinstance(config, Mapping):
        config = write_config(config, folder)
    elif not isinstance(config, str | os.PathLike):
        raise ParaboostError(f"config is a {type(config).__name__}; give a config file's path, or a dict of its keys")
    path, overrides = find_config(os.path.expanduser(config), results=folder)  # noqa: PTH111 (a preset's name is text)
    folder = read_config(path, overrides)[0].results
    _run_command([str(path), "--results", str(folder), "--cores", str(cores or "all")], quiet)
    return RunResults(folder)


def _run_command(arguments: list[str], quiet: bool) -> None:
    # With our path, the jobs can import whatever we can, such as a user's learner.
    importable = os.pathsep.join(str(Path(place).absolute()) for place in sys.path)
    lines: list[str] = []
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "paraboost", "run", *arguments],
        env=os.environ | {"PYTHONPATH": importable, "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line.rstrip("\n"))
                if line.startswith(WARNING_PREFIX):
                    warnings.warn(lines[-1].removeprefix(WARNING_PREFIX), stacklevel=3)
                elif not (quiet or _tells_of_error(line)):
                    print(lines[-1], flush=True)
        except BaseException:  # such as an interrupted notebook; the jobs end with their run
            process.kill()
            raise
    if process.returncode:
        told = [line.removeprefix(ERROR_PREFIX) for line in lines if _tells_of_error(line)]
        stopped = [f"the run stopped with exit code {process.returncode}; its last words:", *lines[-_KEPT_LINES:]]
        raise ParaboostError("\n".join(told or stopped))


def _tells_of_error(line: str) -> bool:
    """An error's first line, or an item of its list of problems."""
    return line.startswith((ERROR_PREFIX, "  - "))
