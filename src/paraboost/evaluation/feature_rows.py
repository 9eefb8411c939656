"""Features beside the truth, as the explanations of a task take them."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class FeatureRows:
    """A row for each of some labelled units: clips, speakers or frames."""

    values: np.ndarray  # float32 (rows, features); NaN is a missing value
    truth: np.ndarray  # indices into `classes`, or the true values if there are no classes
    speakers: np.ndarray  # a number for each row's speaker
    classes: list[str]

    def take(self, rows: np.ndarray) -> "FeatureRows":
        return replace(self, values=self.values[rows], truth=self.truth[rows], speakers=self.speakers[rows])


def even_sample(labels: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` indices, in order. The commonest labels are thinned first, so that rare ones keep all theirs."""
    order = np.random.default_rng(seed).permutation(len(labels))
    ranks = np.empty(len(labels), np.int64)  # each index's place among those of its label
    for label in np.unique(labels):
        own = order[labels[order] == label]
        ranks[own] = np.arange(len(own))
    return np.sort(np.argsort(ranks, kind="stable")[:most])
