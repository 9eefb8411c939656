"""`paraboost predict`, and `paraboost.load`: labelling recordings with a saved model."""

import argparse
import math
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import soundfile

from paraboost.commands.inputs import Reading, as_list, feature_file_keys, input_paths, tell_user
from paraboost.commands.segment import table_and_textgrids
from paraboost.core.errors import ParaboostError
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import print_csv
from paraboost.core.types import Event, FilePath, Source
from paraboost.core.words import Choices
from paraboost.corpus.clips import Clip, ClipTable
from paraboost.corpus.findings import Messages
from paraboost.features.computing import SAMPLES, given_samples
from paraboost.ingest.events.writing import settle, textgrid_text
from paraboost.ingest.locating import track_name
from paraboost.ingest.reading import read_clips, read_feature_clips
from paraboost.model.predicting import AnswerTable, PredictOptions, Speakers
from paraboost.model.saved import SavedModel
from paraboost.model.storage import read_model

if TYPE_CHECKING:
    import pandas as pd

_COMMAND = "predict"
_TIER = "prediction"
_TIMED = ["file", "start", "end", "prediction"]


class Predictor(SavedModel):
    """What `paraboost.load` returns."""

    def __repr__(self) -> str:
        names = " + ".join(member.system.name for member in self.selected().members)
        return f"<paraboost model {names}: {self.classes}>"

    @property
    def classes(self) -> list[str]:
        """In the order of their columns. A model of a number has none, or `low` and `high`."""
        return self.question.classes

    def predict(
        self,
        sources: Any,
        *,
        speakers: Speakers = None,
        unit: str | None = None,
        frames: bool = False,
        segment: str | float | None = None,
        explain: bool = False,
        rate: float | None = None,
        columns: Choices | None = None,
        audio: FilePath | None = None,
        turns: FilePath | None = None,
        tier: str | Sequence[str] = (),
        corpus: str | None = None,
        extractor: str | Sequence[str] = (),
    ) -> "pd.DataFrame":
        """Label recordings.

        Parameters
        ----------
        sources : a file, a folder, a table or DataFrame with a `file` column, a list of those, a config, or samples
        speakers : one name for all the recordings, or one for each; a table's `speaker` column serves too
        unit : `clip` gives a row for each recording, where a model of `unit: speaker` would pool a speaker's
        frames : for a model of events, give a row every 10 ms rather than a row an event
        segment : `pauses` or seconds: cut each recording into pieces, and give a row for each
        explain : give each prediction a row for each of the features and families that moved it
        rate : the sampling rate of an array, in Hz
        columns : which header of a table means what, as in `{"file": "Datei", "start": None}`
        audio : the folder that a table's `file` is relative to
        turns, tier : use only one talker's turns, as those keys of a corpus do
        corpus : which corpus, of a config that is given and has several
        extractor : your own `module:function`, if the model's features came from it

        Returns
        -------
        `file`, `prediction`, a probability for each class or the value with its interval, and `warning`, which is
        empty for a familiar input. A file that cannot be used is named in a Python warning and left out; if none can
        be used, ParaboostError is raised. With an operating point, `threshold_class` is predicted where its probability
        reaches `threshold`. Where a speaker's recordings share a row, `pooled` lists them.

        Examples
        --------
        >>> model.predict("interview.wav", segment="pauses")[["start", "end", "prediction"]]  # doctest: +SKIP
        """
        import pandas as pd

        options = PredictOptions(speakers, unit, frames, segment, explain, as_list(extractor))
        messages = Messages()
        with _samples_as_a_file(sources, rate) as recording:
            if recording is None:
                items, keys = Reading(columns, audio, turns, tier, corpus).resolved(sources)
                answers = _answer_table(self, items, keys, options, messages)
            else:
                _refuse_audio(self)
                answers = AnswerTable(self, ClipTable([Clip(SAMPLES, Source(recording))]), options, messages)
            table = pd.DataFrame(list(answers.rows()), columns=answers.header)
        for message in (*messages.problems, *messages.warnings):
            warnings.warn(message, stacklevel=2)
        return table


def load(path: FilePath) -> Predictor:
    """Open a model. This runs no code from the file, and imports no function that it names.

    Parameters
    ----------
    path : a `results/<task>/model.paraboost`

    Raises
    ------
    ParaboostError if the file is missing, damaged or from a newer release.

    Examples
    --------
    >>> load("results/emotion/model.paraboost").predict("new/")  # doctest: +SKIP
    """
    return Predictor(**vars(read_model(path)))


