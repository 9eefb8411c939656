"""Expanding a task's grids into named systems, and refusing impossible ones."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from paraboost.audio.preparing import DEFAULT_PREPARATION, UNPREPARED
from paraboost.config.options import checked_options
from paraboost.config.schema import AUGMENT, DEFAULT_MODELS, Grid, TaskConfig
from paraboost.core import limits
from paraboost.core.errors import ParaboostError, collecting, raise_all, suggestion
from paraboost.features.sets import FILES, FeatureSettings, feature_set
from paraboost.learners.samplers import SAMPLERS
from paraboost.learners.table import learner
from paraboost.tasks.kind import Kind
from paraboost.training.settings import System

_COVARIATE_ROUNDS = 300  # a few columns need few, and more would fit their noise


class _Point(NamedTuple):
    """One value from each of a grid's lists."""

    features: str
    prepare: str
    augment: int | None
    context: int
    normalise: str
    resample: str
    class_weight: str
    top_k: int | None
    learners: str


@dataclass(frozen=True)
class CorpusTraits:
    """What the systems need to know of their corpus."""

    rate: int
    default_features: str | None
    has_files: bool
    features_are_frames: bool = True  # files that have not been read get the benefit of the doubt
    features_digest: str = ""


def grids_of(task: TaskConfig, kind: type[Kind], traits: CorpusTraits) -> list[Grid]:
    """The task's grids, with inherited keys and the defaults that depend on the task filled in."""
    shared = {key: getattr(task, key) for key in Grid.model_fields}
    usual_features = traits.default_features or (FILES if traits.has_files else kind.default_features)
    shared["features"] = task.features or [usual_features]
    shared["resample"] = task.resample or [kind.default_resample]
    shared["learners"] = task.learners or list(kind.default_learners)
    shared["augment"] = task.augment or [None]
    grids = []
    for grid in task.systems or [Grid.model_validate({})]:
        keys = shared | {key: getattr(grid, key) for key in grid.model_fields_set}
        names = task.options | grid.options
        keys["options"] = {name: task.options.get(name, {}) | grid.options.get(name, {}) for name in names}
        keys["features"] = list(map(kind.feature_name, keys["features"]))
        grids.append(Grid.model_construct(**keys))
    return grids


def _refuse_unknown_words(grids: list[Grid]) -> None:
    problems: list[str] = []
    for grid in grids:
        for look_up, names in ((feature_set, grid.features), (learner, grid.learners)):
            for name in names or []:
                with collecting(problems):
                    look_up(name)
        unknown = [name for name in grid.resample or [] if name not in SAMPLERS]
        problems += [f"resample: {name!r} is not known; {suggestion(name, SAMPLERS)}" for name in unknown]
    raise_all(problems)


def _augment_counts(grid: Grid, point: _Point, kind: type[Kind]) -> list[int]:
    """One for each system that the point gives. A baseline that augmenting had lowered would widen the others' lead."""
    usual = 0 if SAMPLERS[point.resample].makes_rows else feature_set(point.features).default_augment
    augment = usual if point.augment is None else point.augment
    if not learner(point.learners).baseline:
        return [augment]
    if set(grid.learners or []) == {point.learners}:
        return [point.augment or 0]
    return [0, augment] if kind.augment_helps_baseline else [0]


def _system(grid: Grid, point: _Point, options: dict[str, Any], kind: type[Kind], traits: CorpusTraits) -> System:
    described, learner_options = feature_set(point.features), dict(options[point.learners])
    prepare = kind.preparation(point.prepare)
    features = FeatureSettings.configured(point.features, traits.rate, options, prepare)
    if not described.from_audio:
        features = replace(features, prepare=UNPREPARED, identity=traits.features_digest)
    on_frames = described.frames if described.from_audio else traits.features_are_frames
    augment = point.augment or 0
    usual_models = (grid.models or (1 if on_frames else DEFAULT_MODELS)) if learner(point.learners).boosted else 1
    return System(
        name="",
        features=features,
        on_frames=on_frames,
        context=point.context,
        normalise=point.normalise,
        resample=point.resample,
        class_weight=point.class_weight,
        top_k=point.top_k,
        learner=point.learners,
        models=learner_options.pop("models", None) or usual_models,
        options=learner_options,
        augment=augment,
        augment_options=options.get(AUGMENT, {}) if augment else {},
    )


