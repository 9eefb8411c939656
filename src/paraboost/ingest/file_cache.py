"""What is derived from users' files is made once, and again only when they or our code have changed."""

import filecmp
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from paraboost.core.errors import ParaboostError
from paraboost.core.files import PARTIAL_PREFIX, read_json, write_json
from paraboost.core.fingerprint import digest, folders_digest
from paraboost.core.types import Source

STAMP = "stamp.json"
_CLOCK_TICK_NS = 20_000_000

Found = TypeVar("Found")


def file_state(path: Path) -> str | None:
    """Changes whenever the file does, even if its date is set back. None if that cannot be promised."""
    try:
        found = path.stat()
    except OSError:
        return None
    # A file that changed within this tick of the file system's clock could change again unseen.
    tick = _CLOCK_TICK_NS if found.st_ctime_ns % 10**9 else 2 * 10**9
    if abs(time.time_ns() - found.st_ctime_ns) < tick:
        return None
    return f"{path}|{found.st_size}|{found.st_mtime_ns}|{found.st_ctime_ns}"


def remembered(
    sources: Sequence[Source],
    memory: Path | None,
    kind: type[Found],
    find: Callable[[list[Source]], Iterable[Found | ParaboostError]],
) -> list[Found | ParaboostError]:
    """What `find` gives for each source. It is asked only about those that the JSON file `memory` lacks.

    Runs that share that file each replace it whole, so the worst outcome is to decode a recording again.
    """
    code = folders_digest("audio")
    states = {path: file_state(path) for path in {source.path for source in sources}}
    keys = {source: f"{states[source.path]}|{source[1:]}" for source in sources if states[source.path]}
    known: dict[str, Found] = {}
    if memory:
        with suppress(OSError, ValueError, KeyError, TypeError, msgspec.MsgspecError):  # missing or damaged
            known = msgspec.convert(read_json(memory)[code], dict[str, kind])  # type: ignore[valid-type]

    results: dict[Source, Found | ParaboostError] = {source: known[key] for source, key in keys.items() if key in known}
    if unknown := [source for source in dict.fromkeys(sources) if source not in results]:
        results.update(zip(unknown, find(unknown), strict=True))
    current = {key: results[source] for source, key in keys.items() if not isinstance(results[source], ParaboostError)}
    if memory and not current.keys() <= known.keys():
        with suppress(OSError):  # checking a corpus needs no room to write
            write_json(memory, {code: current})
    return [results[source] for source in sources]


def file_dates(paths: Iterable[str | Path]) -> list[tuple[str, int, int] | None]:
    """Like `file_state`, but a copy that keeps its dates counts as unchanged. None for one that is missing."""

    def state(path: str | Path) -> tuple[str, int, int] | None:
        try:
            found = os.stat(path)  # noqa: PTH116 (a Path for each of thousands of files would double the time)
        except FileNotFoundError:
            return None
        return str(path), found.st_size, found.st_mtime_ns

    return [state(path) for path in paths]


def _stamp(folder: Path, key: str, names: list[str]) -> str:
    return digest(key, file_dates(f"{folder}/{name}" for name in names))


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
    stamp = read_json(folder / STAMP) if (folder / STAMP).is_file() else {"state": None, "names": []}
    if stamp.get("state") == _stamp(folder, key, stamp["names"]):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
        write(Path(scratch))
        names = _move_changed(Path(scratch), folder)
    for name in set(stamp["names"]) - set(names):
        (folder / name).unlink(missing_ok=True)
    write_json(folder / STAMP, {"state": _stamp(folder, key, names), "names": names})
