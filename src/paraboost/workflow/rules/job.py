"""Running a rule's module from its command line. Each keyword of its `run` function is an option."""

import argparse
import inspect
import os
import re
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from paraboost.core.checksums import move_with_checksum
from paraboost.core.errors import ERROR_PREFIX, NARRATED, ParaboostError, explain, tell
from paraboost.core.files import PARTIAL_PREFIX, remove
from paraboost.core.run_lock import Run
from paraboost.core.spans import parse_span
from paraboost.kernels.threads import thread_map

_SECONDS_BETWEEN_NEWS = 15
Result = TypeVar("Result")
_OPTIONS: dict[Any, dict[str, Any]] = {
    Path: {"type": Path, "required": True},
    list[Path]: {"type": Path, "nargs": "*", "default": []},
    range: {"type": parse_span, "required": True},
    str: {"required": True},
}


@dataclass
class Job:
    output: Path  # a temporary name, which becomes the rule's output once it has succeeded
    threads: int
    label: str
    last_news: float

    def progress(self, share_done: float) -> None:
        if time.monotonic() - self.last_news > _SECONDS_BETWEEN_NEWS:
            self.last_news = time.monotonic()
            tell(f"    {share_done:4.0%} of {self.label}")

    def for_each_split(
        self, splits: range, work: Callable[[int, int, Callable[[float], None]], Result]
    ) -> list[Result]:
        """`work` takes a split, the threads that it may use, and where to tell of its progress."""
        shares = dict.fromkeys(splits, 0.0)

        def one(split: int, threads: int) -> Result:
            def progress(share_done: float) -> None:
                shares[split] = share_done
                self.progress(sum(shares.values()) / len(shares))

            return work(split, threads, progress)

        # The first goes alone: it imports and reads what the others then share, and imports in threads can deadlock.
        return [one(splits[0], self.threads), *thread_map(lambda split: one(split, 1), splits[1:], self.threads)]


def _arguments(run: Callable[..., None]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(description=sys.modules[run.__module__].__doc__)
    for name, parameter in list(inspect.signature(run).parameters.items())[1:]:
        parser.add_argument(f"--{name}", **_OPTIONS[parameter.annotation])
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--log", type=Path, required=True)
    return vars(parser.parse_args())


def _label(output: Path) -> str:
    """The rule and its wildcards, without digests."""
    parts = str(output).rpartition(".paraboost/")[2].split("/")
    return ", ".join(filter(None, (re.sub(r"-?\b[0-9a-f]{12}\b|\.npz$", "", part) for part in parts)))


def _log_failure(error: Exception, log: Path) -> None:
    cause = explain(error) or f"{error!r}; this is a fault in paraboost, traced in {log.absolute()}"
    with suppress(OSError):  # the disk may be full
        log.write_text(f"{ERROR_PREFIX}{cause}\n\n{traceback.format_exc()}", "utf-8", "backslashreplace")
    if NARRATED not in os.environ:
        print(f"{ERROR_PREFIX}{cause}", file=sys.stderr)


def main(run: Callable[..., None]) -> NoReturn:
    arguments = _arguments(run)
    owner = Run.inherited()
    started = time.monotonic()
    status = 0
    output, log = arguments.pop("output"), arguments.pop("log")
    partial = output.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}")
    if owner:
        owner.die_with_it()
    try:
        for folder in (output.parent, log.parent):
            folder.mkdir(parents=True, exist_ok=True)
        run(Job(partial, arguments.pop("threads"), _label(output), started), **arguments)
        if owner and owner.is_replaced():
            raise ParaboostError("the run that started this job has ended, and another has begun")
        move_with_checksum(partial, output)
        took = f"done in {time.monotonic() - started:.2f} s; {sum(os.times()[:4]):.2f} s of CPU with its start\n"
        log.write_text(took, encoding="utf-8")
    except Exception as error:
        _log_failure(error, log)
        status = 1
    remove(partial)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # unloading numba and matplotlib would take longer than many jobs do
