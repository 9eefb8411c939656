"""What the table's columns reach with no audio, and whether that rivals the voice."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from paraboost.core.words import in_words
from paraboost.corpus.class_words import LABEL_WORD, are_class_words, means_control
from paraboost.corpus.spelling import header_words, text_key
from paraboost.evaluation.blocks import Cell, ResultTable, Score, as_score, heading, value_text
from paraboost.evaluation.levels import levels
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS
from paraboost.tasks.predictions import Predictions, places_by_code

FITTED_RANGES = 10
FITTING_PASSES = 5
_SUBDIVIDING_WORDS = ("subtype", "severity", "stage", "grade", "disease", "disorder", "aetiology", "etiology")
CLOSE = 0.05  # a column rivals the audio within this gap or, for an error, this share of it


def _determines_target(scores: Scores, name: str) -> bool:
    """Whether each of a column's values has one class or, for a number, a range of its own."""
    clips = scores.clips
    cells = np.unique([cell or "" for cell in scores.groups[name]], return_inverse=True)[1]
    if METRICS[scores.headline].is_error:
        values = np.array([clip.value for clip in clips], np.float64)
        known = ~np.isnan(values)
        by_cell = (values[known][places] for places in places_by_code(cells[known]).values())
        ranges = sorted((of_cell.min(), of_cell.max()) for of_cell in by_cell)
        return all(lower[1] < higher[0] for lower, higher in pairwise(ranges))
    for metric in scores.kind.confound_metrics:
        held, classes = np.nonzero(scores.kind.class_amounts(scores.clips, metric))
        if all(np.ptp(classes[places]) == 0 for places in places_by_code(cells[held]).values()):
            return True
    return False


def subdivides_target(scores: Scores, name: str) -> bool:
    """Whether a column is a finer label, as a diagnosis is of `pathological`. That it tells the target is no confound.

    A site that recorded only patients determines the target too, so the column must also read as a label.
    """
    cells = set(scores.groups[name])
    values, words = {text_key(cell) for cell in cells if cell}, set(header_words(name))
    reads_as_label = (
        any(LABEL_WORD.fullmatch(word) or word in _SUBDIVIDING_WORDS for word in words)
        or any(words >= set(header_words(target)) for target in scores.study.target)
        or any(text_key(label) in values and not label.isdecimal() for label in scores.classes)
        or any(map(means_control, values))
        or are_class_words(values)
    )
    return reads_as_label and _determines_target(scores, name)


