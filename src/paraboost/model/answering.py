"""From heard clips to answers, a bounded batch at a time, by the code that scored the test set."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from paraboost.kernels.threads import available_cores
from paraboost.model.contents import Contents, Member
from paraboost.model.hearing import Heard
from paraboost.model.queries import Query
from paraboost.model.standardising import features_key
from paraboost.tasks.answers import Answers, Output
from paraboost.training.covariates import covariate_matrix
from paraboost.training.fit import only, tallies
from paraboost.training.inputs import Inputs, inputs_of, rows_of_frames

_BATCH_BYTES = 1 << 23
_UNFAMILIAR_SHARE = 0.25  # of a unit's clips; a few in every hundred familiar ones are taken for unfamiliar


@dataclass(frozen=True)
class Unit:
    """The clips that share one decision."""

    clips: list[Heard]

    @property
    def first(self) -> Query:
        return self.clips[0].query

    @property
    def audible(self) -> list[Heard]:
        return [clip for clip in self.clips if clip.features]

    def without_values(self) -> "Unit":
        """The same, small enough to keep for a whole corpus."""
        return Unit([replace(clip, features=dict.fromkeys(clip.features, np.empty(0))) for clip in self.clips])

    @property
    def warning(self) -> str:
        total, audible = len(self.clips), self.audible
        counts = Counter(text for clip in audible or self.clips for text in {*clip.query.warnings, *clip.warnings})
        if audible and len(audible) < total:
            counts["left out, with nothing to hear"] = total - len(audible)
        unfamiliar = [clip.unfamiliar for clip in audible if clip.unfamiliar]
        if unfamiliar and len(unfamiliar) >= _UNFAMILIAR_SHARE * len(audible):
            counts[unfamiliar[0]] = len(unfamiliar)
        texts = [text if count == total else f"{count} of {total} clips: {text}" for text, count in counts.items()]
        return "; ".join(sorted(texts))


@dataclass(frozen=True)
class Answered:
    """A batch. The arrays cover only the units with something to hear."""

    units: list[Unit]
    counts: np.ndarray  # each such unit's rows in `answers`: one, or for events its frames
    owners: np.ndarray  # for each audible clip, its unit among those
    inputs: dict[str, Inputs]  # by member, of each audible clip
    outputs: dict[str, Output]  # by member
    answers: Answers | None  # None if no unit has anything to hear


def answer(model: Contents, heard: Iterable[Heard], unit_of: Callable[[Query], Hashable]) -> Iterator[Answered]:
    """Neighbouring clips with the same `unit_of` share a decision."""
    batch, size = [], 0
    for _, clips in groupby(heard, lambda clip: unit_of(clip.query)):
        batch.append(Unit(list(clips)))
        size += sum(matrix.nbytes for clip in batch[-1].clips for matrix in clip.features.values())
        if size > _BATCH_BYTES:
            yield _answered(model, batch)
            batch, size = [], 0
    if batch:
        yield _answered(model, batch)


def _answered(model: Contents, units: list[Unit]) -> Answered:
    kind, audible = model.kind, [clips for unit in units if (clips := unit.audible)]
    clips = [clip for own in audible for clip in own]
    owners = np.repeat(np.arange(len(audible)), [len(own) for own in audible])
    counts = kind.unit_counts([own[0].seconds for own in audible])
    if not clips:
        return Answered(units, counts, owners, {}, {}, None)
    inputs, outputs, stacked = {}, {}, dict[str, Inputs]()
    for member in model.members:
        system = member.system
        if (key := repr((system.features, system.normalise, system.context))) not in stacked:
            stacked[key] = _inputs(model, member, clips)
        inputs[system.name] = stacked[key]
        counted = tallies(kind, system, member.steps, only(member.decision.stops), stacked[key], available_cores())
        pooled = [tally.pooled(owners if len(clips) > len(audible) else None) for tally in counted]
        outputs[system.name] = kind.decide(pooled, member.decision, counts)
    answers = kind.conclude(model.combination.of(kind, outputs), model.cutoffs, counts)
    return Answered(units, counts, owners, inputs, outputs, answers)


def _inputs(model: Contents, member: Member, clips: list[Heard]) -> Inputs:
    system = member.system
    if system.features is None:
        by_covariate = list(zip(*(clip.query.covariates for clip in clips), strict=True))
        return inputs_of(((row[None], None) for row in covariate_matrix(model.study.covariates, by_covariate)), 0)
    matrices = [clip.features[features_key(member)] for clip in clips]
    if not model.kind.by_frame:
        return inputs_of(((matrix, None) for matrix in matrices), system.context)
    frames = model.kind.unit_counts([clip.seconds for clip in clips])
    with_rows = (
        (matrix, rows_of_frames(system.features, count, len(matrix)))
        for matrix, count in zip(matrices, frames, strict=True)
    )
    return inputs_of(with_rows, system.context)
