"""Checking one task against its corpora, and splitting it."""

from dataclasses import replace
from itertools import combinations

from paraboost.config import label_checks
from paraboost.config.checked import CheckedTask, CheckedVariant
from paraboost.config.feature_checks import FeatureSample, feature_question
from paraboost.config.header_checks import header_findings
from paraboost.config.joining import Joined
from paraboost.config.protocols import Protocol, Protocols
from paraboost.config.schema import Config, Task
from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import UNKNOWN, Split
from paraboost.evaluation.outcome import CorpusFacts, TaskClip, TaskOutcome
from paraboost.features.normalising import refuse_too_few
from paraboost.features.sets import feature_set
from paraboost.features.store import store_key
from paraboost.ingest.builtin.packages import SUB_CHALLENGES
from paraboost.ingest.findings import Findings
from paraboost.ingest.table.roles import kept_features
from paraboost.tasks.kind import Kind
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.labels import Cells
from paraboost.tasks.reading import Labelled, read_target
from paraboost.tasks.regression.labels import numbers_in
from paraboost.training.covariates import Covariate
from paraboost.training.system import System
from paraboost.training.task import TaskData


def labels_of(task: Task, config: Config, joined: Joined) -> Labelled:
    # A challenge's scorer pairs rows by position, so its upload needs the test clips of excluded labels too.
    challenges = {name for name in task.corpora if config.corpora[name].builtin in SUB_CHALLENGES}
    places = enumerate(zip(joined.clips, joined.homes, strict=True))
    uploaded = {index for index, (clip, home) in places if home in challenges and clip.partition == "test"}
    return read_target(task, lambda name: joined.as_written(name, "target"), joined.events(), uploaded)


def _refuse_clashing_keys(task: Task, kind: Kind, config: Config) -> None:
    rates = {config.corpora[name].rate for name in task.corpora}
    both = sorted(set(task.corpus) & set(task.test_on))
    given_away = sorted({name.casefold() for name in task.covariates} & {name.casefold() for name in task.target})
    rules = {
        f"test_on: {listing(both)} is also trained on; remove it from `corpus`": both,
        "matrix: it needs several corpora; list them, as in `corpus: [a, b]`": task.matrix and len(task.corpora) < 2,
        f"its corpora have the rates {listing(sorted(rates))}; give them the same `rate`": len(rates) > 1,
        "unit: events are decided 10 ms at a time; remove it": kind.by_frame and task.unit != "clip",
        "covariates: they cannot tell when an event happens; use `groups`": kind.by_frame and task.covariates,
        f"covariates: {listing(given_away)} is the target itself; remove it": given_away,
    }
    raise_all(message for message, broken in rules.items() if broken)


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


