"""A saved model on a labelled table: the task and the table of predictions that a run with `test_on` would have."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import UNKNOWN, Split
from paraboost.core.words import counted
from paraboost.corpus.clips import Clip, ClipTable, has_segments, speakers_of
from paraboost.corpus.findings import Messages, weakening
from paraboost.corpus.spelling import Cells, merge_spellings, text_key
from paraboost.corpus.splits import ONLY_SPLIT
from paraboost.evaluation.data_notes import header_findings, rates_notes, recorded_rates, unseen_notes
from paraboost.evaluation.scores import Scores
from paraboost.model.answering import answer_in_batches
from paraboost.model.features import ModelFeatures, with_covariates
from paraboost.model.saved import SavedModel, features_digest
from paraboost.tasks.keys import EVENTS, TargetKeys
from paraboost.tasks.labels import likely_synonyms, relabelled
from paraboost.tasks.predictions import Heading, PredictionTable, end_to_end
from paraboost.tasks.task import Task, TaskSettings
from paraboost.training.robustness import robustness_sample
from paraboost.training.select import Selection
from paraboost.training.settings import EXTERNAL, TESTED_CORPUS, CorpusFacts, Study


@dataclass(frozen=True)
class LabelOptions:
    """As `paraboost.evaluate` describes them."""

    target: Sequence[str] = ()
    relabel: Mapping[str, str] = field(default_factory=dict)
    exclude: Sequence[str] = ()


class ModelTest:
    """Raises ParaboostError if any clip cannot be used, since a score of the rest would pass for that of all."""

    def __init__(
        self, model: SavedModel, table: ClipTable, options: LabelOptions, functions: Sequence[str], messages: Messages
    ) -> None:
        self.model = model
        self.messages = messages
        self.warnings: dict[int, str] = {}  # by the clip that stands for each decision
        self._table = table
        self._functions = functions
        self._features = ModelFeatures(model, table, functions)
        self._notes: list[str] = []  # that weaken the result

        self._keys = _target_keys(model, options)
        self._all_clips = with_covariates(
            model.facts, table, [clip._replace(corpus=TESTED_CORPUS) for clip in table.clips]
        )
        labelled = self._labelled()
        self._places = self._unseen(labelled)
        self.task = self._task([labelled[place] for place in self._places])

    def scores(self, segment: str | float | None) -> Scores:
        """`segment` is how the table's recordings were cut."""
        model, task = self.model, self.task
        groups = self._groups()
        predictions = self._predictions(model, self._features, task.tested, CLEAN)
        if sample := robustness_sample(task, model.facts.robustness):
            selected = model.selected()
            for condition in CONDITIONS:
                features = ModelFeatures(selected, self._table, self._functions, condition)
                predictions |= self._predictions(selected, features, sample, condition)
        selection = Selection({name: [decider] for name, decider in model.deciders.items()})
        return Scores(self._study(list(groups), segment), task, predictions, selection, groups)

    # The task

    def _column(self, name: str) -> Cells:
        try:
            return self._table.column(name, "target")
        except ParaboostError as error:
            raise ParaboostError(f"{error}, or name the column of labels with --target") from None

    def _labelled(self) -> dict[int, Clip]:
        """By their places in the table: the clips with their labels, less those that the model has no class for."""
        kind, keys = self.model.kind, self._keys
        if keys.on_events and not self._table.has_events:
            raise ParaboostError("this model finds events; name the file or folder of the true ones with --events")
        everything = relabelled(keys.model_copy(update={"include": []}), self._all_clips, self._column)
        self._note_strangers(kind.labels_given(everything.clips, everything.columns))

        included = relabelled(keys, self._all_clips, self._column)
        clips = kind.labelled(included.clips, included.columns)
        names = kind.class_names(included.columns) if kind.labels_given([], included.columns) else [None] * len(clips)
        rows = zip(included.kept, clips, names, strict=True)
        return {place: clip for place, clip, name in rows if name is None or clip.label != UNKNOWN}

    def _note_strangers(self, labels: list[str]) -> None:
        """A label that the model lacks is left out, unless it looks like another spelling of one that it has."""
        classes = {text_key(name): name for name in self.model.question.classes}
        given = {text_key(label) for label in set(labels)}
        strangers = Counter(label for label in labels if text_key(label) not in classes)
        synonyms = likely_synonyms(strangers, [name for key, name in classes.items() if key not in given])
        if synonyms or (strangers and strangers.total() == len(labels)):
            pairs = " ".join("--relabel " + shlex.quote(f"{theirs}={ours}") for theirs, ours in synonyms.items())
            raise ParaboostError(
                f"the model knows {listing(classes.values())}, but the table has {listing(strangers)}; add "
                f"{pairs or '--relabel THEIRS=OURS'} if they mean the same, or else --exclude LABEL"
            )
        if strangers:
            counts = listing(f"{label} ({count})" for label, count in strangers.items())
            # A task that listed its classes under `include` meant to leave the others out.
            notes = self.messages.warnings if self._keys.include else self._notes
            notes.append(f"The model has no class for these labels, which were left out: {counts}.")

    def _unseen(self, clips: dict[int, Clip]) -> list[int]:
        """The places of the rows that are a fair test: the model learnt neither from them nor from their speakers."""
        model = self.model
        labelled = {clip.row for clip in clips.values() if model.kind.classes_in(clip)}
        if not labelled:
            raise ParaboostError(
                "no recording in the table has a label; fill some in, or name their column with --target"
            )
        if not len(model.learnt_clips):
            self._notes.append(
                "This model does not record its training clips. Make sure that none of their speakers is here."
            )
        if model.facts.turns and not len(model.learnt_spans) and not has_segments(self._all_clips):
            raise ParaboostError(
                "this model learnt from one talker's turns, and cannot tell whether whole recordings hold them; give "
                "the turns with --turns, or train it again"
            )

        known_by = self._all_clips
        if not model.hears_audio:
            known_by = [
                clip._replace(digest=features_digest(self._features.from_files(clip)), recording=None)
                for clip in known_by
            ]
        learnt = list(compress(known_by, model.learnt_from(known_by)))
        learnt_rows, speakers = {clip.row for clip in learnt}, speakers_of(learnt)
        if labelled <= learnt_rows:
            raise ParaboostError(
                "the model was trained on every labelled recording in this table, so its score here would mean "
                "nothing; give recordings that it has not heard. Its own report has its honest score on these"
            )
        left_out = learnt_rows | {clip.row for clip in known_by if clip.speaker in speakers}
        whom = " or on their speakers"
        if labelled <= left_out:
            left_out, whom = learnt_rows, ""
            self._notes.append(
                "The model was trained on other recordings of these speakers, so new people may score lower."
            )
        if count := len(labelled & left_out):
            self._notes.append(f"Left out, because the model was trained on them{whom}: {counted(count, 'recording')}.")
        return [place for place, clip in clips.items() if clip.row not in left_out]

    def _task(self, clips: list[Clip]) -> Task:
        facts = self.model.facts
        unit = facts.unit if speakers_of(clips) else "clip"
        try:
            clips = self.model.kind.with_units(clips, unit)
        except ParaboostError as error:
            raise ParaboostError(*error.args, cure="give each visit a speaker name of its own") from None
        tested = set(self._places)
        return Task(
            TaskSettings(self.model.question, facts.seed, unit, facts.covariates),
            clips,
            [Split(ONLY_SPLIT, [], [], list(range(len(clips))))],
            excluded=[clip for place, clip in enumerate(self._all_clips) if place not in tested],
        )

    def _groups(self) -> dict[str, Cells]:
        groups = {}
        for name in self.model.facts.groups:
            if self._table.header(name) is not None:
                cells = merge_spellings(self._table.column(name, "groups"))
                groups[name] = [cells[place] for place in self._places]
            elif name != "corpus":
                self.messages.warnings.append(
                    f"The table has no column {name!r}, so the scores are not broken down by it."
                )
        return groups

    def _study(self, groups: list[str], segment: str | float | None) -> Study:
        facts, clips = self.model.facts, self.task.clips
        rates = recorded_rates(self._table.clips)
        remarks = rates_notes(facts.recorded_rates | {TESTED_CORPUS: rates})
        for number, covariate in enumerate(facts.covariates):
            unlearnt = facts.unlearnt_levels.get(covariate.name, [])
            remarks += unseen_notes(covariate.name, sum(clip.covariates[number] in unlearnt for clip in clips))
        remarks += [*header_findings(clips, self.task.classes), *self._notes]
        test_notes = weakening(self._table.notes, remarks)
        self.messages.warnings += [note.named for note in test_notes]

        features, _ = self.model.feature_sets[0]
        rate = features.rate if self.model.hears_audio else None
        corpus = CorpusFacts(rate, segment=segment, recorded_rates=rates, only_tested=True)
        name = re.sub(r"[^\w-]+", "_", "-".join(self._keys.target)).strip("_") or "model"
        return Study(
            name,
            self.task.settings,
            [member.system for member in self.model.members],
            facts.labels | self._keys.model_dump(include={"target", "relabel"}),
            {TESTED_CORPUS: corpus},
            protocol=EXTERNAL,
            groups=groups,
            notes=weakening([], facts.notes),
            test_notes=test_notes,
        )

    # The predictions

    def _predictions(
        self, model: SavedModel, features: ModelFeatures, places: list[int], condition: str
    ) -> PredictionTable:
        task = self.task
        clips = [task.clips[place] for place in sorted(places, key=self._unit_of)]
        # Standardising uses the table's other rows too.
        is_standardised = condition == CLEAN and (model.normalises("speaker") or model.normalises("corpus"))
        problems: list[str] = []
        items = islice(features.of([*clips, *(task.excluded if is_standardised else ())], problems), len(clips))
        parts, warnings = defaultdict(list), []
        for batch in answer_in_batches(model, features, items):
            warnings += [unit.warning for unit in batch.units]
            for name, predictions in batch.predictions.items():
                parts[name].append(predictions)
        raise_all(problems)

        truth = task.truth(places)
        if condition == CLEAN:
            self.warnings = {place: text for place, text in zip(truth.clips, warnings, strict=True) if text}
        return {
            Heading(name, "test", condition): end_to_end(batches).beside(truth, 0, model.facts.training_mean)
            for name, batches in parts.items()
        }

    def _unit_of(self, place: int) -> int:
        unit = self.task.clips[place].unit
        return place if unit is None else unit


def _target_keys(model: SavedModel, options: LabelOptions) -> TargetKeys:
    """The task's own, with the user's added."""
    stored = model.facts.labels
    target = list(options.target) or stored.get("target", [])
    if not 1 <= len(target) <= len(model.kind.step_sizes()):
        cause = (
            f"this model takes no {len(target)} columns of labels"
            if target
            else "this model does not record its target"
        )
        raise ParaboostError(f"{cause}; name the column of labels with --target")
    return TargetKeys.model_validate(
        {
            "target": stored["target"] if stored.get("target") == [EVENTS] else target,
            "relabel": {**stored.get("relabel", {}), **options.relabel},
            "include": [] if options.target else stored.get("include", []),
            "exclude": [*stored.get("exclude", []), *options.exclude],
        }
    )
