"""Feature usage as tables and heatmaps."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from paraboost.core.spreadsheet import write_csv
from paraboost.evaluation.metrics import ratio
from paraboost.evaluation.usage import Usage
from paraboost.report import canvas
from paraboost.report.blocks import Block, Folded
from paraboost.report.canvas import Plot
from paraboost.report.families import DELTA_ORDERS, DESCRIPTOR_FAMILIES, FUNCTIONAL_FAMILIES, Parts, contour
from paraboost.report.families import parts as parts_of
from paraboost.report.systems import counted
from paraboost.report.tables import Score, Table

LISTED_FEATURES = 15
MOST_FAMILIES = 40
MOST_DESCRIPTORS = 70
MOST_FRAME_FEATURES = 150
ROWS_A_PANEL = 50
SMALL = 6.5  # points
SCALE = "as a multiple of the average feature's"


class Grid(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: np.ndarray  # a cell's mean importance over the average feature's; NaN where it holds no feature
    shares: np.ndarray  # each row's total importance
    means: np.ndarray  # as `values`, for whole rows


def usage_blocks(usage: Usage | None) -> list[Block]:
    """The page's section on features. Its plot named `usage` is the task's heatmap."""
    if usage is None:
        return []
    parts = [parts_of(name) for name in usage.names]
    heatmap, *others = usage_plots(usage, parts)
    most, least = usage_tables(usage, parts)
    return [usage_summary(usage, parts), heatmap, most, *others, Folded(least.title, [least])]


def write_usage(usage: Usage, path: Path) -> None:
    """Write usage.csv: a row for each feature, the most important first."""
    parts = [parts_of(name) for name in usage.names]

    def rounded(values: np.ndarray) -> list[float | None]:
        return [None if value != value else value for value in values.round(9).tolist()]

    counts, importance, stability = usage.count.tolist(), rounded(usage.importance), rounded(usage.stability)
    (chance,) = rounded(np.array([usage.chance]))
    rows = (
        [usage.name(at), *part[:2], usage.offset(at), counts[at], importance[at], stability[at], chance, *part[2:]]
        for at in usage.ranking()
        for part in [parts[at % len(parts)]]
    )
    header = ["feature", "descriptor", "functional", "offset", "count", "importance", "stability", "chance"]
    write_csv(path, [*header, "descriptor_family", "functional_family"], rows)


def usage_summary(usage: Usage, parts: list[Parts]) -> str:
    grid = _family_grid(usage, parts)
    leaders = [f"{grid.rows[row]} ({grid.means[row]:.1f})" for row in np.argsort(-grid.means, kind="stable")[:3]]
    text = (
        f"The system {usage.system} used {np.count_nonzero(usage.count):,} of its {len(usage.count):,} features. "
        "A feature's importance is its share of the training loss removed. Feature for feature, with 1 as the average, "
        f"the most went to {'; '.join(leaders)}."
    )
    if np.isnan(usage.chance):
        return text
    real, shuffled = usage.passing
    return (
        f"{text} The chance level is {usage.chance:.2%}, which the top hundredth of a model's features reach when the "
        f"labels are shuffled. Features above it in an average model: {real:,.0f} with the real labels, "
        f"{shuffled:,.0f} with shuffled ones."
    )


def usage_tables(usage: Usage, parts: list[Parts]) -> list[Table]:
    def table(name: str, title: str, note: str, features: list[int]) -> Table:
        columns = ["feature", "in words", "offset", "count", "importance %", "times chance", "stability %"]
        rows = [[cell for at, cell in enumerate(row(feature)) if usage.context or at != 2] for feature in features]
        return Table(name, title, note, [title for title in columns if usage.context or title != "offset"], rows)

    def row(at: int) -> list[object]:
        part, importance = parts[at % len(parts)], usage.importance[at]
        times = Score(importance / usage.chance, style="tenths") if usage.chance > 0 else None
        scores = [Score(importance, style="share"), times, Score(usage.stability[at])]
        return [usage.name(at), part.in_words(), usage.offset(at), int(usage.count[at]), *scores]

    note = f"Count is over {counted(usage.models, 'model')}. Stability is the share of models in which it beats chance."
    least = np.lexsort((usage.importance, usage.count))[:LISTED_FEATURES].tolist()
    unused = f"Never used: {counted(int(np.sum(usage.count == 0)), 'feature')}."
    return [
        table("top_features", "The most important features", note, usage.ranking()[:LISTED_FEATURES]),
        table("least_used_features", "The least used features", unused, least),
    ]


def usage_plots(usage: Usage, parts: list[Parts]) -> list[Plot]:
    """The first is the task's heatmap."""
    note = f"The mean importance of a cell's features, deltas included, {SCALE}. Brackets give a row's total share."
    plots = [Plot("usage", "Importance by family", note, partial(_draw_families, _family_grid(usage, parts)))]
    if usage.spreads:
        spreads = {_label(usage, feature): spread for feature, spread in usage.spreads.items()}
        note = "Training values: the median, the middle half, and the 5th to 95th percentile."
        plots.append(Plot("top_feature_values", "The top features by class", note, partial(_draw_spreads, spreads)))
    if any(part.descriptor != part.descriptor_family for part in parts):
        functionals = [name for members in FUNCTIONAL_FAMILIES.values() for name in members]
        cells = [(contour(part.descriptor), part.functional or part.functional_family) for part in parts]
        grid = _grid(usage, cells, ([], [*DELTA_ORDERS, *functionals]), MOST_DESCRIPTORS)
        note = f"Mean importance, {SCALE}. A descriptor and its deltas share a row; white cells hold no feature."
        plots.append(Plot("usage_by_descriptor", "Descriptor by functional", note, partial(_draw_descriptors, grid)))
    if usage.context:
        note = "How often each feature was used at each frame before or after the one being labelled."
        counts = usage.by_offset(usage.count)
        kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_FRAME_FEATURES])
        draw = partial(_draw_offsets, [usage.names[at] for at in kept], counts[kept])
        plots.append(Plot("usage_by_offset", "Feature by offset", note, draw))
    return plots


