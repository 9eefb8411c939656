"""Listing the folder that `--data` names. Every job does it, so it works on plain names, not on paths."""

import os
from pathlib import Path

from paraboost.core.errors import ParaboostError


def listed(data: Path, ours: Path) -> dict[Path, list[str]]:
    """The sorted file names in each folder under `data`, links included. Hidden names and `ours` are passed over."""
    if not data.is_dir():
        raise ParaboostError(f"--data: {data} is not a folder; name the folder that holds the unpacked corpus")
    found, seen = {}, {ours.resolve()}
    for parent, folders, names in os.walk(data, followlinks=True):
        real = Path(parent).resolve()
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found[Path(parent)] = sorted(name for name in names if not name.startswith("."))
    return found
