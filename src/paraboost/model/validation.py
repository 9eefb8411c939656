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
from paraboost.evaluation.familiarity import check_familiarity
from paraboost.evaluation.shortcuts import check_probes
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.learners.table import LEARNERS, load_learner
from paraboost.model.saved import Member, SavedModel
from paraboost.tasks.kind import require
from paraboost.tasks.task import covariate_names
from paraboost.training.combining import Decider
from paraboost.training.settings import COVARIATES, SELECTED, VOICE


@dataclass(frozen=True)
class _Labels:
    """The part of `Study.labels` that is read again."""

    target: list[str] = field(default_factory=list)
    relabel: dict[str, str] = field(default_factory=dict)
    exclude: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    sensitivity: float = 0
    specificity: float = 0


def _ascending_below(indices: np.ndarray, limit: int) -> bool:
    return indices.ndim == 1 and len(indices) > 0 and bool((np.diff(indices, prepend=-1, append=limit) > 0).all())


def _finite(*numbers: float | None) -> bool:
    return all(number is None or math.isfinite(number) for number in numbers)


def _validate_features(features: FeatureSettings) -> None:
    require(LOWEST_RATE <= features.rate <= HIGHEST_RATE, "rate")
    require(features.prepare in PREPARATIONS and features.condition is None, "preparation")
    for part in features.parts():
        options = feature_set(part.name).options
        require(vars(msgspec.convert(part.options, options)).keys() == part.options.keys(), "feature options")


def _validate_member(member: Member, model: SavedModel) -> None:
    system, decision, columns = member.system, member.decision, len(member.feature_names)
    sizes = model.kind.step_sizes()
    require(system.learner in LEARNERS, "learner")
    require(0 <= system.context <= limits.CONTEXT, "context")
    require(system.normalise in ("none", "speaker", "corpus"), "normalisation")
    if system.features is None:
        require(member.feature_names == covariate_names(model.facts.covariates), "covariates")
    else:
        _validate_features(system.features)
    if member.scaling is not None:
        require(member.scaling.shape == (2, columns) and (member.scaling[1] > 0).all(), "scaling")
    require(_finite(*decision.scales, *decision.stops), "calibration")
    require(len(member.steps) == len(sizes) == len(decision.stops), "number of steps")
    for step, size, stop in zip(member.steps, sizes, decision.stops, strict=True):
        require(_ascending_below(step.present, max(1, size)) and step.models, "classes")
        require(step.columns is None or _ascending_below(step.columns, columns), "choice of features")
        width = (columns if step.columns is None else len(step.columns)) * (2 * system.context + 1)
        for fitted in step.models:
            load_learner(system.learner).check(fitted, width, len(step.present) if size else 0, stop)


def _validate_question(model: SavedModel) -> None:
    question = model.question
    count = len(question.classes)
    require(len(set(question.classes)) == count <= limits.CLASSES + 1, "classes")
    require(question.positive is None or 0 <= question.positive < count == 2, "positive class")
    require(_finite(question.threshold), "threshold")
    require(question.metric in model.kind.measures([]), "metric")


def _validate_decider(decider: Decider, model: SavedModel) -> None:
    blends, stack, cutoffs = decider.combination.blends, decider.combination.stack, decider.cutoffs
    names = [name for blend in blends for name in blend.weights]
    require(len(set(names)) == len(names) and set(names) <= {member.system.name for member in model.members}, "members")
    require(len(stack) == len(blends) or (len(blends) == 1 and not stack), "weights")
    require(_finite(*stack, decider.combination.centre), "weights")
    for weights in (blend.weights.values() for blend in blends):
        require(_finite(*weights) and min(weights) >= 0 and sum(weights) > 0, "weights")
    require(_finite(*astuple(cutoffs)), "cutoffs")
    require(cutoffs.operating_point is None or model.question.positive is not None, "operating point")
    model.kind.validate(cutoffs, [member.decision for member in model.members])


def _validate_deciders(model: SavedModel) -> None:
    names = [member.system.name for member in model.members]
    used = {name for decider in model.deciders.values() for name in decider.combination.weights}
    require(sorted(used) == sorted(names), "members")
    require(next(iter(model.deciders), None) == SELECTED, "members")
    require(model.deciders.keys() - {SELECTED, *names} in (set(), {VOICE, COVARIATES}), "members")
    for decider in model.deciders.values():
        _validate_decider(decider, model)


def _validate_facts(model: SavedModel) -> None:
    facts = model.facts
    msgspec.convert(facts.labels, _Labels)
    require(facts.unit in ("clip", "speaker"), "unit")
    for how in (facts.segment, *facts.other_segments):
        require(how is None or parse_segment(how), "segments")
    require(_finite(facts.longest_seconds, facts.training_mean) and facts.seed >= 0, "description of the training data")
    require(len({len(falls) for falls in facts.bandwidths.values()}) <= 1, "bandwidths")
    check_probes(facts.probes, model.question)
    require(model.learnt_clips.ndim == 1 and model.learnt_spans.shape[1:] == (4,), "training clips")


def validate(model: SavedModel) -> None:
    """Raise ValueError, but no ParaboostError, unless the model can be run."""
    try:
        _validate_question(model)
        _validate_deciders(model)
        check_familiarity(model.familiarity)
        for member in model.members:
            _validate_member(member, model)
        require(len({features.rate for features, _ in model.feature_sets}) == 1, "rate")
        _validate_facts(model)
    except ParaboostError as error:  # its cure is meant for a config
        raise ValueError(error.args[0]) from None
