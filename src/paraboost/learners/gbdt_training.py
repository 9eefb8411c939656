"""Growing the trees with scikit-learn's histogram booster.

Reading them out takes two of its private attributes, which is why scikit-learn's version is bounded. Its booster with
public trees is the exact one, which is some forty times slower.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from paraboost.boosting.binning import Binned, bin_examples
from paraboost.learners.interface import REGRESSION, Model, Options
from paraboost.learners.outputs import target_arrays
from paraboost.learners.sample import Sample

LEAF_PENALTY = 1.0  # without it, a leaf with a few examples of a rare class takes a huge step


def train(sample: Sample, options: Options, stages: int) -> Model:
    # The booster is given our bins' numbers: its own binning takes minutes for weighted examples.
    binned = bin_examples(sample.examples, options["max_bins"], threads=sample.threads)
    numbers = np.empty((len(sample.labels), len(binned.starts)), order="F")
    codes, places, number_of_code = binned.codes.ravel(), binned.places.astype(np.int64), np.r_[np.nan, 1:256]
    for feature, start in enumerate(binned.starts):
        numbers[:, feature] = number_of_code[codes[start + places]]
    numbers[:, np.isnan(numbers).all(axis=0)] = 1  # it refuses a feature with no value at all
    regression = sample.classes == REGRESSION
    booster = (HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier)(
        learning_rate=options["rate"],
        max_iter=stages,
        max_depth=options["depth"],
        max_leaf_nodes=None,
        min_samples_leaf=1,
        max_features=min(1.0, options["tried"] / numbers.shape[1]),
        l2_regularization=LEAF_PENALTY,
        categorical_features=None,
        early_stopping=False,
        random_state=sample.seed % 2**32,
    )
    weights = sample.weights
    booster.fit(
        numbers, sample.targets()[0] if regression else sample.labels, None if (weights == 1).all() else weights
    )
    return _exported(booster, binned, sample.outputs) | target_arrays(sample.scale)


def _exported(booster: Any, binned: Binned, outputs: int) -> Model:
    trees = [tree.nodes for stage in booster._predictors for tree in stage]
    sizes, nodes = [len(tree) for tree in trees], np.concatenate(trees)
    roots, splits = np.cumsum(sizes) - sizes, nodes["is_leaf"] == 0
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    features = nodes["feature_idx"] * splits
    # A split above the last bin parts the missing values from all others.
    upper_edges = np.pad(binned.thresholds, ((0, 0), (0, 1)), constant_values=np.inf)
    last_left = np.minimum(nodes["num_threshold"], upper_edges.shape[1] - 1).astype(np.int64)
    priors = booster._baseline_prediction[0]
    return {
        "features": features.astype(np.int32),
        "thresholds": np.nan_to_num(upper_edges[features % len(upper_edges), last_left * splits]),
        "missing_right": nodes["missing_go_to_left"] == 0,
        "children": (children * splits[:, None]).astype(np.int32),
        "values": nodes["value"].astype(np.float32),
        "roots": roots.reshape(len(booster._predictors), -1).astype(np.int32),
        "priors": (priors * [-0.5, 0.5] if outputs == 2 else priors).astype(np.float32),
    }
