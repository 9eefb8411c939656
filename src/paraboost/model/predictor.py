"""A fitted system, or a fusion of several, applied to new recordings by the code that trained it."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.corpus.sources import Item
from paraboost.evaluation.outcome import Kind
from paraboost.kernels.threads import available_cores
from paraboost.model.recordings import Reader, Recording, key
from paraboost.model.table import PredictionTable
from paraboost.training.deciding import Decision, Output, decide, fuse
from paraboost.training.fit import FittedStep, tallies
from paraboost.training.inputs import inputs_of, normalised
from paraboost.training.system import System
from paraboost.training.task import frame_count

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Member:
    system: System
    feature_names: list[str]
    steps: list[FittedStep]
    decision: Decision
    weight: float


@dataclass(frozen=True, repr=False)
class Predictor:
    kind: Kind
    classes: list[str]
    members: list[Member]
    event_threshold: float

    def __repr__(self) -> str:
        return f"<paraboost model {' + '.join(member.system.name for member in self.members)}: {self.classes}>"

    def predict(
        self, sources: Item | Iterable[Item], *, speakers: str | Sequence[str] | None = None, frames: bool = False
    ) -> "pd.DataFrame":
        """Label recordings.

        Parameters
        ----------
        sources : a file, a folder, a table with a `file` column, or a list of those
        speakers : for a model with speaker normalisation, one name for all the recordings or one for each;
            a table's `speaker` column serves too
        frames : for a frame model, give a row every 10 ms rather than a row an event

        Returns
        -------
        `file`, `prediction` and a probability for each class. A file that cannot be used is named in a warning and
        left out; if none can, ParaboostError is raised.
        """
        import pandas as pd

        problems: list[str] = []
        header, rows = self.table(sources, speakers, frames, problems)
        table = pd.DataFrame(list(rows), columns=header)
        for problem in problems:
            warnings.warn(problem, stacklevel=2)
        return table

    def table(
        self, sources: Any, speakers: str | Sequence[str] | None, frames: bool, problems: list[str]
    ) -> tuple[list[str], Iterator[list[Any]]]:
        """The header and a stream of rows. Files that cannot be used are named in `problems` as it is read."""
        if frames and self.kind != "frames":
            raise ParaboostError("frames: this model labels whole clips; leave that option out")
        by_speaker = any(member.system.normalise == "speaker" for member in self.members)
        wanted = [(member.system.features, member.feature_names) for member in self.members]
        reader = Reader(wanted, by_speaker, self.kind == "frames", problems)
        segments, batches = reader.read(sources, speakers)
        table = PredictionTable(self.kind, self.classes, self.event_threshold, frames, segments)
        return table.header, table.rows(map(self._answer, batches))

    def _answer(self, batch: list[Recording]) -> tuple[list[Recording], np.ndarray, Output]:
        counts = np.array([frame_count(recording.seconds) if self.kind == "frames" else 1 for recording in batch])
        outputs = [self._output(member, batch, counts) for member in self.members]
        return batch, counts, fuse(outputs, [member.weight for member in self.members])

    def _output(self, member: Member, batch: list[Recording], counts: np.ndarray) -> Output:
        system, speakers = member.system, [recording.speaker for recording in batch]
        matrices = [recording.features[key(system.features)] for recording in batch]
        scaled = normalised(matrices.__getitem__, range(len(batch)), speakers, system)
        inputs = inputs_of(scaled, system, counts if self.kind == "frames" else None)
        stops, task = [[stop] for stop in member.decision.stops], (self.kind, len(self.classes))
        counted = list(tallies(system, member.steps, stops, inputs, task, available_cores()))
        return decide(self.kind, counted, member.decision, counts)
