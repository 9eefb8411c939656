"""The steps of a prediction, for the command and for Python alike: list, cut, hear, answer, tabulate."""

import math
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import soundfile

from paraboost.audio.speech import parse_segment
from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.types import Source
from paraboost.corpus.sources import as_items, find_sources
from paraboost.features.computing import SAMPLES
from paraboost.features.extraction import Columns, given_samples
from paraboost.features.normalising import refuse_too_few
from paraboost.features.sets import feature_set
from paraboost.model.answering import Answered, answer
from paraboost.model.contents import Contents
from paraboost.model.explaining import Explainer
from paraboost.model.hearing import Heard, hear_audio, hear_feature_files
from paraboost.model.queries import Messages, Query, Speakers, as_queries, in_pieces
from paraboost.model.table import PredictionTable, Row


@dataclass(frozen=True)
class Options:
    """As `Predictor.predict` describes them."""

    speakers: Speakers = None
    frames: bool = False
    segment: str | float | None = None
    explain: bool = False
    columns: Columns | None = None
    functions: Sequence[str] = ()


@dataclass(frozen=True)
class Rows:
    header: list[str]
    rows: Iterator[Row]  # the work is done as these are read
    names: list[str]  # of the recordings
    ends: dict[str, float]  # how far each has been heard so far, in seconds


def predict_rows(model: Contents, items: Any, options: Options, messages: Messages) -> Rows:
    """The table of predictions. `messages` fills as its rows are read."""
    if options.frames and not model.kind.by_frame:
        raise ParaboostError("frames: this model labels whole clips; leave that option out")
    segment = None if options.segment is None else parse_segment(options.segment)
    heard: Iterable[Heard]
    if hears_audio(model):
        queries = _listed(model, items, options, messages)
        by_speaker = _decides_by_speaker(model, queries) and segment is None
        clips = clips_of(model, in_order_of_speakers(queries) if by_speaker else queries, segment, messages)
        heard = hear_audio(model, clips, options.functions, messages)
    else:
        if segment is not None:
            raise ParaboostError("segment: this model learnt from feature files, which cannot be cut; leave that out")
        heard = hear_feature_files(model, as_items(items), options.speakers)
        queries = [clip.query for clip in heard]
        if by_speaker := _decides_by_speaker(model, queries):
            heard = [heard[query.row] for query in in_order_of_speakers(queries)]
    unit_of = speaker_unit if by_speaker else piece_unit if segment or model.kind.by_frame else row_unit
    leading = ["speaker"] if by_speaker else ["file", *_time_columns(model, queries, options)]
    table = PredictionTable(model, leading, options.frames)
    layout = Explainer(model, table) if options.explain else table
    batches = announced(answer(model, heard, unit_of, messages), by_speaker, messages)
    ends: dict[str, float] = {}

    def rows() -> Iterator[Row]:
        for batch in batches:
            for clip in (clip for unit in batch.units for clip in unit.clips if clip.end):
                ends[clip.query.name] = max(clip.end, ends.get(clip.query.name, 0))
            yield from layout.rows(batch)

    return Rows(layout.header, rows(), [query.name for query in queries], ends)


def hears_audio(model: Contents) -> bool:
    return all(feature_set(features.name).from_audio for features, _ in model.feature_sets)


def _listed(model: Contents, items: Any, options: Options, messages: Messages) -> list[Query]:
    if isinstance(items, NamedSource):
        if model.study.covariates:
            raise ParaboostError("this model also needs covariates, which an array lacks; give a table of recordings")
        return as_queries([items], options.speakers)
    return as_queries(find_sources(items, options.columns), options.speakers)


def clips_of(model: Contents, queries: list[Query], segment: str | float | None, messages: Messages) -> list[Query]:
    """The recordings, cut as asked or else as the training recordings were."""
    if how := segment or (None if model.kind.by_frame else model.study.segment):
        queries = list(in_pieces(queries, how, messages))
    if model.normalises("speaker"):
        refuse_too_few(query.speaker for query in queries)
    return queries


def _decides_by_speaker(model: Contents, queries: Sequence[Query]) -> bool:
    return model.study.unit == "speaker" and any(query.speaker for query in queries)


def speaker_unit(query: Query) -> Hashable:
    """A recording of no known speaker is a person of its own."""
    return query.speaker or query.row


def row_unit(query: Query) -> Hashable:
    return query.row


def piece_unit(query: Query) -> Hashable:
    return query.row, query.source.start


def in_order_of_speakers(queries: Sequence[Query]) -> list[Query]:
    """Each speaker's recordings together, and the speakers as they first appear."""
    places: dict[Hashable, int] = {}
    return sorted(queries, key=lambda query: places.setdefault(speaker_unit(query), len(places)))


def _time_columns(model: Contents, queries: Sequence[Query], options: Options) -> list[str]:
    if options.frames:
        return ["start"]
    if model.kind.by_frame or options.segment is not None:
        return ["start", "end"]
    return ["start"] if any(query.source[1:] != (None, None) for query in queries) else []


def announced(batches: Iterable[Answered], by_speaker: bool, messages: Messages) -> Iterator[Answered]:
    """The same batches, with a line for each file or speaker that has a warning. Raises if there is no batch."""
    warned: dict[str, list[str]] = {}
    is_empty = True
    for batch in batches:
        is_empty = False
        for unit in batch.units:
            if warning := unit.warning:
                name = f"speaker {unit.first.speaker}" if by_speaker and unit.first.speaker else unit.first.name
                warned.setdefault(name, []).append(warning)
        yield batch
    if is_empty:
        raise_all(messages.problems)
    for name, (first, *others) in warned.items():
        messages.warnings.append(f"{name}: {first}" + (f" (and {len(others)} more of its pieces)" if others else ""))


@contextmanager
def samples_as_file(sources: Any, rate: float | None) -> Iterator[Any]:
    """`sources` themselves, unless they are samples. Those go through a file, so as to be treated exactly like one."""
    whole_rate = round(rate) if isinstance(rate, Real) and math.isfinite(rate) else 0
    if (samples := given_samples(sources, rate, whole_rate)) is None:
        yield sources
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, SAMPLES)
        soundfile.write(path, samples, whole_rate, "FLOAT", format="RF64")
        try:
            yield NamedSource(SAMPLES, Source(path))
        except ParaboostError as error:
            raise ParaboostError(str(error).replace(str(path), SAMPLES)) from None
