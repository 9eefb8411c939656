"""Growing the trees with scikit-learn's histogram booster. All that touches its private parts is here."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from paraboost.boosting.binning import Binned, bin_examples
from paraboost.learners.interface import Model, Options
from paraboost.learners.sample import Sample

LEAF_PENALTY = 1.0  # without it, a leaf with a few examples of a rare class takes a huge step


class _BoosterOnBins(HistGradientBoostingClassifier):
    """Takes bin numbers as they are. Its own binning needs eight bytes a value, and minutes for weighted examples."""

    bins: np.ndarray

    def _preprocess_X(self, X: np.ndarray, *, reset: bool) -> tuple[np.ndarray, None]:
        super()._preprocess_X(X[:1], reset=reset)
        return X, None

    def _bin_data(self, X: np.ndarray, *_: Any, **__: Any) -> np.ndarray:
        self._bin_mapper.fit(np.minimum(np.arange(self.bins.max())[:, None], self.bins - 1))
        return X


def train(sample: Sample, options: Options, stages: int) -> Model:
    binned = bin_examples(sample.examples, options["max_bins"], threads=sample.threads)
    numbers = np.empty((len(sample.labels), len(binned.starts)), np.uint8, order="F")
    codes, places = binned.codes.ravel(), binned.places.astype(np.int64)
    for feature, start in enumerate(binned.starts):
        numbers[:, feature] = codes[start + places] - 1  # a missing value wraps round to 255
    booster = _BoosterOnBins(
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
    booster.bins = binned.bins
    weights = sample.weights
    booster.fit(numbers, sample.labels, None if (weights == 1).all() else weights)
    return _exported(booster, binned)


def _exported(booster: _BoosterOnBins, binned: Binned) -> Model:
    trees = [tree.nodes for stage in booster._predictors for tree in stage]
    sizes, nodes = [len(tree) for tree in trees], np.concatenate(trees)
    roots, splits = np.cumsum(sizes) - sizes, nodes["is_leaf"] == 0
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    features = nodes["feature_idx"] * splits
    # A split above the last bin parts the missing values from all others.
    upper_edges = np.pad(binned.thresholds[:, 1:], ((0, 0), (0, 1)), constant_values=np.inf)
    priors = booster._baseline_prediction[0]
    return {
        "features": features.astype(np.int32),
        "thresholds": np.nan_to_num(upper_edges[features % len(upper_edges), nodes["bin_threshold"] * splits]),
        "missing_right": nodes["missing_go_to_left"] == 0,
        "children": (children * splits[:, None]).astype(np.int32),
        "values": nodes["value"].astype(np.float32),
        "roots": roots.reshape(len(booster._predictors), -1).astype(np.int32),
        "priors": (priors if len(priors) > 1 else priors * [-0.5, 0.5]).astype(np.float32),
    }
