"""The figures of scores and predictions."""

import re
from functools import partial

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator

from paraboost.evaluation.intervals import Estimate
from paraboost.evaluation.metrics import ratio
from paraboost.evaluation.outcome import SELECTED, Curve
from paraboost.evaluation.scoring import TaskScores, Units
from paraboost.report import canvas, systems
from paraboost.report.canvas import BLUE, GREY, ORANGE, Plot
from paraboost.report.systems import heading

MOST_PANELS = 24
MOST_NUMBERED_CLASSES = 12  # with more, only the diagonal and the larger confusions carry numbers
MOST_POINTS = 5000
Series = dict[str, tuple[float, Estimate]]  # by label: the dev score, and the one shown


def scores_plot(scores: TaskScores) -> Plot:
    series = {name: _dev_and_shown(scores, name) for name in systems.ranked(scores)}
    note = "Lines are 95% intervals over speakers. Every choice was made on dev, so dev scores are optimistic."
    draw = partial(_draw_scores, series, scores.chance(), heading(scores.headline), scores.shown)
    return Plot("scores", "Scores", note, draw)


def _dev_and_shown(scores: TaskScores, name: str) -> tuple[float, Estimate]:
    dev, shown = (scores.of(scores.choices[name], part).estimate(scores.headline) for part in ("dev", scores.shown))
    return dev.value, shown


def _percent(series: Series) -> np.ndarray:
    """Four rows: dev, and the shown score's value, low and high."""
    return 100 * np.array([[dev, *shown] for dev, shown in series.values()]).T


def _draw_scores(series: Series, chance: float, label: str, shown: str) -> Figure:
    names, (dev, value, low, high) = [canvas.short(name, 60) for name in series], _percent(series)
    figure, (axes,) = canvas.panels(1, 1, (5, 0.24 * len(names) + 0.1), (canvas.inches(names) + 0.2, 0.5, 0.2, 0.35))
    rows = np.arange(len(names))
    axes.axhspan(-0.5, 0.5, color="#eaf3fa", lw=0)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(value, rows, "o", color=BLUE, ms=6, label=shown, zorder=3)
    if shown != "dev":
        axes.plot(dev, rows, "D", mfc="white", mec=ORANGE, mew=1.3, ms=5, label="dev")
    axes.axvline(100 * chance, color=GREY, ls=(0, (3, 2)), lw=1, label="chance")
    axes.set(xlabel=label, xlim=(np.nanmin([100 * chance, *low, *value, *dev]) - 3, 101))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0.1)
    canvas.name_rows(axes, names)
    return figure


def confusion_plots(scores: TaskScores) -> dict[str, Plot]:
    """By system, `selected` first. The number keeps apart names that differ only in what a file name cannot hold."""
    plots = {}
    for name, choice in systems.ranked(scores).items():
        stem = SELECTED if choice == scores.selected else f"{choice[0] + 1}_{re.sub(r'[^A-Za-z0-9]+', '-', name)[:80]}"
        draw = partial(_draw_confusion, scores.of(choice, scores.shown).confusion, scores.outcome.classes)
        plots[name] = Plot(
            f"confusion_{stem}", f"Confusions of {name}", f"Percent of each row, on {scores.shown}.", draw
        )
    return plots


def _draw_confusion(counts: np.ndarray, classes: list[str]) -> Figure:
    labels, shares = [canvas.short(name, 28) for name in classes], 100 * ratio(counts, counts.sum(axis=1)[:, None])
    side = float(np.clip(0.36 * len(labels), 1.7, max(4.3, 0.22 * len(labels))))
    size = canvas.FONT_SIZE
    if side > 11:  # sixty classes or more: shrink the text, and not the page
        side, size = 11, size * 11 / side
    widest = canvas.inches(labels, size)
    level = widest < 0.95 * side / len(labels)
    left, bottom = widest + 0.45, 0.55 if level else 0.72 * widest + 0.5
    figure, (axes,) = canvas.panels(1, 1, (side, side), (left, bottom, 0.12, 0.12))
    numbered = shares >= (0.5 if len(labels) <= MOST_NUMBERED_CLASSES else 10)
    texts = np.where(numbered, np.char.mod("%.0f", shares), "") if size == canvas.FONT_SIZE else None
    canvas.shade(axes, shares, Normalize(0, 100), texts)
    canvas.name_rows(axes, labels, size)
    canvas.name_columns(axes, labels, size, angle=0 if level else 45)
    axes.text(0.5, (0.1 - bottom) / side, "predicted", transform=axes.transAxes, ha="center", color=GREY)
    axes.text((0.08 - left) / side, 0.5, "true", transform=axes.transAxes, va="center", rotation=90, color=GREY)
    return figure


