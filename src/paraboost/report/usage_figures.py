"""Feature usage as heatmaps, and the top features' values. Each figure takes the numbers of a `Plot`."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from paraboost.core.words import short
from paraboost.evaluation.blocks import Heatmap
from paraboost.report import canvas
from paraboost.report.lettering import write_labels
from paraboost.report.score_figures import Numbers

ROWS_A_PANEL = 50
KEY_STEPS = 24
DARKEST = 10  # times the average importance; where cells hold their numbers, all above it are equally dark
SMALL = 6.5  # points


def _short_name(name: str) -> str:
    """Letters are most of a figure's time, and these say nothing."""
    return short(name.removeprefix("pcm_fftMag_"))


def _heatmap(rows: list[str], columns: list[str], **numbers: Numbers) -> Heatmap:
    return Heatmap(rows, columns, **{name: np.array(values) for name, values in numbers.items()})


def _norm(values: np.ndarray) -> PowerNorm:
    """A power under 1 keeps modest cells visible beside a dominant one."""
    return PowerNorm(0.7, 0, np.nanmax(values) or 1)


def draw_families(**heatmap: Any) -> Figure:
    grid = _heatmap(**heatmap)
    rows = [f"{short(row)} ({share:.0%})" for row, share in zip(grid.rows, grid.shares, strict=True)]
    few = len(grid.columns) < 4
    size = (len(grid.columns) * (1.0 if few else 0.52), len(rows) * 0.25)
    bottom = 0.3 if few else 0.75 * canvas.inches(grid.columns) + 0.25
    figure, (axes,) = canvas.panels(1, 1, size, (canvas.inches(rows) + 0.2, bottom, 0.15, 0.35))
    texts = np.where(np.isnan(grid.values), "", np.char.mod("%.1f", grid.values))
    canvas.shade(axes, grid.values, _norm(np.minimum(grid.values, DARKEST)), texts)
    canvas.name_rows(axes, rows)
    canvas.name_columns(axes, grid.columns, angle=0 if few else 45)
    axes.set_title("importance (average = 1)", loc="right", color=canvas.GREY)
    return figure


def _colour_key(axes: Axes, norm: PowerNorm, label: str) -> None:
    """At the figure's top right. Matplotlib's colour bar, with its own axes and ticks, takes as long as the heatmap."""
    figure = axes.get_figure(root=True)
    assert figure is not None and norm.vmax is not None
    (width, height), inches = figure.get_size_inches(), figure.dpi_scale_trans
    edges, top = np.linspace(width - 2.2, width - 0.2, KEY_STEPS + 1), height - 0.25
    boxes = [[(a, top), (b, top), (b, top - 0.09), (a, top - 0.09)] for a, b in pairwise(edges)]
    colours = canvas.SHADES(norm(np.linspace(0, norm.vmax, KEY_STEPS)))
    figure.add_artist(PolyCollection(boxes, facecolors=colours, edgecolors="face", linewidths=0.2, transform=inches))
    ticks = [(edges[0] + 2 * share, top - 0.2, f"{share * norm.vmax:.3g}") for share in (0, 0.5, 1)]
    write_labels(axes, ticks, inches, size=7, colour=canvas.GREY)
    title = [(edges[-1], top + 0.1, label)]
    write_labels(axes, title, inches, size=canvas.FONT_SIZE, colour=canvas.GREY, align=("right", "center"))


def draw_descriptors(**heatmap: Any) -> Figure:
    grid = _heatmap(**heatmap)
    rows, columns = [_short_name(row) for row in grid.rows], grid.columns
    size = (max(2.0, 0.125 * len(columns)), 0.125 * len(rows))
    margins = (canvas.inches(rows, SMALL) + 0.2, canvas.inches(columns, SMALL) + 0.2, 0.2, 0.65)
    figure, (axes,) = canvas.panels(1, 1, size, margins)
    canvas.shade(axes, grid.values, _norm(grid.values))
    _colour_key(axes, _norm(grid.values), "importance (average = 1)")
    canvas.name_rows(axes, rows, SMALL)
    canvas.name_columns(axes, columns, SMALL, angle=90)
    return figure


