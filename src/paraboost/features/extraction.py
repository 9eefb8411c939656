"""`paraboost.extract`: the features of recordings as a DataFrame."""

import os
from collections.abc import Iterable
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.audio.decoding import prepare_samples
from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.types import Source
from paraboost.corpus.sources import find_sources
from paraboost.features.computing import SAMPLES, compute_all, compute_samples, feature_names
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:
    import pandas as pd


def row_starts(source: Source, rows: int, settings: FeatureSettings) -> np.ndarray:
    """When each row begins, in seconds from the start of the recording."""
    return np.round((source.start or 0.0) + settings.row_starts(rows), 6)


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
        starts = np.concatenate(
            [row_starts(item.source, count, settings) for item, count in zip(sources, counts, strict=True)]
        )
        index = pd.MultiIndex.from_arrays([index, starts], names=["file", "start"])
    return pd.DataFrame(np.concatenate(matrices), index, feature_names(settings), copy=False)
