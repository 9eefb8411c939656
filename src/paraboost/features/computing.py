"""From recordings to feature matrices, for the stores, for prediction and for `extract` alike."""

import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Number, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from paraboost.audio.decoding import prepare_samples, read_clip, read_clips
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source
from paraboost.features.assembly import Assembly
from paraboost.features.conditions import compute_parts
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.workers import can_fork, in_order

SAMPLES = "samples"  # the name of audio that came as an array
Result = TypeVar("Result")
Remark = Callable[[Path, str], None]  # hears what is odd about a file that was read all the same: it is cut short, say
_Decoded = tuple[np.ndarray, tuple[str, ...]] | ParaboostError


class Extractor:
    """Computes any set, subset or union from mono float32 samples at `settings.rate`."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.settings, self.parts = settings, settings.parts()

    def __call__(self, samples: np.ndarray, name: str = SAMPLES) -> np.ndarray:
        matrices = compute_parts(samples, self.parts, name)
        return self.assembly(matrices)

    @cached_property
    def assembly(self) -> Assembly:
        """The names of a user's function are known only once it has computed a clip, so this is made late."""
        return Assembly(self.settings, [feature_set(part.name).names(part) for part in self.parts])


def feature_names(settings: FeatureSettings) -> list[str]:
    """The name of each column."""
    return Extractor(settings).assembly.names


def compute_samples(samples: np.ndarray, settings: FeatureSettings, name: str = SAMPLES) -> np.ndarray:
    """Float32 (rows, features) of mono float32 at `settings.rate`."""
    return Extractor(settings)(samples, name)


def compute_all(
    sources: Sequence[Source], settings: FeatureSettings, threads: int, remark: Remark | None = None
) -> Iterator[np.ndarray | ParaboostError]:
    """Each source's matrix or its error, in order, with a progress bar on a terminal."""
    extractor = Extractor(settings)

    def compute(index: int, samples: np.ndarray) -> np.ndarray:
        return extractor(samples, str(sources[index]))

    return as_listed(over_clips(compute, sources, extractor.parts, threads, remark), len(sources))


def over_clips(
    work: Callable[[int, np.ndarray], Result],
    sources: Sequence[Source],
    parts: Sequence[FeatureSettings],
    threads: int,
    remark: Remark | None = None,
) -> Iterator[tuple[int, Result | ParaboostError]]:
    """Each source's index, with `work` of that index and its samples. `work` computes `parts`, which have one rate.

    The segments of a recording come together, since it is decoded in one pass for all of them.
    """
    rate = parts[0].rate

    def attempt(task: tuple[int, _Decoded | None]) -> tuple[int, Result | ParaboostError, tuple[str, ...]]:
        index, decoded = task
        if isinstance(decoded, ParaboostError):
            return index, decoded, ()
        try:
            samples, remarks = decoded or read_clip(sources[index], rate)
            return index, work(index, samples), remarks
        except ParaboostError as error:
            return index, ParaboostError(str(error)), ()  # without the traceback, which holds on to the samples

    said = set()
    for index, result, remarks in in_order(attempt, _tasks(sources, rate), threads, forks(parts)):
        for text in remarks:
            if remark and (sources[index].path, text) not in said:
                said.add((sources[index].path, text))
                remark(sources[index].path, text)
        yield index, result


def forks(parts: Iterable[FeatureSettings]) -> bool:
    """Whether these are computed in processes rather than threads."""
    sets = [feature_set(part.name) for part in parts]
    return can_fork() and any(one.holds_gil for one in sets) and all(one.safe_to_fork for one in sets)


def _tasks(sources: Sequence[Source], rate: int) -> Iterator[tuple[int, _Decoded | None]]:
    """Each source's index, with its samples if it shares its recording. A worker decodes the others itself."""
    by_recording: dict[Path, list[int]] = defaultdict(list)
    for index, source in enumerate(sources):
        by_recording[source.path].append(index)
    for indices in by_recording.values():
        if len(indices) == 1:
            yield indices[0], None
        else:
            indices.sort(key=lambda index: sources[index].start or 0)
            yield from zip(indices, read_clips([sources[index] for index in indices], rate), strict=True)


def as_listed(results: Iterable[tuple[int, Result]], count: int) -> Generator[Result, None, None]:
    """The results of `over_clips` in the order of the sources, with a progress bar on a terminal."""
    early: dict[int, Result] = {}
    due = 0
    for index, result in with_progress(results, count):
        early[index] = result
        while due in early:
            yield early.pop(due)
            due += 1


def with_progress(clips: Iterable[Result], count: int | None) -> Iterable[Result]:
    """The same items, counted by a bar if stderr is a terminal."""
    if count == 1 or not sys.stderr.isatty():
        return clips
    from tqdm import tqdm

    return tqdm(clips, total=count, unit="clip", leave=False)


def given_samples(source: Any, given_rate: float | None, rate: int) -> np.ndarray | None:
    """Mono float32 at `rate` if a user's argument is an array of samples, and None if it names recordings."""
    if not _is_samples(source):
        if given_rate is not None:
            raise ParaboostError(
                f"rate: {given_rate} describes an array of samples, and files state their own; drop it"
            )
        return None
    if given_rate is None:
        raise ParaboostError("rate: an array of samples needs its sampling rate; add it, as in rate=16000")
    if not isinstance(given_rate, Real):
        raise ParaboostError(f"rate: {given_rate!r} is not a number; give it in Hz, as in rate=16000")
    try:
        samples = np.asarray(source)
    except ValueError:
        raise ParaboostError("samples: these arrays differ in length; give one recording at a time") from None
    return prepare_samples(samples, given_rate, rate)


def _is_samples(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and _is_samples(source[0])
    if hasattr(source, "columns"):  # a DataFrame is a table, even if its files are named by numbers
        return False
    return isinstance(source, Number) or (hasattr(source, "__array__") and np.asarray(source).dtype.kind not in "OUT")