def draw_offsets(names: list[str], counts: Numbers) -> Figure:
    counts = np.array(counts)
    labels, context = [_short_name(name) for name in names], counts.shape[1] // 2
    pieces = np.array_split(np.arange(len(labels)), -(-len(labels) // ROWS_A_PANEL))
    size = (1.3 if len(pieces) > 1 else 3, 0.125 * len(pieces[0]))
    figure, all_axes = canvas.panels(len(pieces), 3, size, (canvas.inches(labels, SMALL) + 0.15, 0.5, 0.15, 0.65))
    for axes, piece in zip(all_axes, pieces, strict=True):
        canvas.shade(axes, counts[piece], _norm(counts))
        canvas.name_rows(axes, [labels[at] for at in piece], SMALL)
        below = len(piece) + 0.3
        ticks = [(0, below, f"{-context}"), (context, below, "0"), (2 * context, below, f"+{context}")]
        ticks.append((context, below + 1.5, "offset in frames"))
        write_labels(axes, ticks, axes.transData, size=canvas.FONT_SIZE, colour=canvas.GREY)
    _colour_key(all_axes[-1], _norm(counts), "times used")
    return figure


def draw_spreads(spreads: list[tuple[str, dict[str, list[float]]]]) -> Figure:
    classes = [short(label, 24) for label in spreads[0][1]]
    # One axes for all: each panel is a stretch of it, with its ends written out. Ticks would cost five times as much.
    columns, pitch = min(2, len(spreads)), len(classes) + 3
    rows = -(-len(spreads) // columns)
    size, margins = (3.9 * columns, 0.17 * rows * pitch), (canvas.inches(classes) + 0.2, 0, 0, 0.1)
    figure, (axes,) = canvas.panels(1, 1, size, margins)
    canvas.name_rows(axes, ["", *classes, "", ""] * rows)
    axes.set(xticks=[], xlim=(-0.01, columns), frame_on=False)
    places, heights, titles, leasts, mosts = [], [], [], [], []
    for at, (name, spread) in enumerate(spreads):
        values, left, top = np.array(list(spread.values())), at % columns, at // columns * pitch
        finite = values[np.isfinite(values)]
        least, most = (finite.min(), finite.max()) if len(finite) else (0, 0)
        scaled = (values - least) / (most - least or 1)
        places.append(left + 0.9 * np.pad(scaled, ((0, 0), (1, 1)), constant_values=(0, 1)))
        heights.append(top + 1 + np.arange(len(classes)))
        titles.append((left, top, short(name, 76)))
        leasts.append((left, top + len(classes) + 1, f"{least:.4g}"))
        mosts.append((left + 0.9, top + len(classes) + 1, f"{most:.4g}"))
    x, y = np.concatenate(places), np.concatenate(heights)  # a row of x: the axis's start, five quantiles, its end
    for start, (colour, width) in enumerate(((canvas.FAINT, 0.5), (canvas.BLUE, 1), (canvas.BLUE, 6))):
        lines = np.transpose([[x[:, start], y], [x[:, -1 - start], y]], (2, 0, 1))
        axes.add_collection(LineCollection(list(lines), colors=colour, linewidths=width), autolim=False)
    axes.plot(x[:, 3], y, "o", ms=4, mfc="white", mec=canvas.BLUE, mew=0.8, scalex=False, scaley=False)
    write_labels(axes, titles, axes.transData, size=7, colour=canvas.INK, align=("left", "center"))
    for labels, side in ((leasts, "left"), (mosts, "right")):
        write_labels(axes, labels, axes.transData, size=7, colour=canvas.GREY, align=(side, "center"))
    return figure


DASHES = ("-", "--", ":", "-.")


def draw_usage_curves(counts: dict[str, list[int]]) -> Figure:
    labels = [short(task, 30) for task in counts]
    height = max(2.6, 0.19 * len(labels))
    figure, (axes,) = canvas.panels(1, 1, (5, height), (0.75, 0.5, canvas.inches(labels) + 0.8, 0.15))
    for at, uses in enumerate(map(np.array, counts.values())):
        dash, colour = divmod(at, len(canvas.COLOURS))
        used = uses[uses > 0]
        ranks, relative = 100 * np.arange(1, len(used) + 1) / len(uses), used / (uses.mean() or 1)
        axes.plot(ranks, relative, color=canvas.COLOURS[colour], ls=DASHES[dash % len(DASHES)])
    axes.set(xlabel="% of the task's features, the most used first", ylabel="frequency of use")
    if any(map(any, counts.values())):
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axes.yaxis.set(major_formatter=FuncFormatter(lambda use, _: f"{use:g}"), minor_locator=NullLocator())
    axes.grid(axis="y")
    axes.legend(axes.lines, labels, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
    return figure
