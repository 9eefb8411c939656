"""What each property of the recordings scores without the voice, and whether that could explain a task's result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paraboost.audio.properties import PROPERTIES, RECORDING_PROPERTIES
from paraboost.evaluation.interface import Standing
from paraboost.evaluation.outcome import Predictions
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import Units
from paraboost.stats.catalogue import METRICS

TOGETHER = "set of properties"
EXPLAINING_SHARE = 0.7  # of the voice's lead over chance
_EXPLAINING_SHARE_TOGETHER = 0.8  # between them, the properties hold a good deal of the voice
_WIDENING = 1.4  # of a property's 95% interval: with ten tries, one would often beat chance by luck
_KILOHERTZ = range(3, 8)
_BANDWIDTH_GAP_DB = 20  # more than voices or microphones differ by
_CUTS = 15
_PENALTY = 8.0  # in clips: a step that parts fewer than this from the rest is mostly ignored
_MOST_TRAINING_CLIPS = 5000


class Shortcut(NamedTuple):
    property: str
    metric: str
    value: float
    low: float
    high: float
    flagged: bool


def audit(scores: TaskScores, properties: np.ndarray) -> list[Shortcut]:
    """Learn the task from each property of the recordings alone, on the task's own splits and units.

    A property is flagged if it is clearly better than chance, and gains at least 70% as much on chance as the
    voice does. Beating chance is not enough: anger is louder than sadness, and shorter.

    Parameters
    ----------
    scores : the task's scores
    properties : (clips, len(PROPERTIES)) for `scores.outcome.clips`; NaN for a clip without audio

    Returns
    -------
    A row for each of `RECORDING_PROPERTIES`, and one for all together. None without audio, a training set or a score.
    """
    scoring, ours = scores.scoring, scores.units(scores.voice, scores.shown)
    if not scores.trained_here or not np.isfinite(properties).any() or not len(ours):
        return []
    chance, sign = scoring.chance(ours), METRICS[scores.headline].sign
    lead = sign * (scoring.score(ours) - chance)
    if np.isnan(lead):
        return []
    # What `prepare` removed may well follow the labels. With the system at chance there is nothing to explain.
    has_result = scoring.standing(ours) > Standing.UNCLEAR
    task = _Task(scores)

    def judged(name: str, inputs: np.ndarray, share: float, may_flag: bool) -> Shortcut:
        units = task.answers_from(inputs)
        estimate = scoring.estimate(units)
        reach = max(sign * (estimate.value - bound) for bound in (estimate.low, estimate.high))
        explains = sign * (estimate.value - chance) >= max(share * lead, _WIDENING * reach)
        flagged = may_flag and explains and scoring.standing(units) > Standing.UNCLEAR
        return Shortcut(name, scores.headline, *estimate, bool(flagged))

    steps = {
        name: np.hstack([_steps(properties[:, PROPERTIES.index(column)]) for column in columns])
        for name, columns in RECORDING_PROPERTIES.items()
    }
    alone = [judged(name, inputs, EXPLAINING_SHARE, has_result) for name, inputs in steps.items()]
    # Where each class has another artefact, no one property tells them all apart.
    unexplained = has_result and not any(shortcut.flagged for shortcut in alone)
    return [*alone, judged(TOGETHER, np.hstack(list(steps.values())), _EXPLAINING_SHARE_TOGETHER, unexplained)]


def bandwidth_notes(corpora: Sequence[str], properties: np.ndarray) -> list[str]:
    """A note if the corpora differ in bandwidth, whatever their rates. `corpora` gives each clip's."""
    falls = properties[:, [PROPERTIES.index(f"fall_at_{kilohertz}k") for kilohertz in _KILOHERTZ]].cumsum(axis=1)
    measured = np.isfinite(falls).all(axis=1)
    owners = np.array(corpora)[measured]
    names = list(dict.fromkeys(owners))
    medians = np.array([np.median(falls[measured][owners == name], axis=0) for name in names])
    for kilohertz, by_corpus in zip(_KILOHERTZ, medians.T, strict=False):
        if np.ptp(by_corpus) >= _BANDWIDTH_GAP_DB:
            return [
                f"The corpora differ in bandwidth: above {kilohertz} kHz, {names[by_corpus.argmax()]} is "
                f"{np.ptp(by_corpus):.0f} dB weaker than {names[by_corpus.argmin()]}. A model can tell them apart by "
                "that, and may not carry over from one to the other."
            ]
    return []


