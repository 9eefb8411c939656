"""The steps of a prediction, for the commands and for Python alike: list, cut, hear, answer, tabulate."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from paraboost.audio.speech import PAUSES, parse_segment
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.words import counted, in_words
from paraboost.corpus.clips import NamedSource, has_segments
from paraboost.features.normalising import refuse_too_few
from paraboost.features.sets import feature_set
from paraboost.ingest.sources import SourceList, has_channels, list_sources, track_name
from paraboost.ingest.table.roles import Choices
from paraboost.model.answering import Answered, answer
from paraboost.model.contents import Contents
from paraboost.model.explaining import Explainer
from paraboost.model.hearing import Heard, Listener
from paraboost.model.queries import Messages, Query, Speakers, as_queries, in_pieces, with_covariates
from paraboost.model.standardising import standardised
from paraboost.model.table import PredictionTable, Row

if TYPE_CHECKING:
    from paraboost.model.feature_tables import FeatureTable


@dataclass(frozen=True)
class Options:
    """As `Predictor.predict` describes them."""

    speakers: Speakers = None
    frames: bool = False
    segment: str | float | None = None
    explain: bool = False
    columns: Choices | None = None
    functions: Sequence[str] = ()
    unit: str | None = None


class Prediction:
    """Making one refuses what cannot work. The work is done as `rows` or `batches` is read, which fills `messages`."""

    def __init__(self, model: Contents, items: Any, options: Options, messages: Messages) -> None:
        if options.frames and not model.kind.by_frame:
            raise ParaboostError("frames: this model labels whole clips; leave that option out")
        unit = _decided_unit(model, options.unit)
        self._model, self._messages = model, messages
        self._segment = None if options.segment is None else parse_segment(options.segment)
        self.listed: SourceList | FeatureTable
        if all(feature_set(features.name).from_audio for features, _ in model.feature_sets):
            self.listed = items if isinstance(items, SourceList) else list_sources(items, options.columns)
            self._hear = Listener(model, options.functions, messages).hear
        else:
            self.listed = table = _feature_table(model, items, options)
            self._hear = table.hear
        messages.warnings += [note.named for note in self.listed.notes if note.weakens]
        if options.speakers is None and (unit == "speaker" or model.normalises("speaker")):
            self.listed.require_clear_speakers()
        queries = as_queries(self.listed.sources, options.speakers)
        self.queries = with_covariates(queries, model.study, self.listed.column)
        knows_speakers = any(query.speaker for query in queries)
        self.by_speaker = unit == "speaker" and knows_speakers and self._segment is None
        messages.notes += _notes(model, queries if self.by_speaker else [])
        messages.warnings += _cutting_warnings(model, self._segment, self.listed.sources)
        table_layout = PredictionTable(model, self._leading_columns(options), options.frames)
        self.table = Explainer(model, table_layout) if options.explain else table_layout
        self.ends: dict[str, float] = {}  # how far each recording has been heard, in seconds

    def rows(self) -> Iterator[Row]:
        """The rows under `table.header`."""
        for batch in self.batches(self.clips()):
            yield from self.table.rows(batch)

    def clips(self) -> list[Query]:
        """The recordings, cut as asked or else as the training recordings were, with each unit's clips together."""
        model, queries = self._model, self.queries
        if self.by_speaker:
            places: dict[Hashable, int] = {}
            queries = sorted(queries, key=lambda query: places.setdefault(self._unit_of(query), len(places)))
        if how := self._segment or (None if model.kind.by_frame else model.study.segment):
            queries = list(in_pieces(queries, how, self._messages))
        if model.normalises("speaker"):
            refuse_too_few(query.speaker for query in queries)
        return queries

    def batches(self, clips: Sequence[Query], only_rows: Collection[int] | None = None) -> Iterator[Answered]:
        """The answers for these clips. With `only_rows`, the other clips serve only to standardise features."""
        heard: Iterable[Heard] = standardised(self._model, self._hear(clips), self._messages)
        if only_rows is not None:
            heard = (clip for clip in heard if clip.query.row in only_rows)
        warned: dict[str, list[str]] = {}
        for batch in answer(self._model, heard, self._unit_of):
            for unit in batch.units:
                first = unit.first
                track = track_name(first.name, first.source.channel_name)
                self.ends[track] = max(unit.clips[0].end, self.ends.get(track, 0))
                if warning := unit.warning:
                    name = f"speaker {first.speaker}" if self.by_speaker and first.speaker else track
                    warned.setdefault(name, []).append(warning)
            yield batch
        if not self.ends:
            raise_all(self._messages.problems)
        for name, (warning, *others) in warned.items():
            more = f" ({len(others) + 1} of its pieces have a warning)" if others else ""
            self._messages.warnings.append(f"{name}: {warning}{more}")

    def _unit_of(self, query: Query) -> Hashable:
        """Equal for the clips that share a decision. A recording of no known speaker is a person of its own."""
        if self._segment is not None:
            return query.row, query.source.start
        return (self.by_speaker and query.speaker) or query.row

    def _leading_columns(self, options: Options) -> list[str]:
        if self.by_speaker:
            return ["speaker"]
        channel = ["channel"] if has_channels(self.listed.sources) else []
        if not options.frames and (self._model.kind.by_frame or self._segment is not None):
            return ["file", "start", "end", *channel]
        start = ["start"] if options.frames or has_segments(self.listed.sources) else []
        return ["file", *start, *channel]


