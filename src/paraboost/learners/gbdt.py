"""Gradient-boosted trees on the log loss or the squared error. A model is its trees' nodes in flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval

from paraboost.core import limits
from paraboost.core.examples import Examples
from paraboost.kernels.threads import thread_map
from paraboost.learners.arrays import check_steps, checked, stops_up_to
from paraboost.learners.blocks import cut
from paraboost.learners.interface import Cost, Count, LearnerKind, Model, Options, Training
from paraboost.learners.outputs import answers_of_all, check_target
from paraboost.learners.sample import samples

BLOCK_ROWS = 4096


@dataclass(frozen=True)
class GbdtOptions:
    stages: Annotated[int, Interval(ge=1, le=limits.ROUNDS)] = 100
    every: Count = 10  # stages between the stops; `stages` or more leaves dev no choice
    rate: Annotated[float, Interval(gt=0, le=1)] = 0.1
    depth: Annotated[int, Interval(ge=1, le=16)] = 3
    tried: Count = 128  # features that a split chooses among, drawn at random if there are more
    max_bins: Annotated[int, Interval(ge=2, le=255)] = 64


def _words(options: Options, regression: bool) -> str:
    return (
        f"gradient-boosted trees (Friedman, 2001) on the {'squared error' if regression else 'log loss'}, of depth "
        f"{options['depth']} and at rate {options['rate']:g}, for up to {options['stages']} stages, each split "
        f"choosing among up to {options['tried']} features in {options['max_bins']} bins"
    )


def _cost(options: Options, rows: float, width: int, outputs: int) -> Cost:
    trees = options["stages"] * (outputs if outputs > 2 else 1)
    return Cost(1 + trees * width * (rows * 2e-9 + 2 ** options["depth"] * 5e-7), 200 + rows * width * 12e-6)


GBDT = LearnerKind(__name__, GbdtOptions, "stages", _words, _cost)


def stops(options: Options) -> list[float]:
    return stops_up_to(options["stages"], options["every"])


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    from paraboost.learners.gbdt_training import train  # scikit-learn is slow to import, and prediction needs none

    return [train(sample, options, round(max(stops))) for sample in samples(training)]


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    from paraboost.learners.gbdt_scoring import Nodes, add_trees

    totals = np.stack([np.tile(model["priors"], (len(examples), 1)) for model in models])
    starts = (examples.rows - examples.context) * examples.values.shape[1]

    def add(model: Model, total: np.ndarray, stages: slice) -> None:
        nodes, roots = Nodes(*(model[name] for name in Nodes._fields)), model["roots"][stages]
        blocks, values = cut(len(examples), BLOCK_ROWS), examples.values.ravel()
        thread_map(lambda block: add_trees(nodes, roots, values, starts[block], total[block]), blocks, threads)

    for done, stop in zip([0, *stops], stops, strict=False):
        for model, total in zip(models, totals, strict=True):
            add(model, total, slice(round(done), round(stop)))
        yield answers_of_all(models, totals)


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    count = len(checked(model, "values", (None,)))
    checked(model, "thresholds", (count,))
    checked(model, "missing_right", (count,), np.bool_)
    checked(model, "priors", (check_target(model, classes),))
    roots = checked(model, "roots", (None, classes if classes > 2 else 1), np.int32)
    check_steps(stop, len(roots))
    features = checked(model, "features", (count,), np.int32)
    children = checked(model, "children", (count, 2), np.int32)
    leads_on = ((children > np.arange(count)[:, None]) & (children < count)) | (children[:, :1] == 0)
    if not leads_on.all() or roots.min() < 0 or roots.max() >= count:
        raise ValueError("the nodes do not form trees")
    if features.min() < 0 or features.max() >= width:
        raise ValueError(f"a tree asks for a feature beyond the {width} that there are")
