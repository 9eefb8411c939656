"""Checking one task against its corpus, and splitting it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Split
from paraboost.corpus.clips import CheckedCorpus, Clip
from paraboost.corpus.settings import Corpus
from paraboost.corpus.splits import Splitter
from paraboost.evaluation.outcome import TaskClip
from paraboost.experiment.checked import CheckedTask, Description
from paraboost.experiment.config import Config, Task
from paraboost.experiment.targets import column, read_target, unmatched_exclusions
from paraboost.features.normalising import refuse_too_few
from paraboost.features.store import store_key
from paraboost.training.system import System
from paraboost.training.task import Target, TaskData


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Note a problem and go on, so that the user hears of all of them at once."""
    try:
        yield
    except ParaboostError as error:
        problems.append(str(error))


def _splits(task: Task, settings: Corpus, corpus: CheckedCorpus, kept: list[int], splitter: Splitter) -> list[Split]:
    clips = splitter.clips
    anonymous = any(clip.speaker is None for clip in clips)
    by_column = task.folds is not None and task.folds != "speaker" and not task.folds.isdecimal()
    test_is_given = by_column or (task.folds is None and any(clip.partition == "test" for clip in clips))
    if anonymous and (task.folds == "speaker" or not (test_is_given or settings.speakers)):
        raise ParaboostError(
            "the speakers are not known, so a split could test on voices that it trained on; add a `speaker` column "
            "or a `speaker_pattern` to the corpus, or accept that with `speakers: unknown`"
        )
    if task.folds is None:
        return splitter.one_split()
    if not by_column:
        return splitter.by_fold(
            splitter.groups if task.folds == "speaker" else splitter.numbered_folds(int(task.folds))
        )
    cells = column(corpus, task.folds, "folds")
    if blank := [corpus.clips[clip].name for clip in kept if cells[clip] is None]:
        raise ParaboostError(f"folds: the column {task.folds!r} is empty for {listing(blank)}; give every clip a fold")
    folds = [str(cells[clip]) for clip in kept]
    if not settings.allow_shared_speakers:
        splitter.refuse_shared(folds)
    return splitter.by_fold(folds)


def _class_notes(target: Target, splits: list[Split]) -> list[str]:
    """Refuse a split that cannot be learnt or tuned, and mention one that lacks a class."""
    fewest = 3 if target.kind == "two_steps" else 2
    lacking: dict[tuple[str, str], list[str]] = defaultdict(list)
    for split in splits:
        for partition, clips in (("train", split.train), ("dev", split.dev)):
            held = set().union(*map(target.classes_in, clips))
            too_few = len(held) < (fewest if partition == "train" else 2) or (fewest == 3 and 0 not in held)
            if too_few:
                where = f" of fold {split.name}" if len(splits) > 1 else ""
                names = listing(target.classes[label] for label in sorted(held))
                raise ParaboostError(
                    f"the {partition} set{where} holds only {names}; "
                    "give more speakers of the other classes to it, or exclude classes that only one speaker has"
                )
            for label in sorted(set(range(len(target.classes))) - held):
                lacking[partition, target.classes[label]].append(split.name)
    effect = {"train": "so dev is scored by models that cannot predict it", "dev": "so it had no say in the choices"}
    return [
        f"The class {label!r} is missing from {partition}"
        f"{f' in {len(names)} of {len(splits)} folds' if len(splits) > 1 else ''}, {effect[partition]}."
        for (partition, label), names in lacking.items()
    ]


def _check_normalisation(target: Target, clips: list[Clip], splits: list[Split], corpus: CheckedCorpus) -> None:
    speakers = {clip.speaker for clip in clips}
    classes: dict[str | None, set[int]] = defaultdict(set)
    for clip in splits[0].train + splits[0].dev:
        classes[clips[clip].speaker] |= target.classes_in(clip)
    single = sum(len(own) == 1 for own in classes.values())
    if target.kind != "frames" and 2 * single > len(classes):
        raise ParaboostError(
            f"`normalise: speaker` would erase the signal, since {single} of {len(classes)} speakers have a single "
            "label; use `normalise: none`"
        )
    refuse_too_few(clip.speaker for clip in corpus.clips if clip.speaker in speakers)


def _other_notes(task: Task, settings: Corpus, corpus: CheckedCorpus, target: Target, splits: list[Split]) -> list[str]:
    unmatched = unmatched_exclusions(task, corpus)
    unused = len(target.labels) - len({clip for split in splits for clip in split.train + split.dev + split.test})
    findings = {
        f"No clip has the excluded label {listing(map(repr, unmatched))}.": unmatched and not settings.builtin,
        f"{unused} clips outside the test set have no label and were left out.": unused,
    }
    return [note for note, found in findings.items() if found]


def _task_data(corpus: CheckedCorpus, kept: list[int], target: Target, splits: list[Split], seed: int) -> TaskData:
    clips = [corpus.clips[clip] for clip in kept + sorted(set(range(len(corpus.clips))) - set(kept))]
    return TaskData(
        target,
        splits,
        audio_keys=[store_key(clip, from_files=False) for clip in clips],
        file_keys=[store_key(clip, from_files=True) for clip in clips if corpus.files_digest],
        seconds=[clip.seconds for clip in clips],
        speakers=[clip.speaker for clip in clips],
        seed=seed,
    )


def _described(clip: Clip, target: Target, index: int, groups: dict[str, str | None]) -> TaskClip:
    return TaskClip(
        clip.name,
        clip.speaker,
        clip.seconds,
        target.labels[index],
        start=clip.source.start if clip.source else None,
        value=target.values[index] if target.values else None,
        events=target.events[index] if target.events else None,
        groups=groups,
    )


def check_task(
    name: str, config: Config, corpus: CheckedCorpus, systems: list[System], problems: list[str]
) -> CheckedTask | None:
    """The task, ready to run, or None after adding what is wrong with it to `problems`."""
    task, groups = config.tasks[name], {}
    settings = config.corpora[task.corpus]
    for group in task.groups:
        with collecting(problems):
            groups[group] = column(corpus, group, "groups")
    with collecting(problems):
        target, kept = read_target(task, corpus)
        clips = [corpus.clips[clip] for clip in kept]
        splitter = Splitter(clips, [target.classes_in(clip) for clip in range(len(clips))], config.seed)
        splits = _splits(task, settings, corpus, kept, splitter)
        notes = corpus.notes + _other_notes(task, settings, corpus, target, splits) + _class_notes(target, splits)
        if any(system.normalise == "speaker" for system in systems):
            _check_normalisation(target, clips, splits, corpus)
        described = [
            _described(corpus.clips[clip], target, index, {group: cells[clip] for group, cells in groups.items()})
            for index, clip in enumerate(kept)
        ]
        description = Description(name, systems, described, notes, task.target, task.threshold, settings.builtin)
        return CheckedTask(_task_data(corpus, kept, target, splits, config.seed), description)
    return None
