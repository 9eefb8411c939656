"""Describing a model of an earlier format in today's, so that it gives the answers that it always gave."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace
from typing import Any

import msgspec
import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.tasks.classes import Classes
from paraboost.tasks.kind import Kind, require
from paraboost.tasks.kinds import KINDS, kind_of
from paraboost.tasks.outputs import Cutoffs, Decision, Output, Tally
from paraboost.tasks.question import Question
from paraboost.training.robustness import robustness_of
from paraboost.training.settings import COVARIATES, SELECTED, VOICE, System

# Format 1 told a number by classifying about a threshold, and drawing a line from that margin to the value.
_FORMAT_1_KINDS = {"classes": "classes", "two_steps": "two_steps", "numeric": "classes", "frames": "events"}


class _ClassesWithValue(Classes):
    """A number in format 1. Its `scales` hold the scale, and then the slope and the intercept of that line."""

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        _, slope, intercept = decision.scales
        margins = tallies[0].margins
        values = slope * (margins[:, 1] - margins[:, 0]).astype(np.float64) + intercept
        return replace(super().decide(tallies, decision, counts), values=values)

    def validate(self, cutoffs: Cutoffs, decisions: Sequence[Decision]) -> None:
        require(self.step_sizes() == [2] and all(len(decision.scales) == 3 for decision in decisions), "line")
        super().validate(cutoffs, [replace(decision, scales=decision.scales[:1]) for decision in decisions])

    def answer_header(self) -> list[str]:
        prediction, *classes = super().answer_header()
        return [prediction, "value", *classes]


def stored_kind(question: Question, decisions: Sequence[Decision]) -> Kind:
    has_line = any(len(decision.scales) == 3 for decision in decisions)
    return _ClassesWithValue(question) if has_line and KINDS[question.kind] is Classes else kind_of(question)


def arrays_added_since(version: int) -> dict[str, np.ndarray]:
    """What stands in for the arrays that a file of this format lacks."""
    added = {"learnt_clips": (2, np.empty(0, np.int64)), "learnt_spans": (4, np.empty((0, 4), np.int64))}
    return {name: array for name, (since, array) in added.items() if version < since}


def migrated(description: dict[str, Any]) -> dict[str, Any]:
    """A `model.json` of any format, in today's. The arrays keep their names and meaning."""
    version = description["format_version"]
    if version < 2:
        description = _from_format_1(description)
    if version < 3:
        description = _from_format_2(description)
    if version < 4:
        description = _from_format_3(description)
    return description


def _from_format_3(old: dict[str, Any]) -> dict[str, Any]:
    combination, cutoffs, study = old["combination"], old["cutoffs"], old["study"]
    deciders = {SELECTED: {"combination": combination, "cutoffs": cutoffs}}
    if len(combination["blends"]) == 2:
        # It kept no weight or cutoffs for its parts alone. Neither changes an AUC, by which two classes are compared.
        voice, covariates = combination["blends"]
        of_a_part = cutoffs | {"operating_point": None}
        deciders[VOICE] = {"combination": {"blends": [voice]}, "cutoffs": of_a_part}
        deciders[COVARIATES] = {"combination": {"blends": [covariates]}, "cutoffs": of_a_part}
    with suppress(ParaboostError):  # validation refuses it
        robustness = robustness_of([msgspec.convert(member["system"], System) for member in old["members"]])
        study = study | {"robustness": msgspec.to_builtins(robustness)}
    question = old["question"] | {"typical": study.get("labels", {}).get("typical")}
    return old | {"question": question, "deciders": deciders, "study": study}


def _from_format_2(old: dict[str, Any]) -> dict[str, Any]:
    question = old["question"]
    if "positive" not in old["study"].get("labels", {}):  # it was then the later class in the alphabet
        question = question | {"positive": None}
    members = []
    for member in old["members"]:
        system = member["system"] | {"features": _with_old_cpps(member["system"]["features"])}
        members.append(member | {"system": system})
    return old | {"question": question, "members": members}


def _with_old_cpps(features: dict[str, Any] | None) -> dict[str, Any] | None:
    """Until format 3, CPPS was sought from 60 to 330 Hz whatever the pitch range."""
    if features is None:
        return None
    settings = msgspec.convert(deepcopy(features), FeatureSettings)
    with suppress(ParaboostError):  # validation refuses it
        for part in settings.parts():  # their options are those within `settings`
            if part.name == "praat":
                part.options["cpps_range"] = "avqi"
    return asdict(settings)


def _from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """To format 2."""
    has_line, has_events = old["kind"] == "numeric", old["kind"] == "frames"
    members = []
    for member in old["members"]:
        decision = member["decision"]
        if has_line:
            decision = decision | {"scales": [*decision["scales"], decision["slope"], decision["intercept"]]}
        system = member["system"] | {"features": _with_new_options(member["system"]["features"])}
        members.append(member | {"system": system, "decision": decision})
    weights = {member["system"]["name"]: member["weight"] for member in old["members"]}
    question = {
        "kind": _FORMAT_1_KINDS[old["kind"]],
        "classes": old["classes"],
        "metric": "uaauc" if has_events else "uar",
    }
    return {
        "question": question,
        "members": members,
        "combination": {"blends": [{"weights": weights, "by_confidence": True}]},
        "cutoffs": {"event_threshold": old["event_threshold"]} if has_events else {},
        "study": {"labels": {"target": ["events"]}} if has_events else {},
    }


def _with_new_options(features: dict[str, Any]) -> dict[str, Any]:
    """An option that a set has gained since takes its default."""
    try:
        return features | {"options": feature_set(features["name"]).own_options({}) | features["options"]}
    except ParaboostError:
        return features  # validation refuses it
