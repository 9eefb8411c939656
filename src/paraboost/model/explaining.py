"""Which features moved a prediction: contributions that add up to its margin.

A class's margin is its log odds against the runner-up, as the printed probabilities give them. A number's is the
value itself. Each member's own margin is a sum over its features, and the combination's is a weighted sum of those.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paraboost.audio.preparing import levels
from paraboost.core.errors import ParaboostError
from paraboost.features.glossary import Meaning, describe
from paraboost.learners.table import LEARNERS, learner, load_learner
from paraboost.model.answering import Batch
from paraboost.model.saved import Member, SavedModel
from paraboost.tasks.kind import Margin
from paraboost.tasks.outputs import Output
from paraboost.tasks.predictions import DECIMALS
from paraboost.training.settings import SELECTED
from paraboost.training.top_features import keeping

SHOWN_FEATURES = 10
EXPLANATION_COLUMNS = ("against", "margin", "part", "name", "meaning", "contribution")
OTHER_FEATURES, BASE = "all other features", "base"
_CLIPS_AT_ONCE = 32  # each has a contribution for every feature and class
_BASE_MEANING = "what no feature accounts for: the model's starting point, and the settling of a close vote"


def _explains(member: Member) -> bool:
    return learner(member.system.learner).explains and not member.system.on_frames


class Explainer:
    """Gives each prediction a row for each part of its margin."""

    def __init__(self, model: SavedModel) -> None:
        self._model = model
        self._members = [member for member in model.members if _explains(member)]
        if not any(member.system.features for member in self._members):
            learners = ", ".join(name for name in LEARNERS if learner(name).explains)
            raise ParaboostError(
                f"explain: this model's answers are no sum over features; that needs features of whole clips, and one "
                f"of the learners {learners}"
            )
        # Members share a feature only if it means the same in both, which one of level may not.
        places: dict[tuple[str, Meaning], int] = {}
        self._places = {
            member.system.name: np.array([places.setdefault(feature, len(places)) for feature in _features(member)])
            for member in self._members
        }
        self._names = [name for name, _ in places]
        self._meanings = [meaning for _, meaning in places]
        self._families, self._family_of = np.unique([one.family for one in self._meanings], return_inverse=True)
        self._is_reason = np.array([not meaning.artefact for meaning in self._meanings])

    def rows(self, batch: Batch, unit: int) -> Iterator[list[Any]]:
        """Under EXPLANATION_COLUMNS, for one of the units with something to hear."""
        kind, predictions = self._model.kind, batch.predictions[SELECTED]
        for margin in kind.margins_behind(predictions, unit):
            size = kind.size_of(margin, predictions, unit)
            for *part, amount in self._parts(margin, size, batch, unit):
                yield [margin.against, round(size, DECIMALS), *part, round(amount, DECIMALS)]

    def _weights(self, margin: Margin, outputs: Mapping[str, Output], unit: int) -> dict[str, float]:
        """What each member's margin counts for in the combination's."""
        combination = self._model.deciders[SELECTED].combination
        weights: dict[str, float] = {}
        for blend, stacked in zip(combination.blends, combination.stack or (1.0,), strict=True):
            members = [outputs[name] for name in blend.weights]
            shares = np.array(list(blend.weights.values()))
            if blend.by_confidence and members[0].probabilities.shape[1]:
                shares = shares * [member.probabilities[unit].max() for member in members]
            in_blend = self._model.kind.margin_weights(margin, members, shares / shares.sum(), unit)
            weights |= dict(zip(blend.weights, (stacked * in_blend).tolist(), strict=True))
        return weights

    def _parts(self, margin: Margin, size: float, batch: Batch, unit: int) -> Iterator[tuple[str, str, str, float]]:
        """The features add up to the margin, and so do the families."""
        weights = self._weights(margin, batch.outputs, unit)
        amounts, unexplained = np.zeros(len(self._names)), []
        for member in self._model.members:
            name = member.system.name
            if _explains(member):
                clips = np.flatnonzero(batch.owners == unit)
                amounts[self._places[name]] += weights[name] * _contributions(member, batch, clips, margin)
            elif weights[name]:
                amount = weights[name] * self._model.kind.size_of(margin, batch.outputs[name], unit)
                unexplained.append((name, "a member whose answer is no sum over features", amount))
        base = size - float(amounts.sum()) - sum(amount for _, _, amount in unexplained)
        rest = [*unexplained, (BASE, _BASE_MEANING, base)]
        strongest = np.argsort(-np.abs(amounts) * self._is_reason, kind="stable")[:SHOWN_FEATURES]
        shown = [index for index in strongest if amounts[index] and self._is_reason[index]]
        for index in shown:
            yield "feature", self._names[index], self._meanings[index].phrase, float(amounts[index])
        yield "feature", OTHER_FEATURES, "", float(amounts.sum() - amounts[shown].sum())
        yield from (("feature", *part) for part in rest)
        totals = np.bincount(self._family_of, amounts)
        for index in np.argsort(-np.abs(totals), kind="stable"):
            yield "family", str(self._families[index]), "", float(totals[index])
        yield from (("family", *part) for part in rest)


def _features(member: Member) -> list[tuple[str, Meaning]]:
    if member.system.features is None:
        return [(name, _covariate(name)) for name in member.feature_names]
    levelled = levels(member.system.features.prepare)
    return [(name, describe(name, levelled=levelled)) for name in member.feature_names]


def _covariate(name: str) -> Meaning:
    return describe(name)._replace(phrase=f"the covariate {name}", family="covariates", artefact="")


def _contributions(member: Member, batch: Batch, clips: np.ndarray, margin: Margin) -> np.ndarray:
    """Each feature's share of the member's own margin, averaged over the clips that share the decision."""
    step, decision = member.steps[margin.step], member.decision
    contributions = load_learner(member.system.learner).contributions
    total = 0.0
    for first in range(0, len(clips), _CLIPS_AT_ONCE):
        examples = batch.inputs[member.system.name].examples.take(clips[first : first + _CLIPS_AT_ONCE])
        parts, _ = contributions(step.models, keeping(examples, step.columns), decision.stops[margin.step])
        total = total + parts.sum(axis=0, dtype=np.float64) @ margin.signs[step.present]
    amounts = np.zeros(len(member.feature_names))
    scale = decision.scales[margin.step] if decision.scales else 1
    kept = slice(None) if step.columns is None else step.columns
    amounts[kept] = scale * total / len(clips)
    return amounts
