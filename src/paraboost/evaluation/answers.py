"""The section on the selected system's answers, in the views that its kind of task asks for."""

import re
from collections.abc import Callable
from statistics import fmean

import numpy as np

from paraboost.core.types import Event
from paraboost.core.words import counted, in_words, short
from paraboost.evaluation.blocks import (
    Block,
    Folded,
    Plot,
    ResultTable,
    Row,
    Score,
    Section,
    Strip,
    as_score,
    estimate_text,
    heading,
    value_text,
)
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.systems import ranked, splits_using, threshold_words
from paraboost.stats.catalogue import METRICS, in_order
from paraboost.stats.metrics import ratio, roc_curve
from paraboost.training.settings import COVARIATES, SELECTED, VOICE, System

SHOWN_ROWS = 60
PREVALENCES = (0.01, 0.05, 0.1, 0.25, 0.5)
MOST_BINS = 10
UNITS_A_BIN = 20
NOTABLE_PREVALENCE_GAP = 0.05
MOST_POINTS = 5000
CLIPS = 8
LONGEST_SECONDS = 30


def confusion_blocks(scores: Scores) -> list[Block]:
    """Figures are slow to draw, so the other systems get theirs only where one of them is chosen as the best."""
    classes = scores.classes
    counts = {name: scores.units(name, scores.shown).confusion(len(classes)) for name in ranked(scores)}

    def plot(stem: str, title: str, name: str) -> Plot:
        note = f"Percent of each row, on {scores.shown}."
        return Plot(
            f"confusion_{stem}",
            f"Confusions of {title}",
            note,
            "confusion",
            {"counts": counts[name], "classes": classes},
        )

    # The number keeps apart names that differ only in what a file name cannot hold.
    others = [
        plot(f"{scores.names.index(name)}_{re.sub(r'[^A-Za-z0-9]+', '-', name)[:80]}", name, name)
        for name in counts
        if scores.study.select == "best" and name not in (SELECTED, scores.twin)
    ]
    return [
        plot("selected", "the selected system", SELECTED),
        _recall_table(scores, counts[SELECTED]),
        Folded("Confusions of every system", [_counts_table(scores, counts), *others]),
    ]


def _counts_table(scores: Scores, counts: dict[str, np.ndarray]) -> ResultTable:
    classes = scores.classes
    rows = [
        [name, truth, *row]
        for name, confusion in counts.items()
        for truth, row in zip(classes, confusion.tolist(), strict=True)
    ]
    note = f"Counts of {scores.shown} {scores.unit}s, with a column for each answer."
    columns = ["system", "true class", *(f"as {name}" for name in classes)]
    return ResultTable("confusions", "Confusions as counts", note, columns, rows, shown_rows=SHOWN_ROWS)


def _recall_table(scores: Scores, confusion: np.ndarray) -> ResultTable:
    units, classes = scores.shown_units, scores.classes
    recalls = scores.bootstrap(units).recalls(units.truth, units.truth == units.predicted)
    precisions = ratio(np.diag(confusion), confusion.sum(axis=0))
    mistakes = confusion - np.diag(np.diag(confusion))
    rows = [
        [
            name,
            int(confusion[at].sum()),
            Score(*recalls[at].estimate()) if at in recalls else Score(np.nan),
            Score(float(precisions[at])),
            classes[mistakes[at].argmax()] if mistakes[at].any() else None,
        ]
        for at, name in enumerate(classes)
    ]
    columns = ["class", f"{scores.unit}s", "recall %", "precision %", "most often taken for"]
    return ResultTable("recall", "Recall by class", f"Selected system, {scores.shown}.", columns, rows, bars=2)


def two_class_blocks(scores: Scores) -> list[Block]:
    if "auc" not in scores.metrics(SELECTED):
        return []
    predictive_values = None if scores.question.positive is None else _prevalence_table(scores)
    return [_explanation(scores), _roc_plot(scores), _calibration_plot(scores), predictive_values]


def _tested_prevalence(scores: Scores) -> float:
    return float(np.mean(scores.shown_units.truth == scores.kind.drawn_class))


def assumed_prevalence(scores: Scores) -> float:
    """The share of the drawn class that the selected system's probabilities take for granted; NaN if unknown."""

    def assumed(system: System) -> float:
        if system.class_weight == "balanced":
            return 0.5
        drawn = [vote.counts_after for vote in scores.selection.votes.get(system.name, [])]
        return fmean(counts[scores.kind.drawn_class] / sum(counts) for counts in drawn) if drawn else np.nan

    return fmean(map(assumed, scores.members(SELECTED)))


