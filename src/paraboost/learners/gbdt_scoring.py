"""Walking gradient-boosted trees."""

from typing import NamedTuple

import numpy as np

from paraboost.kernels.jit import kernel


class Nodes(NamedTuple):
    features: np.ndarray
    thresholds: np.ndarray  # a value above it goes right
    missing_right: np.ndarray
    children: np.ndarray  # (nodes, 2), left and right, always later nodes; a leaf's are zero
    values: np.ndarray  # what a leaf adds to its class's margin


@kernel
def add_trees(nodes: Nodes, roots: np.ndarray, values: np.ndarray, starts: np.ndarray, totals: np.ndarray) -> None:
    """An example's features lie side by side in `values`, from its start. Two classes share one tree a stage."""
    features, thresholds, missing_right, children, leaf_values = nodes
    for stage in range(len(roots)):
        for tree in range(roots.shape[1]):
            for example in range(len(starts)):
                node = roots[stage, tree]
                while children[node, 0]:
                    value = values[starts[example] + features[node]]
                    node = children[node, np.intp((value > thresholds[node]) | (np.isnan(value) & missing_right[node]))]
                if totals.shape[1] == 2:
                    totals[example, 0] -= leaf_values[node] / 2
                    totals[example, 1] += leaf_values[node] / 2
                else:
                    totals[example, tree] += leaf_values[node]
