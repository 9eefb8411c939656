"""The two-step chain: class 0 against the rest, then the rest among themselves. Other tasks have one step."""

import numpy as np

from paraboost.core.types import UNKNOWN
from paraboost.evaluation.outcome import Kind


def step_sizes(kind: Kind, classes: int) -> list[int]:
    """The number of classes in each step."""
    return [2, classes - 1] if kind == "two_steps" else [classes]


def step_labels(kind: Kind, truth: np.ndarray) -> list[np.ndarray]:
    """Each step's labels: UNKNOWN for the units that it does not learn from."""
    return [np.minimum(truth, 1), np.maximum(truth - 1, UNKNOWN)] if kind == "two_steps" else [truth]


def final_classes(winners: list[np.ndarray]) -> np.ndarray:
    return winners[0] if len(winners) == 1 else np.where(winners[0] == 0, 0, winners[1] + 1)


def final_probabilities(steps: list[np.ndarray]) -> np.ndarray:
    return steps[0] if len(steps) == 1 else np.hstack([steps[0][:, :1], steps[0][:, 1:] * steps[1]])


def final_counts(steps: list[np.ndarray]) -> list[int]:
    """Examples of each final class, from the counts of each step's classes."""
    return (steps[0] if len(steps) == 1 else np.concatenate([steps[0][:1], steps[1]])).tolist()


def uar_of_pairs(first: np.ndarray, second: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The final UAR for every pair of stops, from each step's (stops, units) winners."""
    counts = np.bincount(truth)
    weights = 1 / (counts[truth] * np.count_nonzero(counts))
    typical = ((first == 0) & (truth == 0)) @ weights
    return typical[:, None] + ((first == 1) * weights) @ (second + 1 == truth).T
