"""From clips' feature matrices to a learner's examples. Training and prediction both come through here."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.core.examples import Examples
from paraboost.corpus.clips import Clip
from paraboost.features.normalising import SpeakerScaler
from paraboost.features.sets import FeatureSettings
from paraboost.features.store import FeatureStore, store_key
from paraboost.tasks.kind import Kind
from paraboost.tasks.task import Task, covariate_matrix, covariate_names
from paraboost.training.settings import SystemSettings

Read = Callable[[int], np.ndarray]  # a clip's matrix


@dataclass(frozen=True)
class Inputs:
    """Examples, grouped into units. A unit has several only where a clip target is learnt from frames."""

    examples: Examples
    sizes: np.ndarray  # examples in each unit

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes


def inputs_of(kind: Kind, context: int, clips: Iterable[tuple[Clip, FeatureSettings | None, np.ndarray]]) -> Inputs:
    """Stack the clips' matrices, each of which comes with the settings that made it."""
    stacked = bytearray()  # grows in place, where concatenating would hold millions of frames twice
    heights, unit_rows = [], []
    for clip, features, matrix in clips:
        heights.append(len(matrix))
        if (rows := kind.feature_rows(features, clip, len(matrix))) is not None:
            unit_rows.append(rows)
        stacked += (np.pad(matrix, ((context, context), (0, 0)), "edge") if context else matrix).tobytes()

    sizes = np.array(heights, np.int64)
    ends = np.cumsum(sizes + 2 * context)
    firsts = ends - context - sizes
    values = np.frombuffer(stacked, np.float32).reshape(ends[-1], -1)
    if not unit_rows:
        return Inputs(Examples(values, runs_from(firsts, sizes), context), sizes)
    picked = np.concatenate([first + rows for first, rows in zip(firsts, unit_rows, strict=True)])
    return Inputs(Examples(values, picked, context), np.ones(len(picked), np.int64))


def runs_from(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of consecutive numbers, end to end.

    >>> runs_from(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    return np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def standardised_within(groups: Mapping[int, Hashable], read: Read) -> Read:
    """Standardise each clip by all the clips of its group, which is its speaker or its corpus."""
    members = defaultdict(list)
    for clip, group in groups.items():
        members[group].append(clip)

    @cache
    def scaler(group: Hashable) -> SpeakerScaler:
        return SpeakerScaler(map(read, members[group]))

    return lambda clip: scaler(groups[clip])(read(clip))


class StoredInputs:
    """A system's inputs for a task's clips. A job reads each clip's row once, however many splits it serves."""

    def __init__(self, task: Task, settings: SystemSettings, root: Path, robustness_clips: Sequence[int] = ()) -> None:
        self.task = task
        self.system = settings.system
        self._stores = settings.stores
        self._root = root
        self._robustness_clips = robustness_clips
        self._clips = [*task.clips, *task.excluded]
        self._readers: dict[str, Read] = {}

    def names(self) -> list[str]:
        if self.system.features is None:
            return covariate_names(self.task.settings.covariates)
        return self._store(CLEAN).names()

    def of(self, clips: Sequence[int], conditions: Sequence[str] = (CLEAN,)) -> Inputs:
        """All the clips in the first condition, then all in the next."""

        def matrices(condition: str) -> Iterator[tuple[Clip, FeatureSettings | None, np.ndarray]]:
            read, features = self._reader(condition), self.system.features and self.system.features_in(condition)
            return ((self._clips[clip], features, read(clip)) for clip in clips)

        return inputs_of(self.task.kind, self.system.context, chain.from_iterable(map(matrices, conditions)))

    def as_stored(self, clips: Sequence[int]) -> Iterable[np.ndarray]:
        """Each clip's features, before any standardising."""
        return map(self._stored_reader(CLEAN), clips)

    def _store(self, condition: str) -> FeatureStore:
        return FeatureStore(self._root, self.system.features_in(condition), self._stores[condition])

    def _reader(self, condition: str) -> Read:
        if condition not in self._readers:
            read = self._new_reader(condition)
            self._readers[condition] = read if self.system.on_frames else cache(read)
        return self._readers[condition]

    def _stored_reader(self, condition: str) -> Read:
        store, from_files = self._store(condition), not self.system.hears_audio
        return lambda clip: store.get(store_key(self._clips[clip], from_files))

    def _new_reader(self, condition: str) -> Read:
        if self.system.features is None:
            matrix = covariate_matrix(self.task.settings.covariates, self.task.clips)
            return lambda clip: matrix[clip : clip + 1]
        read = self._stored_reader(condition)
        if self.system.normalise == "none":
            return read
        stored = self._robustness_clips if condition in CONDITIONS else range(len(self._clips))
        return standardised_within({clip: getattr(self._clips[clip], self.system.normalise) for clip in stored}, read)
