"""What each property of the recordings scores without the voice, and whether that could explain a task's result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paraboost.audio.properties import PROPERTIES, RECORDING_PROPERTIES
from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import in_words
from paraboost.evaluation.blocks import ResultTable, Section, as_score, csv_numbers, heading, value_text
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate
from paraboost.tasks.kind import Evidence, require
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Question
from paraboost.tasks.task import Task

TOGETHER = "set of properties"
EXPLAINING_SHARE = 0.7  # of the voice's lead over chance
_EXPLAINING_SHARE_TOGETHER = 0.8  # between them, the properties hold a good deal of the voice
_WIDENING = 1.4  # of a property's 95% interval: with ten tries, one would often beat chance by luck
_KILOHERTZ = range(3, 8)
_BANDWIDTH_GAP_DB = 20  # more than voices or microphones differ by
_CUTS = 15
_PENALTY = 8.0  # in clips: a step that parts fewer than this from the rest is mostly ignored
_MOST_TRAINING_CLIPS = 5000
_COLUMNS = {name: list(map(PROPERTIES.index, columns)) for name, columns in RECORDING_PROPERTIES.items()}
_COLUMNS[TOGETHER] = [column for columns in _COLUMNS.values() for column in columns]


class Shortcut(NamedTuple):
    property: str
    metric: str
    value: float
    low: float
    high: float
    flagged: bool


@dataclass(frozen=True)
class Probe:
    """A model of a task from one property of the recordings, or from all together. Model files keep these."""

    cuts: list[list[float]]  # for each of the property's columns
    centre: list[float]  # for each cut
    slopes: list[list[float]]  # (cuts, outputs)
    mean: list[float]  # for each output

    def outputs(self, steps: np.ndarray) -> np.ndarray:
        slopes = np.reshape(self.slopes, (len(self.centre), len(self.mean)))
        # Rounded, or its last digits would break a tie between classes differently in each split.
        return ((steps - np.array(self.centre)) @ slopes + self.mean).round(9)


def fit_probes(task: Task, properties: np.ndarray, learnt: list[int]) -> dict[str, Probe]:
    """From these clips alone, to audit a test on other corpora with."""
    ridge, probes = _Ridge(task), {}
    for name in _COLUMNS:
        cuts = _cuts_of(name, properties[learnt])
        probes[name] = ridge.fit(cuts, _steps(name, cuts, properties), np.array(learnt))
    return probes


def check_probes(probes: Mapping[str, Probe], question: Question) -> None:
    """Raise ValueError unless these could have come from `fit_probes`."""
    require(not probes or probes.keys() == _COLUMNS.keys(), "probes")
    outputs = 1 if METRICS[question.metric].is_error else len(question.classes)
    for name, probe in probes.items():
        require(len(probe.cuts) == len(_COLUMNS[name]), "probes")
        require(sum(map(len, probe.cuts)) == len(probe.centre) == len(probe.slopes), "probes")
        require(all(len(row) == outputs for row in (*probe.slopes, probe.mean)), "probes")


def audit(scores: Scores, properties: np.ndarray, probes: Mapping[str, Probe] | None = None) -> list[Shortcut]:
    """Learn the task from each property of the recordings alone, on the task's own units.

    A property is flagged if it is clearly better than chance, and gains at least 70% as much on chance as the
    voice does. Beating chance is not enough: anger is louder than sadness, and shorter.

    Parameters
    ----------
    scores : the task's scores
    properties : (clips, len(PROPERTIES)) for `scores.clips`; NaN for a clip without audio
    probes : what was learnt from the training set, where `scores` has none. An old model file lacks them, and then the
        test's speakers take turns.

    Returns
    -------
    A row for each of `RECORDING_PROPERTIES`, and one for all together. None without audio or a score.
    """
    ours = scores.units(scores.voice, scores.shown)
    if not np.isfinite(properties).any() or not len(ours):
        return []
    chance, sign = scores.kind.chance(ours), METRICS[scores.headline].sign
    lead = sign * (scores.kind.score(ours) - chance)
    if np.isnan(lead):
        return []
    # What `prepare` removed may well follow the labels. With the system at chance there is nothing to explain.
    has_result = scores.evidence(ours) > Evidence.UNCLEAR
    ridge = _Ridge(scores.task)

    def answered_from(name: str) -> Predictions:
        if probes and not scores.has_training:
            outputs = probes[name].outputs(_steps(name, probes[name].cuts, properties))
            return scores.without_voice(lambda learnt, tested: outputs[tested])
        cuts = _cuts_of(name, properties)
        steps = _steps(name, cuts, properties)
        return scores.without_voice(lambda learnt, tested: ridge.fit(cuts, steps, learnt).outputs(steps[tested]))

    def judged(name: str, share: float, may_flag: bool) -> Shortcut:
        units = answered_from(name)
        estimate = scores.estimate(units)
        reach = max(sign * (estimate.value - bound) for bound in (estimate.low, estimate.high))
        explains = sign * (estimate.value - chance) >= max(share * lead, _WIDENING * reach)
        flagged = may_flag and explains and scores.evidence(units) > Evidence.UNCLEAR
        return Shortcut(name, scores.headline, *estimate, bool(flagged))

    alone = [judged(name, EXPLAINING_SHARE, has_result) for name in RECORDING_PROPERTIES]
    # Where each class has another artefact, no one property tells them all apart.
    unexplained = has_result and not any(shortcut.flagged for shortcut in alone)
    return [*alone, judged(TOGETHER, _EXPLAINING_SHARE_TOGETHER, unexplained)]


def bandwidths(corpora: Sequence[str], properties: np.ndarray) -> dict[str, list[float]]:
    """By corpus, how far its median clip's spectrum has fallen at each kilohertz. `corpora` gives each clip's."""
    falls = properties[:, [PROPERTIES.index(f"fall_at_{kilohertz}k") for kilohertz in _KILOHERTZ]].cumsum(axis=1)
    measured = np.isfinite(falls).all(axis=1)
    owners = np.array(corpora)[measured]
    return {str(name): np.median(falls[measured][owners == name], axis=0).tolist() for name in dict.fromkeys(owners)}


def bandwidth_notes(by_corpus: Mapping[str, list[float]]) -> list[str]:
    """A note if these `bandwidths` differ, whatever the corpora's rates."""
    names = list(by_corpus)
    for kilohertz, falls in zip(_KILOHERTZ, np.transpose(list(by_corpus.values())), strict=False):
        if np.ptp(falls) >= _BANDWIDTH_GAP_DB:
            return [
                f"The corpora differ in bandwidth: above {kilohertz} kHz, {names[falls.argmax()]} is "
                f"{np.ptp(falls):.0f} dB weaker than {names[falls.argmin()]}. A model can tell them apart by "
                "that, and may not carry over from one to the other."
            ]
    return []