def predict_to_file(
    model: Path,
    items: Sequence[str],
    out: Path | None,
    options: PredictOptions,
    *,
    reading: Reading | None = None,
    textgrids: Path | None = None,
    force: bool = False,
) -> Messages:
    """Label every usable recording, writing rows as they are made. Without `out` or `textgrids` they are printed."""
    listed, keys = (reading or Reading()).resolved(items)
    inputs, messages = input_paths([model, *items, *listed], keys), Messages()
    if out:
        OutputFile(out, _COMMAND, force).check(inputs)  # before any work
    answers = _answer_table(read_model(model), listed, keys, options, messages)
    header = answers.header
    tracks = [track_name(clip.name, clip.channel_name) for clip in answers.clips]
    table, grids = table_and_textgrids(tracks, out, textgrids, _COMMAND, force)
    timed = [column for column in header if column != "channel"][: len(_TIMED)]
    if grids and (timed != _TIMED or options.explain):
        raise ParaboostError("a TextGrid holds pieces or events; add --segment, and leave out --frames and --explain")
    for grid in grids.values():
        grid.check(inputs)

    intervals: dict[str, list[Event]] = defaultdict(list)
    rows = _noting_intervals(answers.rows(), header, intervals) if grids else answers.rows()
    if table:
        with table.text() as stream:
            print_csv(stream, header, rows)
    elif grids:
        for _ in rows:
            pass
    else:
        print_csv(sys.stdout, header, rows)
    for track in grids.keys() & answers.ends.keys():
        with grids[track].text() as stream:
            stream.write(textgrid_text(settle(intervals[track]), answers.ends[track], _TIER))
    return messages


def main(arguments: argparse.Namespace) -> int:
    options = PredictOptions(
        speakers=arguments.speaker,
        unit=arguments.unit,
        frames=arguments.frames,
        segment=arguments.segment,
        explain=arguments.explain,
        functions=arguments.extractor,
    )
    messages = predict_to_file(
        arguments.model,
        arguments.audio,
        arguments.output,
        options,
        reading=Reading.of(arguments),
        textgrids=arguments.textgrids,
        force=arguments.force,
    )
    return tell_user(messages)


def _answer_table(
    model: SavedModel, items: list[Any], keys: dict[str, Any], options: PredictOptions, messages: Messages
) -> AnswerTable:
    if model.hears_audio:
        options = replace(options, corpus_segment=keys.get("segment"))
        return AnswerTable(model, read_clips(items, keys), options, messages)
    if options.segment is not None:
        _refuse_audio(model)
    with tempfile.TemporaryDirectory() as scratch:  # the features are mapped, and outlive it
        keys = feature_file_keys(model.feature_sets[0][1], items, keys, Path(scratch))
        return AnswerTable(model, read_feature_clips(keys, Path(scratch)), options, messages)


def _refuse_audio(model: SavedModel) -> None:
    if not model.hears_audio:
        raise ParaboostError(
            "this model learnt from feature files, and can neither hear nor cut audio; give such files"
        )


@contextmanager
def _samples_as_a_file(sources: Any, rate: float | None) -> Iterator[Path | None]:
    """Samples go through a file, so as to be treated exactly like one. None if `sources` name recordings."""
    whole_rate = round(float(rate)) if isinstance(rate, Real) and math.isfinite(rate) else 0
    if (samples := given_samples(sources, rate, whole_rate)) is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, SAMPLES)
        soundfile.write(path, samples, whole_rate, "FLOAT", format="RF64")
        try:
            yield path
        except ParaboostError as error:
            raise ParaboostError(*(problem.replace(str(path), SAMPLES) for problem in error.problems)) from None


def _noting_intervals(
    rows: Iterator[list[Any]], header: list[str], intervals: dict[str, list[Event]]
) -> Iterator[list[Any]]:
    """A label that comes with a warning gets a question mark."""
    place = header.index("prediction")
    for row in rows:
        name, start, end, *channel = row[:place]
        prediction, warning = row[place], row[-1]
        if prediction is not None:
            intervals[track_name(name, *channel)].append(
                Event(start, end, f"{prediction}?" if warning else str(prediction))
            )
        yield row
