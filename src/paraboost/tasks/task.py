"""A task: its question, its labelled clips and its splits; and those as a table with a row for each clip."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.spreadsheet import read_columns, table_bytes
from paraboost.core.types import UNKNOWN, Event, Split
from paraboost.corpus.clips import Clip, clip_columns, clips_from
from paraboost.corpus.spelling import Cells
from paraboost.tasks.kind import Kind
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.question import Question, Truth

_COVARIATE = "covariate:"  # before a covariate's name, it heads its column


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: list[str] | None = None  # None for a number


def covariate_names(covariates: Sequence[Covariate]) -> list[str]:
    names = []
    for covariate in covariates:
        levels = covariate.levels
        names += [covariate.name] if levels is None else [f"{covariate.name}={level}" for level in levels]
    return names


def covariate_matrix(covariates: Sequence[Covariate], clips: Sequence[Clip]) -> np.ndarray:
    """Float32 (clips, features). Each level gets a column, and None is missing."""
    columns: list[Sequence[float | str | None]] = []
    for place, covariate in enumerate(covariates):
        values = [clip.covariates[place] for clip in clips]
        if covariate.levels is None:
            columns.append(values)
        else:
            columns += [[None if value is None else value == level for value in values] for level in covariate.levels]
    return np.ascontiguousarray(np.array(columns, np.float32).T)


@dataclass(frozen=True)
class TaskSettings:
    """What a task's table does not say."""

    question: Question
    seed: int = 0
    unit: str = "clip"  # or `speaker`
    covariates: list[Covariate] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    """Sets of clips are given by their places in `clips`."""

    settings: TaskSettings
    clips: list[Clip]
    splits: list[Split]
    excluded: list[Clip] = field(default_factory=list)  # by their labels. Normalising uses them too

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.settings.question)

    @property
    def classes(self) -> list[str]:
        return self.settings.question.classes

    @property
    def split_names(self) -> list[str]:
        return [split.name for split in self.splits]

    @property
    def tested(self) -> list[int]:
        return sorted(clip for split in self.splits for clip in split.test)

    def learnt_from(self, split: int) -> list[int]:
        """Train and dev, which a split's final models are fitted on."""
        return sorted(self.splits[split].train + self.splits[split].dev)

    def exported_from(self) -> list[int]:
        """What the exported model is fitted on. With folds, that is every labelled clip."""
        if len(self.splits) == 1:
            return self.learnt_from(0)
        return [place for place, clip in enumerate(self.clips) if self.kind.classes_in(clip)]

    def clip_truth(self, places: Sequence[int]) -> Truth:
        """Of each clip on its own, as the models learn them."""
        return self.kind.truth(self.clips, list(places))

    def truth(self, places: Sequence[int]) -> Truth:
        """Of what gets one decision."""
        units = [self.clips[place].unit for place in places]
        if None in units:
            return self.clip_truth(places)
        firsts, owners = np.unique(np.array(units), return_inverse=True)
        return replace(self.clip_truth(firsts.tolist()), owners=owners)

    def speaker_groups(self, places: Sequence[int]) -> np.ndarray:
        """A number for each clip's speaker, in order of appearance. A clip with no speaker counts as its own."""
        numbers: dict[object, int] = {}
        owners = (self.clips[place].speaker or place for place in places)
        return np.array([numbers.setdefault(owner, len(numbers)) for owner in owners], np.int64)

    def model_seeds(self, models: Sequence[int]) -> list[int]:
        return [int(np.random.SeedSequence([self.settings.seed, model]).generate_state(1)[0] >> 1) for model in models]


def splits_csv(task: Task) -> bytes:
    """A row for each clip, and then for each that is `excluded`. docs/architecture.md has the columns."""
    clips = [*task.clips, *task.excluded]
    columns = clip_columns(clips)
    columns["excluded"] = [None] * len(task.clips) + [True] * len(task.excluded)
    names: Cells = [*task.classes, None]  # UNKNOWN, being -1, takes the last, and so does a number
    columns["label"] = [names[clip.label] for clip in clips]
    columns["value"] = [clip.value for clip in clips]
    columns["events"] = [None if clip.events is None else json.dumps(clip.events) for clip in task.clips]
    columns["unit"] = [clip.unit for clip in clips]
    for place, covariate in enumerate(task.settings.covariates):
        columns[_COVARIATE + covariate.name] = [clip.covariates[place] for clip in task.clips]
    columns |= _split_columns(task)
    return table_bytes({name: [*cells, *[None] * (len(clips) - len(cells))] for name, cells in columns.items()})


def _split_columns(task: Task) -> dict[str, Sequence[Any]]:
    """Each clip trains in every split but those that its row names, which are counted from 1."""
    roles = np.full((len(task.clips), len(task.splits)), b"u", "S1")
    for number, split in enumerate(task.splits):
        for role, places in ((b"l", split.train), (b"d", split.dev), (b"t", split.test)):
            roles[places, number] = role

    def numbers_with(role: bytes) -> list[str]:
        by_clip: list[list[str]] = [[] for _ in task.clips]
        for place, number in np.argwhere(roles == role).tolist():
            by_clip[place].append(str(number + 1))
        return list(map(" ".join, by_clip))

    tested_in: Cells = [None] * len(task.clips)
    for split in task.splits:
        for place in split.test:
            tested_in[place] = split.name
    return {"split": tested_in, "test": numbers_with(b"t"), "dev": numbers_with(b"d"), "unused": numbers_with(b"u")}


def read_task(settings: TaskSettings, path: Path) -> Task:
    """From the file that `splits_csv` made."""
    columns = read_columns(path)
    count = columns["excluded"].count(None)
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(settings.question.classes)}
    values = [None if cell is None else float(cell) for cell in columns["value"]]
    covariates = [
        _covariate_values(covariate, columns[_COVARIATE + covariate.name][:count]) for covariate in settings.covariates
    ]
    clips = clips_from(
        columns,
        label=[
            numbers.get(label, UNKNOWN if value is None else 0)
            for label, value in zip(columns["label"], values, strict=True)
        ],
        value=values,
        events=[None if cell is None else [Event(*event) for event in json.loads(cell)] for cell in columns["events"]],
        unit=[None if cell is None else int(cell) for cell in columns["unit"]],
        covariates=chain(zip(*covariates, strict=True), repeat(())),  # an excluded clip has none
    )
    return Task(settings, clips[:count], _read_splits(columns, count), clips[count:])


def _covariate_values(covariate: Covariate, cells: Cells) -> list[float | str | None]:
    return [cell if cell is None or covariate.levels else float(cell) for cell in cells]


def _read_splits(columns: Mapping[str, Cells], count: int) -> list[Split]:
    members: dict[str, dict[str, list[int]]] = {role: defaultdict(list) for role in ("test", "dev", "unused")}
    for role, by_split in members.items():
        for place, cell in enumerate(columns[role]):
            for number in cell.split() if cell else ():
                by_split[number].append(place)
    splits = []
    for number in sorted(members["test"], key=int):
        test, dev, unused = (by_split[number] for by_split in members.values())
        trains = np.ones(count, bool)
        trains[test + dev + unused] = False
        splits.append(Split(str(columns["split"][test[0]]), np.flatnonzero(trains).tolist(), dev, test))
    return splits
