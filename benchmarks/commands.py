"""Running paraboost as its users do, as whole processes, for the benchmarks of the workflow."""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

CORPORA = Path(__file__).parents[2] / "shared" / "corpora"
PARABOOST = str(Path(sys.executable).with_name("paraboost"))


class Took(NamedTuple):
    seconds: float
    memory_mb: float  # of its largest process


def timed(*command: object, cwd: Path, **environment: str) -> Took:
    with (cwd / "output.log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, stdout=log, stderr=log, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((cwd / "output.log").read_text())
    return Took(time.perf_counter() - began, usage.ru_maxrss / 1024)


def configure(folder: Path, corpora: dict[str, Any], tasks: dict[str, Any]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": corpora, "tasks": tasks}, sort_keys=False))
    return folder


def run(folder: Path, *arguments: str, until: str | None = None) -> Took:
    return timed(PARABOOST, "run", *arguments, *(["--", "--until", until] if until else []), cwd=folder)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def parts_to_run(parts: dict[str, Any]) -> list[Any]:
    """Those named on the command line, or else all."""
    if not CORPORA.is_dir():
        sys.exit(f"this benchmark needs the corpora in {CORPORA}; docs/performance.md describes them")
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"there is no part {', '.join(unknown)}; choose from {', '.join(parts)}")
    return [parts[name] for name in sys.argv[1:] or parts]
