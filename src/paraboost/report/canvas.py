"""What all figures share: the style, layouts measured in inches, and heatmaps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from paraboost.report.lettering import LATIN, ems, write_labels

DPI = 160
FONT_SIZE = 8.5
MOST_VECTOR_CELLS = 400
INK, GREY, FAINT = "#1c2530", "#66717e", "#e3e7ec"
# Okabe and Ito's colours, which stay distinct with every kind of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
BLUE, ORANGE = COLOURS[:2]
SHADES = LinearSegmentedColormap.from_list("shades", ["#f6f9fc", "#a9cfe8", "#2f86bd", "#08345f"]).with_extremes(
    bad="white"
)
STYLE = {
    "text.parse_math": False,  # a label's dollar signs are its own
    "pdf.fonttype": 42,  # TrueType: publishers' checks reject the default, Type 3
    "text.hinting": "none",  # so that all text looks like the outlines that `write_labels` draws
    "font.family": [LATIN],
    "font.size": FONT_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.titlesize": FONT_SIZE,
    "axes.titley": 1.0,  # a fixed place spares measuring every label
    "axes.titlelocation": "left",
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), GREY),
}


def inches(labels: Sequence[str], size: float = FONT_SIZE) -> float:
    """The width of the widest label."""
    return size * max(map(ems, labels), default=0) / 70


def panels(
    count: int, columns: int, size: tuple[float, float], margins: tuple[float, float, float, float]
) -> tuple[Figure, list[Axes]]:
    """Panels of one size, each with these margins: left, bottom, right, top. Matplotlib's own layouts are slow."""
    (width, height), (left, bottom, right, top) = size, margins
    columns = min(columns, count)
    rows, across, down = math.ceil(count / columns), left + width + right, bottom + height + top
    figure = Figure((columns * across, rows * down))
    corners = [(at % columns * across + left, (rows - 1 - at // columns) * down + bottom) for at in range(count)]
    scale = np.tile(figure.get_size_inches(), 2)
    return figure, [figure.add_axes(tuple(np.array([*corner, width, height]) / scale)) for corner in corners]


def name_rows(axes: Axes, labels: Sequence[str], size: float = FONT_SIZE) -> None:
    """Label y = 0, 1, ... from the top. Plain text costs a fraction of what ticks do."""
    axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.5))
    place = axes.get_yaxis_transform() + _shift(axes, -0.07, 0)
    rows = [(0, row, label) for row, label in enumerate(labels)]
    write_labels(axes, rows, place, size=size, colour=INK, align=("right", "center"))


def name_columns(axes: Axes, labels: Sequence[str], size: float = FONT_SIZE, angle: float = 45) -> None:
    axes.set_xticks([])
    place = axes.get_xaxis_transform() + _shift(axes, 0, -0.06)
    align = {0: ("center", "top"), 90: ("right", "center")}.get(int(angle), ("right", "top"))
    columns = [(column, 0, label) for column, label in enumerate(labels)]
    write_labels(axes, columns, place, size=size, colour=INK, align=align, angle=angle)


def _shift(axes: Axes, right: float, up: float) -> ScaledTranslation:
    return ScaledTranslation(right, up, axes.figure.dpi_scale_trans)


def shade(axes: Axes, values: np.ndarray, norm: Normalize, texts: np.ndarray | None = None) -> QuadMesh:
    """A heatmap with row 0 at the top. NaN is left white."""
    rows, columns = values.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    # A PDF takes long to draw many cells one by one.
    looks: dict[str, Any] = {"rasterized": True} if values.size > MOST_VECTOR_CELLS else {"ec": "white", "lw": 0.8}
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(values), cmap=SHADES, norm=norm, **looks)
    axes.set(xticks=[], yticks=[], ylim=(rows - 0.5, -0.5), frame_on=False)
    if texts is not None:
        dark = np.asarray(norm(np.nan_to_num(values))) > 0.55
        for colour, chosen in (("white", dark), (INK, ~dark)):
            cells = [(column, row, str(texts[row, column])) for row, column in np.argwhere(chosen)]
            write_labels(axes, cells, axes.transData, size=FONT_SIZE - 1, colour=colour)
    return mesh
