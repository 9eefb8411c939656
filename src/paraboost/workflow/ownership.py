"""Which config a results folder belongs to. A run replaces what the folder holds, so no other config may use it."""

import os
from pathlib import Path
from typing import Any

from paraboost.config.provenance import public_config
from paraboost.config.reading import PRESETS
from paraboost.config.schema import Config
from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json
from paraboost.workflow.publishing import WORK, Results

FROM_PYTHON = Path(WORK, ".from_python", "config.yaml")  # where `paraboost.run` saves a dict, in the results folder


def config_name(path: Path, results: Path) -> str:
    """A preset's name, or else the way from the results to the file. Both last when the project's folder moves."""
    presets = {preset.resolve(): name for name, preset in PRESETS.items()}
    return presets.get(path.resolve()) or f"./{os.path.relpath(path.resolve(), results.resolve())}"


def refuse_another_config(path: Path, config: Config) -> None:
    """Raise ParaboostError unless the config at `path` made its results folder, or that folder holds nothing."""
    results = Results(config.results)
    if results.is_vacant() or results.owner == config_name(path, config.results):
        return
    if results.owner in PRESETS:
        raise taken(config.results, f"the preset {results.owner}")
    if Path(results.owner) == FROM_PYTHON:
        raise taken(config.results, "a dict given to `paraboost.run`")
    owner = (config.results / results.owner).resolve()
    if owner.is_file():
        raise taken(config.results, str(owner))
    if not _asks_for_the_same(config):
        raise taken(config.results, f"{owner} (now gone)" if results.owner else "another config")


def taken(results: Path, made_by: str) -> ParaboostError:
    return ParaboostError(
        f"{results} holds the results of {made_by}, which this config would replace; name another folder with "
        "`results` or --results, or move that folder away"
    )


def _asks_for_the_same(config: Config) -> bool:
    """Whether it has every task that run.json records, unchanged. So a renamed or moved config is recognised."""
    try:
        recorded = Config.model_validate(read_json(config.results / "run.json")["config"])
        return all(_definition(name, config) == _definition(name, recorded) for name in recorded.tasks)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _definition(task: str, config: Config) -> list[Any]:
    """The record has a builtin corpus filled in, and lacks events that no task uses."""
    public = public_config(config)
    corpora = [public["corpora"][name] for name in config.tasks[task].corpora]
    return [config.seed, public["tasks"][task], *(corpus["builtin"] or corpus | {"events": None} for corpus in corpora)]
