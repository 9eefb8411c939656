"""From recordings to feature matrices, for the stores, for prediction and for `extract` alike."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from paraboost.audio.decoding import read_audio
from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source
from paraboost.features.assembly import Assembly
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.versions import compute_versions
from paraboost.features.workers import CAN_FORK, in_order

SAMPLES = "samples"  # the name of audio that came as an array
Item = TypeVar("Item")
Computed = list[np.ndarray] | ParaboostError  # a matrix for each part, or why there are none


def feature_names(settings: FeatureSettings) -> list[str]:
    """The name of each column. Those of a user's function are known only once it has computed a clip."""
    return assembly_of(settings).names


def assembly_of(settings: FeatureSettings) -> Assembly:
    return Assembly(settings, [feature_set(part.name).names(part) for part in settings.parts()])


def compute_source(source: Source, settings: FeatureSettings) -> np.ndarray:
    """Float32 (rows, features) of one recording or segment."""
    return compute_samples(read_audio(source, settings.rate), settings, str(source))


def compute_samples(samples: np.ndarray, settings: FeatureSettings, name: str = SAMPLES) -> np.ndarray:
    """The same for mono float32 at `settings.rate`."""
    matrices = compute_versions(samples, settings.parts(), name)
    return matrices[0] if settings.parts() == [settings] else assembly_of(settings)(matrices)


def compute_all(
    sources: Sequence[Source | NamedSource], settings: FeatureSettings, threads: int
) -> Iterator[np.ndarray | ParaboostError]:
    """Each source's matrix or its error, in order, with a progress bar on a terminal."""
    plain = [item.source if isinstance(item, NamedSource) else item for item in sources]
    results = _by_index(compute_parts(plain, [settings.parts()] * len(plain), threads))
    assembly = None
    for result in with_progress(results, len(plain)):
        if isinstance(result, ParaboostError):
            yield result
        else:
            assembly = assembly or assembly_of(settings)
            yield assembly(result)


def with_progress(clips: Iterable[Item], total: int | None) -> Iterable[Item]:
    """The same items, counted by a bar if stderr is a terminal."""
    if total == 1 or not sys.stderr.isatty():
        return clips
    from tqdm import tqdm

    return tqdm(clips, total=total, unit="clip", leave=False)


def compute_parts(
    sources: Sequence[Source], parts: Sequence[Sequence[FeatureSettings]], threads: int
) -> Iterator[tuple[int, Computed]]:
    """Each source's index, with a matrix for each of its own parts. All parts have one rate.

    A source is decoded once for all its parts, and a recording once for all its segments, which come together.
    """
    if not sources:
        return
    rate = parts[0][0].rate

    def attempt(task: tuple[int, np.ndarray | ParaboostError | None]) -> tuple[int, Computed]:
        index, audio = task
        if isinstance(audio, ParaboostError):
            return index, audio
        try:
            samples = read_audio(sources[index], rate) if audio is None else audio
            return index, compute_versions(samples, parts[index], str(sources[index]))
        except ParaboostError as error:
            return index, ParaboostError(str(error))  # without the traceback, which holds on to the samples

    yield from in_order(attempt, _tasks(sources, rate), threads, forks({part.name for own in parts for part in own}))


def forks(names: Iterable[str]) -> bool:
    """Whether these whole sets are computed in processes rather than threads."""
    sets = [feature_set(name) for name in names]
    return CAN_FORK and any(one.holds_gil for one in sets) and all(one.safe_to_fork for one in sets)


def _tasks(sources: Sequence[Source], rate: int) -> Iterator[tuple[int, np.ndarray | ParaboostError | None]]:
    """Each source's index, with its samples if it shares its recording. A worker decodes the others itself."""
    by_recording: dict[Path, list[int]] = defaultdict(list)
    for index, source in enumerate(sources):
        by_recording[source.path].append(index)
    for indices in by_recording.values():
        for index in indices:
            yield index, None


def _by_index(results: Iterable[tuple[int, Item]]) -> Iterator[Item]:
    early: dict[int, Item] = {}
    due = 0
    for index, result in results:
        early[index] = result
        while due in early:
            yield early.pop(due)
            due += 1
