"""The figures of the systems' scores, and of the curves that dev chose from."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator

from paraboost.evaluation.outcome import Curve
from paraboost.evaluation.scoring import TaskScores
from paraboost.learners.table import learner
from paraboost.report import canvas, systems
from paraboost.report.canvas import BLUE, GREY, ORANGE, Plot
from paraboost.report.systems import heading
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate

MOST_PANELS = 24
MOST_FOLDS = 30
DASHED = (0, (3, 2))
Series = dict[str, tuple[float, Estimate]]  # by label: the dev score, and the one shown


class Panel(NamedTuple):
    title: str
    stop: str
    counts_stops: bool
    folds: list[Curve]


def scores_plot(scores: TaskScores) -> Plot:
    series = {name: _dev_and_shown(scores, name) for name in systems.ranked(scores)}
    note = "Lines are 95% intervals over speakers. Every choice was made on dev, so dev scores are optimistic."
    guess = scores.scoring.guessing, scores.scoring.chance(scores.shown_units)
    return Plot("scores", "Scores", note, partial(_draw_scores, series, guess, scores.headline, scores.shown))


def _dev_and_shown(scores: TaskScores, name: str) -> tuple[float, Estimate]:
    dev, shown = (scores.of(name, part).estimate(scores.headline) for part in ("dev", scores.shown))
    return dev.value, shown


def _scaled(series: Series, metric: str) -> np.ndarray:
    """Four rows: dev, and the shown score's value, low and high."""
    return METRICS[metric].scale * np.array([[dev, *shown] for dev, shown in series.values()]).T


def _draw_scores(series: Series, guess: tuple[str, float], metric: str, shown: str) -> Figure:
    names, (dev, value, low, high) = [canvas.short(name, 60) for name in series], _scaled(series, metric)
    figure, (axes,) = canvas.panels(1, 1, (5, 0.24 * len(names) + 0.1), (canvas.inches(names) + 0.2, 0.5, 0.2, 0.35))
    rows = np.arange(len(names))
    axes.axhspan(-0.5, 0.5, color="#eaf3fa", lw=0)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(value, rows, "o", color=BLUE, ms=6, label=shown, zorder=3)
    if shown != "dev":
        axes.plot(dev, rows, "D", mfc="white", mec=ORANGE, mew=1.3, ms=5, label="dev")
    axes.axvline(METRICS[metric].scale * guess[1], color=GREY, ls=DASHED, lw=1, label=guess[0])
    if METRICS[metric].is_error:
        axes.set(xlabel=f"{heading(metric)} (lower is better)", xlim=(0, 1.05 * axes.get_xlim()[1]))
    else:
        axes.set(xlabel=heading(metric), xlim=(np.nanmin([100, 100 * guess[1], *low, *value, *dev]) - 3, 101))
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0.1)
    canvas.name_rows(axes, names)
    return figure


def curves_plot(scores: TaskScores) -> Plot | None:
    panels = []
    for system in map(scores.systems.__getitem__, systems.ranked(scores)):
        steps = list(zip(*(split.curves for split in system.splits), strict=False))
        for step, folds in enumerate(steps, 1):
            kind = learner(system.settings["learner"])
            if kind.stop:
                title = f"{system.name}, step {step}" if len(steps) > 1 else system.name
                panels.append(Panel(title, kind.stop, kind.counts_stops, list(folds[:MOST_FOLDS])))
    note = "The dot marks the choice, made by default on a smoothed copy of a long curve."
    if len(scores.outcome.splits) > 1:
        note += " Each line is a fold."
    if len(scores.outcome.splits) > MOST_FOLDS:
        note += f" The first {MOST_FOLDS} folds are drawn."
    if len(panels) > MOST_PANELS:
        note += f" The first {MOST_PANELS} of {len(panels)} are shown."
    draw = partial(_draw_curves, panels[:MOST_PANELS], scores.headline)
    return Plot("dev_curves", "Dev curves", note, draw) if panels else None


def _draw_curves(panels: list[Panel], metric: str) -> Figure:
    columns = 2 if len(panels) in (2, 4) else 3
    figure, all_axes = canvas.panels(len(panels), columns, (6.9 / columns, 1.55), (0.6, 0.5, 0.15, 0.35))
    scale = METRICS[metric].scale * METRICS[metric].sign  # curves hold an error negated
    heights = [scale * score for panel in panels for curve in panel.folds for score in curve.scores]
    heights = [height for height in heights if np.isfinite(height)] or [0]
    margin = 0.04 * (np.ptp(heights) or abs(heights[0]) or 1)
    for at, (axes, (title, stop, counts_stops, folds)) in enumerate(zip(all_axes, panels, strict=True)):
        lines = [np.column_stack([curve.stops, scale * np.array(curve.scores)]) for curve in folds]
        width = 1.4 if len(folds) == 1 else 0.8
        axes.add_collection(LineCollection(lines, color=BLUE, lw=width, alpha=len(folds) ** -0.25))
        chosen = [(curve.chosen, scale * np.interp(curve.chosen, *_ascending(curve))) for curve in folds]
        axes.plot(*zip(*chosen, strict=True), "o", color=ORANGE, mec="white", mew=0.6, ms=6, clip_on=False)
        if counts_stops:
            axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=EngFormatter(sep=""))
        else:
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_locator=NullLocator())
            axes.locator_params("x", numticks=4)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set(xlabel=stop, ylabel="" if at % columns else heading(metric, "dev"))
        axes.set_ylim(min(heights) - margin, max(heights) + margin)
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
    draw = partial(_draw_top_k, lines[:MOST_PANELS], scores.headline, scores.shown)
    return Plot("top_k", "Score against the number of features kept", note, draw)


def _draw_top_k(lines: list[tuple[str, Series]], metric: str, shown: str) -> Figure:
    figure, all_axes = canvas.panels(len(lines), 3, (2.3, 1.7), (0.55, 0.5, 0.15, 0.35))
    for axes, (title, series) in zip(all_axes, lines, strict=True):
        (dev, value, low, high), places = _scaled(series, metric), np.arange(len(series))
        axes.vlines(places, low, high, color=BLUE, lw=1)
        axes.plot(places, value, "o-", color=BLUE, ms=5, label=shown)
        if shown != "dev":
            axes.plot(places, dev, "D:", color=ORANGE, mfc="white", ms=4, label="dev")
        axes.set_xticks(places, list(series))
        axes.set(title=canvas.short(title, 36), xlabel="features kept", xlim=(-0.4, len(series) - 0.6))
        axes.grid(axis="y")
        axes.sharey(all_axes[0])
    all_axes[0].autoscale(axis="y")
    all_axes[0].set_ylabel(heading(metric))
    all_axes[0].legend()
    return figure
