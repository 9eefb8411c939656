"""A task's answer, and what weakens it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paraboost.core.errors import listing
from paraboost.evaluation.groups import class_amounts
from paraboost.evaluation.intervals import FEWEST_SPEAKERS, LEVEL
from paraboost.evaluation.scoring import TaskScores
from paraboost.report import systems
from paraboost.report.systems import CORRELATIONS, METRICS, counted
from paraboost.report.tables import Score, Table, bar

FEW_SPEAKERS = 10
TINY_CLASS = 10  # clips scored
SIDE_METRICS = {"two_steps": ["uar_step1"], "numeric": CORRELATIONS, "frames": ["uaauc_raw", "event_f1"]}


def _against_chance(scores: TaskScores) -> str:
    value, low, _ = scores.of(scores.selected, scores.shown).estimate(scores.headline)
    if np.isnan(value):
        return "There is nothing to score."
    if scores.shown == "dev":
        return "The test set lacks the labels for a score, so this is the dev score, which is optimistic."
    if value <= scores.chance():
        return "No better than chance."
    if np.isnan(low):
        return "Above chance, but on too few speakers to be sure."
    return "Clearly above chance." if low > scores.chance() else "Not clearly above chance."


def _against_svm(scores: TaskScores) -> str:
    if not scores.baseline:
        return "No SVM was run to compare with."
    if scores.baseline == scores.selected:
        return "The SVM itself was selected: no other system beat it on dev."
    theirs = scores.of(scores.baseline, scores.shown).estimate(scores.headline).value
    comparisons = scores.against(scores.baseline)
    comparison = comparisons.get(scores.selected)
    if comparison is None:
        return "" if np.isnan(theirs) else f"The SVM scores {theirs:.1%} on {scores.shown}."
    gap, p = comparison.gap.value, comparison.p
    if abs(gap) < 0.0005:
        return f"Level with the SVM ({theirs:.1%})."
    lead = f"{100 * abs(gap):.1f} points {'above' if gap > 0 else 'below'} the SVM ({theirs:.1%})"
    if np.isnan(p):
        return f"{lead}; there are too few speakers to test the difference."
    evidence = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    evidence += ", corrected" * (len(comparisons) > 1)
    return f"{lead}, {'a significant difference' if p < 1 - LEVEL else 'which could be chance'} ({evidence})."


def answer(scores: TaskScores) -> dict[str, Any]:
    outcome, scored, clips = scores.outcome, scores.of(scores.selected, scores.shown), scores.scored_clips()
    headline = Score(*scored.estimate(scores.headline))
    speakers = {outcome.clips[at].speaker for at in clips} - {None}
    basis = counted(len(clips), "clip") + (f" of {counted(len(speakers), 'speaker')}" if speakers else "")
    others = [
        (systems.heading(metric), *systems.as_score(metric, scored.estimate(metric)).texts())
        for metric in SIDE_METRICS.get(outcome.kind, ["accuracy"])
        if metric in scored.metrics
    ]
    return {
        "metric": f"{scores.shown} {METRICS[scores.headline]}",
        "score": headline.texts(),
        "bar": bar(headline),
        "chance": round(100 * scores.chance(), 1),
        "system": systems.choice_name(outcome, scores.selected),
        "basis": basis + (f", pooled over {len(outcome.splits)} folds" if len(outcome.splits) > 1 else ""),
        "verdict": f"{_against_chance(scores)} {_against_svm(scores)}".strip(),
        "others": others,
    }


def _speaker_weaknesses(scores: TaskScores) -> Iterator[str]:
    outcome = scores.outcome
    unknown = sum(clip.speaker is None for clip in outcome.clips)
    if unknown:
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
    heard = len(set(scores.speakers[scores.scored_clips()].tolist()))
    if 0 < heard < FEW_SPEAKERS:
        effect = "there is no interval or paired test" if heard < FEWEST_SPEAKERS else "other speakers may well differ"
        cure = " With folds, every speaker is tested." * (len(outcome.splits) == 1)
        yield f"The score rests on {counted(heard, 'speaker')}, so {effect}.{cure}"


def _class_weaknesses(scores: TaskScores) -> Iterator[str]:
    outcome = scores.outcome
    present = class_amounts(outcome) > 0
    counts = dict(zip(outcome.classes, present[scores.scored_clips()].sum(axis=0), strict=True))
    if absent := [name for name, count in counts.items() if not count]:
        yield f"Absent from {scores.shown}, and so left out of the score: {listing(absent)}."
    if tiny := [f"{name} ({count})" for name, count in counts.items() if 0 < count < TINY_CLASS]:
        yield (
            f"Each class weighs the same in the score, and these have fewer than {TINY_CLASS} {scores.shown} clips: "
            f"{listing(tiny)}."
        )
    always_trained = np.all([present[split.train].any(axis=0) for split in outcome.splits], axis=0)
    if unseen := [name for name, seen in zip(outcome.classes, always_trained, strict=True) if not seen]:
        yield f"Absent from a training set: {listing(unseen)}."
    tested = [at for split in outcome.splits for at in split.test]
    if unlabelled := np.count_nonzero(~present[tested].any(axis=1)):
        yield f"No label is known for {unlabelled:,} of {counted(len(tested), 'test clip')}: predicted, but not scored."


def _confounds(no_audio: Table) -> Iterator[str]:
    (_, *audio), *rows = no_audio.rows
    for at, ours in enumerate(audio, 1):
        best = max(rows, key=lambda row: np.nan_to_num(row[at].value))
        if best[at].value >= np.fmin(ours.low, ours.value - 0.05):
            metric = no_audio.columns[at].removesuffix(" %")
            yield (
                f"With no audio, {best[0]} alone reached {best[at].value:.1%} {metric}, "
                f"against {ours.value:.1%} with it. The system may be hearing that, and not the target."
            )


def weaknesses(scores: TaskScores, no_audio: Table | None) -> list[str]:
    outcome = scores.outcome
    found = [*_speaker_weaknesses(scores), *(_confounds(no_audio) if no_audio else []), *_class_weaknesses(scores)]
    if "speaker" in systems.values_of(outcome, "normalise"):
        found.append(
            "Speaker normalisation is used. It draws on several unlabelled clips of each test speaker, so those "
            "systems' scores cannot be compared with scores from one clip at a time."
        )
    choices = "each system's settings" + f" and the best of {len(outcome.systems)} systems" * (len(outcome.systems) > 1)
    optimism = f"Dev scores are optimistic, because dev chose {choices}."
    return [*found, *outcome.notes, optimism + " Quote the selected system's test score." * (scores.shown == "test")]
