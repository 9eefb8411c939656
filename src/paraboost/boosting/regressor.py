"""The booster as a scikit-learn regressor."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from paraboost.boosting.estimator_base import INPUT, Booster, distinct_examples, example_weights
from paraboost.boosting.settings import BoostingSettings, Cuts, Search
from paraboost.boosting.target_scale import REGRESSION, TargetScale


class BoostedRegressor(RegressorMixin, Booster):
    """Gradient-boosted stumps or trees, with a bandit that chooses the features for each stump.

    NaN is a missing value. Predictions stay within the range of the training targets.

    Parameters
    ----------
    base : "stump" or "tree"
    leaves : leaves of a tree.
    n_estimators : rounds of boosting.
    search : "adaptive", "exp3p", "uniform" or "full"
        How a stump's `arms` features are drawn; "full" tries them all.
    arms : features tried for each stump.
    max_bins : bins a feature, 255 at most.
    cuts : "auto", "random" or "best"
        Try one threshold of each drawn feature, or all. "auto" is "random" for stumps, except with the "exp3p" and
        "full" searches.
    shrinkage : a factor on every round's step.
        None is 0.04 for stumps and 0.01 for trees, and more in proportion for fewer than 10,000 rounds, up to 0.5.
    huber : the error, in deviations of the target, beyond which the loss is linear rather than squared.
        The default aims at a low absolute error; 100 gives least squares.
    n_jobs : threads for binning and prediction. The rounds of one model follow each other on one thread.
    random_state : seeds the bandit.
    verbose : show a progress bar.

    Attributes
    ----------
    n_features_in_, feature_names_in_ : as in scikit-learn.
    ensemble_ : the stumps, votes and coefficients, as arrays with a row a round. They fit the standardised target.
    target_scale_ : the target's centre, spread and range.
    feature_importances_ : each feature's share of the log training loss that was removed.

    Examples
    --------
    >>> BoostedRegressor().fit([[0], [1], [2], [3]], [10, 20, 30, 40]).predict([[2], [99]]).round().tolist()
    [30.0, 40.0]
    """

    def __init__(
        self,
        base: Literal["stump", "tree"] = "stump",
        *,
        leaves: int = BoostingSettings.leaves,
        n_estimators: int = BoostingSettings.iterations,
        search: Search = BoostingSettings.search,
        arms: int = BoostingSettings.arms,
        max_bins: int = BoostingSettings.max_bins,
        cuts: Cuts = BoostingSettings.cuts,
        shrinkage: float | None = BoostingSettings.shrinkage,
        huber: float = BoostingSettings.huber,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.base = base
        self.leaves = leaves
        self.n_estimators = n_estimators
        self.search = search
        self.arms = arms
        self.max_bins = max_bins
        self.cuts = cuts
        self.shrinkage = shrinkage
        self.huber = huber
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` is a number an example."""
        settings = self._settings(("stump", "tree"))
        X, y = validate_data(self, X, y, y_numeric=True, **INPUT)
        y = y.astype(np.float64)
        kept, weights = distinct_examples(X, y, example_weights(sample_weight, len(X)))
        # Sorted, so that the rounding of these sums does not follow the features' values.
        order = np.lexsort([weights, y[kept]])
        self.target_scale_ = TargetScale.of(y[kept][order], weights[order])
        self._boost(X[kept], self.target_scale_.standardised(y[kept]), weights, REGRESSION, None, settings)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A value for each row, in the target's units."""
        margins = next(self._margins(X, staged=False))
        return self.target_scale_.in_units(margins)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """`predict` after each round."""
        return (self.target_scale_.in_units(margins) for margins in self._margins(X, staged=True))
