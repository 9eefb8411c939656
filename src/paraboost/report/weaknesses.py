"""What weakens a task's result. Nothing is listed that does not, and nothing names a speaker or a file."""

from collections.abc import Iterator

import numpy as np

from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.core.words import counted, sentence
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import distinct
from paraboost.report.systems import estimate_text
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import FEWEST_SPEAKERS
from paraboost.stats.paired import FEWEST_FOR_SIGNIFICANCE

FEW_SPEAKERS = 10
TINY_CLASS = 10  # units scored
NORMALISING = {
    "speaker": "Speaker normalisation is used. It draws on several unlabelled clips of each test speaker, so the score "
    "cannot be compared with scores from one clip at a time.",
    "corpus": "Corpus normalisation is used. It draws on the unlabelled audio of each corpus, the tested ones too, so "
    "the score holds for a whole new corpus with a similar mix of targets, and not for single clips.",
}


def _speakers(scores: TaskScores) -> Iterator[str]:
    outcome = scores.outcome
    if unknown := sum(clip.speaker is None for clip in outcome.clips):
        yield (
            f"The speaker of {counted(unknown, 'clip')} is unknown. One person may be in both training and test, which "
            "raises scores; and intervals treat each recording as a new speaker, so they may be too narrow."
        )
    shared = {
        speaker
        for split in outcome.splits
        for speaker in {outcome.clips[at].speaker for at in split.test}
        & {outcome.clips[at].speaker for at in split.train + split.dev}
        if speaker is not None
    }
    if shared:
        yield f"Test shares {counted(len(shared), 'speaker')} with training, so this is not a score on new speakers."
    heard = len(distinct(scores.scoring.speakers[scores.shown_units.clips]))
    if 0 < heard < FEW_SPEAKERS:
        effect = "other speakers may well differ"
        if heard < FEWEST_SPEAKERS:
            effect = "there is no interval or paired test"
        elif heard < FEWEST_FOR_SIGNIFICANCE and scores.trained_here:
            effect += ", and no difference between systems can be significant"
        folds_would_help = scores.trained_here and len(outcome.splits) == 1 and outcome.protocol != "external"
        cure = " With folds, every speaker is tested." if folds_would_help else ""
        yield f"The score rests on {counted(heard, 'speaker')}, so {effect}.{cure}"


def _classes(scores: TaskScores) -> Iterator[str]:
    outcome, scoring = scores.outcome, scores.scoring
    if METRICS[scores.headline].is_error or not len(scores.shown_units):
        return
    present = scoring.class_amounts() > 0
    counts = dict(zip(outcome.classes, present[distinct(scores.shown_units.clips)].sum(axis=0), strict=True))
    if absent := [name for name, count in counts.items() if not count]:
        yield f"Absent from {scores.shown}, and so left out of the score: {listing(absent)}."
    tiny = [f"{name} ({count})" for name, count in counts.items() if 0 < count < TINY_CLASS]
    if tiny and not scoring.by_frame:
        yield (
            f"Each class weighs the same in the score, and these have fewer than {TINY_CLASS} {scores.shown} "
            f"{scoring.unit}s: {listing(tiny)}."
        )
    always_trained = np.all([present[split.train].any(axis=0) for split in outcome.splits], axis=0)
    unseen = [name for name, seen in zip(outcome.classes, always_trained, strict=True) if not seen]
    if unseen and scores.trained_here:
        yield f"Absent from a training set: {listing(unseen)}."


def _classes_are_people(scores: TaskScores) -> Iterator[str]:
    outcome, scoring = scores.outcome, scores.scoring
    if METRICS[scores.headline].is_error or scoring.unit in ("speaker", "frame"):
        return
    labels: dict[str, dict[object, int]] = {}  # by speaker, then by recording
    for at, clip in enumerate(outcome.clips):
        if clip.speaker is not None and clip.label != UNKNOWN:
            labels.setdefault(clip.speaker, {})[clip.whole or at] = clip.label
    single = [own for own in labels.values() if len(set(own.values())) == 1]
    # One recording a person is no sign of this: it is how most diagnoses are collected.
    if 2 * sum(len(own) > 1 for own in single) > len(labels):
        cure = " If the label belongs to the person, as a diagnosis does, set `unit: speaker`."
        yield (
            f"{len(single):,} of {counted(len(labels), 'speaker')} have {scoring.unit}s of one class only. So the "
            "classes differ in who speaks, and the score does not show that a change within one person is heard."
            + (cure if scores.trained_here and len(single) == len(labels) else "")
        )


def _operating_point(scores: TaskScores) -> Iterator[str]:
    if scores.outcome.operating_point:
        metric, wanted = scores.outcome.operating_point
        reached = scores.of(scores.selected, scores.shown).estimate(metric)
        if np.fmax(reached.high, reached.value) < wanted:
            yield (
                f"The operating point was set for a {metric} of {wanted:.0%}, but reached "
                f"{estimate_text(metric, reached)} on {scores.shown}."
            )


def _normalising(scores: TaskScores) -> Iterator[str]:
    used = {system.settings.get("normalise") for system in scores.ingredients(scores.selected)}
    yield from (text for name, text in NORMALISING.items() if name in used)


def weaknesses(scores: TaskScores) -> list[str]:
    """Those that the scores and the check show. A section of the page may add its own."""
    return [
        *_speakers(scores),
        *_classes(scores),
        *_classes_are_people(scores),
        *scores.scoring.weaknesses(scores.shown_units),
        *_operating_point(scores),
        *_normalising(scores),
        *(sentence(note.removesuffix(".")) for note in scores.outcome.notes),
    ]
