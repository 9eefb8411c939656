"""A model's answers for a table of clips, as rows: one for a clip, a piece, a speaker, a frame or an event."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from paraboost.audio.speech import PAUSES, parse_segment
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.words import counted, in_words
from paraboost.corpus.clips import Clip, ClipTable, has_channels, has_segments, speakers_of
from paraboost.corpus.findings import Messages
from paraboost.features.normalising import refuse_too_few
from paraboost.ingest.cutting import cut_pieces
from paraboost.ingest.locating import track_name
from paraboost.kernels.threads import available_cores
from paraboost.model.answering import Batch, answer_in_batches, in_units
from paraboost.model.explaining import EXPLANATION_COLUMNS, Explainer
from paraboost.model.features import ModelFeatures, with_covariates
from paraboost.model.saved import SavedModel
from paraboost.tasks.kind import AnswerRow
from paraboost.tasks.predictions import DECIMALS, class_columns, threshold_columns
from paraboost.training.settings import SELECTED

Speakers = str | Sequence[str] | None


@dataclass(frozen=True)
class PredictOptions:
    """As `Predictor.predict` describes them."""

    speakers: Speakers = None
    unit: str | None = None
    frames: bool = False
    segment: str | float | None = None
    explain: bool = False
    functions: Sequence[str] = ()
    corpus_segment: str | float | None = None  # a config's, whose pieces share their row's decision


class AnswerTable:
    """Making one refuses what cannot work. The work is done as `rows` is read, which fills `messages`."""

    def __init__(self, model: SavedModel, table: ClipTable, options: PredictOptions, messages: Messages) -> None:
        self._model = model = model.selected()
        self._options = options
        self._messages = messages
        times = model.kind.time_columns(options.frames)
        unit = _decided_unit(model, options.unit)
        self._segment = None if options.segment is None else parse_segment(options.segment)
        self._features = ModelFeatures(model, table, options.functions)

        messages.warnings += [note.named for note in table.notes if note.weakens]
        if options.speakers is None and (unit == "speaker" or model.normalises("speaker")):
            raise_all(table.speaker_questions)
        self.clips = with_covariates(model.facts, table, _with_speakers(table.clips, options.speakers))
        self._by_speaker = unit == "speaker" and bool(speakers_of(self.clips)) and self._segment is None
        self._threshold = threshold_columns(model.question, model.deciders[SELECTED].cutoffs.operating_point)
        messages.notes += self._notes()
        messages.warnings += cutting_warnings(model, self._segment or options.corpus_segment, self.clips)

        self._leading = self._leading_columns(times)
        pooled = ["pooled"] if self._by_speaker else []
        self.header = [*self._leading, *model.kind.answer_header(), *self._threshold, *pooled, "warning"]
        self._explainer = Explainer(model) if options.explain else None
        if self._explainer:  # only here does a class such as `against` give way, so that other tables keep its name
            self.header = [*class_columns(self.header, EXPLANATION_COLUMNS), *EXPLANATION_COLUMNS]
        self.ends: dict[str, float] = {}  # how far each recording has been read, in seconds

    def rows(self) -> Iterator[list[Any]]:
        """Those under `header`."""
        warned: dict[str, list[str]] = defaultdict(list)
        items = self._features.of(self._pieces(), self._messages.problems)
        for batch in answer_in_batches(self._model, self._features, items):
            for unit in batch.units:
                first = unit.first
                track = track_name(first.name, first.channel_name)
                ends = (item.clip.cut_until or (item.clip.start or 0) + item.clip.seconds for item in unit.items)
                self.ends[track] = max(self.ends.get(track, 0), *ends)
                if warning := unit.warning:
                    warned[f"speaker {first.speaker}" if self._by_speaker and first.speaker else track].append(warning)
            yield from self._batch_rows(batch)
        if not self.ends:
            raise_all(self._messages.problems)
        for name, (warning, *others) in warned.items():
            more = f" ({len(others) + 1} of its pieces have a warning)" if others else ""
            self._messages.warnings.append(f"{name}: {warning}{more}")

    def _pieces(self) -> list[Clip]:
        """The recordings, cut as asked or else as the training recordings were."""
        model, clips = self._model, self.clips
        if how := self._segment or self._options.corpus_segment or usual_cut(model):
            clips, errors = cut_pieces(clips, how, None, available_cores())
            self._messages.problems += map(str, errors.values())
        if model.normalises("speaker"):
            refuse_too_few(clip.speaker for clip in clips)
        if self._segment is not None:
            return clips
        return in_units(model.kind.with_units(clips, "speaker" if self._by_speaker else "clip"))

    def _leading_columns(self, times: list[str]) -> list[str]:
        if self._by_speaker:
            return ["speaker"]
        if not times and self._segment is not None:
            times = ["start", "end"]
        elif not times and has_segments(clip for clip in self.clips if clip.whole is None):
            times = ["start"]
        return ["file", *times, *(["channel"] if has_channels(self.clips) else [])]

    def _batch_rows(self, batch: Batch) -> Iterator[list[Any]]:
        kind = self._model.kind
        answered: Iterator[Iterable[AnswerRow]] = iter(())
        if batch.predictions:
            answered = kind.answer_rows(batch.predictions[SELECTED], batch.counts, self._options.frames)
        place = 0  # among the units with something to hear
        for unit in batch.units:
            pooled = ["; ".join(dict.fromkeys(item.clip.name for item in unit.audible))] if self._by_speaker else []
            trailing = [*self._threshold.values(), *pooled, unit.warning]
            explanations: Iterable[Sequence[Any]] = [()]
            if self._explainer:
                explanations = (
                    self._explainer.rows(batch, place) if unit.audible else [[None] * len(EXPLANATION_COLUMNS)]
                )
            for row in next(answered) if unit.audible else kind.blank_rows():
                cells = [*self._leading_cells(unit.first, row), *row.cells, *trailing]
                yield from ([*cells, *explanation] for explanation in explanations)
            place += bool(unit.audible)

    def _leading_cells(self, clip: Clip, row: AnswerRow) -> list[Any]:
        origin = clip.start or 0.0
        cells = {
            "file": clip.name,
            "speaker": clip.speaker or clip.name,
            "start": round(origin + row.start, DECIMALS),
            "end": clip.end if row.end is None else round(origin + row.end, DECIMALS),
            "channel": clip.channel_name,
        }
        return [cells[column] for column in self._leading]

    def _notes(self) -> Iterator[str]:
        if self._threshold:
            operating_point = self._model.deciders[SELECTED].cutoffs.operating_point
            yield (
                f"the prediction is {self._threshold['threshold_class']} where its probability is "
                f"{operating_point:.6g} or more, which is this model's operating point"
            )
        rows = {(clip.speaker, clip.row) for clip in self.clips if clip.speaker and self._by_speaker}
        if pooled := [size for size in Counter(speaker for speaker, _ in rows).values() if size > 1]:
            yield (
                f"{sum(pooled)} clips of {counted(len(pooled), 'speaker')} were pooled into one row a speaker, as the "
                "column `pooled` lists; add --unit clip for a row each, or give each visit a speaker name of its own"
            )


def _with_speakers(clips: list[Clip], speakers: Speakers) -> list[Clip]:
    """`speakers` replaces the table's: one name for all, or one for each row."""
    if speakers is None:
        return clips
    rows = list(dict.fromkeys(clip.row for clip in clips))
    if isinstance(speakers, Iterable) and not isinstance(speakers, str):
        names = [None if name is None or name != name else str(name) for name in speakers]
    else:
        names = [str(speakers)] * len(rows)
    if len(names) != len(rows):
        raise ParaboostError(f"speakers: {len(names)} names for {len(rows)} recordings; give one for each")
    by_row = dict(zip(rows, names, strict=True))
    return [clip._replace(speaker=by_row[clip.row]) for clip in clips]