def curves_plot(scores: TaskScores) -> Plot | None:
    by_name = {system.name: system for system in systems.trained(scores.outcome)}
    curves = [
        (name + f", step {step + 1}" * (len(steps) > 1), systems.stop_name(by_name[name]), list(folds))
        for name in systems.ranked(scores)
        if name in by_name
        for steps in [list(zip(*(split.curves for split in by_name[name].splits), strict=False))]
        for step, folds in enumerate(steps)
    ]
    note = "The dot marks the choice, made by default on a smoothed copy of a long curve." + " Each line is a fold." * (
        len(scores.outcome.splits) > 1
    )
    note += f" The first {MOST_PANELS} of {len(curves)} are shown." * (len(curves) > MOST_PANELS)
    draw = partial(_draw_curves, curves[:MOST_PANELS], heading(scores.headline, "dev"))
    return Plot("dev_curves", "Dev curves", note, draw) if curves else None


def _draw_curves(curves: list[tuple[str, str, list[Curve]]], label: str) -> Figure:
    columns = 2 if len(curves) in (2, 4) else 3
    figure, all_axes = canvas.panels(len(curves), columns, (6.9 / columns, 1.55), (0.55, 0.5, 0.15, 0.35))
    heights = [100 * score for *_, folds in curves for curve in folds for score in curve.scores if score == score] or [
        0
    ]
    for at, (axes, (title, stop, folds)) in enumerate(zip(all_axes, curves, strict=True)):
        for curve in folds:
            percent = 100 * np.array(curve.scores)
            axes.plot(curve.stops, percent, color=BLUE, lw=1.4 if len(folds) == 1 else 0.8, alpha=len(folds) ** -0.25)
        chosen = [(curve.chosen, 100 * np.interp(curve.chosen, *_ascending(curve))) for curve in folds]
        axes.plot(*zip(*chosen, strict=True), "o", color=ORANGE, mec="white", mew=0.6, ms=6, clip_on=False)
        if stop == "C":
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter=FuncFormatter(lambda c, _: f"{c:g}"), minor_locator=NullLocator())
            axes.locator_params("x", numticks=4)
        else:
            axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=EngFormatter(sep=""))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel=stop, ylabel="" if at % columns else label, ylim=(min(heights) - 1, max(heights) + 1))
        axes.set_title(canvas.short(title, 108 // columns))
        axes.grid(axis="y")
    return figure


def _ascending(curve: Curve) -> np.ndarray:
    return np.array(sorted(zip(curve.stops, curve.scores, strict=True))).T


def top_k_plot(scores: TaskScores) -> Plot | None:
    outcome = scores.outcome
    if len(systems.values_of(outcome, "top_k")) < 2:
        return None
    families: dict[str, Series] = {}
    for system in sorted(
        systems.trained(outcome), key=lambda one: float(str(one.settings["top_k"]).replace("all", "inf"))
    ):
        series = families.setdefault(systems.varied_label(outcome, system, "top_k"), {})
        series.setdefault(str(system.settings["top_k"]), _dev_and_shown(scores, system.name))
    lines = [(label, series) for label, series in families.items() if len(series) > 1] or list(families.items())
    note = "Features are ranked inside the training data. Lines are 95% intervals over speakers."
    draw = partial(_draw_top_k, lines[:MOST_PANELS], heading(scores.headline), scores.shown)
    return Plot("top_k", "Score against the number of features kept", note, draw)


def _draw_top_k(lines: list[tuple[str, Series]], label: str, shown: str) -> Figure:
    figure, all_axes = canvas.panels(len(lines), 3, (2.3, 1.7), (0.55, 0.5, 0.15, 0.35))
    for axes, (title, series) in zip(all_axes, lines, strict=True):
        (dev, value, low, high), places = _percent(series), np.arange(len(series))
        axes.vlines(places, low, high, color=BLUE, lw=1)
        axes.plot(places, value, "o-", color=BLUE, ms=5, label=shown)
        if shown != "dev":
            axes.plot(places, dev, "D:", color=ORANGE, mfc="white", ms=4, label="dev")
        axes.set_xticks(places, list(series))
        axes.set(title=canvas.short(title, 36), xlabel="features kept", xlim=(-0.4, len(series) - 0.6))
        axes.grid(axis="y")
        axes.sharey(all_axes[0])
    all_axes[0].autoscale(axis="y")
    all_axes[0].set_ylabel(label)
    all_axes[0].legend()
    return figure


def values_plot(scores: TaskScores, units: Units) -> Plot | None:
    if units.values is None:
        return None
    step = -(-len(units.values) // MOST_POINTS)
    pairs = np.array([scores.true_values(units), units.values])[:, ::step]
    note = f"Selected system, {scores.shown}. Dashes mark the threshold, and the diagonal is a perfect prediction."
    draw = partial(_draw_values, pairs, scores.outcome.threshold or 0, canvas.short(scores.outcome.target[0], 30))
    return Plot("values", "Predicted against true values", note, draw)


def _draw_values(pairs: np.ndarray, threshold: float, target: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, (3, 3), (0.7, 0.5, 0.15, 0.2))
    ends = [np.nanmin(pairs), np.nanmax(pairs)]
    axes.plot(ends, ends, color=GREY, lw=0.8)
    for line in (axes.axhline, axes.axvline):
        line(threshold, color=GREY, lw=0.8, ls=(0, (3, 2)))
    axes.plot(*pairs, "o", color=BLUE, ms=4, mew=0, alpha=0.55)
    axes.set(xlabel=f"true {target}", ylabel=f"predicted {target}")
    return figure
