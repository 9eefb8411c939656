"""Writing all of one task's result files."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import write_json
from paraboost.evaluation.outcome import SELECTED, TaskOutcome
from paraboost.evaluation.scoring import PARTITIONS, TaskScores
from paraboost.evaluation.usage import Usage
from paraboost.report import predictions, score_plots, score_tables, usage_report, verdict
from paraboost.report.canvas import Plot, drawing, figure_block
from paraboost.report.families import Parts, parts
from paraboost.report.methods import methods
from paraboost.report.page import FIGURES, SCORE_SETTINGS, SUMMARY, TABLES
from paraboost.report.systems import METRICS, counted, in_words
from paraboost.report.tables import Table, fraction, save_table, table_block
from paraboost.report.timeline import timeline_plot


@dataclass(frozen=True)
class Folded:
    """What the page shows on a click."""

    title: str
    blocks: Sequence[Table | Plot]


Block = Table | Plot | Folded | str | None  # text is a paragraph


def write_task(
    outcome: TaskOutcome, usage: Usage | None, folder: Path, extra_tables: list[dict[str, Any]], threads: int
) -> None:
    """Fill `folder`. An extra table has a `name` for its files, a `title`, a `note`, `columns` and `rows`."""
    scores = TaskScores(outcome, threads)
    named = [parts(name) for name in usage.names] if usage else []
    no_audio = score_tables.no_audio_table(scores)
    sections = _sections(scores, [Table(**table) for table in extra_tables], no_audio, _usage_blocks(usage, named))
    blocks = [one for section in sections.values() for block in section for one in _unfolded(block)]
    plots = {block.name: block for block in blocks if isinstance(block, Plot)}
    # The slowest come last on the page, and are best started first.
    with drawing(list(plots.values())[::-1], folder / FIGURES, threads):
        predictions.write_predictions(scores, folder / "predictions.csv")
        predictions.write_selection(scores, folder / "selection.csv")
        if outcome.kind == "frames":
            predictions.write_predicted_events(scores, folder)
        if usage:
            usage_report.write_usage(usage, named, folder / "usage.csv")
        for table in (block for block in blocks if isinstance(block, Table)):
            save_table(table, folder / TABLES)
    if usage:
        shutil.copyfile(folder / FIGURES / "usage.png", folder / "usage.png")
    paragraph, references = methods(scores)
    summary = {
        "about": f"{counted(len(outcome.classes), 'class')} of {in_words(outcome.target)}",
        "answer": verdict.answer(scores),
        "weaknesses": verdict.weaknesses(scores, no_audio),
        "sections": {
            title: [_page_block(block, folder) for block in section if block]
            for title, section in sections.items()
            if any(section)
        },
        "methods": paragraph,
        "references": references,
        "scores": _score_rows(scores),
        "usage": usage and _usage_by_name(usage),
    }
    write_json(folder / SUMMARY, summary)


def _sections(
    scores: TaskScores, extra: list[Table], no_audio: Table | None, usage: list[Block]
) -> dict[str, list[Block]]:
    units = scores.units()
    labelled = len(units.truth) > 0
    confusions = score_plots.confusion_plots(scores)
    return {
        "Systems": [
            score_plots.scores_plot(scores),
            score_tables.systems_table(scores),
            score_tables.comparisons_table(scores),
            score_tables.samplers_table(scores),
            *extra,
        ],
        "Confusions": [
            replace(confusions.pop(SELECTED), title="Confusions of the selected system"),
            score_tables.recall_table(scores, units) if labelled else None,
            score_plots.values_plot(scores, units) if labelled else None,
            timeline_plot(scores),
            Folded("Confusions of every system", list(confusions.values())),
        ],
        "Speakers and groups": [
            score_tables.speakers_table(scores, units),
            score_tables.groups_table(scores, units),
            no_audio,
        ],
        "Curves": [score_plots.curves_plot(scores), score_plots.top_k_plot(scores)],
        "Features": usage,
        "Corpus": [
            score_tables.classes_table(scores),
            score_tables.resampling_table(scores),
            score_tables.splits_table(scores),
        ],
    }


def _usage_blocks(usage: Usage | None, named: list[Parts]) -> list[Block]:
    if usage is None:
        return []
    heatmap, *others = usage_report.usage_plots(usage, named)
    most, least = usage_report.usage_tables(usage, named)
    return [usage_report.usage_summary(usage, named), heatmap, most, *others, Folded(least.title, [least])]


def _unfolded(block: Block) -> list[Block]:
    return list(block.blocks) if isinstance(block, Folded) else [block]


def _page_block(block: Block, folder: Path) -> dict[str, Any]:
    if isinstance(block, Table):
        return table_block(block)
    if isinstance(block, Plot):
        return figure_block(block, folder / FIGURES)
    if isinstance(block, Folded):
        return {"kind": "folded", "title": block.title, "blocks": [_page_block(one, folder) for one in block.blocks]}
    return {"kind": "text", "text": block}


def _score_rows(scores: TaskScores) -> list[list[Any]]:
    """The rows of scores.csv, less the task's name. `selected` shows a setting only if all its winners share it."""
    rows = []
    for name, choice in scores.choices.items():
        values = {key: {scores.outcome.systems[at].settings.get(key) for at in choice} for key in SCORE_SETTINGS}
        settings = {key: found.pop() if len(found) == 1 else None for key, found in values.items()}
        settings |= {"learner": SELECTED} if name == SELECTED else {}
        rows += [
            [name, *settings.values(), partition, metric, *map(fraction, scores.of(choice, partition).estimate(metric))]
            for partition in PARTITIONS
            for metric in METRICS
            if metric in scores.of(choice, partition).metrics
        ]
    return rows


def _usage_by_name(usage: Usage) -> dict[str, list[Any]]:
    """Features from the most used to the least, each summed over its offsets."""
    counts, importance = (usage.by_offset(values).sum(axis=1) for values in (usage.count, usage.importance))
    order = np.lexsort((-importance, -counts))
    return {"names": [usage.names[at] for at in order], "counts": counts[order].tolist()}