def _decided_unit(model: SavedModel, asked: str | None) -> str:
    """Pooling can be left out, but not added: a model of clips was never tested on it."""
    known = dict.fromkeys([model.facts.unit, "clip"])
    if asked is not None and asked not in known:
        raise ParaboostError(f"unit: this model cannot give a row for each {asked!r}; choose {' or '.join(known)}")
    return asked or model.facts.unit


def _learnt_cuts(model: SavedModel) -> list[str | float | None]:
    return model.kind.learnt_cuts([model.facts.segment, *model.facts.other_segments])


def usual_cut(model: SavedModel) -> str | float | None:
    """How new recordings are cut unless the user says otherwise."""
    return next(iter(_learnt_cuts(model)), None)


def cutting_warnings(model: SavedModel, asked: str | float | None, clips: Sequence[Clip]) -> Iterator[str]:
    """Where these recordings are not cut as all the training recordings were."""
    if not (learnt := _learnt_cuts(model)):
        return
    # A model of whole clips is meant to be given pieces of long recordings.
    is_new = asked is not None and asked not in learnt and None not in learnt
    if is_new or (asked is None and len(learnt) > 1):
        ways = in_words(list(map(_way_to_cut, learnt)))
        yield f"the model learnt from recordings that were {ways}; these are {_way_to_cut(asked or learnt[0])}"
    if model.facts.turns and not has_segments(clips):
        yield (
            "the model learnt from one talker's turns, but hears all who speak in these recordings; if there are "
            "others, give that talker's turns with --turns"
        )


def _way_to_cut(how: str | float | None) -> str:
    if how is None:
        return "left whole"
    return "cut at pauses" if how == PAUSES else f"cut into pieces of {how:g} s"
