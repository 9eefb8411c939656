"""Publishing the page, and the files that span tasks."""

import tempfile
from pathlib import Path
from typing import Any

from paraboost.core.errors import WARNING_PREFIX, tell
from paraboost.core.files import PARTIAL_PREFIX, read_json, write_json
from paraboost.evaluation.files import SCORES, USAGE_RANKING, VERDICT
from paraboost.report.page import write_page
from paraboost.workflow.publishing import PAGE, WORK, Results, public_files

_INCOMPLETE = "incomplete"  # equal to no digest, so the next run writes the page again


def publish_page(
    results: Path, run: dict[str, Any], scored: list[Path], usage: list[Path], drawn: list[Path]
) -> list[str]:
    """From these three rules' folders for each task that has finished. Returns the lines for the terminal."""
    failed = [name for name in run["tasks"] if name not in {folder.name for folder in drawn}]
    rankings = {folder.name: read_json(folder / USAGE_RANKING) for folder in usage if (folder / USAGE_RANKING).exists()}
    record = run["record"] | {"failed_tasks": failed}
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=results / WORK) as scratch:
        header, *_ = (scored[0] / SCORES).read_bytes().splitlines(keepends=True)
        rows = ((folder / SCORES).read_bytes().removeprefix(header) for folder in scored)
        Path(scratch, SCORES).write_bytes(header + b"".join(rows))
        write_page({folder.name: folder for folder in drawn}, rankings, record, Path(scratch))
        write_json(Path(scratch, "run.json"), record, indent=2)
        dropped = Results(results).publish(
            PAGE, _INCOMPLETE if failed else run["digest"], public_files(Path(scratch)), run["tasks"]
        )
    for name in dropped:
        removed = f"its results and its model were removed from {(results / name).resolve()}"
        tell(f"{WARNING_PREFIX}{name}: the config no longer has this task, so {removed}")
    lines = []
    for folder in scored:
        said = read_json(folder / VERDICT)
        voices = ", on synthetic voices" if folder.name in record["synthetic_tasks"] else ""
        lines += [f"{folder.name}: {said['score']}{voices}", said["verdict"]]
    return lines
