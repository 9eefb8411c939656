"""A saved model, as Python users hold it."""

import math
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import soundfile

from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source
from paraboost.corpus.clips import NamedSource
from paraboost.features.computing import SAMPLES, given_samples
from paraboost.ingest.sources import SourceList
from paraboost.ingest.table.roles import Choices
from paraboost.model.contents import Contents
from paraboost.model.predicting import Options, Prediction
from paraboost.model.queries import Messages, Speakers

if TYPE_CHECKING:
    import pandas as pd


class Predictor(Contents):
    """What `paraboost.load` returns."""

    def __repr__(self) -> str:
        return f"<paraboost model {' + '.join(member.system.name for member in self.members)}: {self.classes}>"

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
        extractor: str | Sequence[str] = (),
    ) -> "pd.DataFrame":
        """Label recordings.

        Parameters
        ----------
        sources : a file, a folder, a table or DataFrame with a `file` column, a list of those, or an array of samples
        speakers : one name for all the recordings, or one for each; a table's `speaker` column serves too
        unit : `clip` gives a row for each recording, where a model of `unit: speaker` would pool a speaker's
        frames : for a model of events, give a row every 10 ms rather than a row an event
        segment : `pauses` or seconds: cut each recording into pieces, and give a row for each
        explain : give each prediction a row for each of the features and families that moved it
        rate : the sampling rate of an array, in Hz
        columns : which header of a table means what, as in `{"file": "Datei", "start": None}`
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

        functions = [extractor] if isinstance(extractor, str) else extractor
        options, messages = Options(speakers, frames, segment, explain, columns, functions, unit), Messages()
        with _as_recordings(sources, rate) as items:
            prediction = Prediction(self, items, options, messages)
            table = pd.DataFrame(list(prediction.rows()), columns=prediction.table.header)
        for message in (*messages.problems, *messages.warnings):
            warnings.warn(message, stacklevel=2)
        return table


@contextmanager
def _as_recordings(sources: Any, rate: float | None) -> Iterator[Any]:
    """`sources` themselves, unless they are samples. Those go through a file, so as to be treated exactly like one."""
    whole_rate = round(float(rate)) if isinstance(rate, Real) and math.isfinite(rate) else 0
    if (samples := given_samples(sources, rate, whole_rate)) is None:
        yield sources
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, SAMPLES)
        soundfile.write(path, samples, whole_rate, "FLOAT", format="RF64")
        try:
            yield SourceList([NamedSource(SAMPLES, Source(path))])
        except ParaboostError as error:
            raise ParaboostError(str(error).replace(str(path), SAMPLES)) from None
