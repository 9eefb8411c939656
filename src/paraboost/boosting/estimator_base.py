"""What the scikit-learn classifier and regressor share."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from pydantic import TypeAdapter, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm
from xxhash import xxh3_64_intdigest

from paraboost.boosting.binning import bin_examples
from paraboost.boosting.narrowing import Narrowing
from paraboost.boosting.problem import Problem
from paraboost.boosting.scoring import staged_margins
from paraboost.boosting.settings import BoostingSettings
from paraboost.boosting.training import train
from paraboost.boosting.weights import Weighting
from paraboost.core.errors import ParaboostError
from paraboost.core.examples import Examples

INPUT: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
_adapter = cache(TypeAdapter)


class Booster(BaseEstimator):
    """A subclass's parameters are `base`, `n_estimators`, `n_jobs`, `random_state`, `verbose` and some settings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self, bases: tuple[str, ...]) -> BoostingSettings:
        """The checked parameters."""
        given = {name: _plain(value) for name, value in self.get_params().items()}
        if given["base"] not in bases:
            raise ParaboostError(f"base is {given['base']!r}; choose from {', '.join(bases)}")
        if not isinstance(given["n_jobs"], int | None) or given["n_jobs"] == 0:
            raise ParaboostError(f"n_jobs is {given['n_jobs']!r}; give a number of threads, or -1 for all")
        shared = {field.name: given[field.name] for field in fields(BoostingSettings) if field.name in given}
        try:
            return _adapter(BoostingSettings).validate_python(shared | {"iterations": given["n_estimators"]})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]).replace("iterations", "n_estimators")
            raise ParaboostError(f"{name} is {first['input']!r}; {first['msg'].replace('Input', 'it')}") from None

    def _boost(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        classes: int,
        weighting: Weighting,
        settings: BoostingSettings,
    ) -> None:
        """Fit on what `distinct_examples` kept."""
        self.narrowing_ = Narrowing.of(X)
        binned = bin_examples(Examples.of(self.narrowing_.applied(X)), settings.max_bins, threads=self._threads())
        # An order that follows from the bins alone, so that neither the rows' order nor the columns' units matter.
        order = np.lexsort([weights, _row_hashes(binned.codes.T) + _row_hashes(targets.reshape(len(X), -1))])
        binned = binned._replace(codes=binned.codes.take(order, axis=1))
        problem = Problem(binned, np.arange(len(X)), targets[order], classes, weights[order], weighting)
        seed = check_random_state(self.random_state).randint(2**31)
        with tqdm(total=settings.iterations, unit="round", disable=not self.verbose) as bar:
            self.ensemble_ = train(problem, self.base, settings, seed, settings.iterations, bar.update)

    def _threads(self) -> int:
        return effective_n_jobs(self.n_jobs)

    def _margins(self, X: Any, *, staged: bool) -> Iterator[np.ndarray]:
        """float64 margins after each round, or after the last alone. A single output has no axis of its own."""
        check_is_fitted(self)
        examples = Examples.of(self.narrowing_.applied(validate_data(self, X, reset=False, **INPUT)))
        rounds = len(self.ensemble_.alphas)
        stages = staged_margins([self.ensemble_], examples, range(1 if staged else rounds, rounds + 1), self._threads())
        return ((margins[0, :, 0] if margins.shape[2] == 1 else margins[0]).astype(np.float64) for margins in stages)

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        removed = self.ensemble_.usage(self.n_features_in_)[1]
        return removed / (removed.sum() or 1)


def _plain(value: Any) -> Any:
    """A numpy scalar, as a search over `np.arange` gives, as Python's own."""
    return value.item() if isinstance(value, np.generic) else value


def example_weights(sample_weight: Any, count: int) -> np.ndarray:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(count, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise ParaboostError(f"sample_weight has the shape {weights.shape}; give one for each of the {count} rows.")
    return weights


def distinct_examples(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct examples that have weight, in an order of their own, and their summed weights.

    A weight of two then gives the very model that a repeated example does.
    """
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ParaboostError("The weights must be finite and not negative, and not all zero.")
    rows = np.flatnonzero(weights)
    keys = (_row_hashes(X) + _row_hashes(targets.reshape(len(X), -1)))[rows]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], np.bincount(group, weights[rows])


def _row_hashes(matrix: Any) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, np.ascontiguousarray(matrix)), np.uint64, len(matrix))
