"""A number: a value with an interval and, with a threshold, the side that it lies on.

Its headline is its error against that of predicting the training mean or, with `metric: uar`, its side.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import Clip
from paraboost.corpus.numbers import numbers_in
from paraboost.corpus.spelling import Cells
from paraboost.learners.interface import Training
from paraboost.learners.samplers import Sampler
from paraboost.learners.table import learner
from paraboost.stats.metrics import mae, uar
from paraboost.tasks.kind import Evidence, Kind, Margin, Measure, OperatingPoint, require
from paraboost.tasks.labels import refuse_keys_but
from paraboost.tasks.outputs import Cutoffs, Decision, Output, Tally, softmax
from paraboost.tasks.predictions import Predictions, class_columns, rounded_values
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:  # pydantic and SciPy are slow to import, and training needs neither
    from paraboost.stats.intervals import Bootstrap, Estimate, Resampled
    from paraboost.tasks.keys import TargetKeys

SIDES = ["low", "high"]  # at or below the threshold; above it
MOST_CODES = 12  # up to this many whole numbers are the codes of classes
COVERAGE = 0.9  # of the prediction intervals
_COLLAPSED = 0.1  # the predictions' deviation over the true values'


class Regression(Kind):
    default_learners = ("stump", "svm")
    augment_helps_baseline = True
    covariate_learners = ("stump", "ridge")
    ignored_keys = ("class_weight",)
    family_metric = "mae"

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._by_side = question.metric == "uar"
        if not self._by_side:
            self.guessing = "predicting the mean"
            self.beating = "better than predicting the mean"
            self.apparently_beating = "a smaller error than the mean's"

    # What a config may ask for

    @classmethod
    def sampler_problems(cls, name: str, sampler: Sampler, keys: "TargetKeys") -> list[str]:
        problems = super().sampler_problems(name, sampler, keys)
        if sampler.makes_rows or (keys.threshold is None and not sampler.keeps_all):
            problems.append(
                f"resample: {name!r} evens out classes; for regression use `none`, or `under` or `over` with a "
                "`threshold`"
            )
        return problems

    @classmethod
    def learner_defaults(cls, name: str) -> Mapping[str, Any]:
        return learner(name).regression_options

    @classmethod
    def verify_learner(cls, name: str, options: Mapping[str, Any]) -> None:
        learner(name).verify(name, options, regression=True)

    # Labels

    @classmethod
    def ask(cls, keys: "TargetKeys", clips: Sequence[Clip], columns: Sequence[Cells]) -> Question:
        refuse_keys_but(keys, "kind", *(() if keys.threshold is None else ("threshold", "metric")))
        column, threshold = keys.target[0], keys.threshold
        values, words = numbers_in(columns[0])
        known = {value for value in values if value is not None}
        if words:
            raise ParaboostError(
                f"target: for regression, {column!r} must hold plain numbers, but it has {listing(map(repr, words))}; "
                "write numbers as 1234.5 and leave unknown ones empty, or set `kind: classes`"
            )
        if len(known) < 2:
            raise ParaboostError(f"target: {column!r} has no two different values; name another column")
        if threshold is None:
            return Question("regression", [], "mae")
        if not min(known) <= threshold < max(known):
            raise ParaboostError(f"threshold: no {column!r} lies on one side of {threshold:g}; move it among them")
        return Question("regression", SIDES, keys.metric or "mae", threshold)

    def labelled(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[Clip]:
        values, words = numbers_in(columns[0])
        if words:
            raise ParaboostError(
                f"target: this model predicts a number, but the column has {listing(map(repr, words))}; "
                "write numbers as 1234.5, and leave unknown ones empty"
            )
        threshold = math.inf if self.question.threshold is None else self.question.threshold
        return [
            clip._replace(label=UNKNOWN if value is None else int(value > threshold), value=value)
            for clip, value in zip(clips, values, strict=True)
        ]

    def labels_given(self, clips: Sequence[Clip], columns: Sequence[Cells]) -> list[str]:
        return []

    def can_learn_from(self, classes: set[int], *, training: bool) -> bool:
        return len(classes) >= (2 if self._by_side else 1)

    def truth(self, clips: Sequence[Clip], places: list[int]) -> Truth:
        values = np.array([clips[place].value for place in places], np.float64)
        return replace(super().truth(clips, places), values=values)

    # Learning

    def step_sizes(self) -> list[int]:
        return [0]

    def for_learner(self, training: Training) -> tuple[Training, np.ndarray]:
        return training, np.zeros(1, np.int64)

    def pool_frames(self, margins: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.add.reduceat(margins, starts, axis=1, dtype=np.float64) / sizes[:, None]

    def votes(self, margins: np.ndarray, present: np.ndarray, outputs: int) -> np.ndarray:
        return np.zeros((0, outputs), np.int16)

    # Choices on dev

    def dev_score(self, truth: Truth, output: Output) -> float:
        if self._by_side:
            return uar(truth.labels, self._sides(np.asarray(output.values)))
        return -self.loss(truth, output)

    def dev_chance(self, truth: Truth) -> float:
        assert truth.values is not None
        return self.dev_score(truth, _output(np.full(len(truth.values), truth.values.mean())))

    def loss(self, truth: Truth, output: Output) -> float:
        return float(_dev_errors(truth, output).mean())

    def scores_at_stops(self, truth: Truth, tallies: Iterator[Tally]) -> np.ndarray:
        return np.array([self.dev_score(truth, _output(tally.margins[:, 0])) for tally in tallies])

    def calibrate(self, truth: Truth, tallies: Sequence[Tally], stops: tuple[float, ...], balanced: bool) -> Decision:
        return Decision(stops)

    def cutoffs(self, truth: Truth, output: Output, learnt: Truth, wanted: OperatingPoint | None) -> Cutoffs:
        """A split-conformal interval: as wide as the dev error that a new one is expected to stay below."""
        assert learnt.values is not None
        errors = np.sort(_dev_errors(truth, output))
        rank = min(len(errors), math.ceil((len(errors) + 1) * COVERAGE - 1e-9))
        return Cutoffs(
            reach=float(errors[rank - 1]),
            typical_error=float(errors.mean()),
            lowest=float(learnt.values.min()),
            highest=float(learnt.values.max()),
        )

    # Answers

    def decide(self, tallies: Sequence[Tally], decision: Decision, counts: np.ndarray) -> Output:
        return _output(tallies[0].margins[:, 0])

    def stack(self, outputs: Sequence[Output], weights: Sequence[float], centre: float) -> Output:
        return _output(centre + np.asarray(weights) @ (np.array([output.values for output in outputs]) - centre))

    def conclude(self, output: Output, cutoffs: Cutoffs, counts: np.ndarray) -> Predictions:
        assert output.values is not None and cutoffs.reach is not None and cutoffs.typical_error is not None
        assert cutoffs.lowest is not None and cutoffs.highest is not None
        values = output.values.clip(cutoffs.lowest, cutoffs.highest)
        bounds = (values[:, None] + [-cutoffs.reach, cutoffs.reach]).clip(cutoffs.lowest, cutoffs.highest)
        if self.question.threshold is None:
            return Predictions(np.zeros(len(values), np.int64), output.probabilities, values=values, bounds=bounds)
        # Errors are taken to be logistic, and the mean absolute value of that distribution is ln 4 of its scale.
        log_odds = (values - self.question.threshold) * math.log(4) / max(cutoffs.typical_error, 1e-30)
        probabilities = softmax(np.stack([np.zeros(len(values)), log_odds], axis=1))
        return Predictions(self._sides(values), probabilities, values=values, bounds=bounds)

    def _sides(self, values: np.ndarray) -> np.ndarray:
        return (values > self.question.threshold).astype(np.int64)

    def truth_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        values = np.asarray(predictions.true_values)
        return {"truth": self._names(predictions.truth) if self.question.classes else values, "true_value": values}

    def answer_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        columns = super().answer_columns(predictions)
        return columns if self.question.classes else columns | {"prediction": rounded_values(columns["value"])}

    # A saved model

    def validate(self, cutoffs: Cutoffs, decisions: Sequence[Decision]) -> None:
        require(len(self.question.classes) == (0 if self.question.threshold is None else 2), "classes")
        require(not any(decision.scales for decision in decisions), "calibration")
        spreads = (cutoffs.reach, cutoffs.typical_error)
        require(all(spread is not None and spread >= 0 for spread in spreads), "prediction interval")
        require(
            cutoffs.lowest is not None and cutoffs.highest is not None and cutoffs.lowest <= cutoffs.highest, "range"
        )

    def answer_header(self) -> list[str]:
        return ["prediction", "value", "value_low", "value_high", *class_columns(self.question.classes)]

    # Explanations. The margin is the value itself.

    def margins_behind(self, predictions: Predictions, unit: int) -> Iterator[Margin]:
        yield Margin(0, np.ones(1), None)

    def size_of(self, margin: Margin, output: Output | Predictions, unit: int) -> float:
        return float(np.asarray(output.values)[unit])

    def margin_weights(self, margin: Margin, outputs: Sequence[Output], shares: np.ndarray, unit: int) -> np.ndarray:
        return shares

    # Scores

    def measures(self, clips: Sequence[Clip]) -> dict[str, Measure]:
        return super().measures(clips) | _VALUE_MEASURES if self.question.classes else _VALUE_MEASURES

    @property
    def side_metrics(self) -> list[str]:
        return ["mae", "pearson", "ccc"] if self._by_side else ["rmse", "r2", "pearson", "ccc", "uar"]

    def score(self, predictions: Predictions) -> float:
        return super().score(predictions) if self._by_side else mae(*_true_and_predicted(predictions))

    def contributions(self, metric: str, units: Predictions) -> np.ndarray:
        return super().contributions(metric, units) if self._by_side else _errors(units) / len(units)

    def chance(self, units: Predictions) -> float:
        if self._by_side:
            return super().chance(units)
        return self.score(_guessed(units)) if len(units) else np.nan

    def evidence(self, units: Predictions, headline: "Estimate", bootstrap: "Bootstrap") -> Evidence:
        """The values must also follow the truth: on a skewed target, even a constant can beat the mean's error."""
        if self._by_side:
            return super().evidence(units, headline, bootstrap)
        relative = bootstrap.mean_error(_errors(units), over=_errors(_guessed(units))).estimate()
        correlation = _VALUE_MEASURES["pearson"](units, bootstrap).estimate()
        if not (relative.value < 1 and correlation.value > 0):
            return Evidence.NO_BETTER
        if np.isnan(relative.high):
            return Evidence.TOO_FEW_SPEAKERS
        return Evidence.CLEAR if relative.high < 1 and correlation.low > 0 else Evidence.UNCLEAR

    def collapse(self, units: Predictions, unit: str) -> str | None:
        if self._by_side:
            return super().collapse(units, unit)
        truth, values = _true_and_predicted(units)
        if len(units) < 2 or values.std() >= _COLLAPSED * truth.std():
            return None
        return f"it answered about {values.mean():.3g} for every {unit}"

    def weaknesses(
        self, units: Predictions, clips: Sequence[Clip], estimate: Callable[[str], "Estimate"]
    ) -> Iterator[tuple[str, str]]:
        covered = estimate("coverage")
        if covered.high < COVERAGE:
            held = f"they hold {covered.value:.1%} of the true values"
            yield "coverage", f"The {COVERAGE:.0%} prediction intervals are too narrow: {held}."

    # Words

    @property
    def views(self) -> list[str]:
        return ["values", "confusion"] if self.question.classes else ["values"]

    def about(self, target: Sequence[str]) -> str:
        threshold = self.question.threshold
        return f"{target[0]} as a number" + ("" if threshold is None else f", and its side of {threshold:g}")

    def method(self, target: Sequence[str]) -> str:
        sentence = f"We predicted {target[0]} as a number"
        if self.question.threshold is None:
            return f"{sentence}."
        return f"{sentence}, and took its side of a threshold of {self.question.threshold:g} from the predicted value."

    def learner_words(self, name: str, options: Mapping[str, Any]) -> str:
        return learner(name).words(options, True)


