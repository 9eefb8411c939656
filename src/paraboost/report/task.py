"""Drawing a task's figures and tables, and gathering its part of the page."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paraboost.core.files import read_json, write_json
from paraboost.core.records import read_record
from paraboost.evaluation.blocks import Block, Folded, Plot, ResultTable, Section, Sections
from paraboost.evaluation.files import SECTIONS, TASK_PAGE, VERDICT
from paraboost.report.figures import drawing, figure_block
from paraboost.report.page import FIGURES, TABLES
from paraboost.report.tables import save_table, table_block

_LAST_SECTIONS = ("Training", "Data")  # the one on features stands before these


def draw_task(scored: Path, usage: Section | None, name: str, folder: Path, threads: int = 1) -> None:
    """From the files that `evaluation.results` wrote in `scored`."""
    said = read_record(scored / SECTIONS, Sections)
    sections = [*said.sections, usage] if usage else said.sections
    sections.sort(key=lambda section: section.title in _LAST_SECTIONS)
    blocks = [one for section in sections for block in section.blocks for one in _unfolded(block)]

    folder.mkdir(parents=True, exist_ok=True)
    # The slowest come last on the page, and are best started first.
    with drawing([block for block in blocks if isinstance(block, Plot)][::-1], folder / FIGURES, threads):
        for table in (block for block in blocks if isinstance(block, ResultTable)):
            save_table(table, folder / TABLES, name)
    if usage:
        shutil.copyfile(folder / FIGURES / "usage.png", folder / "usage.png")
    page = {
        "about": said.about,
        "answer": said.answer,
        "gists": {section.title: section.gist for section in sections},
        "sections": {section.title: _page_blocks(section.blocks, folder) for section in sections},
        "methods": said.methods,
        "references": said.references,
    }
    write_json(folder / TASK_PAGE, page | read_json(scored / VERDICT))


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
