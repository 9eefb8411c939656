"""Each recording's digest, length and silence, decoded once and remembered while the file is unchanged."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json, write_json
from paraboost.core.fingerprint import code_digest
from paraboost.core.types import Source
from paraboost.kernels.threads import thread_map

_CLOCK_TICK_NS = 20_000_000


class Measurement(NamedTuple):
    digest: str
    seconds: float
    silent: bool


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


def measure_all(sources: list[Source], memory: Path | None, threads: int) -> list[Measurement | ParaboostError]:
    """`memory` is a JSON file. Runs that share it each replace it whole, so the worst outcome is decoding again."""
    code = code_digest("paraboost.audio.decoding")
    states = {path: file_state(path) for path in {source.path for source in sources}}
    keys = [(state := states[source.path]) and f"{state}|{source.start}|{source.end}" for source in sources]
    known = _recall(memory, code)
    fresh = [index for index, key in enumerate(keys) if key not in known]
    decoded = dict(zip(fresh, thread_map(_measure, [sources[index] for index in fresh], threads), strict=True))
    results = [decoded[index] if index in decoded else known[key or ""] for index, key in enumerate(keys)]
    current = {key: found for key, found in zip(keys, results, strict=True) if key and isinstance(found, Measurement)}
    if memory and not current.keys() <= known.keys():
        with suppress(OSError):  # checking a corpus needs no room to write
            write_json(memory, {code: current})
    return results


def _recall(memory: Path | None, code: str) -> dict[str, Measurement]:
    try:
        return {key: Measurement(*found) for key, found in read_json(memory)[code].items()} if memory else {}
    except (OSError, ValueError, KeyError):
        return {}


def _measure(source: Source) -> Measurement | ParaboostError:
    from paraboost.audio.decoding import measure_audio

    try:
        return Measurement(*measure_audio(source))
    except ParaboostError as error:
        return ParaboostError(str(error))
