"""Timing and printing, shared by the benchmarks."""

import resource
import time
from collections.abc import Callable


def best_seconds(job: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time) -> float:
    """The fastest of a few runs; CPU time unless a wall clock is given."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def peak_mb(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss / 1024


def print_row(
    job: str, ours: float, unit: str, peer: str = "", theirs: float | None = None, memory_mb: float | None = None
) -> None:
    """One row of a Markdown table: job, ours, peer, the peer's time over ours, peak memory so far."""
    comparison = " | " if theirs is None else f"{peer}: {theirs:.3g} {unit} | {theirs / ours:.1f}x"
    print(f"| {job} | {ours:.3g} {unit} | {comparison} | {memory_mb or peak_mb():.0f} MB |", flush=True)
