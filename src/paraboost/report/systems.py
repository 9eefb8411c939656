"""Words for a task's systems and metrics."""

from collections.abc import Collection
from typing import Any

import numpy as np

from paraboost.evaluation.intervals import Estimate
from paraboost.evaluation.outcome import FUSION, SystemOutcome, TaskOutcome
from paraboost.evaluation.scoring import Choice, TaskScores
from paraboost.learners.table import LEARNERS
from paraboost.report.tables import Score

METRICS = {
    "uaauc": "UAAUC",
    "uaauc_raw": "unsmoothed UAAUC",
    "event_f1": "event F1",
    "uar": "UAR",
    "uar_step1": "step 1 UAR",
    "accuracy": "accuracy",
    "pearson": "Pearson",
    "ccc": "CCC",
}
CORRELATIONS = ("pearson", "ccc")
SETTINGS = ("features", "context", "normalise", "resample", "class_weight", "top_k", "learner")


def as_score(metric: str, estimate: Estimate) -> Score:
    return Score(*estimate, style="r" if metric in CORRELATIONS else "percent")


def heading(metric: str, partition: str = "") -> str:
    return f"{partition} {METRICS[metric]}{'' if metric in CORRELATIONS else ' %'}".strip()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def in_words(items: Collection[Any], joint: str = "and") -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} {joint} {last}" if first else last


def trained(outcome: TaskOutcome) -> list[SystemOutcome]:
    """All systems but the fusion, which has no settings of its own."""
    return [system for system in outcome.systems if system.settings["learner"] != FUSION]


def values_of(outcome: TaskOutcome, key: str) -> list[Any]:
    """The distinct values of one setting."""
    return list(dict.fromkeys(system.settings[key] for system in trained(outcome)))


def varied_label(outcome: TaskOutcome, system: SystemOutcome, ignored: str) -> str:
    """The settings that tell this system from the others, apart from one."""
    plain = ("features", "resample", "learner")
    keys = [key for key in SETTINGS if key != ignored and len(values_of(outcome, key)) > 1]
    return ", ".join(f"{'' if key in plain else key + ' '}{system.settings[key]}" for key in keys)


def stop_name(system: SystemOutcome) -> str:
    """What dev chooses for this system."""
    return LEARNERS[system.settings["learner"]].stop


def choice_name(outcome: TaskOutcome, choice: Choice) -> str:
    """The system's name or, where splits chose differently, the commonest ones with their counts."""
    wins = np.bincount(choice)
    if wins.max() == len(choice):
        return outcome.systems[choice[0]].name
    order = np.argsort(-wins, kind="stable")[: np.count_nonzero(wins)]
    names = [f"{outcome.systems[at].name} in {counted(wins[at], 'fold')}" for at in order[:3]]
    return in_words(names + ["others"] * (len(order) > 3))


def ranked(scores: TaskScores) -> dict[str, Choice]:
    """`selected`, then the systems by their dev score. Ranking on test would invite choosing on it."""

    def dev_score(system: SystemOutcome) -> float:
        return np.nan_to_num(np.mean([split.dev_score for split in system.splits]), nan=-1)

    names = [
        next(iter(scores.choices)),
        *(one.name for one in sorted(scores.outcome.systems, key=dev_score, reverse=True)),
    ]
    return {name: scores.choices[name] for name in names}
