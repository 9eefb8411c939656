"""Combining several systems' outputs into one: by their losses on dev, as a fusion, or stacked with covariates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from paraboost.tasks.kind import Kind
from paraboost.tasks.outputs import Cutoffs, Output
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Truth
from paraboost.training.settings import System

_WEIGHING_FOLDS = 5
_LEAST_LEAD = 0.01  # a system at chance keeps a trace of weight, so that the weights never sum to nothing
_STACK_WEIGHTS = np.linspace(0, 1.5, 16).tolist()
_STACK_PRIOR = 2.0  # in dev units: how strongly both weights are drawn towards one, which suits independent evidence
_POWER = 6  # a loss that is 12% higher halves the weight
_BASELINE_SHARE = 0.5  # the plain SVM trails on new speakers, and is overconfident on recordings unlike its own
_UNAUGMENTED_SHARE = 0.1  # in its place where only the others have copies: clean dev clips hide how it fails in noise
_LEAST_SHARE = 0.25  # of the greatest weight; less would hardly move an answer, and would make the model larger
_LEAST_LOSS = 1e-12
WEIGHING_WORDS = (  # for the methods paragraph
    f"their outputs were averaged, each weighted by its development loss to the power of -{_POWER} (the class-balanced "
    f"log loss, or for numbers the mean absolute error); the weight of an SVM was multiplied by {_BASELINE_SHARE}, or "
    f"by {_UNAUGMENTED_SHARE} if only other systems learnt from copies, and weights below {_LEAST_SHARE:.0%} of the "
    "greatest were set to zero"
)


@dataclass(frozen=True)
class Blend:
    """A weighted mean of systems, by name."""

    weights: dict[str, float]
    by_confidence: bool = False  # each also counts by its greatest probability in each unit

    def of(self, outputs: Mapping[str, Output]) -> Output:
        members = [outputs[name] for name in self.weights]
        if len(members) == 1:
            return members[0]
        shares = np.tile(np.array(list(self.weights.values()), np.float32)[:, None], len(members[0].probabilities))
        if self.by_confidence and members[0].probabilities.shape[1]:
            shares *= np.array([member.probabilities.max(axis=1) for member in members], np.float32)
        shares /= shares.sum(axis=0)

        def mean(part: str) -> np.ndarray:
            arrays = [getattr(member, part) for member in members]
            return np.sum([(array.T * share).T for array, share in zip(arrays, shares, strict=True)], axis=0)

        return Output(**{part: mean(part) for part, array in vars(members[0]).items() if array is not None})


@dataclass(frozen=True)
class Combination:
    """One blend or, with covariates, the voice's and the covariates' stacked."""

    blends: tuple[Blend, ...]
    stack: tuple[float, ...] = ()  # a weight for each blend, if they are stacked
    centre: float = 0.0  # regression: what they are stacked about

    @property
    def weights(self) -> dict[str, float]:
        """Each member's share."""
        stacked = zip(self.blends, self.stack or (1.0,), strict=True)
        weights = {name: weight * share for blend, weight in stacked for name, share in blend.weights.items()}
        return {name: weight / (sum(weights.values()) or 1) for name, weight in weights.items()}

    def of(self, kind: Kind, outputs: Mapping[str, Output]) -> Output:
        blended = [blend.of(outputs) for blend in self.blends]
        if self.stack:
            return kind.after_combining(kind.stack(blended, self.stack, self.centre))
        # A single system has made its decisions, and a fusion takes the most probable class, as stored ones did.
        is_mean = len(self.blends[0].weights) > 1 and not self.blends[0].by_confidence
        return kind.after_combining(blended[0]) if is_mean else blended[0]


def alone(system: str) -> Combination:
    return Combination((Blend({system: 1.0}),))


def fit_stack(
    kind: Kind, truth: Truth, outputs: Mapping[str, Output], voice: Blend, covariates: Blend, centre: float
) -> tuple[Combination, Combination]:
    """The weights with the least loss on dev: for the voice with the covariates, and for the covariates alone.

    The second is the first with the voice held at no weight, so that the two differ by nothing but the voice.
    """
    blended = [voice.of(outputs), covariates.of(outputs)]

    def penalised_loss(weights: tuple[float, float]) -> float:
        penalty = _STACK_PRIOR * float(np.square(np.subtract(weights, 1)).sum()) / len(truth.labels)
        return kind.loss(truth, kind.stack(blended, weights, centre)) * (1 + penalty)

    losses = {weights: penalised_loss(weights) for weights in product(_STACK_WEIGHTS, _STACK_WEIGHTS)}
    both = min(losses, key=losses.__getitem__)
    without_voice = min(_STACK_WEIGHTS, key=lambda weight: losses[0, weight])
    return Combination((voice, covariates), both, centre), Combination((covariates,), (without_voice,), centre)


def fit_fusion(kind: Kind, truth: Truth, outputs: Mapping[str, Output], speakers: np.ndarray) -> tuple[Blend, Output]:
    """Weigh each system by the square of its lead over chance on dev. `speakers` holds a number for each unit.

    The output is dev's, with each speaker fused by weights from the others, so the fusion gains nothing by its fit.
    """

    def part(units: np.ndarray) -> dict[str, Output]:
        return {name: output.take(units) for name, output in outputs.items()}

    def blend_from(units: np.ndarray) -> Blend:
        known = replace(truth, labels=truth.labels[units], values=None if truth.values is None else truth.values[units])
        scores = np.array([kind.dev_score(known, output) for output in part(units).values()])
        weights = np.fmax(scores - kind.dev_chance(known), _LEAST_LEAD) ** 2
        return Blend(dict(zip(outputs, (weights / weights.sum()).tolist(), strict=True)), by_confidence=True)

    folds, blend = speakers % _WEIGHING_FOLDS, blend_from(np.ones(len(speakers), bool))
    held_out = blend.of(outputs)
    for fold in np.unique(folds):
        fused = blend_from(folds != fold).of(part(folds == fold))
        for name, array in vars(held_out).items():
            if array is not None:
                array[folds == fold] = getattr(fused, name)
    return blend, held_out


def _share(system: System, candidates: list[System]) -> float:
    if not system.baseline:
        return 1
    is_unaugmented = not system.augment and any(other.augment for other in candidates)
    return _UNAUGMENTED_SHARE if is_unaugmented else _BASELINE_SHARE


def weigh(kind: Kind, truth: Truth, outputs: Mapping[str, Output], systems: Mapping[str, System]) -> Blend:
    """How `selected` combines systems: average where that is safe, and choose where the gap is real.

    A dev set of a few speakers ranks close systems at random, all the more by a score that jumps with each clip. So
    systems are weighed by a smooth loss: those that are close share the weight, and one that is clearly worse gets
    none. docs/accuracy.md has the rules that were tried.
    """
    losses = np.maximum([kind.loss(truth, output) for output in outputs.values()], _LEAST_LOSS)
    candidates = [systems[name] for name in outputs]
    shares = np.array([_share(system, candidates) for system in candidates])
    weights = shares * (losses.min() / losses) ** _POWER
    weights[weights < _LEAST_SHARE * weights.max()] = 0
    return Blend({name: float(weight / weights.sum()) for name, weight in zip(outputs, weights, strict=True) if weight})


@dataclass(frozen=True)
class Decider:
    """A system or a combination, with the cutoffs that dev set for it: all that turns outputs into predictions."""

    combination: Combination
    cutoffs: Cutoffs

    def predictions(self, kind: Kind, outputs: Mapping[str, Output], counts: np.ndarray) -> Predictions:
        return kind.conclude(self.combination.of(kind, outputs), self.cutoffs, counts)
