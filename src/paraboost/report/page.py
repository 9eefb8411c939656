"""Writing report.html, and the files that compare tasks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paraboost.core.files import read_json, whole
from paraboost.evaluation.files import TASK_PAGE

FIGURES, TABLES = "figures", "tables"
ACROSS = "_across_tasks"  # beside the tasks' folders


def write_page(drawn: Mapping[str, Path], rankings: dict[str, Any], run: dict[str, Any], folder: Path) -> None:
    """Write report.html, and the files that compare tasks.

    Parameters
    ----------
    drawn : each task's folder, as `draw_task` left it
    rankings : the `usage_ranking` of each task that has one
    run : `version`, `versions`, `data_digest`, `seed`, `synthetic_tasks` and, if any failed, `failed_tasks`
    """
    tasks = {name: read_json(task_folder / TASK_PAGE) for name, task_folder in drawn.items()}
    blocks = _across_tasks(rankings, folder / ACROSS)
    page = _render(tasks=tasks, across=blocks, across_folder=ACROSS, run={"failed_tasks": []} | run)
    with whole(folder / "report.html") as partial:
        partial.write_text(page, encoding="utf-8")


def _across_tasks(rankings: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    if len(rankings) < 2:
        return []
    # Imported late, so that a run of one task writes its page without loading matplotlib.
    from paraboost.report import across
    from paraboost.report.figures import drawing, figure_block
    from paraboost.report.tables import save_table, table_block

    plot, tables = across.usage_curves(rankings), across.overlap_tables(rankings)
    with drawing([plot], folder / FIGURES, processes=1):
        for table in tables:
            save_table(table, folder / TABLES)
    return [figure_block(plot, folder / FIGURES), *map(table_block, tables)]


def _render(**values: Any) -> str:
    import jinja2  # tasks import this module for its paths alone

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("paraboost.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(values)
