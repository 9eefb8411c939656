"""A fitted booster: plain arrays, with a row a round."""

from typing import NamedTuple

import numpy as np

from paraboost.boosting.target_scale import REGRESSION


def outputs_for(classes: int) -> int:
    """The one-against-all problems of two classes mirror each other, so only the second is solved."""
    return 1 if classes in (REGRESSION, 2) else classes


class Ensemble(NamedTuple):
    """A stump sends an example high if its feature exceeds the threshold. Unused stumps have an infinite one."""

    features: np.ndarray  # int32 (rounds, stumps)
    thresholds: np.ndarray  # float32 (rounds, stumps)
    missing_high: np.ndarray  # uint8 (rounds, stumps)
    parents: np.ndarray  # uint8 (rounds, stumps) for trees: the leaf that each stump splits; (rounds, 0) for products
    losses: np.ndarray  # float32 (rounds, stumps): each stump's part of the fall in the log of the training loss
    votes: np.ndarray  # int8 (rounds, leaves, outputs); two classes have one output, the second class's
    alphas: np.ndarray  # float32 (rounds,)

    def usage(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """For each feature, the number of stumps that test it and the log loss that they removed."""
        used = self.thresholds < np.inf
        features = self.features[used]
        return np.bincount(features, minlength=width), np.bincount(features, self.losses[used], width).astype(float)

    def check(self, width: int, outputs: int) -> None:
        """Raise ValueError unless scoring would stay within its arrays and give finite margins."""
        if self.features.ndim != 2 or not self.features.size:
            raise ValueError("the booster has no stumps")
        rounds, stumps = self.features.shape
        is_tree = self.parents.size > 0
        expected = {
            "features": (np.int32, (rounds, stumps)),
            "thresholds": (np.float32, (rounds, stumps)),
            "missing_high": (np.uint8, (rounds, stumps)),
            "parents": (np.uint8, (rounds, stumps if is_tree else 0)),
            "losses": (np.float32, (rounds, stumps)),
            "votes": (np.int8, (rounds, stumps + 1 if is_tree else 2, outputs)),
            "alphas": (np.float32, (rounds,)),
        }
        for name, (dtype, shape) in expected.items():
            array = getattr(self, name)
            if array.dtype != dtype or array.shape != shape:
                raise ValueError(f"the booster's {name} are {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
        if self.features.min() < 0 or self.features.max() >= width:
            raise ValueError(f"the booster tests a feature outside the {width} that there are")
        if not (np.isfinite(self.alphas).all() and np.isfinite(self.losses).all() and self.losses.min() >= 0):
            raise ValueError("the booster's coefficients are out of range")