def holds_scores(cells: Cells) -> bool:
    """Whether a column measures something. A few stray words among many numbers do not make it classes."""
    values, words = numbers_in(cells)
    numbers = {value for value in values if value is not None}
    are_codes = len(numbers) <= 2 or (len(numbers) <= MOST_CODES and all(value % 1 == 0 for value in numbers))
    return not are_codes and len(words) < len(numbers) / 2


def _output(values: np.ndarray) -> Output:
    return Output(np.empty((len(values), 0)), values=values.astype(np.float64))


def _dev_errors(truth: Truth, output: Output) -> np.ndarray:
    assert truth.values is not None and output.values is not None
    return np.abs(truth.values - output.values)


def _true_and_predicted(units: Predictions) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(units.true_values, np.float64), np.asarray(units.values, np.float64)


def _errors(units: Predictions) -> np.ndarray:
    return np.abs(np.subtract(*_true_and_predicted(units)))


def _guessed(units: Predictions) -> Predictions:
    """The units, answered with the training mean. Where that is unknown their own mean stands in, which is stricter."""
    their_mean = np.full(len(units), _true_and_predicted(units)[0].mean())
    return replace(units, values=their_mean if units.training_mean is None else units.training_mean)


def _rmse(units: Predictions, bootstrap: "Bootstrap") -> "Resampled":
    squared = bootstrap.mean_error(_errors(units) ** 2)
    return replace(squared, value=float(np.sqrt(squared.value)), draws=np.sqrt(squared.draws))


def _coverage(units: Predictions, bootstrap: "Bootstrap") -> "Resampled":
    low, high = np.full((2, len(units)), np.nan) if units.bounds is None else units.bounds.T
    truth = _true_and_predicted(units)[0]
    return bootstrap.share((low <= truth) & (truth <= high), among=~np.isnan(low))


_VALUE_MEASURES: dict[str, Measure] = {
    "mae": lambda units, bootstrap: bootstrap.mean_error(_errors(units)),
    "rmse": _rmse,
    "r2": lambda units, bootstrap: bootstrap.r2(*_true_and_predicted(units)),
    "pearson": lambda units, bootstrap: bootstrap.correlations(*_true_and_predicted(units))[0],
    "ccc": lambda units, bootstrap: bootstrap.correlations(*_true_and_predicted(units))[1],
    "coverage": _coverage,
}
