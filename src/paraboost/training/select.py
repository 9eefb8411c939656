"""Settling, on each split's dev set, what is reported as `selected` and what is exported."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median_low
from typing import Any, TypeVar

import numpy as np

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.tasks.outputs import Cutoffs, Decision, Output, Tally
from paraboost.tasks.predictions import Heading, Predictions, PredictionTable, end_to_end
from paraboost.tasks.question import Truth
from paraboost.tasks.task import Task
from paraboost.training.combining import Blend, Combination, Decider, alone, fit_fusion, fit_stack, weigh
from paraboost.training.settings import COVARIATES, FUSION, SELECTED, VOICE, Study, System
from paraboost.training.vote import Vote, output_of

Chosen = TypeVar("Chosen", Decision, Cutoffs)


@dataclass(frozen=True)
class Selection:
    """`selection.json`: all that dev chose. Each list has an item for each split."""

    deciders: dict[str, list[Decider]]  # SELECTED, then the systems, then the other combinations
    dev_scores: dict[str, list[float]] = field(default_factory=dict)  # an error is negated
    votes: dict[str, list[Vote]] = field(default_factory=dict)  # of the systems

    def best_of(self, names: Sequence[str]) -> str:
        """By the mean dev score. A tie goes to the one listed first."""
        return max(names, key=lambda name: np.round(self.dev_scores[name], 9).mean())

    def decision(self, system: str) -> Decision:
        return _median([vote.decision for vote in self.votes[system]])

    def exported(self, study: Study, name: str = SELECTED) -> Decider:
        """With one split this is that split's. With folds it has their mean weights and their median choices."""
        if name == SELECTED and study.select == "best" and COVARIATES not in self.deciders:
            voices = _candidates(study.systems, hearing=True)
            name = self.best_of([*voices, FUSION] if study.fusion else voices)
        combinations = [decider.combination for decider in self.deciders[name]]
        blends = tuple(map(_mean_blend, zip(*(combination.blends for combination in combinations), strict=True)))
        stack = tuple(map(fmean, zip(*(combination.stack for combination in combinations), strict=True)))
        centre = fmean(combination.centre for combination in combinations)

        by_split = [decider.cutoffs for decider in self.deciders[name]]
        lowest = min((cutoffs.lowest for cutoffs in by_split if cutoffs.lowest is not None), default=None)
        highest = max((cutoffs.highest for cutoffs in by_split if cutoffs.highest is not None), default=None)
        return Decider(Combination(blends, stack, centre), replace(_median(by_split), lowest=lowest, highest=highest))


def select(
    task: Task, study: Study, votes: dict[str, list[Vote]], outputs: Mapping[tuple[str, int], Output]
) -> tuple[Selection, dict[tuple[str, int], Output]]:
    """From the systems' `outputs` on dev, by name and split. It returns those of the combinations too."""
    selection = Selection(defaultdict(list), defaultdict(list), votes)
    dev_outputs = {}
    for split in range(len(task.splits)):
        dev = task.truth(task.splits[split].dev)
        learnt = task.clip_truth(task.learnt_from(split))
        by_system = {name: outputs[name, split] for name in votes}
        for name, (combination, output) in _combinations(task, split, study, dev, by_system).items():
            cutoffs = task.kind.cutoffs(dev, output, learnt, study.operating_point)
            selection.deciders[name].append(Decider(combination, cutoffs))
            selection.dev_scores[name].append(task.kind.dev_score(dev, output))
            dev_outputs[name, split] = output
    return Selection(dict(selection.deciders), dict(selection.dev_scores), votes), dev_outputs


