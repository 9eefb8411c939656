"""The section on each corpus tested, and corpora.csv."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import in_words
from paraboost.evaluation.corpora import CorpusScores
from paraboost.evaluation.interface import Standing
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import distinct
from paraboost.report import canvas
from paraboost.report.blocks import Section
from paraboost.report.canvas import Plot
from paraboost.report.systems import as_score, csv_numbers, heading
from paraboost.report.tables import ResultTable
from paraboost.report.verdict import standing_words
from paraboost.stats.catalogue import METRICS, in_order
from paraboost.stats.intervals import Estimate

PURPOSES = ("internal", "within", "from")  # of the variants that are about corpora


def write_corpora(cells: Sequence[CorpusScores], path: Path) -> None:
    rows = (
        [system, "+".join(cell.train), cell.test, metric, *csv_numbers(metric, scored.estimate(metric))]
        for cell in cells
        for system in cell.scores.names
        for scored in [cell.of(system)]
        for metric in in_order(scored.metrics)
    )
    write_csv(path, ["system", "train", "test", "metric", "value", "low", "high"], rows)


def corpora_section(scores: TaskScores, cells: Sequence[CorpusScores]) -> Section | None:
    if len(scores.corpora) < 2 or not cells:
        return None
    tested = in_words(dict.fromkeys(cell.test for cell in cells))
    return Section("Corpora", f"A score and a verdict for {tested}.", [_table(scores, cells), _matrix(scores, cells)])


def _table(scores: TaskScores, cells: Sequence[CorpusScores]) -> ResultTable:
    metric, rows = scores.headline, []
    for cell in cells:
        scoring, units = cell.scores.scoring, cell.units()
        standing = scoring.standing(units)
        said = standing_words(scoring, standing)
        if collapse := scoring.collapse(units):
            said += f"; collapsed: {collapse}"
        score = Estimate(np.nan) if standing == Standing.UNSCORED else scoring.estimate(units)
        sizes = [len(distinct(scoring.speakers[units.clips])), len(units)]
        scored = [as_score(metric, score), as_score(metric, scoring.chance(units))]
        rows.append([in_words(cell.train) if cell.train else None, cell.test, *sizes, *scored, said])
    unit, guessing = scores.scoring.unit, scores.scoring.guessing
    columns = ["trained on", "tested on", "people", f"{unit}s", heading(metric), guessing, "verdict"]
    note = "Selected system. corpora.csv has every system and metric."
    return ResultTable("corpora", "Scores by corpus", note, columns, rows, bars=None if METRICS[metric].is_error else 4)


def _matrix(scores: TaskScores, cells: Sequence[CorpusScores]) -> Plot | None:
    place = {name: at for at, name in enumerate(scores.corpora)}
    sources = sorted({cell.train for cell in cells}, key=lambda train: (len(train), [place[name] for name in train]))
    targets = sorted({cell.test for cell in cells}, key=place.__getitem__)
    if len(sources) < 2 or len(cells) <= max(len(sources), len(targets)):
        return None
    values, chances = np.full((2, len(sources), len(targets)), np.nan)
    for cell in cells:
        scoring, units, at = cell.scores.scoring, cell.units(), (sources.index(cell.train), targets.index(cell.test))
        chances[at] = scoring.chance(units)
        values[at] = np.nan if np.isnan(chances[at]) else scoring.score(units)
    partly = [cell for cell in cells if len(cell.scores.outcome.splits) == 1 and cell.test in cell.train]
    note = (
        f"Test {heading(scores.headline)} of the selected system, the darker the further from "
        f"{scores.scoring.guessing}. A corpus that was trained on is tested on other speakers."
    )
    if rows := dict.fromkeys(" + ".join(cell.train) for cell in partly):
        note += f" With {in_words(rows)}, those are one held-out set; elsewhere a cell covers its whole corpus."
    draw = partial(_draw, values, chances, [" + ".join(train) for train in sources], targets, scores.headline)
    return Plot("corpora", "Trained on one corpus, tested on another", note, draw)


def _draw(values: np.ndarray, chances: np.ndarray, sources: list[str], targets: list[str], metric: str) -> Figure:
    rows, columns = ([canvas.short(name, 32) for name in names] for names in (sources, targets))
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
