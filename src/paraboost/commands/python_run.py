"""`paraboost.run`: the workflow, started from Python.

It runs in a process of its own, because Snakemake changes the working folder and the environment, takes over signals,
and needs an event loop where a notebook already has one.
"""

import inspect
import os
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from paraboost.commands.run_results import RunResults
from paraboost.config.reading import find_config, read_config
from paraboost.config.schema import Config
from paraboost.core.errors import ERROR_PREFIX, WARNING_PREFIX, ParaboostError, listing
from paraboost.core.files import folder_name, whole
from paraboost.core.types import FilePath
from paraboost.ingest.formats.frames import is_frame, write_frame
from paraboost.workflow.ownership import FROM_PYTHON, taken
from paraboost.workflow.publishing import Results

_KEPT_LINES = 20  # of the output of a run that ended without saying why
_TABLE_KEYS = ("table", "sheet", "events")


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


def write_config(config: Mapping[str, Any], results: Path | None) -> Path:
    """The same config gets the same paths, so a second run finds nothing to do."""
    content = _plain({key: value for key, value in config.items() if key != "corpora"}, "")
    start = Path(content.get("relative_to") or "").expanduser().absolute()
    results = (
        results or start / Path(str(content.get("results") or Config.model_fields["results"].default)).expanduser()
    )
    _refuse_other_tasks(content.get("tasks"), results.absolute())
    saved = results.absolute() / FROM_PYTHON
    folder, frames = saved.parent, {}

    def with_files(name: str, corpus: Any) -> Any:
        if not isinstance(corpus, Mapping):
            return corpus  # the config's reader says what is wrong with it
        paths = {
            key: folder / f"{folder_name(str(name))}-{key}.csv" for key in _TABLE_KEYS if is_frame(corpus.get(key))
        }
        frames.update({path: corpus[key] for key, path in paths.items()})
        audio = {"audio": corpus.get("audio") or start} if "table" in paths else {}
        return {**corpus, **paths, **audio}

    corpora = config.get("corpora")
    if isinstance(corpora, Mapping):
        corpora = {name: with_files(name, corpus) for name, corpus in corpora.items()}
    content |= {"corpora": _plain(corpora, "corpora"), "relative_to": str(start), "results": str(folder.parents[1])}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stale in set(folder.glob("*.csv")) - frames.keys():
            stale.unlink()
        for path, frame in frames.items():
            write_frame(frame, path)
        with whole(saved) as partial:
            partial.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    except OSError as error:
        raise ParaboostError(f"results: cannot write in {results}: {error.strerror}; name another folder") from None
    return saved


def _refuse_other_tasks(tasks: Any, results: Path) -> None:
    """A dict has no name. It counts as the config that made the folder for as long as it keeps one of its tasks."""
    published = Results(results).tasks()
    if published and isinstance(tasks, dict) and set(map(str, tasks)).isdisjoint(published):
        raise taken(results, f"other tasks ({listing(published)})")


def _plain(value: Any, key: str) -> Any:
    """The value in the types that YAML has. `key` says where it stands, for errors."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (int, float):
        return value
    if isinstance(value, str | bool):  # True must stay "True", as a DataFrame's label is written
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {_plain(name, key): _plain(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if inspect.isclass(value) or inspect.isfunction(value):
        return _importable_name(value, key)
    if is_frame(value):
        raise ParaboostError(
            f"{key} is a DataFrame, which only a corpus's {', '.join(_TABLE_KEYS)} may be; give a path"
        )
    if isinstance(value, Iterable) and not hasattr(value, "fit"):
        items = [_plain(item, key) for item in value]
        return sorted(items, key=str) if isinstance(value, set | frozenset) else items
    raise ParaboostError(
        f"{key} holds a {type(value).__name__}, which the jobs cannot be given; use text and numbers, or for an "
        "estimator its class, with its arguments under `options`"
    )


def _importable_name(value: Any, key: str) -> str:
    """`module:name`, by the shortest module that has it: `sklearn.svm`, and not `sklearn.svm._classes`."""
    if not value.__qualname__.isidentifier():
        raise ParaboostError(f"{key}: the jobs cannot import {value.__qualname__}; define it at the top of a module")
    parts = value.__module__.split(".")
    modules = (".".join(parts[:count]) for count in range(1, len(parts)))
    home = next((name for name in modules if vars(sys.modules[name]).get(value.__name__) is value), value.__module__)
    return f"{home}:{value.__name__}"
