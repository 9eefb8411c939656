"""The booster as a scikit-learn classifier."""

from collections.abc import Iterator
from typing import Any, Self, get_args

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import column_or_1d, validate_data

from paraboost.boosting.estimator_base import INPUT, Booster, distinct_examples, example_weights
from paraboost.boosting.scoring import logit_scales, to_logits
from paraboost.boosting.settings import Base, BoostingSettings, Criterion, Cuts, Search, Votes
from paraboost.core import limits
from paraboost.core.errors import ParaboostError


class AdaBoostMH(ClassifierMixin, Booster):
    """AdaBoost.MH, with a bandit that chooses the features for each stump. NaN is a missing value.

    Parameters
    ----------
    base : "stump", "product" or "tree"
    terms : stumps in a product.
    leaves : leaves of a tree.
    n_estimators : rounds of boosting.
    search : "adaptive", "exp3p", "uniform" or "full"
        How a stump's `arms` features are drawn; "full" tries them all.
    arms : features tried for each stump.
    max_bins : bins a feature, 255 at most. A feature with no more values than this is searched exactly.
    votes : "auto", "real" or "discrete"
        A real number for each leaf and class, or 1 and -1 with one coefficient a round.
    cuts : "auto", "random" or "best"
        Try one threshold of each drawn feature, or all.
    shrinkage : a factor on every round's votes.
        With the "exp3p" and "full" searches, "auto" and None give the published algorithm: discrete votes, the best
        cuts and no shrinkage. Otherwise votes are real; stumps take random cuts and a shrinkage of 0.5, and
        products and trees the best cuts and 0.25.
    criterion : "auto", "edge" or "squared"
        What a cut is chosen by. "auto" is the squared error for trees with real votes on 5000 rows or more.
        Products always go by the edge.
    class_weight : "balanced", None, "uniform" or a dict
        The initial weights: equal for every class, in balanced bags; half on each example's own class and half on
        the others; equal for every pair of example and class; or as None, times the weight of its class.
    n_jobs : threads for binning and prediction. The rounds of one model follow each other on one thread.
    random_state : seeds the bandit.
    verbose : show a progress bar.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ : as in scikit-learn.
    ensemble_ : the stumps, votes and coefficients, as arrays with a row a round.
    feature_importances_ : each feature's share of the log training loss that was removed.

    Examples
    --------
    >>> AdaBoostMH(n_estimators=10).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"]).predict([[2.5]]).tolist()
    ['high']
    """

    def __init__(
        self,
        base: Base = "stump",
        *,
        terms: int = BoostingSettings.terms,
        leaves: int = BoostingSettings.leaves,
        n_estimators: int = BoostingSettings.iterations,
        search: Search = BoostingSettings.search,
        arms: int = BoostingSettings.arms,
        max_bins: int = BoostingSettings.max_bins,
        votes: Votes = BoostingSettings.votes,
        cuts: Cuts = BoostingSettings.cuts,
        shrinkage: float | None = BoostingSettings.shrinkage,
        criterion: Criterion = BoostingSettings.criterion,
        class_weight: Any = "balanced",
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.base = base
        self.terms = terms
        self.leaves = leaves
        self.n_estimators = n_estimators
        self.search = search
        self.arms = arms
        self.max_bins = max_bins
        self.votes = votes
        self.cuts = cuts
        self.shrinkage = shrinkage
        self.criterion = criterion
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` is a label an example, or a 0/1 matrix with a column a label."""
        settings, weighting = self._settings(get_args(Base)), self.class_weight
        if not isinstance(weighting, dict) and weighting not in ("balanced", "uniform", None):
            raise ParaboostError(f"class_weight is {weighting!r}; give 'balanced', 'uniform', None or a dict")
        X, y = validate_data(self, X, y, multi_output=True, **INPUT)
        y = y.toarray() if hasattr(y, "toarray") else y
        targets, weights = self._encode(y), example_weights(sample_weight, len(X))
        if isinstance(weighting, dict):
            weights, weighting = weights * compute_sample_weight(weighting, y), None
        kept, weights = distinct_examples(X, targets, weights)
        self._boost(X[kept], targets[kept], weights, len(self.classes_), weighting, settings)
        return self

    def _encode(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self._label_type = y.dtype if is_multilabel(y) else None
        if self._label_type is not None:
            self.classes_ = np.arange(y.shape[1])
            return y > 0
        self.classes_, labels = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if not 2 <= len(self.classes_) <= limits.CLASSES:
            raise ParaboostError(f"y has {len(self.classes_)} class(es); give between 2 and {limits.CLASSES}.")
        return labels

    def decision_function(self, X: Any) -> np.ndarray:
        """The sum of the weighted votes: a column a class, or the second class's alone where there are two."""
        return next(self._margins(X, staged=False))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """`decision_function` after each round."""
        return self._margins(X, staged=True)

    def _decide(self, decisions: np.ndarray) -> np.ndarray:
        if self._label_type is not None:
            return (decisions > 0).astype(self._label_type)
        return self.classes_[(decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
        """A class for each row; with multi-label targets, a 0/1 row."""
        return self._decide(self.decision_function(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """`predict` after each round."""
        return map(self._decide, self.staged_decision_function(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability a class; with multi-label targets, each label's own."""
        logits = self.decision_function(X) * logit_scales(self.ensemble_, [len(self.ensemble_.alphas)])
        if self._label_type is not None:
            return expit(2 * logits)
        return softmax(to_logits(logits.reshape(len(logits), -1)), axis=1)
