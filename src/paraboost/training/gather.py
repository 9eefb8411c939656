"""Gathering a task's dev choices and test tallies into what the report reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.evaluation.outcome import FUSION, Predictions, SplitOutcome, SystemOutcome, TaskOutcome
from paraboost.experiment.checked import Description
from paraboost.learners.two_step import final_counts
from paraboost.tasks.events.smoothing import by_clip, find_events
from paraboost.tasks.tally import Refit, total
from paraboost.training.deciding import Output, decide, fuse
from paraboost.training.resample import Draw
from paraboost.training.select import Selection
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class _Partition:
    """A dev or test set, whose units all systems share."""

    task: TaskData
    clips: list[int]
    counts: np.ndarray
    unit_clips: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, task: TaskData, clips: list[int]) -> "_Partition":
        counts = task.unit_counts(clips)
        return cls(task, clips, counts, np.repeat(clips, counts), task.truth(clips))

    def predictions(self, output: Output, threshold: float) -> Predictions:
        events = None
        if self.task.target.kind == "frames":
            posteriors = zip(self.clips, by_clip(output.probabilities, self.counts), strict=True)
            events = {clip: find_events(own, self.task.target.classes, threshold) for clip, own in posteriors}
        return Predictions(self.unit_clips, self.truth, output.probabilities, output.raw, events, output.values)


def _split_outcomes(
    task: TaskData, split: int, selection: Selection, draws: Sequence[list[Draw]], refits: Sequence[list[Refit]]
) -> list[SplitOutcome]:
    """One for each system, and last the fusion's."""
    kind = task.target.kind
    dev, test = _Partition.of(task, task.splits[split].dev), _Partition.of(task, task.splits[split].test)
    outcomes, outputs = [], []
    for choices, drawn, batches in zip(selection.choices, draws, refits, strict=True):
        choice, decision = choices[split], choices[split].decision
        tallies = [total(step) for step in zip(*(batch.tallies for batch in batches), strict=True)]
        outputs.append(decide(kind, tallies, decision, test.counts))
        in_time = {"smoothing": decision.smoothing, "event_threshold": decision.event_threshold}
        outcomes.append(
            SplitOutcome(
                dev.predictions(choice.output, decision.event_threshold),
                test.predictions(outputs[-1], decision.event_threshold),
                choice.score,
                choice.curves,
                final_counts([draw.before for draw in drawn]),
                final_counts([draw.after for draw in drawn]),
                in_time if kind == "frames" else {},
            )
        )
    for fusion in selection.fusions[split : split + 1]:
        on_dev = dev.predictions(fusion.output, fusion.event_threshold)
        on_test = test.predictions(fuse(outputs, fusion.weights), fusion.event_threshold)
        counts = outcomes[0].counts_before
        outcomes.append(SplitOutcome(on_dev, on_test, fusion.score, [], counts, counts))
    return outcomes


def gather(
    task: TaskData,
    description: Description,
    selection: Selection,
    draws: Sequence[Sequence[list[Draw]]],
    refits: Sequence[Sequence[list[Refit]]],
) -> TaskOutcome:
    """`draws` and `refits` are by split, then by system."""
    by_split = [
        _split_outcomes(task, split, selection, draws[split], refits[split]) for split in range(len(task.splits))
    ]
    keys = ("context", "normalise", "resample", "learner", "class_weight", "models", "options")
    settings = {
        system.name: {"features": system.features.name, "feature_options": system.features.options}
        | {"top_k": system.top_k or "all"}
        | {key: getattr(system, key) for key in keys}
        for system in description.systems
    } | ({FUSION: {"learner": FUSION}} if selection.fusions else {})
    systems = [SystemOutcome(name, settings[name], [own[i] for own in by_split]) for i, name in enumerate(settings)]
    return TaskOutcome(
        description.name,
        task.target.kind,
        description.columns,
        task.target.classes,
        description.clips,
        task.splits,
        systems,
        selection.selected(),
        description.threshold,
        description.notes,
        task.seed,
    )
