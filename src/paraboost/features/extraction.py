"""From recordings to feature matrices, for the workflow, for prediction and for `paraboost.extract`."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.audio.decoding import prepare_samples, read_audio
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.types import HOP_SECONDS, Source
from paraboost.corpus.clips import NamedSource
from paraboost.corpus.sources import find_sources
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:
    import pandas as pd

SAMPLES = "samples"  # the name of audio that came as an array
_AHEAD_A_THREAD = 4  # clips under way; enough to keep threads busy behind a long one


def compute_source(source: Source, settings: FeatureSettings) -> np.ndarray:
    """Float32 (rows, features) of one recording or segment."""
    return compute_samples(read_audio(source, settings.rate), settings, str(source))


def compute_samples(samples: np.ndarray, settings: FeatureSettings, name: str = SAMPLES) -> np.ndarray:
    """The same for mono float32 at `settings.rate`."""
    shortest = feature_set(settings.name).shortest_seconds
    if len(samples) < round(shortest * settings.rate):
        raise ParaboostError(
            f"{name}: {len(samples) / settings.rate:.4g} s long, but {settings.name} features need at least "
            f"{shortest:g} s; lengthen it or leave it out"
        )
    return settings.extractor().compute(samples, settings)


def compute_all(
    sources: Sequence[Source | NamedSource], settings: FeatureSettings, threads: int
) -> Iterator[np.ndarray | ParaboostError]:
    """Each source's matrix or its error, in order, with a progress bar on a terminal."""
    results = _in_order([item.source if isinstance(item, NamedSource) else item for item in sources], settings, threads)
    if len(sources) < 2 or not sys.stderr.isatty():
        return results
    from tqdm import tqdm

    return iter(tqdm(results, total=len(sources), unit="clip", desc=settings.name, leave=False))


def _in_order(sources: list[Source], settings: FeatureSettings, threads: int) -> Iterator[np.ndarray | ParaboostError]:
    def attempt(source: Source) -> np.ndarray | ParaboostError:
        try:
            return compute_source(source, settings)
        except ParaboostError as error:
            return ParaboostError(str(error))  # without the traceback, which holds on to the samples

    if threads <= 1 or len(sources) <= 1:
        yield from map(attempt, sources)
        return
    settings.extractor()  # imported once, before the threads race for it
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[np.ndarray | ParaboostError]] = deque()
    try:
        for source in sources:
            pending.append(pool.submit(attempt, source))
            if len(pending) >= _AHEAD_A_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def row_starts(source: Source, rows: int) -> np.ndarray:
    """When each row begins, in seconds from the start of the recording."""
    return np.round((source.start or 0.0) + HOP_SECONDS * np.arange(rows), 6)


def has_segments(sources: Iterable[NamedSource]) -> bool:
    return any(item.source.start is not None or item.source.end is not None for item in sources)


def extract(source: Any, features: str = "compare", rate: float | None = None) -> "pd.DataFrame":
    """Compute features on all cores.

    Parameters
    ----------
    source : a file, a folder, a table with a `file` column, a list of those, or an array of samples
    features : `compare`, `compare13`, `frames141`, `mfcc` or `hf:<model>`
    rate : the sampling rate of an array, in Hz

    Returns
    -------
    A column for each feature, indexed by `file`. Frames and segments are indexed by `file` and `start`.

    Raises
    ------
    ParaboostError, naming every recording that could not be used.
    """
    settings = FeatureSettings.with_defaults(features)
    if _is_samples(source):
        if rate is None:
            raise ParaboostError("rate: samples need their sampling rate, as in extract(samples, rate=16000)")
        matrix = compute_samples(prepare_samples(np.asarray(source), rate, settings.rate), settings)
        return _data_frame([NamedSource(SAMPLES, Source(Path(SAMPLES)))], [matrix], settings)
    if rate is not None:
        raise ParaboostError(f"rate: {rate} describes an array of samples, and files state their own; leave it out")
    sources = find_sources(source)
    results = list(compute_all(sources, settings, available_cores()))
    raise_all(str(result) for result in results if isinstance(result, ParaboostError))
    return _data_frame(sources, [result for result in results if isinstance(result, np.ndarray)], settings)


def _is_samples(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and not isinstance(source[0], str | os.PathLike)
    return isinstance(source, Number) or (hasattr(source, "__array__") and np.asarray(source).dtype.kind not in "OUT")


def _data_frame(sources: list[NamedSource], matrices: list[np.ndarray], settings: FeatureSettings) -> "pd.DataFrame":
    import pandas as pd

    counts = [len(matrix) for matrix in matrices]
    index = pd.Index([item.name for item in sources], name="file").repeat(counts)
    if feature_set(settings.name).frames or has_segments(sources):
        starts = np.concatenate([row_starts(item.source, count) for item, count in zip(sources, counts, strict=True)])
        index = pd.MultiIndex.from_arrays([index, starts], names=["file", "start"])
    return pd.DataFrame(np.concatenate(matrices), index, settings.extractor().names(settings), copy=False)
