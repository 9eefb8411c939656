"""From clips' feature matrices to a learner's examples. Training and prediction both come through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.examples import Examples
from paraboost.core.types import HOP_SECONDS
from paraboost.features.normalising import SpeakerScaler
from paraboost.features.sets import FILES, FeatureSettings, feature_set
from paraboost.features.store import FeatureStore
from paraboost.training.system import System
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class Inputs:
    """Examples, grouped into units. A unit has several only where a clip target is learnt from frames."""

    examples: Examples
    sizes: np.ndarray  # examples in each unit

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes


def _nearest_rows(frames: int, rows: int, features: FeatureSettings) -> np.ndarray:
    """For each 10 ms of a clip, the feature row centred nearest to it, so that all sets share one time grid."""
    if features.name == FILES:
        return np.minimum(np.arange(frames), rows - 1)
    hop = int(HOP_SECONDS * features.rate + 0.5) / features.rate
    starts = (np.arange(frames) + 0.5) * HOP_SECONDS - feature_set(features.name).shortest_seconds / 2
    return np.clip(np.floor(starts / hop + 0.5 + 1e-6), 0, rows - 1).astype(np.int64)


def inputs_of(matrices: Iterable[np.ndarray], system: System, frames: np.ndarray | None) -> Inputs:
    """Stack one matrix a clip. For a frame target, `frames` holds each clip's number of 10 ms units."""
    stacked = bytearray()  # grows in place, where concatenating would hold millions of frames twice
    picked, height, margin = [], 0, system.context
    for clip, matrix in enumerate(matrices):
        own = np.arange(len(matrix)) if frames is None else _nearest_rows(frames[clip], len(matrix), system.features)
        picked.append(height + margin + own)
        stacked += (np.pad(matrix, ((margin, margin), (0, 0)), "edge") if margin else matrix).tobytes()
        height += len(matrix) + 2 * margin
    examples = Examples(np.frombuffer(stacked, np.float32).reshape(height, -1), np.concatenate(picked), margin)
    sizes = np.array([len(rows) for rows in picked]) if frames is None else np.ones(len(examples), np.int64)
    return Inputs(examples, sizes)


def normalised(
    read: Callable[[int], np.ndarray], clips: Sequence[int], speakers: Sequence[str | None], system: System
) -> Iterator[np.ndarray]:
    """The matrices of `clips`; `speakers` lists every clip that `read` knows."""
    if system.normalise == "none":
        return map(read, clips)
    own_clips: dict[str | None, list[int]] = {speakers[clip]: [] for clip in clips}
    for clip, speaker in enumerate(speakers):
        own_clips.get(speaker, []).append(clip)
    scalers = {speaker: SpeakerScaler(map(read, own)) for speaker, own in own_clips.items()}
    return (scalers[speakers[clip]](read(clip)) for clip in clips)


def stored_inputs(task: TaskData, system: System, store: FeatureStore, clips: Sequence[int]) -> Inputs:
    keys = task.file_keys if system.features.name == FILES else task.audio_keys
    matrices = normalised(lambda clip: store.get(keys[clip]), clips, task.speakers, system)
    return inputs_of(matrices, system, task.unit_counts(clips) if task.target.kind == "frames" else None)
