"""A folder of files that we derive: made once, and made again only when what they come from has changed."""

import filecmp
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from paraboost.core.files import PARTIAL_PREFIX, read_json, write_json
from paraboost.core.fingerprint import digest

STAMP = "stamp.json"


def file_states(paths: Iterable[str | Path]) -> list[tuple[str, int, int] | None]:
    """What tells, without reading them, whether files have changed. None for one that is missing."""

    def state(path: str | Path) -> tuple[str, int, int] | None:
        try:
            found = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files would double the time)
        except FileNotFoundError:
            return None
        return str(path), found.st_size, found.st_mtime_ns

    return [state(path) for path in paths]


def _seal(folder: Path, key: str, names: list[str]) -> str:
    return digest(key, file_states(f"{folder}/{name}" for name in names))


def _move_changed(scratch: Path, folder: Path) -> list[str]:
    """Leaving an unchanged file alone keeps its date, so the workflow does not repeat what depends on it."""
    names = sorted(str(path.relative_to(scratch)) for path in scratch.rglob("*") if path.is_file())
    for name in names:
        target = folder / name
        if not (target.is_file() and filecmp.cmp(scratch / name, target, shallow=False)):
            target.parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(target)
    return names


def refresh(folder: Path, key: str, write: Callable[[Path], object]) -> None:
    """Make `folder` hold what `write` puts in an empty folder, unless it still holds what it did for this `key`."""
    stamp = read_json(folder / STAMP) if (folder / STAMP).is_file() else {"seal": None, "names": []}
    if stamp["seal"] == _seal(folder, key, stamp["names"]):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
        write(Path(scratch))
        names = _move_changed(Path(scratch), folder)
    for name in set(stamp["names"]) - set(names):
        (folder / name).unlink(missing_ok=True)
    write_json(folder / STAMP, {"seal": _seal(folder, key, names), "names": names})