def _steps(values: np.ndarray) -> np.ndarray:
    """(clips, cuts): whether a value lies above each cut. A weighted sum of these can take any shape."""
    known = np.sort(values[np.isfinite(values)])
    distinct = np.unique(known)
    if len(distinct) <= _CUTS:
        return values[:, None] > distinct[:-1]
    # Besides the quantiles, the widest gap, which is where one group of recordings parts from the others.
    inner = known[len(known) // 100 : len(known) - len(known) // 100]
    cuts = [*np.quantile(known, np.arange(1, _CUTS) / _CUTS), inner[np.diff(inner).argmax()]]
    return values[:, None] > np.unique(cuts)


class _Task:
    """A task's targets and units, to be learnt by ridge regression from other inputs than the voice."""

    def __init__(self, scores: TaskScores) -> None:
        self.outcome, self.shown = scores.outcome, scores.shown
        self.sets = scores.sets(scores.selected, scores.shown)
        clips = self.outcome.clips
        # With a threshold, the sides are what the headline scores.
        self.by_value = METRICS[scores.headline].is_error
        if self.by_value:
            self.targets = np.array([[np.nan if clip.value is None else clip.value] for clip in clips])
            self.amounts = np.isfinite(self.targets).astype(float)
        else:
            self.amounts = scores.scoring.class_amounts()
            self.targets = self.amounts / np.maximum(self.amounts.sum(axis=1, keepdims=True), 1e-12)
        self.owners = np.arange(len(clips))
        if self.outcome.unit == "speaker":
            self.owners = scores.scoring.speakers
        elif not scores.scoring.by_frame:
            wholes = [(clip.corpus, clip.whole or at) for at, clip in enumerate(clips)]
            firsts: dict[object, int] = {}
            self.owners = np.array([firsts.setdefault(whole, at) for at, whole in enumerate(wholes)])

    def answers_from(self, steps: np.ndarray) -> Units:
        answered = []
        for split, ours in zip(self.outcome.splits, self.sets, strict=True):
            tested = np.array(getattr(split, self.shown), np.int64)
            trained = np.array([*split.train, *split.dev] if self.shown == "test" else split.train, np.int64)
            outputs = self._outputs(steps, trained, tested)
            # Clips that share a decision are pooled, as they are for the voice.
            sums = np.zeros((self.owners.max() + 1, outputs.shape[1]))
            np.add.at(sums, self.owners[tested], outputs)
            counts = np.bincount(self.owners[tested], minlength=len(sums)).clip(1)
            answered.append(self._in_place_of(ours, (sums / counts[:, None])[self.owners[ours.clips]]))
        return Units.of(answered)

    def _outputs(self, steps: np.ndarray, trained: np.ndarray, tested: np.ndarray) -> np.ndarray:
        trained = trained[self.amounts[trained].any(axis=1)]
        if len(trained) > _MOST_TRAINING_CLIPS:
            trained = np.random.default_rng(self.outcome.seed).choice(trained, _MOST_TRAINING_CLIPS, replace=False)
        if not len(trained):
            return np.zeros((len(tested), self.targets.shape[1]))
        amounts = self.amounts[trained]
        balanced = amounts / np.maximum(amounts.sum(axis=0), 1e-12)  # every class weighs the same
        weights = balanced.sum(axis=1)
        targets = self.targets[trained] if self.by_value else balanced / weights[:, None]
        weights *= len(weights) / weights.sum()
        centre, mean = (np.average(rows, 0, weights) for rows in (steps[trained], targets))
        inputs = steps[trained] - centre
        gram = (inputs.T * weights) @ inputs + _PENALTY * np.eye(len(centre))
        slopes = np.linalg.solve(gram, (inputs.T * weights) @ (targets - mean))
        # Rounded, or its last digits would break a tie between classes differently in each split.
        return ((steps[tested] - centre) @ slopes + mean).round(9)

    def _in_place_of(self, ours: Predictions, outputs: np.ndarray) -> Predictions:
        if self.by_value:
            return replace(ours, values=outputs[:, 0])
        return replace(ours, predicted=outputs.argmax(axis=1), probabilities=outputs, raw=None, events=None)