def _impossibilities(system: System, task: TaskConfig, kind: type[Kind], traits: CorpusTraits) -> list[str]:
    assert system.features is not None
    features, from_audio = system.features.name, feature_set(system.features.name).from_audio
    if not (from_audio or traits.has_files):
        return ["features: `files` needs `feature_files` in its corpus; add them, or name another feature set"]
    apart, drawing = "list them as separate grids under `systems`", SAMPLERS[system.resample]
    rules = {
        f"context: {system.context} needs frame features, which {features!r} are not; {apart}": (
            system.context and not system.on_frames
        ),
        f"resample: {system.resample!r} makes new rows, so it needs `context: 0`, not {system.context}; {apart}": (
            system.context and drawing.makes_rows
        ),
        f"resample: {system.resample!r} makes new rows, so it needs `augment: 0`, not {system.augment}; {apart}": (
            system.augment and drawing.makes_rows
        ),
        f"augment: copies are made from audio, and {features!r} are not; use `augment: 0`": (
            system.augment and not from_audio
        ),
        f"features: {features!r} belong to one corpus; with several, name a set that is computed from audio": (
            len(task.corpora) > 1 and not from_audio
        ),
    }
    return [
        *kind.feature_problems(features, system.on_frames),
        *kind.sampler_problems(system.resample, drawing, task),
        *(message for message, broken in rules.items() if broken),
    ]


def _name(system: System, others: list[System]) -> str:
    """Its choices, without those that are the defaults or that all systems of its feature set share."""
    if system.features is None:
        return f"covariates-{system.learner}"
    name, prepare = system.features.name, system.features.prepare
    alike = [other for other in others if other.features and other.features.name == name]
    preparations = {other.features.prepare for other in alike if other.features}
    augment = {other.augment for other in alike if other.baseline == system.baseline}
    words = {
        system.shown("features"): True,
        "unprepared" if prepare == UNPREPARED else prepare: len(preparations) > 1 and prepare != DEFAULT_PREPARATION,
        f"augment{system.augment}": len(augment) > 1 and not (system.baseline and system.augment == 0),
        f"context{system.context}": system.context > 0,
        system.normalise: system.normalise != "none",
        system.resample: not SAMPLERS[system.resample].keeps_all,
        "unweighted": system.class_weight == "none",
        f"top{system.top_k}": system.top_k is not None,
        system.shown("learner"): True,
    }
    return "-".join(word for word, tells in words.items() if tells)


def _named(systems: list[System]) -> list[System]:
    """Systems that differ only in their options get a number."""
    seen: Counter[str] = Counter()
    named = []
    for system in systems:
        name = _name(system, systems)
        seen[name] += 1
        named.append(replace(system, name=name if seen[name] == 1 else f"{name}-{seen[name]}"))
    return named


def _covariate_systems(kind: type[Kind]) -> list[System]:
    grid = Grid.model_validate({"iterations": _COVARIATE_ROUNDS, "learners": list(kind.covariate_learners)})
    return [System("", None, learner=name, options=options) for name, options in checked_options(grid, kind).items()]


def systems_of(task: TaskConfig, kind: type[Kind], traits: CorpusTraits) -> list[System]:
    """The task's distinct systems. Raises one error that lists what is wrong with its grids."""
    grids = grids_of(task, kind, traits)
    _refuse_unknown_words(grids)
    count = sum(math.prod(len(getattr(grid, axis)) for axis in _Point._fields) for grid in grids)
    if count > limits.SYSTEMS_A_TASK:
        raise ParaboostError(
            f"its grids make {count} systems, and the limit is {limits.SYSTEMS_A_TASK}; shorten the lists"
        )
    systems: list[System] = []
    for grid in grids:
        options = checked_options(grid, kind)
        for values in product(*(getattr(grid, axis) for axis in _Point._fields)):
            point = _Point(*values)
            for augment in _augment_counts(grid, point, kind):
                system = _system(grid, point._replace(augment=augment), options, kind, traits)
                if system not in systems:
                    systems.append(system)
    problems = [problem for system in systems for problem in _impossibilities(system, task, kind, traits)]
    for system in systems:
        with collecting(problems):
            kind.verify_learner(system.learner, system.learner_options)
    ours = sum(not system.rival for system in systems)
    if not ours:
        problems.append("learners: your own estimators are rivals, and never `selected`; add one of ours, such as svm")
    if task.fusion and ours == 1:
        problems.append("fusion: there is only one system to fuse; list more learners or features")
    origins = {system.hears_audio for system in systems if system.features and not system.rival}
    # With covariates, each fold's best system is exported.
    exports_one_system = task.select == "best" and not (task.fusion or task.covariates)
    if len(origins) > 1 and not exports_one_system:
        problems.append(
            "features: `files` cannot be combined with features from audio, since `predict` takes one or the other; "
            "give each a task of its own, or compare them with `select: best`, without `fusion` or `covariates`"
        )
    raise_all(problems)
    return _named([*systems, *_covariate_systems(kind)] if task.covariates else systems)
