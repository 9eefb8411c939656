"""Doing a job's work for each of its splits."""

from collections.abc import Callable
from typing import TypeVar

from paraboost.kernels.threads import thread_map
from paraboost.training.fit import Progress
from paraboost.workflow.rules.job import Job

Result = TypeVar("Result")


def for_each_split(job: Job, splits: range, work: Callable[[int, int, Progress], Result]) -> list[Result]:
    """`work` takes a split, the threads that it may use, and where to tell of its progress."""
    shares = dict.fromkeys(splits, 0.0)

    def one(split: int, threads: int) -> Result:
        def progress(share_done: float) -> None:
            shares[split] = share_done
            job.progress(sum(shares.values()) / len(shares))

        return work(split, threads, progress)

    # The first goes alone: it imports and reads what the others then share, and imports in threads can deadlock.
    return [one(splits[0], job.threads), *thread_map(lambda split: one(split, 1), splits[1:], job.threads)]
