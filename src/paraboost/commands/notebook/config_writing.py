"""Saving a config that was given as a dict, with its DataFrames, so that the workflow can read it."""

import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from paraboost.config.schema import Config
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.files import folder_name, whole
from paraboost.ingest.formats.frames import is_frame, write_frame
from paraboost.workflow.ownership import FROM_PYTHON, taken
from paraboost.workflow.publishing import Results

_TABLE_KEYS = ("table", "sheet", "events")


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
        return {_plain(name, key): _plain(own, f"{key}.{name}".lstrip(".")) for name, own in value.items()}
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