class _TaskCheck:
    def __init__(self, name: str, config: Config, joined: Joined, labelled: Labelled) -> None:
        self.name, self.config, self.task, self.joined = name, config, config.tasks[name], joined
        self.labelled, self.target, self.kind = labelled, labelled.target, kind_of(labelled.target.question)
        self.clips = [joined.clips[clip] for clip in labelled.kept]
        self.homes = [joined.homes[clip] for clip in labelled.kept]
        self.classes = [self.kind.classes_in(self.target, clip) for clip in range(len(self.clips))]

    def column(self, name: str, key: str) -> Cells:
        cells = self.joined.column(name, key)
        return [cells[clip] for clip in self.labelled.kept]

    def _given_sets(self) -> dict[str, list[int]]:
        """The corpora, or else the partitions that the table gives."""
        sets: dict[str, list[int]] = {}
        if self.joined.several:
            sets = {f"the corpus {name}": self._where(self.homes, name) for name in self.task.corpora}
        elif self.task.folds is None:
            partitions = [clip.partition for clip in self.clips]
            sets = {name: self._where(partitions, name) for name in ("train", "dev", "test")}
        return sets

    def refuse_other_vocabularies(self) -> None:
        label_checks.refuse_other_vocabularies(self.target.question.classes, self.classes, self._given_sets())

    def refuse_other_codings(self, splits: list[Split]) -> None:
        """Of the covariates, between what is learnt from and each given set that it lacks, or that it is joined to."""
        sets = {name: clips for name, clips in self._given_sets().items() if clips}
        learnt = [set(split.train) for split in splits]
        problems = []
        for name in self.task.covariates:
            cells = self.column(name, "covariates")
            for (first_name, first), (second_name, second) in combinations(sets.items(), 2):
                is_tested = self.task.matrix or any(
                    own.intersection(first) and own.isdisjoint(second) for own in learnt
                )
                first_cells, second_cells = [cells[clip] for clip in first], [cells[clip] for clip in second]
                if name != "corpus" and (odd := label_checks.other_coding(first_cells, second_cells, bool(is_tested))):
                    problems.append(odd.problem(name, first_name, second_name, self.homes[second[0]]))
                    break
        raise_all(problems)

    @staticmethod
    def _where(cells: list, wanted: str) -> list[int]:
        return [clip for clip, cell in enumerate(cells) if cell == wanted]

    def ask_about_features(self) -> None:
        target = self.target
        answers = target.values or [None if label == UNKNOWN else label for label in target.labels]
        clips_before, problems = 0, []
        for name, corpus in self.joined.corpora.items():
            settings, own = self.config.corpora[name], self._where(self.homes, name)
            if corpus.files_rows and not (corpus.files_hold_frames or settings.builtin):
                rows = [corpus.files_rows[self.labelled.kept[clip] - clips_before] for clip in own]
                speakers = [self.clips[clip].speaker for clip in own]
                sample = FeatureSample(rows, speakers, [answers[clip] for clip in own], are_values=bool(target.values))
                if reasons := sample.suspects(kept_features(settings.columns)):
                    problems.append(feature_question(name, reasons, self.joined.several))
            clips_before += len(corpus.clips)
        raise_all(problems)

    def refuse_normalising(self, main: Protocol) -> None:
        if not self.kind.by_frame:
            learnt_from = main.splits[0].train + main.splits[0].dev
            label_checks.refuse_erasing_normalisation(self.clips, self.target.values or self.target.labels, learnt_from)
        speakers = {clip.speaker for clip in self.clips}
        refuse_too_few(clip.speaker for clip in self.joined.clips if clip.speaker in speakers)

    def findings(self, main: Protocol) -> Findings:
        task, findings = self.task, Findings(notes=self.joined.notes())
        if self.labelled.unmatched and not any(self.config.corpora[name].builtin for name in task.corpora):
            findings.remark(f"No clip has the label {listing(map(repr, self.labelled.unmatched))}.", weakens=False)
        for spellings in self.labelled.merged:
            # A word is the same word in any case. Letters need not be: S and s are two phones.
            findings.remark(label_checks.merged_labels_note(spellings), weakens=len(spellings[0]) == 1)
        used = {clip for split in main.splits for clip in split.train + split.dev + split.test}
        if unused := len(self.clips) - len(used):
            findings.remark(f"{unused} clips outside the test set have no label and were left out.", weakens=False)
        own_tables = {name for name in task.corpus if not self.config.corpora[name].builtin}
        partitioned = {home for clip, home in zip(self.clips, self.homes, strict=True) if clip.partition}
        if task.folds is not None and own_tables & partitioned:
            ignored = "With `folds`, the `partition` column is ignored: rows marked `train` are tested too."
            findings.remark(ignored, weakens=False)
        rates = {name: {clip.rate for clip in own.clips if clip.rate} for name, own in self.joined.corpora.items()}
        if len(set(map(frozenset, rates.values()))) > 1:
            by_corpus = "; ".join(f"{name} at {listing(sorted(own))} Hz" for name, own in rates.items())
            findings.remark(f"The corpora were recorded at different rates, which a model may hear: {by_corpus}.")
        for note in label_checks.missing_class_notes(self.target.question.classes, self.classes, main.splits):
            findings.remark(note)
        for name in task.covariates:
            if unseen := label_checks.count_unseen(self.column(name, "covariates"), main.splits):
                findings.remark(f"Test clips with a value of the covariate {name!r} that training lacks: {unseen}.")
        return findings

    def warnings(self) -> list[str]:
        """What the files' headers give away."""
        if self.target.values:
            return header_findings(self.target.values, self.clips, numeric=True)
        names = [*self.target.question.classes, None]  # UNKNOWN, being -1, takes the last
        return header_findings([names[label] for label in self.target.labels], self.clips)

    def data(self, main: Protocol) -> TaskData:
        kept, joined = self.labelled.kept, self.joined
        order = kept + sorted(set(range(len(joined.clips))) - set(kept))
        clips = [joined.clips[clip] for clip in order]
        has_files = any(corpus.files_digest for corpus in joined.corpora.values())
        covariates = [_covariate(name, self.column(name, "covariates")) for name in self.task.covariates]
        shared = None if self.kind.by_frame else label_checks.shared_decisions(self.task.unit, self.target, self.clips)
        return TaskData(
            self.target,
            main.splits,
            audio_keys=[store_key(clip, from_files=False) for clip in clips],
            file_keys=[store_key(clip, from_files=True) for clip in clips if has_files],
            seconds=[clip.seconds for clip in clips],
            speakers=[clip.speaker for clip in clips],
            corpora=[joined.homes[clip] for clip in order],
            seed=main.seed,
            unit=self.task.unit,
            decided_with=shared,
            covariates=[covariate for covariate, _ in covariates],
            covariate_values=[values for _, values in covariates],
        )

    def described(self, main: Protocol, findings: Findings, has_audio: bool) -> TaskOutcome:
        task, target, question = self.task, self.target, self.target.question
        groups = {group: self.column(group, "groups") for group in task.groups}
        clips = [
            TaskClip(
                clip.name,
                clip.speaker,
                clip.seconds,
                target.labels[index],
                corpus=self.homes[index],
                whole=clip.whole,
                start=clip.source.start if clip.source else None,
                value=target.values[index] if target.values else None,
                events=target.events[index] if target.events else None,
                groups={group: cells[index] for group, cells in groups.items()},
                channel=clip.source.channel_name if clip.source else None,
            )
            for index, clip in enumerate(self.clips)
        ]
        corpora = {
            name: CorpusFacts(
                own.rate if has_audio else None,
                own.builtin,
                own.citation,
                None if own.segment is None else str(own.segment),
            )
            for name in task.corpora
            for own in [self.config.corpora[name]]
        }
        notes = [note.named if self.config.name_speakers else note.anonymous for note in findings.notes if note.weakens]
        return TaskOutcome(
            self.name,
            question.kind,
            task.target,
            question.classes,
            clips,
            main.splits,
            systems=[],
            metric=question.metric,
            protocol=main.name,
            select=task.select,
            choose=task.choose,
            relabel=task.relabel,
            unit=task.unit,
            threshold=question.threshold,
            positive=question.positive,
            operating_point=task.operating_point,
            covariates=task.covariates,
            corpora=corpora,
            name_speakers=self.config.name_speakers,
            notes=notes,
            seed=main.seed,
        )


