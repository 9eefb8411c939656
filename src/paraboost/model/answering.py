"""From clips' features to predictions, a bounded batch at a time, by the code that answered a run's test set."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from paraboost.corpus.clips import Clip
from paraboost.evaluation.familiarity import UNFAMILIAR_SHARE
from paraboost.kernels.threads import available_cores
from paraboost.model.features import ClipFeatures, ModelFeatures, features_key
from paraboost.model.saved import SavedModel
from paraboost.tasks.outputs import Output
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.task import covariate_matrix
from paraboost.training.fit import only, tallies
from paraboost.training.inputs import Inputs, inputs_of
from paraboost.training.settings import System

_BATCH_BYTES = 1 << 23


@dataclass(frozen=True)
class Unit:
    """The clips that share one decision."""

    items: list[ClipFeatures]

    @property
    def first(self) -> Clip:
        return self.items[0].clip

    @property
    def audible(self) -> list[ClipFeatures]:
        return [item for item in self.items if item.matrices]

    @property
    def warning(self) -> str:
        total, audible = len(self.items), self.audible
        counts = Counter(text for item in audible or self.items for text in set(item.clip.warnings))
        if audible and len(audible) < total:
            counts["left out, with nothing to hear"] = total - len(audible)
        unfamiliar = [item.unfamiliar for item in audible if item.unfamiliar]
        if unfamiliar and len(unfamiliar) >= UNFAMILIAR_SHARE * len(audible):
            counts[unfamiliar[0]] = len(unfamiliar)
        texts = [text if count == total else f"{count} of {total} clips: {text}" for text, count in counts.items()]
        return "; ".join(sorted(texts))


@dataclass(frozen=True)
class Batch:
    """All but `units` covers only the units with something to hear, and is empty if there are none."""

    units: list[Unit]
    counts: np.ndarray  # each such unit's rows of predictions: one, or for events its frames
    owners: np.ndarray  # for each audible clip, its unit among those
    inputs: dict[str, Inputs]  # by member, of each audible clip
    outputs: dict[str, Output]  # by member
    predictions: dict[str, Predictions]  # by the names of the model's `deciders`


def in_units(clips: Sequence[Clip]) -> list[Clip]:
    """With those that share a decision next to each other, in the order of `Truth.clips`."""
    keys = [place if clip.unit is None else clip.unit for place, clip in enumerate(clips)]
    return [clips[place] for place in sorted(range(len(clips)), key=keys.__getitem__)]


def answer_in_batches(model: SavedModel, features: ModelFeatures, items: Iterable[ClipFeatures]) -> Iterator[Batch]:
    """`items` come from `features`, for clips that are `in_units`."""
    units, size = [], 0
    for _, together in groupby(items, lambda item: object() if item.clip.unit is None else item.clip.unit):
        units.append(Unit(list(together)))
        size += sum(matrix.nbytes for item in units[-1].items for matrix in item.matrices.values())
        if size > _BATCH_BYTES:
            yield _answered(model, features, units)
            units, size = [], 0
    if units:
        yield _answered(model, features, units)


def _answered(model: SavedModel, features: ModelFeatures, units: list[Unit]) -> Batch:
    kind = model.kind
    audible = [unit.audible for unit in units if unit.audible]
    items = list(chain.from_iterable(audible))
    owners = np.repeat(np.arange(len(audible)), list(map(len, audible)))
    counts = kind.unit_counts([together[0].clip for together in audible])
    if not items:
        return Batch(units, counts, owners, {}, {}, {})

    inputs, outputs = {}, {}
    stacked: dict[tuple[str, int], Inputs] = {}  # members with the same features share them
    for member in model.members:
        system = member.system
        key = features_key(system), system.context
        if key not in stacked:
            stacked[key] = _inputs(model, system, features, items)
        inputs[system.name] = stacked[key]
        counted = tallies(kind, system, member.steps, only(member.decision.stops), stacked[key], available_cores())
        pooled = [tally.pooled(owners if len(items) > len(audible) else None) for tally in counted]
        outputs[system.name] = kind.decide(pooled, member.decision, counts)
    predictions = {name: decider.predictions(kind, outputs, counts) for name, decider in model.deciders.items()}
    return Batch(units, counts, owners, inputs, outputs, predictions)


def _inputs(model: SavedModel, system: System, features: ModelFeatures, items: list[ClipFeatures]) -> Inputs:
    clips = [item.clip for item in items]
    if system.features is None:
        matrices = list(covariate_matrix(model.facts.covariates, clips)[:, None])
    else:
        matrices = [item.matrices[features_key(system)] for item in items]
    settings = system.features and features.in_condition(system.features)
    return inputs_of(model.kind, system.context, zip(clips, [settings] * len(clips), matrices, strict=True))
