"""Write the page and the tables that span tasks, and put everything in the results folder."""

import tempfile
from pathlib import Path
from typing import Any

from paraboost.core.files import PARTIAL_PREFIX, write_json
from paraboost.planning.publishing import Results
from paraboost.report.page import write_page
from paraboost.steps.call import Call

_PRIVATE = ("_page", ".snakemake_timestamp")


def _public_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return {prefix + path.as_posix(): folder / path for path in paths if path.parts[0] not in _PRIVATE}


def run(call: Call, tasks: list[str], models: list[str], names: list[str], record: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=call.output.parent) as scratch:
        write_page({name: Path(folder) for name, folder in zip(names, tasks, strict=True)}, record, Path(scratch))
        write_json(Path(scratch, "run.json"), record, indent=2)
        files: dict[str, Path] = {}
        for name, folder, model in zip(names, tasks, models, strict=True):
            files |= _public_files(Path(folder), f"{name}/") | {f"{name}/model.paraboost": Path(model)}
        Results(Path(record["config"]["results"])).publish(call.output.name, files | _public_files(Path(scratch)))
    write_json(call.output, {"files": len(files)})