def _explanation(scores: Scores) -> str:
    name, count = (
        scores.classes[scores.kind.drawn_class],
        int(np.sum(scores.shown_units.truth == scores.kind.drawn_class)),
    )
    share = f"{count:,} of {counted(len(scores.shown_units), f'{scores.shown} {scores.unit}')}"
    tested, assumed = _tested_prevalence(scores), assumed_prevalence(scores)
    if scores.question.positive is None:
        text = f"{share} ({tested:.0%}) are {name}, and the Brier score holds for that share only."
        if not np.isnan(assumed):
            text += f" The probabilities assume a share of {assumed:.0%}, and overstate a class where it is rarer."
        return f"{text} For sensitivity, specificity and predictive values, name the class to detect as `positive`."
    text = (
        f"The positive class is {name}: {share}, a prevalence of {tested:.0%}. PPV, NPV and the Brier score hold at "
        "that prevalence only."
    )
    if not np.isnan(assumed):
        text += (
            f" The probabilities assume a prevalence of {assumed:.0%}. Where the class is rarer than that, they "
            "overstate the risk."
        )
    if scores.study.operating_point:
        metric, wanted = scores.study.operating_point
        text += f" The operating point was chosen without test labels, for a {metric} of {wanted:.0%}."
    if threshold := threshold_words(scores):
        text += f" The decision threshold is {threshold}."
    return text


def _prevalence_table(scores: Scores) -> ResultTable:
    sensitivity, specificity = (scores.of(SELECTED, metric).value for metric in ("sensitivity", "specificity"))
    prevalence = np.array(PREVALENCES)
    found, missed = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarmed = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    rows = np.stack([prevalence, ratio(found, found + alarmed), ratio(cleared, cleared + missed)], axis=1).tolist()
    note = "By Bayes' rule, if the measured sensitivity and specificity held exactly in another population."
    columns, title = ["prevalence %", "PPV %", "NPV %"], "Predictive values at other prevalences"
    return ResultTable("predictive_values", title, note, columns, [list(map(Score, row)) for row in rows])


def _roc_plot(scores: Scores) -> Plot:
    positive = scores.kind.drawn_class
    labels = {SELECTED: "selected"}
    if COVARIATES in scores.names:
        selected = "both" if splits_using(scores, VOICE) else "selected"
        labels = {SELECTED: selected, VOICE: "the voice", COVARIATES: in_words(scores.covariates)}
    curves = {}
    for name in labels:
        units, area = scores.units(name, scores.shown), scores.of(name, "auc").value
        label = f"{short(labels[name], 24)}, AUC {area:.3f}"
        curves[label] = roc_curve(units.truth == positive, units.probabilities[:, positive])
    across, up = (scores.kind.recall_metrics[label] for label in (1 - positive, positive))
    point = np.array([scores.of(SELECTED, across), scores.of(SELECTED, up)])
    titles = [short(METRICS[metric].title, 32) for metric in (across, up)]
    note = f"On {scores.shown}. The dot is where the selected system decides, with its 95% intervals."
    if len(scores.splits) > 1:
        note += " Each fold has its confusion threshold, so the dot can lie off the pooled curve."
    return Plot("roc", "ROC curve", note, "roc", {"curves": curves, "point": point, "titles": titles})


