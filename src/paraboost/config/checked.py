"""An experiment once it has been checked."""

from dataclasses import dataclass, field, replace

from paraboost.config.schema import Config
from paraboost.corpus.clips import ClipTable
from paraboost.corpus.spelling import Cells
from paraboost.tasks.task import Task
from paraboost.training.settings import Study, System


@dataclass(frozen=True)
class CheckedTask:
    task: Task
    study: Study
    groups: dict[str, Cells] = field(default_factory=dict)  # a cell for each of the task's clips
    variants: "list[CheckedTask]" = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the terminal, so they may name speakers and files
    warnings: list[str] = field(default_factory=list)  # reasons to mend the corpus before trusting a score

    def with_systems(self, systems: list[System]) -> "CheckedTask":
        variants = [variant.with_systems(systems) for variant in self.variants]
        return replace(self, study=replace(self.study, systems=systems), variants=variants)


@dataclass(frozen=True)
class Experiment:
    config: Config  # with builtin corpora filled in, and without the sub-challenges that were not found
    corpora: dict[str, ClipTable]
    tasks: dict[str, CheckedTask]
    synthetic: list[str]  # tasks
