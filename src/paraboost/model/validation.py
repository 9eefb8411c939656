"""Checking a model that came from a file, since the kernels that will run it do not check bounds."""

import math
from typing import get_args

import numpy as np

from paraboost.core import limits
from paraboost.core.types import HIGHEST_RATE, LOWEST_RATE
from paraboost.evaluation.outcome import Kind
from paraboost.features.sets import EMBEDDING_PREFIX, FEATURE_SETS, FILES, feature_set
from paraboost.learners.table import load_learner
from paraboost.learners.two_step import step_sizes
from paraboost.model.predictor import Member, Predictor
from paraboost.tasks.events.smoothing import WIDTHS


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _ascending_below(indices: np.ndarray, limit: int) -> bool:
    return indices.ndim == 1 and len(indices) > 0 and bool((np.diff(indices, prepend=-1, append=limit) > 0).all())


def _validate_member(member: Member, sizes: list[int]) -> None:
    system, decision, columns = member.system, member.decision, len(member.feature_names)
    _require(isinstance(system.context, int) and 0 <= system.context <= limits.CONTEXT, "context")
    _require(isinstance(system.features.rate, int) and LOWEST_RATE <= system.features.rate <= HIGHEST_RATE, "rate")
    if system.features.name != FILES:
        known = system.features.name in FEATURE_SETS or system.features.name.startswith(EMBEDDING_PREFIX)
        _require(known and system.features.name != EMBEDDING_PREFIX, "feature set")
        feature_set(system.features.name).options(**system.features.options)
    numbers = [member.weight, decision.slope, decision.intercept, *decision.scales, *decision.stops]
    _require(all(map(math.isfinite, numbers)) and min(member.weight, *decision.scales) > 0, "calibration")
    _require(decision.smoothing in range(1, 10 * max(WIDTHS), 2), "smoothing")
    _require(len(member.steps) == len(sizes) == len(decision.stops) == len(decision.scales), "number of steps")
    for step, size in zip(member.steps, sizes, strict=True):
        _require(_ascending_below(step.present, size) and step.models, "classes")
        _require(step.columns is None or _ascending_below(step.columns, columns), "choice of features")
        width = (columns if step.columns is None else len(step.columns)) * (2 * system.context + 1)
        for model in step.models:
            load_learner(system.learner).check(model, width, len(step.present))


def validate(predictor: Predictor) -> None:
    """Raise ValueError unless the model can be run."""
    _require(predictor.kind in get_args(Kind) and predictor.members, "kind")
    _require(all(isinstance(name, str) for name in predictor.classes), "classes")
    _require(0.5 <= predictor.event_threshold < 1, "event threshold")
    for member in predictor.members:
        _validate_member(member, step_sizes(predictor.kind, len(predictor.classes)))
