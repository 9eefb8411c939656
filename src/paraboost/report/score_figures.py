"""The figures of scores and predictions. Each takes the numbers of a `Plot`."""

from typing import Any

import msgspec
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator

from paraboost.core.words import short
from paraboost.evaluation.blocks import Strip, as_score, heading
from paraboost.report import canvas
from paraboost.report.canvas import BLUE, GREY, ORANGE
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import ratio
from paraboost.training.vote import Curve

DASHED = (0, (3, 2))
MOST_NUMBERED_CLASSES = 12  # with more, only the diagonal and the larger confusions carry numbers
SQUARE, MARGINS = (2.8, 2.8), (0.6, 0.5, 0.15, 0.15)
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")  # for more classes than there are colours

Numbers = Any  # nested lists, until they are made an array
Series = dict[str, tuple[float, list[float]]]  # by label: the dev score, and the one shown with its interval


def _scaled(series: Series, metric: str) -> np.ndarray:
    """Four rows: dev, and the shown score's value, low and high."""
    return METRICS[metric].scale * np.array([[dev, *shown] for dev, shown in series.values()]).T


def draw_scores(series: Series, guess: tuple[str, float], metric: str, shown: str) -> Figure:
    names, (dev, value, low, high) = [short(name, 60) for name in series], _scaled(series, metric)
    figure, (axes,) = canvas.panels(1, 1, (5, 0.24 * len(names) + 0.1), (canvas.inches(names) + 0.2, 0.5, 0.2, 0.35))
    rows = np.arange(len(names))
    axes.axhspan(-0.5, 0.5, color="#eaf3fa", lw=0)
    axes.hlines(rows, low, high, color=BLUE)
    axes.plot(value, rows, "o", color=BLUE, ms=6, label=shown, zorder=3)
    if shown != "dev" and np.isfinite(dev).any():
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