def _naive_bayes(columns: list[np.ndarray], amounts: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """(clips, classes) probabilities from the columns' levels, with equal priors, as UAR rewards."""
    totals = amounts[fitted].sum(axis=0)
    evidence = np.tile(np.where(totals > 0, 0, -1e9), (len(amounts), 1))
    for codes in columns:
        counts = np.zeros((codes.max() + 1, amounts.shape[1]))
        np.add.at(counts, codes[fitted], amounts[fitted])
        # Each class borrows one clip, spread as all clips are, so a level never seen favours no class.
        overall = (counts.sum(axis=1, keepdims=True) + 1e-9) / (counts.sum() + 1e-9)
        likelihood = np.where(counts.any(axis=1, keepdims=True), (counts + overall) / (totals + 1), 1)
        evidence += np.log(likelihood)[codes]
    odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _level_effects(columns: list[np.ndarray], values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """A value for each clip: the mean, plus an effect for its level in each column."""
    known = fitted[~np.isnan(values[fitted])]
    predicted = np.full(len(values), values[known].mean() if len(known) else 0.0)
    effects = [np.zeros(codes.max() + 1) for codes in columns]
    for _ in range(FITTING_PASSES):
        for codes, effect in zip(columns, effects, strict=True):
            predicted -= effect[codes]
            # Each level borrows one clip of no effect, so a level never seen gets the mean.
            totals = np.bincount(codes[known], (values - predicted)[known], len(effect))
            effect[:] = totals / (np.bincount(codes[known], minlength=len(effect)) + 1)
            predicted += effect[codes]
    return predicted


def without_audio(scores: Scores, names: list[str], metric: str) -> Predictions:
    """What these columns alone predict for the partition shown.

    A test on other corpora learns them from its own other speakers: a model file must not keep patients' details.
    """
    columns = [levels(scores.groups[name], FITTED_RANGES)[1] for name in names]
    amounts = scores.kind.class_amounts(scores.clips, metric)
    values = np.array([clip.value for clip in scores.clips], np.float64)

    def predict(learnt: np.ndarray, tested: np.ndarray) -> np.ndarray:
        if METRICS[metric].is_error:
            predicted = _level_effects(columns, values, learnt)[scores.unit_clips[tested], None]
            training_mean = scores.shown_units.training_mean
            if scores.has_training or training_mean is None or np.isnan(values[learnt]).all():
                return predicted
            # Knowing the test set's own mean would be an advantage that the voice did not have.
            return predicted - np.nanmean(values[learnt]) + training_mean[0]
        probabilities = _naive_bayes(columns, amounts, learnt)[scores.unit_clips[tested]]
        # A metric may see fewer classes than the task has.
        return np.pad(probabilities, ((0, 0), (0, len(scores.classes) - probabilities.shape[1])))

    return scores.without_voice(predict)


def no_audio_table(scores: Scores) -> ResultTable | None:
    """Its first row is the audio's, for comparison. Covariates have a test of their own."""
    names = [name for name in scores.groups if name not in scores.covariates]
    names = [name for name in names if not subdivides_target(scores, name)]
    if not names:
        return None
    metrics = scores.kind.confound_metrics
    rows: list[list[Cell]] = [
        [f"the audio ({scores.voice})", *(as_score(metric, scores.of(scores.voice, metric)) for metric in metrics)]
    ]
    choices = [[name] for name in names]
    for chosen in [*choices, names] if len(names) > 1 else choices:
        reached = [as_score(one, scores.estimate(without_audio(scores, chosen, one), one)) for one in metrics]
        rows.append([in_words(chosen), *reached])
    note = (
        "What the table's columns reach alone, by a simple model fitted on the clips outside the set scored. "
        "Where they come close to the audio, the system may be hearing them and not the target."
    )
    columns = ["predicted from", *(heading(metric, scores.shown) for metric in metrics)]
    bars = None if METRICS[scores.headline].is_error else 1
    return ResultTable("without_audio", "Scores with no audio", note, columns, rows, bars=bars, marked=0)


def _rivals(metric: str, theirs: Score, ours: Score, chance: float) -> bool:
    """Whether a score comes close to ours. One that is itself at chance explains nothing, however weak ours is."""
    if METRICS[metric].is_error:
        return (
            theirs.value <= np.fmax(ours.high, ours.value * (1 + CLOSE)) and np.fmax(theirs.high, theirs.value) < chance
        )
    return theirs.value >= np.fmin(ours.low, ours.value - CLOSE) and np.fmin(theirs.low, theirs.value) > chance


def confounds(scores: Scores, no_audio: ResultTable) -> Iterator[str]:
    table_rows: Sequence[Any] = no_audio.rows
    (_, *audio), *rows = table_rows
    for at, (metric, ours) in enumerate(zip(scores.kind.confound_metrics, audio, strict=True), 1):
        chance = scores.kind.chance(scores.shown_units) if metric == scores.headline else 0.5
        rivals = [row for row in rows if _rivals(metric, row[at], ours, chance)]
        # The last row is of all the columns together, and is named only where no single one will do.
        if named := [row for row in rivals if row is not rows[-1]] or rivals:
            best = max(named, key=lambda row: METRICS[metric].sign * row[at].value)
            yield (
                f"With no audio, {best[0]} alone reached {value_text(metric, best[at].value)} {METRICS[metric].title}, "
                f"against {value_text(metric, ours.value)} with it. The system may be hearing that, and not the target."
            )
