"""Checking a model that came from a file, since the kernels that will run it do not check bounds."""

import math
from dataclasses import astuple, dataclass, field

import msgspec
import numpy as np

from paraboost.audio.preparing import PREPARATIONS
from paraboost.audio.speech import parse_segment
from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.types import HIGHEST_RATE, LOWEST_RATE
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.learners.table import LEARNERS, load_learner
from paraboost.model.contents import Contents, Member
from paraboost.model.familiarity import check_familiarity
from paraboost.tasks.events.smoothing import WIDTHS
from paraboost.tasks.kinds import KINDS
from paraboost.training.covariates import covariate_names


@dataclass(frozen=True)
class _Labels:
    """The part of `Study.labels` that is read again."""

    target: list[str] = field(default_factory=list)
    relabel: dict[str, str] = field(default_factory=dict)
    exclude: list[str] = field(default_factory=list)
    typical: str | None = None


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} cannot be right")


def _ascending_below(indices: np.ndarray, limit: int) -> bool:
    return indices.ndim == 1 and len(indices) > 0 and bool((np.diff(indices, prepend=-1, append=limit) > 0).all())


def _finite(*numbers: float | None) -> bool:
    return all(number is None or math.isfinite(number) for number in numbers)


def _validate_features(features: FeatureSettings) -> None:
    _require(LOWEST_RATE <= features.rate <= HIGHEST_RATE, "rate")
    _require(features.prepare in PREPARATIONS and features.degradation is None, "preparation")
    for part in features.parts():
        options = feature_set(part.name).options
        _require(vars(msgspec.convert(part.options, options)).keys() == part.options.keys(), "feature options")


def _validate_member(member: Member, model: Contents) -> None:
    system, decision, columns = member.system, member.decision, len(member.feature_names)
    sizes = model.kind.step_sizes()
    _require(system.learner in LEARNERS, "learner")
    _require(0 <= system.context <= limits.CONTEXT, "context")
    _require(system.normalise in ("none", "speaker", "corpus"), "normalisation")
    if system.features is None:
        _require(member.feature_names == covariate_names(model.study.covariates), "covariates")
    else:
        _validate_features(system.features)
    if member.scaling is not None:
        _require(member.scaling.shape == (2, columns) and (member.scaling[1] > 0).all(), "scaling")
    numbers = [*decision.scales, *decision.stops, *(decision.line or ())]
    _require(_finite(*numbers) and all(scale > 0 for scale in decision.scales), "calibration")
    _require(decision.line is None or sizes == [2], "line")
    _require(decision.smoothing in range(1, 10 * max(WIDTHS), 2), "smoothing")
    _require(len(member.steps) == len(sizes) == len(decision.stops), "number of steps")
    _require(model.kind.regression or len(decision.scales) == len(sizes), "number of steps")
    for step, size, stop in zip(member.steps, sizes, decision.stops, strict=True):
        _require(_ascending_below(step.present, max(1, size)) and step.models, "classes")
        _require(step.columns is None or _ascending_below(step.columns, columns), "choice of features")
        width = (columns if step.columns is None else len(step.columns)) * (2 * system.context + 1)
        for fitted in step.models:
            load_learner(system.learner).check(fitted, width, len(step.present) if size else 0, stop)


def _validate_question(model: Contents) -> None:
    question, cutoffs = model.question, model.cutoffs
    _require(question.kind in KINDS, "kind")
    count = len(question.classes)
    _require(len(set(question.classes)) == count <= limits.CLASSES + 1, "classes")
    _require(question.positive is None or 0 <= question.positive < count == 2, "positive class")
    _require(_finite(question.threshold, *astuple(cutoffs)), "cutoffs")
    _require(cutoffs.operating_point is None or question.positive is not None, "operating point")
    if model.kind.by_frame:
        _require(0.5 <= (cutoffs.event_threshold or 0) < 1, "event threshold")
    if not model.kind.regression:
        _require(min(model.kind.step_sizes()) >= 2, "classes")
        return
    _require(count == (0 if question.threshold is None else 2), "classes")
    reach, error, lowest, highest = cutoffs.reach, cutoffs.typical_error, cutoffs.lowest, cutoffs.highest
    _require(reach is not None and error is not None and min(reach, error) >= 0, "prediction interval")
    _require(lowest is not None and highest is not None and lowest <= highest, "range")


def _validate_combination(model: Contents) -> None:
    blends, stack = model.combination.blends, model.combination.stack
    names = [name for blend in blends for name in blend.weights]
    _require(sorted(names) == sorted({member.system.name for member in model.members}), "members")
    _require(len(names) == len(model.members), "members")
    _require(len(stack) == len(blends) or (len(blends) == 1 and not stack), "weights")
    _require(_finite(*stack, model.combination.centre), "weights")
    for weights in (blend.weights.values() for blend in blends):
        _require(_finite(*weights) and min(weights) >= 0 and sum(weights) > 0, "weights")


def validate(model: Contents) -> None:
    """Raise ValueError, but no ParaboostError, unless the model can be run."""
    try:
        _validate_question(model)
        _validate_combination(model)
        check_familiarity(model.familiarity)
        for member in model.members:
            _validate_member(member, model)
        _require(len({features.rate for features, _ in model.feature_sets}) == 1, "rate")
        msgspec.convert(model.study.labels, _Labels)
        _require(model.study.unit in ("clip", "speaker"), "unit")
        for how in (model.study.segment, *model.study.other_segments):
            _require(how is None or parse_segment(how), "segments")
        _require(_finite(model.study.longest_seconds, model.study.training_mean), "description of the training data")
    except ParaboostError as error:  # its cure is meant for a config
        raise ValueError(error.args[0]) from None
