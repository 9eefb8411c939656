"""Spreading clips over the cores, in threads or in forked processes, with the results in order."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from paraboost.core.errors import ParaboostError

Item = TypeVar("Item")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive it
_AHEAD_A_WORKER = 4  # items under way; enough to keep workers busy behind a long one
_inherited: Callable[[Any], Any]  # in a forked worker, its function


def in_order(function: Callable[[Item], Result], items: Iterable[Item], workers: int, fork: bool) -> Iterator[Result]:
    """`function` of each item. Only a few items are taken ahead of the result that is asked for."""
    items = iter(items)
    if fork:
        yield from map(function, islice(items, 1))  # loads the kernels here, once, for the workers to inherit
    first_two = list(islice(items, 2))
    items = chain(first_two, items)
    if workers <= 1 or len(first_two) < 2:
        yield from map(function, items)
        return
    pool, call = (_forked(function, workers), _call_inherited) if fork else (ThreadPoolExecutor(workers), function)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(call, item))
            if len(pending) >= _AHEAD_A_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise ParaboostError(
            "a process that computed features was killed, most likely for lack of memory; "
            "use fewer cores or shorter recordings"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _forked(function: Callable[[Any], Any], workers: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (function,))


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _inherited
    _inherited = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and stops the pool
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call_inherited(item: Any) -> Any:
    return _inherited(item)
