"""Checking one task against its corpora: labelling its clips, splitting them, and describing it."""

from dataclasses import replace
from itertools import combinations

from paraboost.config import label_checks
from paraboost.config.checked import CheckedTask
from paraboost.config.feature_checks import FeatureSample, feature_question
from paraboost.config.joining import Joined
from paraboost.config.protocols import Splitting, Splittings
from paraboost.config.schema import Config
from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Split
from paraboost.corpus.findings import Findings, Note, weakening
from paraboost.corpus.numbers import numbers_in
from paraboost.corpus.spelling import Cells
from paraboost.evaluation.data_notes import header_findings, rates_notes, recorded_rates, unseen_notes
from paraboost.features.normalising import refuse_too_few
from paraboost.ingest.builtin.packages import SUB_CHALLENGES
from paraboost.ingest.table.roles import kept_features
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.kinds import kind_for
from paraboost.tasks.labels import relabelled
from paraboost.tasks.task import Covariate, Task, TaskSettings
from paraboost.training.robustness import robustness_of
from paraboost.training.settings import CorpusFacts, Study, System


class TaskCheck:
    """Making one reads the labels, which settles the task's kind."""

    def __init__(self, name: str, config: Config, joined: Joined) -> None:
        self.name = name
        self.config = config
        self.keys = keys = config.tasks[name]
        self.joined = joined
        if keys.on_events and not all(corpus.has_events for corpus in joined.corpora.values()):
            raise ParaboostError(
                "`target: events` needs `events` in its corpus; name a CSV, an MLF or a folder of labels"
            )

        # A challenge's scorer pairs rows by position, so its upload needs the test clips of excluded labels too.
        challenges = {name for name in keys.corpora if config.corpora[name].builtin in SUB_CHALLENGES}
        uploaded = {
            at for at, clip in enumerate(joined.clips) if clip.corpus in challenges and clip.partition == "test"
        }
        self.labels = relabelled(keys, joined.clips, lambda name: joined.as_written(name, "target"), uploaded)
        self.unmatched = self.labels.vocabulary.unmatched()

        kind = kind_for(keys, self.labels.columns)
        self.kind = kind(kind.ask(keys, self.labels.clips, self.labels.columns))
        self.class_names = self.kind.question.classes
        self.clips = self.kind.labelled(self.labels.clips, self.labels.columns)
        self.classes = list(map(self.kind.classes_in, self.clips))

    def column(self, name: str, key: str) -> Cells:
        cells = self.joined.column(name, key)
        return [cells[place] for place in self.labels.kept]

    def checked(self, systems: list[System]) -> CheckedTask:
        """The task, ready to run."""
        self._refuse_clashing_keys()
        self.joined.refuse_shared_audio()
        label_checks.refuse_other_vocabularies(self.class_names, self.classes, self._given_sets())

        splittings = Splittings(self.keys, self.kind, self.config.corpora, self.clips, self.classes, self.column)
        main = splittings.main(self.config.seed)
        label_checks.refuse_unlearnable(self.kind, self.classes, main.splits)
        self._refuse_other_codings(main.splits)
        if any(system.features and not system.hears_audio for system in systems):
            self._ask_about_features()
        if any(system.normalise == "speaker" for system in systems):
            self._refuse_normalising(main.splits[0])

        task = self._task(main)
        study = self._study(task, main, systems)
        variants = []
        for purpose, label, splitting in splittings.variants(main):
            label_checks.refuse_unlearnable(self.kind, self.classes, splitting.splits)
            settings = replace(task.settings, seed=splitting.seed)
            about = replace(
                study, task=settings, protocol=splitting.protocol, purpose=purpose, variant=label, robustness=None
            )
            variants.append(CheckedTask(replace(task, settings=settings, splits=splitting.splits), about))

        of_training, of_testing = self._training_notes(task), self._test_notes(task, study)
        notes = [note.named for note in (*of_training, *of_testing)]
        training_headers, test_headers = self._header_findings(task)
        study = replace(
            study,
            notes=weakening(of_training, training_headers),
            test_notes=weakening(of_testing, test_headers),
        )
        groups = {name: self.column(name, "groups") for name in self.keys.groups}
        return CheckedTask(task, study, groups, variants, notes, [*training_headers, *test_headers])

    # What is refused

    def _refuse_clashing_keys(self) -> None:
        keys = self.keys
        rates = {self.config.corpora[name].rate for name in keys.corpora}
        both = sorted(set(keys.corpus) & set(keys.test_on))
        given_away = sorted({name.casefold() for name in keys.covariates} & {name.casefold() for name in keys.target})
        rules = {
            f"test_on: {listing(both)} is also trained on; remove it from `corpus`": both,
            "matrix: it needs several corpora; list them, as in `corpus: [a, b]`": keys.matrix
            and len(keys.corpora) < 2,
            f"its corpora have the rates {listing(sorted(rates))}; give them the same `rate`": len(rates) > 1,
            f"covariates: {listing(given_away)} is the target itself; remove it": given_away,
        }
        clashes = [message for message, broken in rules.items() if broken]
        raise_all([*clashes, *self.kind.key_problems(keys.unit, keys.covariates)])

    def _given_sets(self) -> dict[str, list[int]]:
        """The corpora, or else the partitions that the table gives."""
        if self.joined.several:
            return {f"the corpus {name}": self._where("corpus", name) for name in self.keys.corpora}
        if self.keys.folds is None:
            return {name: self._where("partition", name) for name in ("train", "dev", "test")}
        return {}

    def _where(self, field: str, wanted: str) -> list[int]:
        return [place for place, clip in enumerate(self.clips) if getattr(clip, field) == wanted]

    def _refuse_other_codings(self, splits: list[Split]) -> None:
        """Of the covariates, between what is learnt from and each given set that it lacks, or that it is joined to."""
        sets = {name: clips for name, clips in self._given_sets().items() if clips}
        trained = [set(split.train) for split in splits]
        problems = []
        for name in self.keys.covariates:
            cells = self.column(name, "covariates")
            for (first_name, first), (second_name, second) in combinations(sets.items(), 2):
                is_tested = self.keys.matrix or any(
                    train.intersection(first) and train.isdisjoint(second) for train in trained
                )
                first_cells, second_cells = [cells[clip] for clip in first], [cells[clip] for clip in second]
                if name != "corpus" and (odd := label_checks.other_coding(first_cells, second_cells, bool(is_tested))):
                    problems.append(odd.problem(name, first_name, second_name, self.clips[second[0]].corpus))
                    break
        raise_all(problems)

    def _ask_about_features(self) -> None:
        problems = []
        for name, table in self.joined.corpora.items():
            corpus = self.config.corpora[name]
            if table.features and not (table.features_are_frames or corpus.builtin):
                sample = FeatureSample(table, [clip for clip in self.clips if clip.corpus == name])
                if reasons := sample.suspects(kept_features(corpus.columns)):
                    problems.append(feature_question(name, reasons, self.joined.several))
        raise_all(problems)

    def _refuse_normalising(self, split: Split) -> None:
        self.kind.refuse_erasing_labels([self.clips[place] for place in split.train + split.dev])
        speakers = {clip.speaker for clip in self.clips}
        refuse_too_few(clip.speaker for clip in self.joined.clips if clip.speaker in speakers)

    # What is run

    def _task(self, main: Splitting) -> Task:
        clips, covariates = self.clips, []
        for name in self.keys.covariates:
            covariate, values = _covariate(name, self.column(name, "covariates"))
            covariates.append(covariate)
            clips = [
                clip._replace(covariates=(*clip.covariates, value)) for clip, value in zip(clips, values, strict=True)
            ]
        if self.keys.unit == "speaker" and any(clip.speaker is None for clip in clips):
            raise ParaboostError(
                "`unit: speaker` needs every clip's speaker; add a `speaker` column, or use `unit: clip`"
            )
        kept = set(self.labels.kept)
        return Task(
            TaskSettings(self.kind.question, main.seed, self.keys.unit, covariates),
            self.kind.with_units(clips, self.keys.unit),
            main.splits,
            excluded=[clip for place, clip in enumerate(self.joined.clips) if place not in kept],
        )

    def _study(self, task: Task, main: Splitting, systems: list[System]) -> Study:
        keys, has_audio = self.keys, any(system.hears_audio for system in systems)
        corpora = {}
        for name in keys.corpora:
            corpus = self.config.corpora[name]
            corpora[name] = CorpusFacts(
                corpus.rate if has_audio else None,
                corpus.builtin,
                corpus.citation,
                corpus.segment,
                turns=corpus.turns is not None,
                recorded_rates=recorded_rates(self.joined.corpora[name].clips),
                only_tested=name in keys.test_on,
            )
        return Study(
            self.name,
            task.settings,
            systems,
            keys.model_dump(include=set(TargetKeys.model_fields), exclude_defaults=True),
            corpora,
            protocol=main.protocol,
            choose=keys.choose,
            select=keys.select,
            fusion=keys.fusion,
            groups=keys.groups,
            robustness=robustness_of(systems) if keys.robustness else None,
            name_speakers=self.config.name_speakers,
        )

    # What is noted. The model keeps what is said of its training data, for `evaluate` to repeat.

    def _training_notes(self, task: Task) -> list[Note]:
        keys, findings = self.keys, Findings(notes=self.joined.notes(self.keys.corpus))
        if self.unmatched and not any(self.config.corpora[name].builtin for name in keys.corpora):
            findings.remark(f"No clip has the label {listing(map(repr, self.unmatched))}.", weakens=False)
        for spellings in self.labels.vocabulary.merged():
            # A word is the same word in any case. Letters need not be: S and s are two phones.
            findings.remark(label_checks.merged_labels_note(spellings), weakens=len(spellings[0]) == 1)
        used = {clip for split in task.splits for clip in split.train + split.dev + split.test}
        if unused := len(self.clips) - len(used):
            findings.remark(f"{unused} clips outside the test set have no label and were left out.", weakens=False)
        users_tables = {name for name in keys.corpus if not self.config.corpora[name].builtin}
        if keys.folds is not None and users_tables & {clip.corpus for clip in self.clips if clip.partition}:
            ignored = "With `folds`, the `partition` column is ignored: rows marked `train` are tested too."
            findings.remark(ignored, weakens=False)
        for note in label_checks.missing_class_notes(self.class_names, self.classes, task.splits):
            findings.remark(note)
        return findings.notes

    def _test_notes(self, task: Task, study: Study) -> list[Note]:
        findings = Findings(notes=self.joined.notes(self.keys.test_on))
        rates = {study.corpus_words(name): corpus.recorded_rates for name, corpus in study.corpora.items()}
        remarks = rates_notes(rates)
        for number, covariate in enumerate(task.settings.covariates):
            unseen = 0
            for split in task.splits if covariate.levels else ():
                seen = {None, *(task.clips[place].covariates[number] for place in split.train + split.dev)}
                unseen += sum(task.clips[place].covariates[number] not in seen for place in split.test)
            remarks += unseen_notes(covariate.name, unseen)
        for remark in remarks:
            findings.remark(remark)
        return findings.notes

    def _header_findings(self, task: Task) -> tuple[list[str], list[str]]:
        """What the files' headers give away in the corpora that are trained on, and in those that are only tested."""
        trained = [clip for clip in task.clips if clip.corpus not in self.keys.test_on]
        tested = [clip for clip in task.clips if clip.corpus in self.keys.test_on]
        return header_findings(trained, self.class_names), header_findings(tested, self.class_names)


def _covariate(name: str, cells: Cells) -> tuple[Covariate, list[float | str | None]]:
    values, words = numbers_in(cells)
    numbers = set(values) - {None}
    if words and len(numbers) > len(words):
        raise ParaboostError(
            f"covariates: {name!r} holds numbers, but also {listing(map(repr, words))}; "
            "write numbers as 1234.5, and leave unknown ones empty"
        )
    levels = sorted({cell for cell in cells if cell is not None})
    if len(levels) < 2 or (words and len(levels) > limits.COVARIATE_LEVELS):
        raise ParaboostError(
            f"covariates: {name!r} has {len(levels)} different values, where it needs 2 to "
            f"{limits.COVARIATE_LEVELS}, or numbers; name another column"
        )
    return (Covariate(name, levels), list(cells)) if words else (Covariate(name), list(values))
