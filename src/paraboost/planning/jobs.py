"""The plan: every job of a run, frozen when the run starts, so that later edits to its inputs cannot disturb it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

PLAN_VARIABLE = "PARABOOST_PLAN"  # the plan's path, for the jobs and for the copies of Snakemake on a cluster's nodes


@dataclass(frozen=True)
class Needs:
    threads: int = 1
    memory_mb: int = 600
    minutes: int = 10


@dataclass(frozen=True)
class Job:
    rule: str
    name: str  # ends in a digest of the settings, code and inputs, so that a change never finds an old output
    wildcards: dict[str, str]  # the folders that it lies in, such as its task and split
    label: str
    inputs: dict[str, Any]  # paths within the work folder, or lists of them at any depth
    settings: dict[str, Any]
    needs: Needs

    @property
    def output(self) -> str:
        return "/".join([self.rule, *self.wildcards.values(), self.name])


def flattened(paths: Any) -> Iterator[str]:
    if isinstance(paths, str):
        yield paths
    else:
        for inner in paths:
            yield from flattened(inner)


@dataclass(frozen=True)
class Plan:
    """The methods that take wildcards answer for a Snakemake rule."""

    work: str
    jobs: dict[str, Job]
    target: str  # the report's receipt

    def files(self, name: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(dict.fromkeys(flattened(self.jobs[wildcards.job].inputs[name])))

    def label(self, wildcards: Any) -> str:
        return self.jobs[wildcards.job].label

    def threads(self, wildcards: Any) -> int:
        return self.jobs[wildcards.job].needs.threads

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return self.jobs[wildcards.job].needs.memory_mb * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return self.jobs[wildcards.job].needs.minutes * 2 ** (attempt - 1)
