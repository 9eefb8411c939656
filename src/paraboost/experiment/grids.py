"""Expanding a task's grids into named systems, and refusing impossible ones."""

import math
import re
from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from itertools import product
from typing import Any

from pydantic import TypeAdapter, ValidationError

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.experiment.config import CLIP_LEARNERS, DEFAULT_MODELS, EVENT_LEARNERS, EVENTS, Grid, Task
from paraboost.experiment.reading import suggestion, worded
from paraboost.features.sets import EMBEDDING_PREFIX, FEATURE_SETS, FILES, FeatureSettings, feature_set
from paraboost.learners.table import LEARNERS
from paraboost.training.samplers import SAMPLERS
from paraboost.training.system import System

_AXES = ("features", "context", "normalise", "resample", "class_weight", "top_k", "learners")
_OPTIONS = {name: entry.options for name, entry in (LEARNERS | FEATURE_SETS).items() if fields(entry.options)}
_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Source:
    """What the systems need to know of their corpus."""

    rate: int
    default_features: str | None
    has_files: bool


def grids_of(task: Task, source: Source) -> list[Grid]:
    """The task's grids, with inherited keys and the defaults that depend on the task filled in."""
    on_events = task.target == [EVENTS]
    usual = FILES if source.has_files else "frames141" if on_events else "compare"
    shared = {key: getattr(task, key) for key in Grid.model_fields}
    shared["features"] = task.features or [source.default_features or usual]
    shared["resample"] = task.resample or ["background" if on_events else "none"]
    shared["learners"] = task.learners or (EVENT_LEARNERS if on_events else CLIP_LEARNERS)
    grids = []
    for grid in task.systems or [Grid.model_validate({})]:
        own = {key: getattr(grid, key) for key in grid.model_fields_set}
        names = task.options | grid.options
        own["options"] = {name: task.options.get(name, {}) | grid.options.get(name, {}) for name in names}
        grids.append(Grid.model_construct(**(shared | own)))
    return grids


def _unknown_words(grid: Grid) -> list[str]:
    sets = [FILES, *(name for name in FEATURE_SETS if name != EMBEDDING_PREFIX), f"{EMBEDDING_PREFIX}<model>"]
    named_sets = [name for name in grid.features or [] if not name.partition(EMBEDDING_PREFIX)[2]]
    vocabulary: dict[str, tuple[Any, Any]] = {
        "features": (named_sets, sets),
        "learners": (grid.learners, LEARNERS),
        "resample": (grid.resample, SAMPLERS),
        "options": (grid.options, _OPTIONS),
    }
    return [
        f"{key}: {word!r} is not known; {suggestion(word, known)}"
        for key, (words, known) in vocabulary.items()
        for word in words
        if word not in known
    ]


def _options(grid: Grid, name: str) -> tuple[dict[str, Any], int | None]:
    """A learner's or feature set's checked options, and the number of models that they ask for."""
    if name not in _OPTIONS:
        return {}, None
    given = dict(grid.options.get(name, {}))
    known = [field.name for field in fields(_OPTIONS[name])] + ["models"] * (name in LEARNERS)
    raise_all(f"options.{name}.{key} is not a known key; {suggestion(key, known)}" for key in given if key not in known)
    inherited = {key: getattr(grid, key) for key in ("iterations", "search", "arms") if key in known}
    for field in fields(_OPTIONS[name]):
        if isinstance(field.default, tuple) and isinstance(given.get(field.name), str | int | float):
            given[field.name] = [given[field.name]]
    try:
        models = Grid.model_validate({"models": given.pop("models", None)}).models
        return asdict(_adapter(_OPTIONS[name]).validate_python(inherited | given)), models
    except ValidationError as error:
        raise ParaboostError("; ".join(worded(error, known, f"options.{name}"))) from None


def _system(grid: Grid, choice: tuple[Any, ...], rate: int, files_hold_frames: bool) -> System:
    features, context, normalise, resample, class_weight, top_k, learner = choice
    on_frames = files_hold_frames if features == FILES else feature_set(features).frames
    options, models = _options(grid, learner)
    usual_models = (grid.models or (1 if on_frames else DEFAULT_MODELS)) if LEARNERS[learner].boosted else 1
    words = [
        re.sub(r":/.*/", ":", features),  # a model's folder goes by its own name
        context and f"context{context}",
        normalise != "none" and normalise,
        resample != "none" and resample,
        class_weight == "none" and "unweighted",
        top_k and f"top{top_k}",
        learner,
    ]
    return System(
        name="-".join(filter(None, words)),
        features=FeatureSettings(features, rate, _options(grid, features)[0]),
        on_frames=on_frames,
        context=context,
        normalise=normalise,
        resample=resample,
        class_weight=class_weight,
        top_k=top_k,
        learner=learner,
        models=models or usual_models,
        options=options,
    )


def _impossibilities(system: System, on_events: bool, source: Source) -> list[str]:
    features = system.features.name
    if features == FILES and not source.has_files:
        return ["features: `files` needs `feature_files` in its corpus; add them, or name another feature set"]
    apart = "list them as separate grids under `systems`"
    rules = {
        f"`target: events` needs frame features, which {features!r} are not; use frames141 or mfcc": (
            on_events and not system.on_frames
        ),
        f"context: {system.context} needs frame features, which {features!r} are not; {apart}": (
            system.context and not system.on_frames
        ),
        "resample: `background` needs `target: events`; use `under` for a clip target": (
            system.resample == "background" and not on_events
        ),
        f"resample: {system.resample!r} makes new rows, so it needs `context: 0`, not {system.context}; {apart}": (
            system.context and SAMPLERS[system.resample].makes_rows
        ),
    }
    return [message for message, broken in rules.items() if broken]


def systems_of(task: Task, source: Source, files_hold_frames: bool | None) -> tuple[list[System], list[str]]:
    """The task's distinct systems, and what is wrong with its grids. Unread files get the benefit of the doubt."""
    grids = grids_of(task, source)
    if problems := [problem for grid in grids for problem in _unknown_words(grid)]:
        return [], problems
    count = sum(math.prod(len(getattr(grid, axis)) for axis in _AXES) for grid in grids)
    if count > limits.SYSTEMS_A_TASK:
        return [], [f"its grids make {count} systems, and the limit is {limits.SYSTEMS_A_TASK}; shorten the lists"]
    distinct: list[System] = []
    for grid in grids:
        try:
            for name in grid.options:  # also those that no system uses
                _options(grid, name)
        except ParaboostError as error:
            return [], [str(error)]
        for choice in product(*(getattr(grid, axis) for axis in _AXES)):
            if (system := _system(grid, choice, source.rate, files_hold_frames is not False)) not in distinct:
                distinct.append(system)
                problems += _impossibilities(system, task.target == [EVENTS], source)
    if task.fusion and len(distinct) < 2:
        problems.append("fusion: there is only one system to fuse; list more learners or features")
    return _named_apart(distinct), problems


def _named_apart(systems: list[System]) -> list[System]:
    """Systems that differ only in their options get a number."""
    seen: Counter[str] = Counter()
    named = []
    for system in systems:
        seen[system.name] += 1
        named.append(system if seen[system.name] == 1 else replace(system, name=f"{system.name}-{seen[system.name]}"))
    return named
