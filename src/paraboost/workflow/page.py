"""Publishing the page, and the files that span tasks."""

import tempfile
from pathlib import Path
from typing import Any

from paraboost.core.errors import WARNING_PREFIX, tell
from paraboost.core.files import PARTIAL_PREFIX, read_json, write_json
from paraboost.report.page import SUMMARY, write_page
from paraboost.workflow.publishing import PAGE, WORK, Results, public_files

_INCOMPLETE = "incomplete"  # equal to no digest, so the next run writes the page again


def publish_page(results: Path, run: dict[str, Any], reports: dict[str, Path]) -> list[str]:
    """`reports` holds the folder of each task that has finished. Returns the lines for the terminal."""
    failed = [name for name in run["tasks"] if name not in reports]
    record = run["record"] | {"failed_tasks": failed}
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=results / WORK) as scratch:
        write_page(reports, record, Path(scratch))
        write_json(Path(scratch, "run.json"), record, indent=2)
        dropped = Results(results).publish(
            PAGE, _INCOMPLETE if failed else run["digest"], public_files(Path(scratch)), run["tasks"]
        )
    for name in dropped:
        removed = f"its results and its model were removed from {(results / name).resolve()}"
        tell(f"{WARNING_PREFIX}{name}: the config no longer has this task, so {removed}")
    lines = []
    for name, folder in reports.items():
        score, *verdict = read_json(folder / SUMMARY)["headline"]
        lines += [f"{name}: {score}" + (", on synthetic voices" if name in record["synthetic_tasks"] else ""), *verdict]
    return lines
