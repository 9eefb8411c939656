"""`paraboost extract` and `paraboost.extract`: the features of recordings, as a file or a DataFrame."""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.commands.feature_writing import file_format, row_starts, write_features
from paraboost.commands.inputs import Reading, input_paths, tell_user, with_speech
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.outputs import OutputFile
from paraboost.core.types import FilePath, Source
from paraboost.core.words import Choices
from paraboost.corpus.clips import Clip, has_channels, has_segments
from paraboost.corpus.findings import Messages
from paraboost.features.computing import SAMPLES, Extractor, compute_all, compute_samples, feature_names, given_samples
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.ingest.reading import as_items, read_clips
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:
    import pandas as pd


def plain_settings(features: str) -> FeatureSettings:
    """Unprepared, with default options, and with a user's module or model looked for in the working folder."""
    if not isinstance(features, str):
        raise ParaboostError(f"features: {features!r} is not a name; give one such as 'compare' or 'module:function'")
    return FeatureSettings.with_defaults(feature_set(features).anchored(features, Path.cwd())).resolved()


def extract(
    source: Any,
    features: str = "compare",
    rate: float | None = None,
    *,
    columns: Choices | None = None,
    audio: FilePath | None = None,
    turns: FilePath | None = None,
    tier: str | Sequence[str] = (),
    corpus: str | None = None,
) -> "pd.DataFrame":
    """Compute features on all cores, from the audio as it is: neither trimmed nor levelled.

    Parameters
    ----------
    source : a file, a folder, a table or DataFrame with a `file` column, a list of those, a config, or samples
    features : a feature set, such as `compare`, `egemaps+praat`, `mfcc`, `whisper-base` or `module:function`
    rate : the sampling rate of an array, in Hz
    columns : which header of a table means what, as in `{"file": "Datei", "start": None}`
    audio : the folder that a table's `file` is relative to
    turns, tier : use only one talker's turns, as those keys of a corpus do
    corpus : which corpus, of a config that is given and has several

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
        return _data_frame([Clip(SAMPLES, Source(Path(SAMPLES)))], [matrix], settings)
    messages = Messages()
    items, keys = Reading(columns, audio, turns, tier, corpus).resolved(source)
    clips = with_speech(read_clips(items, keys).clips, keys.get("segment"), messages)
    results = list(compute_all([clip.audio for clip in clips], settings, available_cores(), messages.remark))
    for warning in messages.warnings:
        warnings.warn(warning, stacklevel=2)
    raise_all([*messages.problems, *(str(result) for result in results if isinstance(result, ParaboostError))])
    return _data_frame(clips, [result for result in results if isinstance(result, np.ndarray)], settings)


def _data_frame(clips: list[Clip], matrices: list[np.ndarray], settings: FeatureSettings) -> "pd.DataFrame":
    import pandas as pd

    counts = [len(matrix) for matrix in matrices]
    levels = [pd.Index([clip.name for clip in clips], name="file").repeat(counts)]
    if feature_set(settings.name).frames or has_segments(clips):
        starts = np.concatenate(
            [row_starts(clip.audio, count, settings) for clip, count in zip(clips, counts, strict=True)]
        )
        levels.append(pd.Index(starts, name="start"))
    if has_channels(clips):
        levels.append(pd.Index([clip.channel_name for clip in clips], name="channel").repeat(counts))
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return pd.DataFrame(np.concatenate(matrices), index, feature_names(settings), copy=False)


def extract_to_file(
    items: Any, features: str, out: Path, reading: Reading | None = None, *, force: bool = False
) -> Messages:
    file_format(out)  # both are refused before any work
    feature_set(features)
    listed, keys = (reading or Reading()).resolved(items)
    clips = read_clips(listed, keys).clips
    output, messages = OutputFile(out, "extract", force), Messages()
    output.check([*input_paths([*as_items(items), *listed], keys), *(clip.audio.path for clip in clips)])
    extractor = Extractor(plain_settings(features))
    write_features(with_speech(clips, keys.get("segment"), messages), extractor, features, output, messages)
    return messages


def main(arguments: argparse.Namespace) -> int:
    reading = Reading.of(arguments)
    return tell_user(
        extract_to_file(arguments.audio, arguments.features, arguments.output, reading, force=arguments.force)
    )
