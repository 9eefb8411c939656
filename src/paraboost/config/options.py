"""Checking the `options` of a grid, which belong to its learners, its feature sets and `augment`."""

import ast
from dataclasses import asdict, fields
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from paraboost.audio.degrading import AugmentOptions
from paraboost.config.reading import worded
from paraboost.config.schema import AUGMENT, Grid
from paraboost.core.errors import ParaboostError, raise_all, suggestion
from paraboost.features import sets
from paraboost.learners import table
from paraboost.tasks.kind import Kind

_INHERITED = ("iterations", "search", "arms")  # keys of the grid that are also options of the boosted learners
_adapter = cache(TypeAdapter)


def _literal(value: Any) -> Any:
    """The config is read as text, and a user's estimator declares no types to read it by."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    if isinstance(value, dict):
        return {key: _literal(value[key]) for key in sorted(value)}
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return value


def _checked(grid: Grid, name: str, declared: type | None, kind: type[Kind]) -> dict[str, Any]:
    given = dict(grid.options.get(name, {}))
    known = [field.name for field in fields(declared)] if declared else list(given)
    takes_models = declared is None or name in table.LEARNERS
    try:
        models = Grid.model_validate({"models": given.pop("models", None)}).models if takes_models else None
        more = {} if models is None else {"models": models}
        if declared is None:
            return _literal(given) | more
        unknown = [key for key in given if key not in known]
        raise_all(f"options.{name}.{key} is not a known key; {suggestion(key, known)}" for key in unknown)
        for field in fields(declared):
            if isinstance(field.default, tuple) and isinstance(given.get(field.name), str | int | float):
                given[field.name] = [given[field.name]]
        inherited = {key: getattr(grid, key) for key in _INHERITED if key in known}
        usual = dict(kind.learner_defaults(name)) if name in table.LEARNERS else {}
        return asdict(_adapter(declared).validate_python(usual | inherited | given)) | more
    except ValidationError as error:
        raise ParaboostError("; ".join(worded(error, known, f"options.{name}"))) from None


def checked_options(grid: Grid, kind: type[Kind]) -> dict[str, dict[str, Any]]:
    """With their defaults: those of each of the grid's learners, and all others that it gives. A learner's may also
    hold `models`."""
    declared: dict[str, type | None] = {**table.option_sets(), **sets.option_sets(), AUGMENT: AugmentOptions}
    declared |= {name: table.learner(name).options for name in grid.learners or []}
    # A grid inherits the options of rivals that only another grid uses.
    given = [name for name in grid.options if name in declared or ":" not in name]
    raise_all(f"options: {name!r} is not known; {suggestion(name, declared)}" for name in given if name not in declared)
    return {name: _checked(grid, name, declared[name], kind) for name in [*(grid.learners or []), *given]}