def _decided_unit(model: Contents, asked: str | None) -> str:
    """Pooling can be left out, but not added: a model of clips was never tested on it."""
    known = dict.fromkeys([model.study.unit, "clip"])
    if asked is not None and asked not in known:
        raise ParaboostError(f"unit: this model cannot give a row for each {asked!r}; choose {' or '.join(known)}")
    return asked or model.study.unit


def _notes(model: Contents, by_speaker: Sequence[Query]) -> Iterator[str]:
    """`by_speaker` are the clips that are decided speaker by speaker, if any are."""
    question, threshold = model.question, model.cutoffs.operating_point
    if threshold is not None and question.positive is not None:
        yield (
            f"the prediction is {question.classes[question.positive]} where its probability is {threshold:.6g} or "
            "more, which is this model's operating point"
        )
    sizes = Counter(query.speaker for query in by_speaker if query.speaker)
    if pooled := [size for size in sizes.values() if size > 1]:
        yield (
            f"{sum(pooled)} clips of {counted(len(pooled), 'speaker')} were pooled into one row a speaker, as the "
            "column `pooled` lists; add --unit clip for a row each, or give each visit a speaker name of its own"
        )


def _cutting_warnings(model: Contents, asked: str | float | None, sources: Sequence[NamedSource]) -> Iterator[str]:
    """Where these recordings are not heard as all the training recordings were. Events are found in any stretch."""
    study = model.study
    if model.kind.by_frame:
        return
    learnt = [study.segment, *study.other_segments]
    how = asked or study.segment
    # A model of whole clips is meant to be given pieces of long recordings.
    is_new = asked is not None and asked not in learnt and None not in learnt
    if is_new or (asked is None and study.other_segments):
        ways = in_words([_way_to_cut(own) for own in learnt])
        yield f"the model learnt from recordings that were {ways}; these are {_way_to_cut(how)}"
    if study.turns and not has_segments(sources):
        yield (
            "the model learnt from one talker's turns, but hears all who speak in these recordings; if there are "
            "others, list that talker's turns in a table with `start` and `end`"
        )


def _way_to_cut(how: str | float | None) -> str:
    if how is None:
        return "left whole"
    return "cut at pauses" if how == PAUSES else f"cut into pieces of {how:g} s"


def _feature_table(model: Contents, items: Any, options: Options) -> "FeatureTable":
    from paraboost.model.feature_tables import FeatureTable  # it imports pydantic

    if options.segment is not None or isinstance(items, SourceList):
        raise ParaboostError(
            "this model learnt from feature files, and can neither hear nor cut audio; give such files"
        )
    return FeatureTable(model, items, options.columns)