def _label(usage: Usage, feature: int) -> str:
    return usage.name(feature) + (f" at {usage.offset(feature):+d}" if usage.context else "")


def _family_grid(usage: Usage, parts: list[Parts]) -> Grid:
    cells = [(part.descriptor_family, part.functional_family) for part in parts]
    return _grid(usage, cells, (list(DESCRIPTOR_FAMILIES), [*DELTA_ORDERS, *FUNCTIONAL_FAMILIES]), MOST_FAMILIES)


def _in_order(labels: Sequence[str], preferred: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct labels, the preferred ones first, and each label's place among them."""
    present = dict.fromkeys(labels)
    places = {label: at for at, label in enumerate({name: None for name in preferred if name in present} | present)}
    return list(places), np.array([places[label] for label in labels])


def _grid(usage: Usage, cells: list[tuple[str, str]], orders: tuple[list[str], list[str]], most_rows: int) -> Grid:
    (rows, row_of), (columns, column_of) = map(_in_order, zip(*cells, strict=True), orders)
    totals, sizes = np.zeros((2, len(rows), len(columns)))
    np.add.at(totals, (row_of, column_of), usage.by_offset(usage.importance).sum(axis=1))
    np.add.at(sizes, (row_of, column_of), 1 / len(cells))
    kept = np.sort(np.argsort(-totals.sum(axis=1), kind="stable")[:most_rows])
    totals, sizes = totals[kept], sizes[kept]
    shares = totals.sum(axis=1)
    return Grid([rows[at] for at in kept], columns, ratio(totals, sizes), shares, shares / sizes.sum(axis=1))


def _norm(values: np.ndarray) -> PowerNorm:
    """A power under 1 keeps modest cells visible beside a dominant one."""
    return PowerNorm(0.7, 0, np.nanmax(values) or 1)


def _draw_families(grid: Grid) -> Figure:
    rows = [f"{canvas.short(row)} ({share:.0%})" for row, share in zip(grid.rows, grid.shares, strict=True)]
    few = len(grid.columns) < 4
    size = (len(grid.columns) * (1.0 if few else 0.52), len(rows) * 0.25)
    bottom = 0.3 if few else 0.75 * canvas.inches(grid.columns) + 0.25
    figure, (axes,) = canvas.panels(1, 1, size, (canvas.inches(rows) + 0.2, bottom, 0.15, 0.35))
    texts = np.where(np.isnan(grid.values), "", np.char.mod("%.1f", grid.values))
    canvas.shade(axes, grid.values, _norm(grid.values), texts)
    canvas.name_rows(axes, rows)
    canvas.name_columns(axes, grid.columns, angle=0 if few else 45)
    axes.set_title("importance (average = 1)", loc="right", color=canvas.GREY)
    return figure


def _colour_bar(figure: Figure, mesh: QuadMesh, label: str) -> None:
    width, height = figure.get_size_inches()
    axes = figure.add_axes((1 - 2.2 / width, 1 - 0.32 / height, 2 / width, 0.09 / height))
    figure.colorbar(mesh, axes, orientation="horizontal").outline.set_visible(False)
    axes.locator_params(nbins=4)
    axes.set_title(label, loc="right", pad=3)


def _draw_descriptors(grid: Grid) -> Figure:
    rows, columns = [canvas.short(row) for row in grid.rows], grid.columns
    size = (max(2.0, 0.125 * len(columns)), 0.125 * len(rows))
    margins = (canvas.inches(rows, SMALL) + 0.2, canvas.inches(columns, SMALL) + 0.2, 0.2, 0.65)
    figure, (axes,) = canvas.panels(1, 1, size, margins)
    _colour_bar(figure, canvas.shade(axes, grid.values, _norm(grid.values)), "importance (average = 1)")
    canvas.name_rows(axes, rows, SMALL)
    canvas.name_columns(axes, columns, SMALL, angle=90)
    return figure


def _draw_offsets(names: list[str], counts: np.ndarray) -> Figure:
    labels, context = [canvas.short(name) for name in names], counts.shape[1] // 2
    pieces = np.array_split(np.arange(len(labels)), -(-len(labels) // ROWS_A_PANEL))
    size = (1.3 if len(pieces) > 1 else 3, 0.125 * len(pieces[0]))
    figure, all_axes = canvas.panels(len(pieces), 3, size, (canvas.inches(labels, SMALL) + 0.15, 0.5, 0.15, 0.65))
    for axes, piece in zip(all_axes, pieces, strict=True):
        mesh = canvas.shade(axes, counts[piece], _norm(counts))
        canvas.name_rows(axes, [labels[at] for at in piece], SMALL)
        axes.set_xticks([0, context, 2 * context], [f"{-context}", "0", f"+{context}"])
        axes.set_xlabel("offset in frames")
    _colour_bar(figure, mesh, "times used")
    return figure


def _draw_spreads(spreads: dict[str, dict[str, list[float]]]) -> Figure:
    classes = [canvas.short(label, 24) for label in next(iter(spreads.values()))]
    # One axes for all: each panel is a stretch of it, with its ends written out. Ticks would cost five times as much.
    columns, pitch = min(3, len(spreads)), len(classes) + 3
    rows = -(-len(spreads) // columns)
    figure, (axes,) = canvas.panels(
        1, 1, (2.6 * columns, 0.19 * rows * pitch), (canvas.inches(classes) + 0.2, 0, 0, 0.1)
    )
    canvas.name_rows(axes, ["", *classes, "", ""] * rows)
    axes.set(xticks=[], xlim=(-0.01, columns), frame_on=False)
    for at, (name, spread) in enumerate(spreads.items()):
        values, left, top = np.array(list(spread.values())), at % columns, at // columns * pitch
        finite = values[np.isfinite(values)]
        least, most = (finite.min(), finite.max()) if len(finite) else (0, 0)
        x, y = left + 0.9 * (values - least) / (most - least or 1), top + 1 + np.arange(len(classes))
        axes.hlines(y, left, left + 0.9, color=canvas.FAINT, lw=0.5)
        axes.hlines(y, x[:, 0], x[:, 4], color=canvas.BLUE, lw=1)
        axes.hlines(y, x[:, 1], x[:, 3], color=canvas.BLUE, lw=6)
        axes.plot(x[:, 2], y, "o", ms=4, mfc="white", mec=canvas.BLUE, mew=0.8)
        axes.text(left, top, canvas.short(name, 48), size=6.5, va="center")
        for end, value, side in ((left, least, "left"), (left + 0.9, most, "right")):
            axes.text(end, y[-1] + 1, f"{value:.3g}", size=7, color=canvas.GREY, ha=side, va="center")
    return figure
