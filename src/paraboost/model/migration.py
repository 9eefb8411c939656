"""Describing a model of an earlier format in today's, so that it gives the answers that it always gave."""

from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.features.sets import feature_set

# Format 1 told a number by classifying about a threshold, and drawing a line from that margin to the value.
_FORMAT_1_KINDS = {"classes": "classes", "two_steps": "two_steps", "numeric": "classes", "frames": "events"}


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Its arrays keep their names and meaning."""
    has_line, has_events = old["kind"] == "numeric", old["kind"] == "frames"
    members = []
    for member in old["members"]:
        decision = member["decision"]
        line = [decision["slope"], decision["intercept"]] if has_line else None
        kept = {key: decision[key] for key in ("stops", "scales", "smoothing")}
        system = member["system"] | {"features": _with_new_options(member["system"]["features"])}
        members.append(member | {"system": system, "decision": kept | {"line": line}})
    weights = {member["system"]["name"]: member["weight"] for member in old["members"]}
    question = {
        "kind": _FORMAT_1_KINDS[old["kind"]],
        "classes": old["classes"],
        "metric": "uaauc" if has_events else "uar",
        "positive": 1 if len(old["classes"]) == 2 and not has_events else None,
    }
    return {
        "question": question,
        "members": members,
        "combination": {"blends": [{"weights": weights, "by_confidence": True}]},
        "cutoffs": {"event_threshold": old["event_threshold"]} if has_events else {},
        "study": {},
    }


def _with_new_options(features: dict[str, Any]) -> dict[str, Any]:
    """An option that a set has gained since takes its default."""
    try:
        return features | {"options": feature_set(features["name"]).own_options({}) | features["options"]}
    except ParaboostError:
        return features  # validation refuses it