def _cuts(values: np.ndarray) -> np.ndarray:
    """A weighted sum of whether a value lies above each of these can take any shape."""
    known = np.sort(values[np.isfinite(values)])
    different = np.unique(known)
    if len(different) <= _CUTS:
        return different[:-1]
    # Besides the quantiles, the widest gap, which is where one group of recordings parts from the others.
    inner = known[len(known) // 100 : len(known) - len(known) // 100]
    return np.unique([*np.quantile(known, np.arange(1, _CUTS) / _CUTS), inner[np.diff(inner).argmax()]])


def _cuts_of(name: str, properties: np.ndarray) -> list[list[float]]:
    return [_cuts(properties[:, column]).tolist() for column in _COLUMNS[name]]


def _steps(name: str, cuts: list[list[float]], properties: np.ndarray) -> np.ndarray:
    """(clips, cuts): whether each of a property's columns lies above each of its cuts."""
    return np.hstack(
        [properties[:, [column]] > np.array(its_cuts) for column, its_cuts in zip(_COLUMNS[name], cuts, strict=True)]
    )


class _Ridge:
    """A task's targets, to be learnt by ridge regression from other inputs than the voice."""

    def __init__(self, task: Task) -> None:
        self.seed = task.settings.seed
        # With a threshold, the sides may be what the headline scores.
        self.by_value = METRICS[task.settings.question.metric].is_error
        if self.by_value:
            self.targets = np.array([[clip.value] for clip in task.clips], np.float64)
            self.amounts = np.isfinite(self.targets).astype(float)
        else:
            self.amounts = task.kind.class_amounts(task.clips)
            self.targets = self.amounts / np.maximum(self.amounts.sum(axis=1, keepdims=True), 1e-12)

    def fit(self, cuts: list[list[float]], steps: np.ndarray, trained: np.ndarray) -> Probe:
        trained = trained[self.amounts[trained].any(axis=1)]
        if not len(trained):  # the few labelled clips of a test may all be in one fold
            width, zeros = steps.shape[1], [0.0] * self.targets.shape[1]
            return Probe(cuts, centre=[0.0] * width, slopes=[zeros] * width, mean=zeros)
        if len(trained) > _MOST_TRAINING_CLIPS:
            trained = np.random.default_rng(self.seed).choice(trained, _MOST_TRAINING_CLIPS, replace=False)
        amounts = self.amounts[trained]
        balanced = amounts / np.maximum(amounts.sum(axis=0), 1e-12)  # every class weighs the same
        weights = balanced.sum(axis=1)
        targets = self.targets[trained] if self.by_value else balanced / weights[:, None]
        weights *= len(weights) / weights.sum()
        centre, mean = (np.average(rows, 0, weights) for rows in (steps[trained], targets))
        inputs = steps[trained] - centre
        gram = (inputs.T * weights) @ inputs + _PENALTY * np.eye(len(centre))
        slopes = np.linalg.solve(gram, (inputs.T * weights) @ (targets - mean))
        return Probe(cuts, centre.tolist(), slopes.tolist(), mean.tolist())


def _estimate(shortcut: Shortcut) -> Estimate:
    return Estimate(shortcut.value, shortcut.low, shortcut.high)


def write_shortcuts(shortcuts: Sequence[Shortcut], path: Path) -> None:
    rows = (
        [one.property, one.metric, *csv_numbers(one.metric, _estimate(one)), bool(one.flagged)] for one in shortcuts
    )
    write_csv(path, ["property", "metric", "value", "low", "high", "flagged"], rows)


def shortcuts_section(scores: Scores, shortcuts: Sequence[Shortcut]) -> Section | None:
    if not shortcuts:
        return None
    metric = scores.headline
    ours = as_score(metric, scores.of(scores.voice, metric))
    rows = [[f"the audio ({scores.voice})", ours, None]]
    rows += [[one.property, as_score(one.metric, _estimate(one)), "yes" if one.flagged else "no"] for one in shortcuts]
    note = (
        "What each property of the recording scores without the voice. Beating chance is no fault, since how people "
        "speak changes a recording's level and length too. A property is flagged when it could explain the result."
    )
    columns, bars = ["predicted from", heading(metric), "flagged"], None if METRICS[metric].is_error else 1
    table = ResultTable("shortcuts", "Scores without the voice", note, columns, rows, bars=bars, marked=0)
    flagged = [one.property for one in shortcuts if one.flagged]
    gist = f"Flagged: {in_words(flagged)}." if flagged else "No property of the recording was flagged."
    return Section("Shortcuts", gist, [table])


def shortcut_words(shortcuts: Sequence[Shortcut]) -> str:
    """What the flagged properties score, the strongest first; empty if there is none."""
    flagged = sorted((one for one in shortcuts if one.flagged), key=lambda one: -METRICS[one.metric].sign * one.value)
    if not flagged:
        return ""
    first, *others = flagged
    also = f" (also flagged: {in_words([one.property for one in others])})" if others else ""
    return (
        f"The recording's {first.property} alone scores {value_text(first.metric, first.value)}, without the "
        f"voice{also}. The result may come from how the clips were recorded."
    )
