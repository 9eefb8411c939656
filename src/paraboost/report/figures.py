"""Saving plots as PNG and PDF."""

import base64
import gc
import multiprocessing
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.backends.backend_pdf  # loaded before the fork, so once
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from paraboost.evaluation.blocks import Plot
from paraboost.report import score_figures, usage_figures
from paraboost.report.canvas import DPI, STYLE
from paraboost.report.lettering import LATIN, families_for


def draw(plot: Plot) -> Figure:
    module = score_figures if hasattr(score_figures, f"draw_{plot.figure}") else usage_figures
    return getattr(module, f"draw_{plot.figure}")(**plot.numbers)


def save_plot(plot: Plot, folder: Path) -> None:
    settings: Any = {**matplotlib.rcParamsDefault, **STYLE, "backend": "agg"}
    with matplotlib.rc_context(settings), warnings.catch_warnings(), _collector_paused():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box; the tables have the real text
        figure = draw(plot)
        families = families_for("".join(_texts(figure)))
        if families != [LATIN]:
            matplotlib.rcParams["font.family"] = families
            figure = draw(plot)
        figure.savefig(folder / f"{plot.name}.png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(folder / f"{plot.name}.pdf", dpi=DPI, metadata={"CreationDate": None})


@contextmanager
def drawing(plots: Sequence[Plot], folder: Path, processes: int) -> Iterator[None]:
    """Save the plots as PNG and PDF while the block runs. Matplotlib holds the GIL, so threads would not help."""
    folder.mkdir(parents=True, exist_ok=True)
    if min(processes, len(plots)) <= 1:
        yield
        for plot in plots:
            save_plot(plot, folder)
        return
    with ProcessPoolExecutor(min(processes, len(plots)), multiprocessing.get_context("fork")) as pool:
        jobs = [pool.submit(save_plot, plot, folder) for plot in plots]
        yield
        for job in jobs:
            job.result()


def figure_block(plot: Plot, folder: Path) -> dict[str, Any]:
    """A saved plot as the page's template takes it."""
    png = (folder / f"{plot.name}.png").read_bytes()
    pixels = int.from_bytes(png[16:20])  # the width, in the header
    return {
        "kind": "figure",
        "name": plot.name,
        "title": plot.title,
        "note": plot.note,
        "width": round(pixels * 104 / DPI),  # which makes its text about the size of the page's
        "png": base64.b64encode(png).decode(),
    }


def _texts(artist: Artist) -> Iterator[str]:
    """All of a figure's own words. `findobj` would find them too, but has every axis make its ticks first."""
    if isinstance(artist, Text):
        yield artist.get_text()
    elif isinstance(artist, Axis):
        yield artist.get_label_text()
        if isinstance(artist.get_major_locator(), FixedLocator):
            yield from artist.get_major_formatter().format_ticks(list(artist.get_majorticklocs()))
    else:
        for child in artist.get_children():
            yield from _texts(child)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A figure is many small objects that all live until it is saved, so looking for garbage among them is wasted."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
