"""Writing files whole or not at all."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL_PREFIX = ".partial-"


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Give a temporary name with the same ending, and rename it to `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with whole(path) as partial:
        partial.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