def _combinations(
    task: Task, split: int, study: Study, dev: Truth, outputs: Mapping[str, Output]
) -> dict[str, tuple[Combination, Output]]:
    """Each system alone and each combination, with its output on dev."""
    kind, systems = task.kind, {system.name: system for system in study.systems}

    def with_output(combination: Combination) -> tuple[Combination, Output]:
        return combination, combination.of(kind, outputs)

    def chosen_from(names: list[str], *also: str) -> tuple[Combination, Output]:
        if study.select == "best":
            return found[max([*names, *also], key=lambda name: round(kind.dev_score(dev, found[name][1]), 9))]
        return with_output(Combination((weigh(kind, dev, {name: outputs[name] for name in names}, systems),)))

    found = {name: with_output(alone(name)) for name in outputs}
    voices = _candidates(study.systems, hearing=True)
    if study.fusion:
        speakers = np.repeat(task.speaker_groups(dev.clips), dev.counts)
        blend, held_out = fit_fusion(kind, dev, {name: outputs[name] for name in voices}, speakers)
        found[FUSION] = Combination((blend,)), held_out
    voice = chosen_from(voices, FUSION) if study.fusion else chosen_from(voices)
    if not task.settings.covariates:
        return {SELECTED: voice} | found

    covariates, _ = chosen_from(_candidates(study.systems, hearing=False))
    # A voice that tells nothing answers with the training mean. About any other centre, it would seem to add a shift.
    centre = task.truth(task.learnt_from(split)).mean or 0.0
    both, without_voice = fit_stack(kind, dev, outputs, voice[0].blends[0], covariates.blends[0], centre)
    return {SELECTED: with_output(both)} | found | {VOICE: voice, COVARIATES: with_output(without_voice)}


def prediction_table(
    task: Task,
    selection: Selection,
    dev_outputs: Mapping[tuple[str, int], Output],
    tallies: Mapping[tuple[str, int, str], list[Tally]],
    robustness_clips: Collection[int],
) -> PredictionTable:
    """Every system's answers, by the choices that dev made. `tallies` are on test, by system, split and condition."""
    kind = task.kind
    parts: dict[Heading, list[Predictions]] = defaultdict(list)
    for split, sets in enumerate(task.splits):
        dev, mean_of_train = task.truth(sets.dev), task.truth(sets.train).mean
        for name, deciders in selection.deciders.items():
            answers = kind.conclude(dev_outputs[name, split], deciders[split].cutoffs, dev.counts)
            parts[Heading(name, "dev")].append(answers.beside(dev, split, mean_of_train))

        mean_of_both = task.truth(task.learnt_from(split)).mean
        sample = [clip for clip in sets.test if clip in robustness_clips]
        for condition in (CLEAN, *CONDITIONS) if sample else (CLEAN,):
            test = task.truth(sets.test if condition == CLEAN else sample)
            outputs = {
                name: output_of(kind, tallies[name, split, condition], votes[split].decision, test)
                for name, votes in selection.votes.items()
                if (name, split, condition) in tallies
            }
            for name in selection.deciders if condition == CLEAN else [SELECTED]:
                answers = selection.deciders[name][split].predictions(kind, outputs, test.counts)
                parts[Heading(name, "test", condition)].append(answers.beside(test, split, mean_of_both))
    return {heading: end_to_end(by_split) for heading, by_split in parts.items()}


def _candidates(systems: Sequence[System], *, hearing: bool) -> list[str]:
    """The systems of the voice, or those of the covariates. A user's own estimator is only a rival."""
    return [system.name for system in systems if (system.features is not None) == hearing and not system.rival]


def _mean_blend(blends: Sequence[Blend]) -> Blend:
    names = dict.fromkeys(name for blend in blends for name in blend.weights)
    weights = {name: fmean(blend.weights.get(name, 0) for blend in blends) for name in names}
    return Blend(weights, all(blend.by_confidence for blend in blends))


def _median(records: Sequence[Chosen]) -> Chosen:
    def median(values: Sequence[Any]) -> Any:
        if isinstance(values[0], tuple):
            return tuple(map(median_low, zip(*values, strict=True)))
        return None if values[0] is None else median_low(values)

    return replace(records[0], **{key: median([getattr(one, key) for one in records]) for key in vars(records[0])})
