"""What jobs are given and pass on: settings and choices as JSON, and arrays as `.npz`."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

Record = TypeVar("Record")


def _plain(value: Any) -> Any:
    return value.tolist()  # of a NumPy array or number


def json_bytes(record: Any) -> bytes:
    """By the standard library, which unlike msgspec keeps NaN, and names that are not valid Unicode."""
    return json.dumps(msgspec.to_builtins(record, enc_hook=_plain)).encode()


def read_record(path: Path, kind: type[Record]) -> Record:
    return msgspec.convert(json.loads(path.read_bytes()), kind)


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """As `.npz`, whatever the path's ending."""
    with path.open("wb") as stream:
        np.savez(stream, **arrays)  # type: ignore[arg-type]


def read_arrays(path: Path, wanted: Callable[[str], bool] = bool) -> dict[str, np.ndarray]:
    with np.load(path) as archive:
        return {name: archive[name] for name in archive.files if wanted(name)}
