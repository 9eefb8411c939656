"""Feature usage as heatmaps, and the top features' values. Known artefacts are in none of them."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from paraboost.evaluation.usage import Usage
from paraboost.features import terms
from paraboost.features.glossary import DELTA_ORDERS, FUNCTIONAL_FAMILIES, contour
from paraboost.report import canvas
from paraboost.report.canvas import Plot
from paraboost.report.lettering import write_labels
from paraboost.stats.metrics import ratio

MOST_FAMILIES = 40
MOST_DESCRIPTORS = 70
MOST_FRAME_FEATURES = 150
DRAWN_FEATURES = 6
ROWS_A_PANEL = 50
KEY_STEPS = 24
DARKEST = 10  # times the average importance; where cells hold their numbers, all above it are equally dark
SMALL = 6.5  # points
SCALE = "as a multiple of the average feature's"


class Heatmap(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: np.ndarray  # a cell's mean importance over the average feature's; NaN where it holds no feature
    shares: np.ndarray  # each row's total importance
    means: np.ndarray  # as `values`, for whole rows


def family_grid(usage: Usage) -> Heatmap:
    cells = [(meaning.family, meaning.functional_family) for meaning in usage.meanings]
    return _grid(usage, cells, (terms.FAMILIES, FUNCTIONAL_FAMILIES), MOST_FAMILIES)


def family_plot(grid: Heatmap) -> Plot:
    """The task's heatmap."""
    note = f"The mean importance of a cell's features, deltas included, {SCALE}. Brackets give a row's total share."
    return Plot("usage", "Importance by family", note, partial(_draw_families, grid))


def values_plot(usage: Usage) -> Plot | None:
    """Features of one family look much the same, so each family's best comes before any family's second."""
    top = list(usage.effects)
    if not top:
        return None
    families = [usage.meaning(feature).family for feature in top]
    drawn = sorted(range(len(top)), key=lambda at: families[:at].count(families[at]))[:DRAWN_FEATURES]
    spreads = [(_label(usage, top[at]), usage.effects[top[at]].spreads) for at in sorted(drawn)]
    rows = "Test" if usage.effects_on_test else "All labelled"
    note = f"{rows} values: the median, the middle half, and the 5th to 95th percentile."
    return Plot("top_feature_values", "The top features' values", note, partial(_draw_spreads, spreads))


def descriptor_plot(usage: Usage) -> Plot | None:
    """Only for a set that takes many functionals of each descriptor: for others it would be a long, sparse list."""
    cells = [(contour(one.descriptor), one.functional or one.functional_family) for one in usage.meanings]
    descriptors, functionals = map(set, zip(*cells, strict=True))
    if descriptors <= {one.family for one in usage.meanings} or 2 * len(set(cells)) < len(descriptors) * len(
        functionals
    ):
        return None
    order = [*DELTA_ORDERS, *(name for members in terms.FUNCTIONALS.values() for name in members)]
    grid = _grid(usage, cells, ([], order), MOST_DESCRIPTORS)
    note = f"Mean importance, {SCALE}. A descriptor and its deltas share a row; white cells hold no feature."
    return Plot("usage_by_descriptor", "Descriptor by functional", note, partial(_draw_descriptors, grid))


def offset_plot(usage: Usage) -> Plot | None:
    sound = np.flatnonzero([not meaning.artefact for meaning in usage.meanings])
    if not usage.context or not len(sound):
        return None
    note = "How often each feature was used at each frame before or after the one being labelled."
    counts = usage.by_offset(usage.count)
    kept = np.sort(sound[np.argsort(-counts[sound].sum(axis=1), kind="stable")[:MOST_FRAME_FEATURES]])
    draw = partial(_draw_offsets, [usage.names[at] for at in kept], counts[kept])
    return Plot("usage_by_offset", "Feature by offset", note, draw)


def _label(usage: Usage, feature: int) -> str:
    return usage.meaning(feature).phrase + (f" at {usage.offset(feature):+d} frames" if usage.context else "")


def _short_name(name: str) -> str:
    """Letters are most of a figure's time, and these say nothing."""
    return canvas.short(name.removeprefix("pcm_fftMag_"))


def _in_order(labels: Sequence[str], preferred: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct labels, the preferred ones first, and each label's place among them."""
    present = dict.fromkeys(labels)
    places = {label: at for at, label in enumerate({name: None for name in preferred if name in present} | present)}
    return list(places), np.array([places[label] for label in labels])


def _grid(
    usage: Usage, cells: list[tuple[str, str]], orders: tuple[Sequence[str], Sequence[str]], most_rows: int
) -> Heatmap:
    # A set of nothing but artefacts is shown as such.
    sound = [at for at, meaning in enumerate(usage.meanings) if not meaning.artefact] or list(range(len(cells)))
    (rows, row_of), (columns, column_of) = map(_in_order, zip(*(cells[at] for at in sound), strict=True), orders)
    totals, sizes = np.zeros((2, len(rows), len(columns)))
    np.add.at(totals, (row_of, column_of), usage.by_offset(usage.importance).sum(axis=1)[sound])
    np.add.at(sizes, (row_of, column_of), 1 / len(cells))
    kept = np.sort(np.argsort(-totals.sum(axis=1), kind="stable")[:most_rows])
    totals, sizes = totals[kept], sizes[kept]
    shares = totals.sum(axis=1)
    return Heatmap([rows[at] for at in kept], columns, ratio(totals, sizes), shares, shares / sizes.sum(axis=1))


def _norm(values: np.ndarray) -> PowerNorm:
    """A power under 1 keeps modest cells visible beside a dominant one."""
    return PowerNorm(0.7, 0, np.nanmax(values) or 1)


def _draw_families(grid: Heatmap) -> Figure:
    rows = [f"{canvas.short(row)} ({share:.0%})" for row, share in zip(grid.rows, grid.shares, strict=True)]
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


def _draw_descriptors(grid: Heatmap) -> Figure:
    rows, columns = [_short_name(row) for row in grid.rows], grid.columns
    size = (max(2.0, 0.125 * len(columns)), 0.125 * len(rows))
    margins = (canvas.inches(rows, SMALL) + 0.2, canvas.inches(columns, SMALL) + 0.2, 0.2, 0.65)
    figure, (axes,) = canvas.panels(1, 1, size, margins)
    canvas.shade(axes, grid.values, _norm(grid.values))
    _colour_key(axes, _norm(grid.values), "importance (average = 1)")
    canvas.name_rows(axes, rows, SMALL)
    canvas.name_columns(axes, columns, SMALL, angle=90)
    return figure


def _draw_offsets(names: list[str], counts: np.ndarray) -> Figure:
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


def _draw_spreads(spreads: list[tuple[str, dict[str, list[float]]]]) -> Figure:
    classes = [canvas.short(label, 24) for label in spreads[0][1]]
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
        titles.append((left, top, canvas.short(name, 76)))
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
