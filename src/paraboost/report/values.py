"""Predicted against true values."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from paraboost.evaluation.scoring import TaskScores
from paraboost.report import canvas
from paraboost.report.blocks import Block
from paraboost.report.canvas import BLUE, GREY, Plot
from paraboost.report.score_plots import DASHED
from paraboost.report.systems import estimate_text, value_text

MOST_POINTS = 5000


def value_blocks(scores: TaskScores) -> list[Block]:
    units, threshold = scores.shown_units, scores.outcome.threshold
    step = -(-len(units) // MOST_POINTS)
    pairs = np.array([units.true_values, units.values])[:, ::step]
    note = (
        f"Selected system, a point for each {scores.shown} {scores.scoring.unit}. The diagonal is a perfect prediction."
    )
    if threshold is not None:
        note += " Dashes mark the threshold."
    draw = partial(_draw, pairs, threshold, canvas.short(scores.outcome.target[0], 30))
    return [_intervals(scores), Plot("values", "Predicted against true values", note, draw)]


def _intervals(scores: TaskScores) -> str | None:
    bounds = scores.shown_units.bounds
    covered = scores.of(scores.selected, scores.shown).estimate("coverage")
    if bounds is None or np.isnan(covered.value):
        return None
    return (
        f"Each prediction has a 90% interval, on average {value_text('mae', float(np.nanmean(np.diff(bounds))))} wide. "
        f"These held {estimate_text('coverage', covered)} of the true {scores.shown} values."
    )


def _draw(pairs: np.ndarray, threshold: float | None, target: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, (3, 3), (0.7, 0.5, 0.15, 0.2))
    ends = [np.nanmin(pairs), np.nanmax(pairs)]
    axes.plot(ends, ends, color=GREY, lw=0.8)
    if threshold is not None:
        for line in (axes.axhline, axes.axvline):
            line(threshold, color=GREY, lw=0.8, ls=DASHED)
    axes.plot(*pairs, "o", color=BLUE, ms=4, mew=0, alpha=0.55)
    axes.set(xlabel=f"true {target}", ylabel=f"predicted {target}")
    return figure
