"""The booster as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self, get_args, get_type_hints

import numpy as np
from joblib import effective_n_jobs
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, column_or_1d, validate_data
from tqdm import tqdm
from xxhash import xxh3_64_intdigest

from paraboost.boosting.binning import bin_examples
from paraboost.boosting.problem import Problem
from paraboost.boosting.scoring import logit_scales, staged_margins, to_logits
from paraboost.boosting.settings import Base, BoostingSettings, Cuts, Search, Votes
from paraboost.boosting.training import train
from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.examples import Examples

_INPUT = {"dtype": np.float32, "order": "C", "ensure_all_finite": "allow-nan"}


def _range_of(setting: str) -> list[Interval]:
    bounds = get_type_hints(BoostingSettings, include_extras=True)[setting].__metadata__[0]
    return [Interval(Integral, bounds.ge, bounds.le, closed="both")]


class AdaBoostMH(ClassifierMixin, BaseEstimator):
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

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "base": [StrOptions(set(get_args(Base)))],
        "search": [StrOptions(set(get_args(Search)))],
        "votes": [StrOptions(set(get_args(Votes)))],
        "cuts": [StrOptions(set(get_args(Cuts)))],
        "n_estimators": _range_of("iterations"),
        **{name: _range_of(name) for name in ("terms", "leaves", "arms", "max_bins")},
        "shrinkage": [Interval(Real, 0, 1, closed="right"), None],
        "class_weight": [StrOptions({"balanced", "uniform"}), dict, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "verbose": ["verbose"],
    }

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
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`y` is a label an example, or a 0/1 matrix with a column a label."""
        self._validate_params()
        X, y = validate_data(self, X, y, multi_output=True, **_INPUT)
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        y = y.toarray() if hasattr(y, "toarray") else y
        targets, weighting = self._encode(y), self.class_weight
        if isinstance(weighting, dict):
            weights, weighting = weights * compute_sample_weight(weighting, y), None
        if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise ParaboostError("Weights must be finite and not negative, and not all zero.")
        kept, weights = _merge_repeats(X, targets, weights)
        shared = {name: value for name, value in self.get_params().items() if hasattr(BoostingSettings, name)}
        settings = BoostingSettings(iterations=self.n_estimators, **shared)
        binned = bin_examples(Examples.of(X[kept]), self.max_bins, threads=effective_n_jobs(self.n_jobs))
        problem = Problem(binned, np.arange(len(kept)), targets[kept], len(self.classes_), weights, weighting)
        seed = check_random_state(self.random_state).randint(2**31)
        with tqdm(total=self.n_estimators, unit="round", disable=not self.verbose) as bar:
            self.ensemble_ = train(problem, self.base, settings, seed, self.n_estimators, bar.update)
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

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        removed = self.ensemble_.usage(self.n_features_in_)[1]
        return removed / (removed.sum() or 1)

    def _decisions(self, X: Any, stops: Sequence[int] | None = None) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        examples = Examples.of(validate_data(self, X, reset=False, **_INPUT))
        stops = stops or [len(self.ensemble_.alphas)]
        for margins in staged_margins([self.ensemble_], examples, stops, effective_n_jobs(self.n_jobs)):
            yield (margins[0, :, 0] if margins.shape[2] == 1 else margins[0]).astype(np.float64)

    def decision_function(self, X: Any) -> np.ndarray:
        """The sum of the weighted votes: a column a class, or the second class's alone where there are two."""
        return next(self._decisions(X))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """`decision_function` after each round."""
        check_is_fitted(self)
        return self._decisions(X, range(1, len(self.ensemble_.alphas) + 1))

    def _decide(self, decisions: np.ndarray) -> np.ndarray:
        if self._label_type is not None:
            return (decisions > 0).astype(self._label_type)
        return self.classes_[(decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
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


def _merge_repeats(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct examples that have weight, in an order of their own, and their summed weights.

    A weight of two then gives the very model that a repeated example does, and the order of the rows never matters.
    """
    rows = np.flatnonzero(weights)
    keys = (_row_hashes(X) + _row_hashes(targets.reshape(len(X), -1)))[rows]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(group, weights[rows])


def _row_hashes(matrix: Any) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, np.ascontiguousarray(matrix)), np.uint64, len(matrix))
