"""Writing a task's report: its figures, its tables and all that the page needs."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import write_json
from paraboost.evaluation.corpora import corpus_cells
from paraboost.evaluation.outcome import TaskOutcome, Variant
from paraboost.evaluation.scoring import PARTITIONS, TaskScores
from paraboost.evaluation.shortcuts import Shortcut
from paraboost.evaluation.usage import Usage
from paraboost.report import corpora, methods, robustness, training, usage_report, verdict
from paraboost.report.answers import answers_section
from paraboost.report.blocks import Block, Folded
from paraboost.report.breakdowns import breakdown_section
from paraboost.report.canvas import Plot, drawing, figure_block
from paraboost.report.challenges import write_challenge_files
from paraboost.report.data_tables import data_section
from paraboost.report.page import FIGURES, SCORE_SETTINGS, SUMMARY, TABLES
from paraboost.report.score_tables import systems_section
from paraboost.report.systems import csv_numbers
from paraboost.report.tables import ResultTable, save_table, table_block
from paraboost.report.weaknesses import weaknesses
from paraboost.stats.catalogue import in_order
from paraboost.tasks.scorings import scores_of


def write_task(
    outcome: TaskOutcome,
    folder: Path,
    *,
    usage: Usage | None = None,
    shortcuts: Sequence[Shortcut] = (),
    variants: Sequence[Variant] = (),
    threads: int = 1,
) -> dict[str, Any]:
    """Score a task, and write its report into `folder`.

    robustness.csv, shortcuts.csv and corpora.csv are always written, with no rows if there is nothing to say.

    Parameters
    ----------
    outcome : what the systems predicted. For a saved model: one system, and empty train and dev sets.
    usage : which features the best boosted system used
    shortcuts : what each property of the recording scores without the voice
    variants : the task's other runs, for the learning curve, repeats and the matrix of corpora

    Returns
    -------
    The summary that the page is made from, which is also written to `folder / page.SUMMARY`. Its `headline` holds the
    lines for the terminal.
    """

    def runs(*purposes: str) -> list[TaskScores]:
        return [scores_of(variant.outcome) for variant in variants if variant.purpose in purposes]

    folder.mkdir(parents=True, exist_ok=True)
    scores, repeats = scores_of(outcome, threads), runs("repeat")
    scores.score_all()
    cells, conditions = corpus_cells([scores, *runs(*corpora.PURPOSES)]), robustness.condition_units(scores)
    candidates = [
        corpora.corpora_section(scores, cells),
        answers_section(scores),
        robustness.robustness_section(scores, conditions),
        robustness.shortcuts_section(scores, shortcuts),
        systems_section(scores, write_challenge_files(outcome, folder)),
        breakdown_section(scores),
        usage_report.usage_section(usage),
        training.training_section(scores, runs("curve"), repeats),
        data_section(scores),
    ]
    sections = [section for section in candidates if section and any(section.blocks)]
    blocks = [one for section in sections for block in section.blocks for one in _unfolded(block)]
    # The slowest come last on the page, and are best started first.
    with drawing([block for block in blocks if isinstance(block, Plot)][::-1], folder / FIGURES, threads):
        for table in (block for block in blocks if isinstance(block, ResultTable)):
            save_table(table, folder / TABLES, outcome.name)
        corpora.write_corpora(cells, folder / "corpora.csv")
        robustness.write_robustness(scores, conditions, folder / "robustness.csv")
        robustness.write_shortcuts(shortcuts, folder / "shortcuts.csv")
        if usage:
            usage_report.write_usage(usage, folder / "usage.csv")
        answer = verdict.answer(scores, shortcuts)
        if repeats:
            answer["others"].append(training.repeats_fact(scores, repeats))
        summary = {
            "about": scores.scoring.about(),
            "answer": answer,
            "headline": verdict.headline(answer),
            "weaknesses": [*weaknesses(scores), *(text for section in sections for text in section.weaknesses)],
            "gists": {section.title: section.gist for section in sections},
            "scores": score_rows(scores),
            "usage": usage and _usage_by_name(usage),
        } | methods.write_methods(scores, folder, variants)
    if usage:
        shutil.copyfile(folder / FIGURES / "usage.png", folder / "usage.png")
    summary["sections"] = {section.title: _page_blocks(section.blocks, folder) for section in sections}
    write_json(folder / SUMMARY, summary)
    return summary


def _unfolded(block: Block) -> Sequence[Block]:
    return block.blocks if isinstance(block, Folded) else [block]


def _page_blocks(blocks: Sequence[Block], folder: Path) -> list[dict[str, Any]]:
    def page_block(block: Block) -> dict[str, Any]:
        if isinstance(block, ResultTable):
            return table_block(block)
        if isinstance(block, Plot):
            return figure_block(block, folder / FIGURES)
        if isinstance(block, Folded):
            return {"kind": "folded", "title": block.title, "blocks": _page_blocks(block.blocks, folder)}
        return {"kind": "text", "text": block}

    return [page_block(block) for block in blocks if block]


def score_rows(scores: TaskScores) -> list[list[Any]]:
    """The rows of scores.csv, less the task's name. `selected` shows a setting only if all its members share it."""
    rows = []
    for name in scores.names:
        system = scores.systems[name]
        members = scores.members(name) if name == scores.selected else [system]
        values = {key: {member.settings.get(key) for member in members} for key in SCORE_SETTINGS}
        settings = {key: found.pop() if len(found) == 1 else None for key, found in values.items()}
        settings["learner"] = system.settings["learner"]
        rows += [
            [name, *settings.values(), partition, metric, *csv_numbers(metric, scored.estimate(metric))]
            for partition in PARTITIONS
            for scored in [scores.of(name, partition)]
            for metric in in_order(scored.metrics)
        ]
    return rows


def _usage_by_name(usage: Usage) -> dict[str, list[Any]]:
    """Features from the most used to the least, each summed over its offsets."""
    counts, importance = (usage.by_offset(values).sum(axis=1) for values in (usage.count, usage.importance))
    order = np.lexsort((-importance, -counts))
    return {
        "names": [usage.names[at] for at in order],
        "counts": counts[order].tolist(),
        "phrases": [None if usage.meanings[at].artefact else usage.meanings[at].phrase for at in order],
    }
