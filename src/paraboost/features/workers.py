"""Spreading clips over the cores, in threads or in forked processes, with the results in order."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from paraboost.core.errors import ParaboostError

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD_A_WORKER = 4  # batches under way; enough to keep workers busy behind a long one
_BATCH_SECONDS = 0.05  # handing work to a process costs about 0.6 ms, and a short clip takes only a few times that
_LARGEST_BATCH = 16
_inherited: Callable[[Any], Any]  # in a forked worker, its function


def can_fork() -> bool:
    """macOS's own libraries do not survive a fork, and a worker of a user's own pool may have no children."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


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
    pool = _forked(function, workers) if fork else ThreadPoolExecutor(workers)
    call = partial(_timed_batch, _call_inherited if fork else function)
    pending: deque[Future[tuple[list[Result], float]]] = deque()
    size = 1
    try:
        while True:
            while len(pending) < _AHEAD_A_WORKER * workers and (batch := list(islice(items, size))):
                pending.append(pool.submit(call, batch))
            if not pending:
                return
            results, seconds = pending.popleft().result()
            if fork:
                size = min(math.ceil(_BATCH_SECONDS * len(results) / (seconds or 1)), _LARGEST_BATCH)
            yield from results
    except BrokenExecutor:
        raise ParaboostError(
            "a process that computed features was killed, most likely for lack of memory; "
            "use fewer cores or shorter recordings"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _timed_batch(function: Callable[[Item], Result], batch: list[Item]) -> tuple[list[Result], float]:
    began = time.thread_time()
    return [function(item) for item in batch], time.thread_time() - began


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
