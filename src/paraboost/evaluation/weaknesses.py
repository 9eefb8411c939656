"""What weakens a task's result. Nothing is listed that does not, and nothing names a speaker or a file."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.core.words import counted, sentence
from paraboost.evaluation.blocks import Weakness, estimate_text
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import FEWEST_SPEAKERS
from paraboost.stats.paired import FEWEST_FOR_SIGNIFICANCE
from paraboost.training.settings import EXTERNAL, SELECTED

FEW_SPEAKERS = 10
TINY_CLASS = 10  # units scored
NORMALISING = {
    "speaker": "Speaker normalisation is used. It draws on several unlabelled clips of each test speaker, so the score "
    "cannot be compared with scores from one clip at a time.",
    "corpus": "Corpus normalisation is used. It draws on the unlabelled audio of each corpus, the tested ones too, so "
    "the score holds for a whole new corpus with a similar mix of targets, and not for single clips.",
}


def _speakers(scores: Scores) -> Iterator[Weakness]:
    if unknown := sum(clip.speaker is None for clip in scores.clips):
        yield Weakness(
            "unknown_speakers",
            f"The speaker of {counted(unknown, 'clip')} is unknown. One person may be in both training and test, which "
            "raises scores; and intervals treat each recording as a new speaker, so they may be too narrow.",
        )
    shared = {
        speaker
        for split in scores.splits
        for speaker in {scores.clips[at].speaker for at in split.test}
        & {scores.clips[at].speaker for at in split.train + split.dev}
        if speaker is not None
    }
    if shared:
        yield Weakness(
            "shared_speakers",
            f"Test shares {counted(len(shared), 'speaker')} with training, so this is not a score on new speakers.",
        )
    people = scores.people_in(scores.shown_units)
    if 0 < people < FEW_SPEAKERS:
        effect = "other speakers may well differ"
        if people < FEWEST_SPEAKERS:
            effect = "there is no interval or paired test"
        elif people < FEWEST_FOR_SIGNIFICANCE and scores.baseline:
            effect += ", and no difference between systems can be significant"
        folds_would_help = scores.has_training and len(scores.splits) == 1 and scores.study.protocol != EXTERNAL
        cure = " With folds, every speaker is tested." if folds_would_help else ""
        yield Weakness("few_speakers", f"The score rests on {counted(people, 'speaker')}, so {effect}.{cure}")


def _classes(scores: Scores) -> Iterator[Weakness]:
    if METRICS[scores.headline].is_error or not len(scores.shown_units):
        return
    counts = dict(
        zip(scores.classes, np.bincount(scores.shown_units.truth, minlength=len(scores.classes)), strict=True)
    )
    if absent := [name for name, count in counts.items() if not count]:
        yield Weakness("absent_class", f"Absent from {scores.shown}, and so left out of the score: {listing(absent)}.")
    tiny = [f"{name} ({count})" for name, count in counts.items() if 0 < count < TINY_CLASS]
    if tiny:
        yield Weakness(
            "small_class",
            f"Each class weighs the same in the score, and these have fewer than {TINY_CLASS} {scores.shown} "
            f"{scores.unit}s: {listing(tiny)}.",
        )
    present = scores.kind.class_amounts(scores.clips) > 0
    always_trained = np.all([present[split.train].any(axis=0) for split in scores.splits], axis=0)
    unseen = [name for name, seen in zip(scores.classes, always_trained, strict=True) if not seen]
    if unseen and scores.has_training:
        yield Weakness("absent_class", f"Absent from a training set: {listing(unseen)}.")


def _classes_are_people(scores: Scores) -> Iterator[Weakness]:
    if METRICS[scores.headline].is_error or scores.task.settings.unit == "speaker":
        return
    labels: dict[str, dict[object, int]] = {}  # by speaker, then by recording
    for at, clip in enumerate(scores.clips):
        if clip.speaker is not None and clip.label != UNKNOWN:
            labels.setdefault(clip.speaker, {})[at if clip.unit is None else clip.unit] = clip.label
    single = [of_speaker for of_speaker in labels.values() if len(set(of_speaker.values())) == 1]
    # One recording a person is no sign of this: it is how most diagnoses are collected.
    if 2 * sum(len(of_speaker) > 1 for of_speaker in single) > len(labels):
        cure = " If the label belongs to the person, as a diagnosis does, set `unit: speaker`."
        yield Weakness(
            "classes_are_people",
            f"{len(single):,} of {counted(len(labels), 'speaker')} have {scores.unit}s of one class only. So the "
            "classes differ in who speaks, and the score does not show that a change within one person is heard."
            + (cure if scores.has_training and len(single) == len(labels) else ""),
        )


def _operating_point(scores: Scores) -> Iterator[Weakness]:
    if scores.study.operating_point:
        metric, wanted = scores.study.operating_point
        reached = scores.of(SELECTED, metric)
        if np.fmax(reached.high, reached.value) < wanted:
            yield Weakness(
                "operating_point",
                f"The operating point was set for a {metric} of {wanted:.0%}, but reached "
                f"{estimate_text(metric, reached)} on {scores.shown}.",
            )


def _normalising(scores: Scores) -> Iterator[Weakness]:
    used = {system.normalise for system in scores.members(SELECTED)}
    yield from (Weakness("normalising", text) for name, text in NORMALISING.items() if name in used)


def _notes(scores: Scores) -> Iterator[Weakness]:
    """What the check found."""
    place = "In the training data: " if scores.study.protocol == EXTERNAL else ""
    for opening, notes in ((place, scores.study.notes), ("", scores.study.test_notes)):
        for note in (note for note in notes if note.weakens):
            text = note.named if scores.study.name_speakers else note.anonymous
            yield Weakness("data", sentence(opening + text.removesuffix(".")))


def weaknesses(scores: Scores) -> list[Weakness]:
    """Those that the scores and the check show. A section of the page may add its own."""
    of_its_kind = scores.kind.weaknesses(scores.shown_units, scores.clips, partial(scores.of, SELECTED))
    return [
        *_speakers(scores),
        *_classes(scores),
        *_classes_are_people(scores),
        *(Weakness(kind, text) for kind, text in of_its_kind),
        *_operating_point(scores),
        *_normalising(scores),
        *_notes(scores),
    ]
