"""What a test for one condition is judged by: the ROC curve, calibration and predictive values."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from paraboost.core.words import counted, in_words
from paraboost.evaluation.outcome import COVARIATES, VOICE
from paraboost.evaluation.scoring import TaskScores
from paraboost.report import canvas
from paraboost.report.blocks import Block
from paraboost.report.canvas import BLUE, GREY, ORANGE, Plot
from paraboost.report.score_plots import DASHED
from paraboost.report.systems import splits_using, threshold_words
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import ratio, roc_curve

PREVALENCES = (0.01, 0.05, 0.1, 0.25, 0.5)
MOST_BINS = 10
UNITS_A_BIN = 20
NOTABLE_PREVALENCE_GAP = 0.05
SQUARE, MARGINS = (2.8, 2.8), (0.6, 0.5, 0.15, 0.15)


def two_class_blocks(scores: TaskScores) -> list[Block]:
    if "auc" not in scores.of(scores.selected, scores.shown).metrics:
        return []
    predictive_values = None if scores.outcome.positive is None else _prevalence_table(scores)
    return [_explanation(scores), _roc_plot(scores), _calibration_plot(scores), predictive_values]


def _tested_prevalence(scores: TaskScores) -> float:
    return float(np.mean(scores.shown_units.truth == scores.scoring.drawn_class))


def assumed_prevalence(scores: TaskScores) -> float:
    """The share of the drawn class that the selected system's probabilities take for granted; NaN if unknown."""
    stated = [split.choices.get("prevalence") for split in scores.systems[scores.selected].splits]
    if None not in stated:
        return float(np.mean(np.array(stated)))

    def assumed(class_weight: str, counts: list[int]) -> float:
        if class_weight == "balanced":
            return 0.5
        return counts[scores.scoring.drawn_class] / sum(counts) if counts else np.nan

    shares = [
        assumed(system.settings["class_weight"], split.counts_after)
        for system in scores.ingredients(scores.selected)
        for split in system.splits
    ]
    return float(np.mean(shares)) if shares else np.nan


def _explanation(scores: TaskScores) -> str:
    outcome, scoring = scores.outcome, scores.scoring
    name, count = outcome.classes[scoring.drawn_class], int(np.sum(scores.shown_units.truth == scoring.drawn_class))
    share = f"{count:,} of {counted(len(scores.shown_units), f'{scores.shown} {scoring.unit}')}"
    tested, assumed = _tested_prevalence(scores), assumed_prevalence(scores)
    if outcome.positive is None:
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
    if outcome.operating_point:
        metric, wanted = outcome.operating_point
        text += f" The operating point was chosen without test labels, for a {metric} of {wanted:.0%}."
    if threshold := threshold_words(scores):
        text += f" The decision threshold is {threshold}."
    return text


def _prevalence_table(scores: TaskScores) -> ResultTable:
    scored = scores.of(scores.selected, scores.shown)
    sensitivity, specificity = (scored.estimate(metric).value for metric in ("sensitivity", "specificity"))
    prevalence = np.array(PREVALENCES)
    found, missed = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarmed = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    rows = np.stack([prevalence, ratio(found, found + alarmed), ratio(cleared, cleared + missed)], axis=1).tolist()
    note = "By Bayes' rule, if the measured sensitivity and specificity held exactly in another population."
    columns, title = ["prevalence %", "PPV %", "NPV %"], "Predictive values at other prevalences"
    return ResultTable("predictive_values", title, note, columns, [list(map(Score, row)) for row in rows])


def _roc_plot(scores: TaskScores) -> Plot:
    positive = scores.scoring.drawn_class
    labels = {scores.selected: "selected"}
    if COVARIATES in scores.systems:
        selected = "both" if splits_using(scores, VOICE) else "selected"
        labels = {scores.selected: selected, VOICE: "the voice", COVARIATES: in_words(scores.outcome.covariates)}
    curves = {}
    for name in (name for name in labels if name in scores.systems):
        units, area = scores.units(name, scores.shown), scores.of(name, scores.shown).estimate("auc").value
        label = f"{canvas.short(labels[name], 24)}, AUC {area:.3f}"
        curves[label] = roc_curve(units.truth == positive, units.probabilities[:, positive])
    scored = scores.of(scores.selected, scores.shown)
    across, up = (scores.scoring.recall_metrics[label] for label in (1 - positive, positive))
    point = np.array([scored.estimate(across), scored.estimate(up)])
    titles = [canvas.short(METRICS[metric].title, 32) for metric in (across, up)]
    note = f"On {scores.shown}. The dot is where the selected system decides, with its 95% intervals."
    if len(scores.outcome.splits) > 1:
        note += " Each fold has its own threshold, so the dot can lie off the pooled curve."
    return Plot("roc", "ROC curve", note, partial(_draw_roc, curves, point, titles))


def _draw_roc(curves: dict[str, tuple[np.ndarray, np.ndarray]], point: np.ndarray, titles: list[str]) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, SQUARE, MARGINS)
    axes.plot([0, 100], [0, 100], color=GREY, lw=0.8, ls=DASHED)
    for at, (false, true) in enumerate(curves.values()):
        axes.plot(100 * false, 100 * true, color=canvas.COLOURS[at], zorder=3 - at / 10)
    axes.legend(axes.lines[1:], list(curves), loc="lower right")
    (x, *across), (y, *up) = 100 * (1 - point[0]), 100 * point[1]
    axes.plot(across, [y, y], [x, x], up, color=canvas.INK, lw=0.8, zorder=4)
    axes.plot(x, y, "o", color=canvas.INK, ms=4, zorder=4)
    axes.set(xlabel=f"100 \N{MINUS SIGN} {titles[0]} %", ylabel=f"{titles[1]} %", xlim=(-2, 102), ylim=(-2, 102))
    return figure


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


def _calibration_plot(scores: TaskScores) -> Plot:
    units, tested, assumed = scores.shown_units, _tested_prevalence(scores), assumed_prevalence(scores)
    drawn = scores.scoring.drawn_class
    positive, probabilities = units.truth == drawn, units.probabilities[:, drawn]
    lines = {f"as tested, a share of {tested:.0%}": calibration(positive, probabilities)}
    if abs(assumed - tested) > NOTABLE_PREVALENCE_GAP:
        lines[f"weighted to {assumed:.0%}"] = calibration(positive, probabilities, assumed)
    note = (
        f"Selected system, {scores.shown}, in groups of about equal count. On the diagonal, a probability means what "
        "it says."
    )
    name = canvas.short(scores.outcome.classes[drawn], 24)
    return Plot("calibration", "Calibration", note, partial(_draw_calibration, lines, name))


def _draw_calibration(lines: dict[str, np.ndarray], name: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, SQUARE, MARGINS)
    axes.plot([0, 100], [0, 100], color=GREY, lw=0.8, ls=DASHED)
    for colour, (label, points) in zip((BLUE, ORANGE), lines.items(), strict=False):
        axes.plot(*(100 * points), "o-", color=colour, ms=4, lw=1, label=label)
    axes.legend(loc="upper left")
    axes.set(xlabel=f"probability of {name} %", ylabel=f"truly {name} %", xlim=(-2, 102), ylim=(-2, 102))
    return figure