def draw_curves(panels: list[Any], metric: str) -> Figure:
    """A panel is its title, what dev chose, whether that is a count, and each fold's `Curve`."""
    panels = [(*about, [Curve(**curve) for curve in folds]) for *about, folds in panels]
    columns = 2 if len(panels) in (2, 4) else 3
    figure, all_axes = canvas.panels(len(panels), columns, (6.9 / columns, 1.55), (0.6, 0.5, 0.15, 0.35))
    scale = METRICS[metric].scale * METRICS[metric].sign  # curves hold an error negated
    heights = [scale * score for panel in panels for curve in panel[-1] for score in curve.scores]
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
        axes.set_title(short(title, 108 // columns))
        axes.grid(axis="y")
    return figure


def _ascending(curve: Curve) -> np.ndarray:
    return np.array(sorted(zip(curve.stops, curve.scores, strict=True))).T


def draw_top_k(lines: list[tuple[str, Series]], metric: str, shown: str) -> Figure:
    figure, all_axes = canvas.panels(len(lines), 3, (2.3, 1.7), (0.55, 0.5, 0.15, 0.35))
    for axes, (title, series) in zip(all_axes, lines, strict=True):
        (dev, value, low, high), places = _scaled(series, metric), np.arange(len(series))
        axes.vlines(places, low, high, color=BLUE, lw=1)
        axes.plot(places, value, "o-", color=BLUE, ms=5, label=shown)
        if shown != "dev":
            axes.plot(places, dev, "D:", color=ORANGE, mfc="white", ms=4, label="dev")
        axes.set_xticks(places, list(series))
        axes.set(title=short(title, 36), xlabel="features kept", xlim=(-0.4, len(series) - 0.6))
        axes.grid(axis="y")
        axes.sharey(all_axes[0])
    all_axes[0].autoscale(axis="y")
    all_axes[0].set_ylabel(heading(metric))
    all_axes[0].legend()
    return figure


def draw_confusion(counts: Numbers, classes: list[str]) -> Figure:
    counts = np.array(counts)
    labels, shares = [short(name, 28) for name in classes], 100 * ratio(counts, counts.sum(axis=1)[:, None])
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


def draw_corpora(values: Numbers, chances: Numbers, sources: list[str], targets: list[str], metric: str) -> Figure:
    values, chances = np.array(values), np.array(chances)
    rows, columns = ([short(name, 32) for name in names] for names in (sources, targets))
    size = 0.8 * len(columns), 0.5 * len(rows)
    level = canvas.inches(columns) < 0.75
    left, bottom = canvas.inches(rows) + 0.5, 0.55 if level else 0.72 * canvas.inches(columns) + 0.5
    figure, (axes,) = canvas.panels(1, 1, size, (left, bottom, 0.12, 0.12))
    perfect = 0 if METRICS[metric].is_error else 1
    with np.errstate(divide="ignore", invalid="ignore"):
        skill = np.clip((values - chances) / (perfect - chances), 0, 1)
    texts = [["" if np.isnan(value) else as_score(metric, value).texts()[0] for value in row] for row in values]
    canvas.shade(axes, skill, Normalize(0, 1), np.array(texts))
    canvas.name_rows(axes, rows)
    canvas.name_columns(axes, columns, angle=0 if level else 45)
    looks: dict[str, Any] = {"transform": axes.transAxes, "color": canvas.GREY}
    axes.text(0.5, (0.1 - bottom) / size[1], "tested on", ha="center", **looks)
    axes.text((0.08 - left) / size[0], 0.5, "trained on", va="center", rotation=90, **looks)
    return figure


def draw_learning_curve(values: Numbers, guess: tuple[str, float], metric: str, shown: str) -> Figure:
    values = np.array(values)
    figure, (axes,) = canvas.panels(1, 1, (3.8, 2.3), (0.65, 0.5, 0.15, 0.35))
    speakers, (value, low, high) = values[0], METRICS[metric].scale * values[1:]
    axes.vlines(speakers, low, high, color=BLUE, lw=1)
    axes.plot(speakers, value, "o-", color=BLUE, ms=5, label=f"{shown}, with 95% intervals")
    axes.axhline(METRICS[metric].scale * guess[1], color=GREY, ls=DASHED, lw=1, label=guess[0])
    axes.set(xlabel="training speakers", ylabel=heading(metric), xlim=(0, 1.05 * speakers.max()))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)
    return figure


def draw_roc(curves: dict[str, Numbers], point: Numbers, titles: list[str]) -> Figure:
    point = np.array(point)
    figure, (axes,) = canvas.panels(1, 1, SQUARE, MARGINS)
    axes.plot([0, 100], [0, 100], color=GREY, lw=0.8, ls=DASHED)
    for at, (false, true) in enumerate(map(np.array, curves.values())):
        axes.plot(100 * false, 100 * true, color=canvas.COLOURS[at], zorder=3 - at / 10)
    axes.legend(axes.lines[1:], list(curves), loc="lower right")
    (x, *across), (y, *up) = 100 * (1 - point[0]), 100 * point[1]
    axes.plot(across, [y, y], [x, x], up, color=canvas.INK, lw=0.8, zorder=4)
    axes.plot(x, y, "o", color=canvas.INK, ms=4, zorder=4)
    axes.set(xlabel=f"100 \N{MINUS SIGN} {titles[0]} %", ylabel=f"{titles[1]} %", xlim=(-2, 102), ylim=(-2, 102))
    return figure


def draw_calibration(lines: dict[str, Numbers], name: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, SQUARE, MARGINS)
    axes.plot([0, 100], [0, 100], color=GREY, lw=0.8, ls=DASHED)
    for colour, (label, points) in zip((BLUE, ORANGE), lines.items(), strict=False):
        axes.plot(*(100 * np.array(points)), "o-", color=colour, ms=4, lw=1, label=label)
    axes.legend(loc="upper left")
    axes.set(xlabel=f"probability of {name} %", ylabel=f"truly {name} %", xlim=(-2, 102), ylim=(-2, 102))
    return figure


def draw_values(pairs: Numbers, threshold: float | None, target: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, (3, 3), (0.7, 0.5, 0.15, 0.2))
    ends = [np.nanmin(pairs), np.nanmax(pairs)]
    axes.plot(ends, ends, color=GREY, lw=0.8)
    if threshold is not None:
        for line in (axes.axhline, axes.axvline):
            line(threshold, color=GREY, lw=0.8, ls=DASHED)
    axes.plot(*pairs, "o", color=BLUE, ms=4, mew=0, alpha=0.55)
    axes.set(xlabel=f"true {target}", ylabel=f"predicted {target}")
    return figure


def draw_timeline(strips: list[Any], classes: list[str]) -> Figure:
    strips = msgspec.convert(strips, list[Strip])
    present = {event.label for strip in strips for event in strip.truth + strip.predicted}
    looks: dict[str, dict[str, Any]] = {
        label: {"fc": canvas.COLOURS[colour], "hatch": HATCHES[hatch % len(HATCHES)], "ec": "white", "lw": 0}
        for at, label in enumerate(name for name in classes if name in present)
        for hatch, colour in [divmod(at, len(canvas.COLOURS))]
    }
    top = 0.2 + 0.2 * -(-len(looks) // 4)
    figure, (axes,) = canvas.panels(1, 1, (7.6, 0.56 * len(strips)), (0.8, 0.5, 0.15, top))
    for at, strip in enumerate(strips):
        axes.text(0, 3 * at + 0.15, strip.name, size=7, color=canvas.GREY, va="center")
        for row, events in enumerate((strip.truth, strip.predicted), 3 * at + 1):
            axes.broken_barh([(0, strip.seconds)], (row - 0.42, 0.84), fc="#eef1f4")
            for label in looks.keys() & {event.label for event in events}:
                spans = [(event.start, event.end - event.start) for event in events if event.label == label]
                axes.broken_barh(
                    spans, (row - 0.42, 0.84), zorder=2 + classes.index(label) / len(classes), **looks[label]
                )
    canvas.name_rows(axes, ["", "truth", "predicted"] * len(strips), 7.5)
    axes.set(xlabel="seconds", xlim=(0, max(strip.seconds for strip in strips)))
    axes.spines["left"].set_visible(False)
    handles, labels = [Patch(**look) for look in looks.values()], [short(label, 24) for label in looks]
    axes.legend(handles, labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.1)
    return figure