def calibration(positive: np.ndarray, probabilities: np.ndarray, prevalence: float | None = None) -> np.ndarray:
    """Two rows: the mean probability and the share of positives, in bins of about equal count.

    With a prevalence, the classes are weighted as in a population that has it.
    """
    weights = np.ones(len(positive))
    if prevalence is not None:
        weights = np.where(positive, prevalence / positive.mean(), (1 - prevalence) / (1 - positive.mean()))
    count = int(np.clip(len(positive) // UNITS_A_BIN, 3, MOST_BINS))
    bins = np.searchsorted(np.quantile(probabilities, np.arange(1, count) / count), probabilities)
    sums = np.array([np.bincount(bins, weights * column) for column in (probabilities, positive, 1)])
    return sums[:2, sums[2] > 0] / sums[2, sums[2] > 0]


def _calibration_plot(scores: Scores) -> Plot:
    units, tested, assumed = scores.shown_units, _tested_prevalence(scores), assumed_prevalence(scores)
    drawn = scores.kind.drawn_class
    positive, probabilities = units.truth == drawn, units.probabilities[:, drawn]
    lines = {f"as tested, a share of {tested:.0%}": calibration(positive, probabilities)}
    if abs(assumed - tested) > NOTABLE_PREVALENCE_GAP:
        lines[f"weighted to {assumed:.0%}"] = calibration(positive, probabilities, assumed)
    note = (
        f"Selected system, {scores.shown}, in groups of about equal count. On the diagonal, a probability means what "
        "it says."
    )
    name = short(scores.classes[drawn], 24)
    return Plot("calibration", "Calibration", note, "calibration", {"lines": lines, "name": name})


def value_blocks(scores: Scores) -> list[Block]:
    units, threshold = scores.shown_units, scores.question.threshold
    step = -(-len(units) // MOST_POINTS)
    pairs = np.array([units.true_values, units.values])[:, ::step]
    note = f"Selected system, a point for each {scores.shown} {scores.unit}. The diagonal is a perfect prediction."
    if threshold is not None:
        note += " Dashes mark the threshold."
    numbers = {"pairs": pairs, "threshold": threshold, "target": short(scores.study.target[0], 30)}
    return [_intervals(scores), Plot("values", "Predicted against true values", note, "values", numbers)]


def _intervals(scores: Scores) -> str | None:
    bounds = scores.shown_units.bounds
    covered = scores.of(SELECTED, "coverage")
    if bounds is None or np.isnan(covered.value):
        return None
    return (
        f"Each prediction has a 90% interval, on average {value_text('mae', float(np.nanmean(np.diff(bounds))))} wide. "
        f"These held {estimate_text('coverage', covered)} of the true {scores.shown} values."
    )


def timeline_plot(scores: Scores) -> Plot | None:
    clips = scores.clips
    found = scores.kind.found_events(scores.shown_units) or {}
    eventful = [at for at in sorted(found) if clips[at].events]
    if not eventful:
        return None
    places = np.linspace(0, len(eventful) - 1, min(CLIPS, len(eventful))).round().astype(int)
    strips = []
    for number, at in enumerate((eventful[place] for place in places), 1):
        clip = clips[at]
        name = clip.name if scores.study.name_speakers else f"example {number}"
        strips.append(_window(Strip(name, clip.seconds, clip.events or [], found[at]), clip.start))
    note = f"Selected system, on {scores.shown} clips taken evenly from those with events, whatever their score."
    return Plot(
        "timeline", "Truth against prediction", note, "timeline", {"strips": strips, "classes": scores.classes[1:]}
    )


def _window(strip: Strip, clip_start: float | None) -> Strip:
    """The part of a long clip that starts just before its first event."""
    start = max(0, min(strip.truth[0].start - 2, strip.seconds - LONGEST_SECONDS))
    seconds = min(strip.seconds, LONGEST_SECONDS)

    def inside(events: list[Event]) -> list[Event]:
        cut = (Event(max(0, one.start - start), min(seconds, one.end - start), one.label) for one in events)
        return [event for event in cut if event.end > event.start]

    origin = start + (clip_start or 0)
    name = short(strip.name, 70) + (f", from {origin:.1f} s" if origin else "")
    return Strip(name, seconds, inside(strip.truth), inside(strip.predicted))


# By the names in `Kind.views`: what each shows, in words and in blocks.
VIEWS: dict[str, tuple[str, Callable[[Scores], list[Block]]]] = {
    "two_classes": ("the ROC curve, calibration", two_class_blocks),
    "values": ("predicted against true values", value_blocks),
    "timeline": ("true and predicted events", lambda scores: [timeline_plot(scores)]),
    "confusion": ("confusions", confusion_blocks),
}


def answers_section(scores: Scores) -> Section | None:
    if not len(scores.shown_units):
        return None
    views = [VIEWS[name] for name in scores.kind.views]
    blocks = [block for _, view in views for block in view(scores)]
    gist = f"Every metric, {', '.join(words for words, _ in views)}."
    return Section("Right and wrong", gist, [_metrics_table(scores), *blocks])


def _metrics_table(scores: Scores) -> ResultTable:
    rows: list[Row] = [
        [heading(name), as_score(name, scores.of(SELECTED, name)), METRICS[name].words]
        for name in in_order(scores.metrics(SELECTED))
    ]
    note = f"Selected system, on {scores.shown} {scores.unit}s."
    return ResultTable("metrics", "Every metric", note, ["metric", "value", "meaning"], rows)
