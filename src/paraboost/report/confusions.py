"""Which classes are taken for which."""

import re
from functools import partial

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from paraboost.evaluation.scoring import TaskScores
from paraboost.report import canvas, systems
from paraboost.report.blocks import Block, Folded
from paraboost.report.canvas import GREY, Plot
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.metrics import ratio

MOST_NUMBERED_CLASSES = 12  # with more, only the diagonal and the larger confusions carry numbers
SHOWN_ROWS = 60


def confusion_blocks(scores: TaskScores) -> list[Block]:
    """Figures are slow to draw, so the other systems get theirs only where one of them is chosen as the best."""
    classes = scores.outcome.classes
    counts = {name: scores.units(name, scores.shown).confusion(len(classes)) for name in systems.ranked(scores)}

    def plot(stem: str, title: str, name: str) -> Plot:
        note = f"Percent of each row, on {scores.shown}."
        return Plot(f"confusion_{stem}", f"Confusions of {title}", note, partial(_draw, counts[name], classes))

    # The number keeps apart names that differ only in what a file name cannot hold.
    others = [
        plot(f"{scores.names.index(name)}_{re.sub(r'[^A-Za-z0-9]+', '-', name)[:80]}", name, name)
        for name in counts
        if scores.outcome.select == "best" and not scores.same(name, scores.selected)
    ]
    return [
        plot("selected", "the selected system", scores.selected),
        _recall_table(scores, counts[scores.selected]),
        Folded("Confusions of every system", [_counts_table(scores, counts), *others]),
    ]


def _counts_table(scores: TaskScores, counts: dict[str, np.ndarray]) -> ResultTable:
    classes = scores.outcome.classes
    rows = [
        [name, truth, *row] for name, own in counts.items() for truth, row in zip(classes, own.tolist(), strict=True)
    ]
    note = f"Counts of {scores.shown} {scores.scoring.unit}s, with a column for each answer."
    columns = ["system", "true class", *(f"as {name}" for name in classes)]
    return ResultTable("confusions", "Confusions as counts", note, columns, rows, shown_rows=SHOWN_ROWS)


def _recall_table(scores: TaskScores, confusion: np.ndarray) -> ResultTable:
    units, classes = scores.shown_units, scores.outcome.classes
    recalls = scores.scoring.bootstrap(units).recalls(units.truth, units.truth == units.predicted)
    precisions = ratio(np.diag(confusion), confusion.sum(axis=0))
    mistakes = confusion - np.diag(np.diag(confusion))
    rows = [
        [
            name,
            int(confusion[at].sum()),
            Score(*recalls[at].estimate()) if at in recalls else Score(np.nan),
            Score(float(precisions[at])),
            classes[mistakes[at].argmax()] if mistakes[at].any() else None,
        ]
        for at, name in enumerate(classes)
    ]
    columns = ["class", f"{scores.scoring.unit}s", "recall %", "precision %", "most often taken for"]
    return ResultTable("recall", "Recall by class", f"Selected system, {scores.shown}.", columns, rows, bars=2)


def _draw(counts: np.ndarray, classes: list[str]) -> Figure:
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