def check_task(name: str, config: Config, joined: Joined, labelled: Labelled, systems: list[System]) -> CheckedTask:
    """The task, ready to run."""
    check = _TaskCheck(name, config, joined, labelled)
    _refuse_clashing_keys(check.task, check.kind, config)
    joined.refuse_shared_audio()
    check.refuse_other_vocabularies()
    protocols = Protocols(check.task, check.kind, config.corpora, check.clips, check.homes, check.classes, check.column)
    main = protocols.main(config.seed)
    label_checks.refuse_unlearnable(check.kind, check.classes, main.splits)
    check.refuse_other_codings(main.splits)
    from_audio = [feature_set(system.features.name).from_audio for system in systems if system.features]
    if not all(from_audio):
        check.ask_about_features()
    if any(system.normalise == "speaker" for system in systems):
        check.refuse_normalising(main)
    findings, warnings = check.findings(main), check.warnings()
    notes = [note.named for note in findings.notes]
    for warning in warnings:
        findings.remark(warning)
    data, described, variants = check.data(main), check.described(main, findings, any(from_audio)), []
    for purpose, label, own in protocols.variants(main):
        label_checks.refuse_unlearnable(check.kind, check.classes, own.splits)
        own_described = replace(described, splits=own.splits, protocol=own.name, seed=own.seed)
        variants.append(CheckedVariant(purpose, label, replace(data, splits=own.splits, seed=own.seed), own_described))
    return CheckedTask(data, described, systems, variants, notes, warnings)
