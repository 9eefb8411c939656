"""An experiment once it has been checked."""

from dataclasses import dataclass

from paraboost.config.schema import Config
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.ingest.checked import CheckedCorpus
from paraboost.training.system import System
from paraboost.training.task import TaskData


@dataclass(frozen=True)
class CheckedVariant:
    purpose: str
    label: str
    data: TaskData
    described: TaskOutcome


@dataclass(frozen=True)
class CheckedTask:
    data: TaskData
    described: TaskOutcome  # what only the report needs, with no systems yet. Changing it retrains nothing
    systems: list[System]
    variants: list[CheckedVariant]
    notes: list[str]  # for the terminal, so they may name speakers and files
    warnings: list[str]  # reasons to mend the corpus before trusting a score


@dataclass(frozen=True)
class Experiment:
    config: Config  # with builtin corpora filled in, and without the sub-challenges that were not found
    corpora: dict[str, CheckedCorpus]
    tasks: dict[str, CheckedTask]
    synthetic: list[str]  # tasks
