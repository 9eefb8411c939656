"""`paraboost.extract`: the features of recordings as a DataFrame."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.types import Source
from paraboost.corpus.clips import NamedSource, has_segments
from paraboost.features.computing import SAMPLES, compute_all, compute_samples, feature_names, given_samples
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.ingest.sources import find_sources, has_channels
from paraboost.ingest.table.roles import Choices
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:
    import pandas as pd


def row_starts(source: Source, rows: int, settings: FeatureSettings) -> np.ndarray:
    """When each row begins, in seconds from the start of the recording."""
    return np.round((source.start or 0.0) + settings.row_starts(rows), 6)


def plain_settings(features: str) -> FeatureSettings:
    """Unprepared, with default options, and with a user's module or model looked for in the working folder."""
    if not isinstance(features, str):
        raise ParaboostError(f"features: {features!r} is not a name; give one such as 'compare' or 'module:function'")
    return FeatureSettings.with_defaults(feature_set(features).anchored(features, Path.cwd())).resolved()


def extract(
    source: Any, features: str = "compare", rate: float | None = None, *, columns: Choices | None = None
) -> "pd.DataFrame":
    """Compute features on all cores, from the audio as it is: neither trimmed nor levelled.

    Parameters
    ----------
    source : a file, a folder, a table or DataFrame with a `file` column, a list of those, or an array of samples
    features : a feature set, such as `compare`, `egemaps+praat`, `mfcc`, `whisper-base` or `module:function`
    rate : the sampling rate of an array, in Hz
    columns : which header of a table means what, as in `{"file": "Datei", "start": None}`

    Returns
    -------
    A column for each feature, indexed by `file`. Frames and segments are indexed by `file` and `start`,
    and the rows of a table with channels by `channel` too.
    A file that is cut short is read as far as it goes, and named in a warning.

    Raises
    ------
    ParaboostError, naming every recording that could not be used.

    Examples
    --------
    >>> tone = np.sin(np.arange(16000) / 10) / 4
    >>> extract(tone, "compare", rate=16000).shape
    (1, 6373)
    """
    settings = plain_settings(features)
    if (samples := given_samples(source, rate, settings.rate)) is not None:
        matrix = compute_samples(samples, settings)
        return _data_frame([NamedSource(SAMPLES, Source(Path(SAMPLES)))], [matrix], settings)
    sources, remarks = find_sources(source, columns), []
    results = list(compute_all(sources, settings, available_cores(), lambda *said: remarks.append(said)))
    for path, remark in remarks:
        warnings.warn(f"{path}: {remark}", stacklevel=2)
    raise_all(str(result) for result in results if isinstance(result, ParaboostError))
    return _data_frame(sources, [result for result in results if isinstance(result, np.ndarray)], settings)


def _data_frame(sources: list[NamedSource], matrices: list[np.ndarray], settings: FeatureSettings) -> "pd.DataFrame":
    import pandas as pd

    counts = [len(matrix) for matrix in matrices]
    levels = [pd.Index([item.name for item in sources], name="file").repeat(counts)]
    if feature_set(settings.name).frames or has_segments(sources):
        starts = np.concatenate(
            [row_starts(item.source, count, settings) for item, count in zip(sources, counts, strict=True)]
        )
        levels.append(pd.Index(starts, name="start"))
    if has_channels(sources):
        levels.append(pd.Index([item.source.channel_name for item in sources], name="channel").repeat(counts))
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return pd.DataFrame(np.concatenate(matrices), index, feature_names(settings), copy=False)
