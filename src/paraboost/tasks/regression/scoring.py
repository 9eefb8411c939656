"""How a number is scored: by its errors, against those of predicting the training mean."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from paraboost.evaluation.interface import Measure, Scoring, Standing
from paraboost.evaluation.outcome import Predictions, TaskOutcome
from paraboost.evaluation.units import Units
from paraboost.stats.intervals import Bootstrap, Resampled
from paraboost.stats.metrics import mae
from paraboost.tasks.classes.scoring import ClassScoring

COLLAPSED = 0.1  # the predictions' deviation over the true values'
PROMISED_COVERAGE = 0.9


def _pair(units: Units | Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The true and the predicted values."""
    return np.asarray(units.true_values, np.float64), np.asarray(units.values, np.float64)


def _errors(units: Units) -> np.ndarray:
    return np.abs(np.subtract(*_pair(units)))


def _rmse(units: Units, bootstrap: Bootstrap) -> Resampled:
    squared = bootstrap.mean_error(_errors(units) ** 2)
    return replace(squared, value=float(np.sqrt(squared.value)), draws=np.sqrt(squared.draws))


def _coverage(units: Units, bootstrap: Bootstrap) -> Resampled:
    low, high = np.full((2, len(units)), np.nan) if units.bounds is None else units.bounds.T
    truth = _pair(units)[0]
    return bootstrap.share((low <= truth) & (truth <= high), among=~np.isnan(low))


VALUES: dict[str, Measure] = {
    "mae": lambda units, bootstrap: bootstrap.mean_error(_errors(units)),
    "rmse": _rmse,
    "r2": lambda units, bootstrap: bootstrap.r2(*_pair(units)),
    "pearson": lambda units, bootstrap: bootstrap.correlations(*_pair(units))[0],
    "ccc": lambda units, bootstrap: bootstrap.correlations(*_pair(units))[1],
    "coverage": _coverage,
}


class SideScoring(ClassScoring):
    """A number whose headline is the side of a threshold that it falls on."""

    @property
    def two_classes(self) -> bool:
        return False  # the side follows from the value: there is no probability to calibrate or to draw a curve of

    @property
    def measures(self) -> dict[str, Measure]:
        return super().measures | VALUES if self.outcome.classes else VALUES

    @property
    def side_metrics(self) -> list[str]:
        return ["mae", "pearson", "ccc"]

    @property
    def views(self) -> list[str]:
        return ["values", "confusion"] if self.outcome.classes else ["values"]

    def about(self) -> str:
        target, threshold = self.outcome.target[0], self.outcome.threshold
        return f"{target} as a number" if threshold is None else f"{target} as a number, and its side of {threshold:g}"

    def method(self) -> str:
        sentence = f"We predicted {self.outcome.target[0]} as a number"
        if self.outcome.threshold is None:
            return f"{sentence}."
        return f"{sentence}, and took its side of a threshold of {self.outcome.threshold:g} from the predicted value."

    def weaknesses(self, units: Units) -> Iterator[str]:
        covered = self.estimate(units, "coverage")
        if covered.high < PROMISED_COVERAGE:
            yield (
                f"The {PROMISED_COVERAGE:.0%} prediction intervals are too narrow: they hold {covered.value:.1%} of "
                "the true values."
            )


class ValueScoring(SideScoring):
    """A number whose headline is its error."""

    guessing = "predicting the mean"
    beating = "better than predicting the mean"
    apparently_beating = "a smaller error than the mean's"

    @property
    def side_metrics(self) -> list[str]:
        return ["rmse", "r2", "pearson", "ccc", "uar"]

    def score(self, units: Units | Predictions) -> float:
        return mae(*_pair(units))

    def contributions(self, metric: str, units: Units) -> np.ndarray:
        return _errors(units) / len(units)

    def chance(self, units: Units) -> float:
        return self.score(_guessed(units)) if len(units) else np.nan

    def hidden_shares(self, units: Units) -> dict[str, tuple[float, int]]:
        return super().hidden_shares(units) if self.outcome.classes else {}

    def standing(self, units: Units) -> Standing:
        """The values must also follow the truth: on a skewed target, even a constant can beat the mean's error."""
        if not len(units):
            return Standing.UNSCORED
        relative = self.bootstrap(units).mean_error(_errors(units), over=_errors(_guessed(units))).estimate()
        correlation = self.estimate(units, "pearson")
        if not (relative.value < 1 and correlation.value > 0):
            return Standing.NO_BETTER
        if np.isnan(relative.high):
            return Standing.TOO_FEW_SPEAKERS
        return Standing.CLEAR if relative.high < 1 and correlation.low > 0 else Standing.UNCLEAR

    def collapse(self, units: Units) -> str | None:
        truth, values = _pair(units)
        if len(units) < 2 or values.std() >= COLLAPSED * truth.std():
            return None
        return f"it answered about {values.mean():.3g} for every {self.unit}"


def _guessed(units: Units) -> Units:
    """The units, answered with the training mean. Where that is unknown their own mean stands in, which is stricter."""
    own_mean = np.full(len(units), _pair(units)[0].mean())
    return replace(units, values=own_mean if units.training_mean is None else units.training_mean)


def regression_scoring(outcome: TaskOutcome) -> Scoring:
    return ValueScoring(outcome) if outcome.metric in VALUES else SideScoring(outcome)
