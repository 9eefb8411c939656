"""Gradient-boosted trees on the log loss. A model is its trees' nodes in flat arrays."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paraboost.core.examples import Examples
from paraboost.kernels.jit import kernel
from paraboost.kernels.threads import thread_map
from paraboost.learners.arrays import checked, stops_up_to
from paraboost.learners.blocks import cut
from paraboost.learners.interface import Model, Options, Training
from paraboost.learners.sample import samples

BLOCK_ROWS = 4096


class Nodes(NamedTuple):
    features: np.ndarray
    thresholds: np.ndarray  # a value above it goes right
    missing_right: np.ndarray
    children: np.ndarray  # (nodes, 2), left and right, always later nodes; a leaf's are zero
    values: np.ndarray  # what a leaf adds to its class's margin


def stops(options: Options) -> list[float]:
    return stops_up_to(options["stages"], options["every"])


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    from paraboost.learners.gbdt_training import train  # scikit-learn is slow to import, and prediction needs none

    return [train(sample, options, round(max(stops))) for sample in samples(training)]


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    totals = np.stack([np.tile(model["priors"], (len(examples), 1)) for model in models])
    starts = (examples.rows - examples.context) * examples.values.shape[1]

    def add(model: Model, total: np.ndarray, stages: slice) -> None:
        nodes, roots = Nodes(*(model[name] for name in Nodes._fields)), model["roots"][stages]
        blocks, values = cut(len(examples), BLOCK_ROWS), examples.values.ravel()
        thread_map(lambda block: _add_trees(nodes, roots, values, starts[block], total[block]), blocks, threads)

    for done, stop in zip([0, *stops], stops, strict=False):
        for model, total in zip(models, totals, strict=True):
            add(model, total, slice(round(done), round(stop)))
        yield totals


@kernel
def _add_trees(nodes: Nodes, roots: np.ndarray, values: np.ndarray, starts: np.ndarray, totals: np.ndarray) -> None:
    """An example's features lie side by side in `values`, from its start. Two classes share one tree a stage."""
    features, thresholds, missing_right, children, leaf_values = nodes
    for stage in range(len(roots)):
        for tree in range(roots.shape[1]):
            for example in range(len(starts)):
                node = roots[stage, tree]
                while children[node, 0]:
                    value = values[starts[example] + features[node]]
                    node = children[node, np.intp((value > thresholds[node]) | (np.isnan(value) & missing_right[node]))]
                if roots.shape[1] == 1:
                    totals[example, 0] -= leaf_values[node] / 2
                    totals[example, 1] += leaf_values[node] / 2
                else:
                    totals[example, tree] += leaf_values[node]


def check(model: Model, width: int, classes: int) -> None:
    count = len(checked(model, "values", (None,)))
    checked(model, "thresholds", (count,))
    checked(model, "missing_right", (count,), np.bool_)
    checked(model, "priors", (classes,))
    roots = checked(model, "roots", (None, classes if classes > 2 else 1), np.int32)
    features = checked(model, "features", (count,), np.int32)
    children = checked(model, "children", (count, 2), np.int32)
    leads_on = ((children > np.arange(count)[:, None]) & (children < count)) | (children[:, :1] == 0)
    if not leads_on.all() or roots.min() < 0 or roots.max() >= count:
        raise ValueError("the nodes do not form trees")
    if features.min() < 0 or features.max() >= width:
        raise ValueError(f"a tree asks for a feature beyond the {width} that there are")
