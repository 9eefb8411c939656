"""Writing report.html, scores.csv and the files that compare tasks."""

from pathlib import Path
from typing import Any

from paraboost.core.files import read_json, whole
from paraboost.core.spreadsheet import write_csv

FIGURES, TABLES = "figures", "tables"
ACROSS = "_across_tasks"  # beside the tasks' folders
SUMMARY = Path("_page/summary.json")  # in a task's folder: all that the page needs of it
SCORE_SETTINGS = ("features", "context", "normalise", "resample", "learner")
SCORE_COLUMNS = ("task", "system", *SCORE_SETTINGS, "partition", "metric", "value", "low", "high")


def write_page(task_folders: dict[str, Path], run: dict[str, Any], folder: Path) -> None:
    """`run` has `version`, `versions`, `data_digest`, `seed`, `synthetic_tasks` and, if any failed, `failed_tasks`."""
    tasks = {name: read_json(task_folder / SUMMARY) for name, task_folder in task_folders.items()}
    rows = ([name, *row] for name, task in tasks.items() for row in task["scores"])
    write_csv(folder / "scores.csv", SCORE_COLUMNS, rows)
    blocks = _across_tasks({name: task["usage"] for name, task in tasks.items() if task["usage"]}, folder / ACROSS)
    with whole(folder / "report.html") as partial:
        partial.write_text(
            _render(tasks=tasks, across=blocks, across_folder=ACROSS, run={"failed_tasks": []} | run), encoding="utf-8"
        )


def _across_tasks(rankings: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    if len(rankings) < 2:
        return []
    # Imported late, so that a run of one task writes its page without loading matplotlib.
    from paraboost.report import across
    from paraboost.report.canvas import drawing, figure_block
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
