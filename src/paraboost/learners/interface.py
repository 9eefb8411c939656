"""What every learner takes and gives, and how it describes itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from annotated_types import Ge

from paraboost.boosting.target_scale import REGRESSION as REGRESSION
from paraboost.core.errors import ParaboostError
from paraboost.core.examples import Examples

# A fitted model is plain numeric arrays, so that storing and opening it runs no code. A rival's is never stored.
Model = dict[str, np.ndarray]
Options = Mapping[str, Any]  # the fields of the learner's options class, and `learner`, its name
Count = Annotated[int, Ge(1)]


@dataclass(frozen=True)
class Training:
    """The data for a batch of models of one learner."""

    examples: Examples
    labels: np.ndarray  # one an example: a class in 0..classes-1, each of which occurs, or a value to regress on
    classes: int  # at least two, or REGRESSION
    balanced: bool  # weigh the classes equally, by their weight in each model's draw; regression ignores it
    seeds: Sequence[int]  # one a model
    draws: Sequence[np.ndarray]  # for each model, the examples that it learns from; indices may repeat
    threads: int = 1
    progress: Callable[[float], None] = lambda share_done: None
    weights: np.ndarray | None = None  # positive, one an example, multiplying the rest; only their ratios matter
    groups: np.ndarray | None = None  # each example's speaker, as a number

    def drawn(self, model: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A model's distinct examples, how often each was drawn, and its weight. The last two have the same sum."""
        chosen, repeats = np.unique(self.draws[model], return_counts=True)
        if self.weights is None:
            return chosen, repeats, repeats
        weights = repeats * self.weights[chosen].astype(np.float64)
        return chosen, repeats, weights * (repeats.sum() / weights.sum())


class Learner(Protocol):
    """A module with these functions. A stop is a setting that dev chooses: a round count, an epoch count or C."""

    def stops(self, options: Options) -> list[float]:
        """The candidates, ascending."""

    def fit(self, training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
        """One model a seed, able to answer at each of `stops`. Equal for any `threads` and any batching of seeds."""

    def logits(
        self, models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int
    ) -> Iterator[np.ndarray]:
        """For each stop, float32 (models, examples, classes) margins, which the next stop may overwrite.

        For regression they are (models, examples, 1) values in the target's units, within its training range.
        An example's margins do not depend on which other examples are asked about, beyond rounding.
        """

    def check(self, model: Model, width: int, classes: int, stop: float | None = None) -> None:
        """Raise ValueError unless `logits` can safely run this model, which was read from a file, at `stop`."""

    def usage(self, model: Model, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Only if `boosted`: for each feature, the stumps that test it and the log of the loss that they removed."""

    def contributions(self, models: Sequence[Model], examples: Examples, stop: float) -> tuple[np.ndarray, np.ndarray]:
        """Only if `explains`: (examples, features, outputs) parts, and an (outputs,) base.

        The parts' sum over the features, plus the base, is the mean of the models' `logits`.
        """


class Cost(NamedTuple):
    """Roughly, what one model takes to fit, beyond the features that it is given."""

    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class LearnerKind:
    """What the rest of the package knows of a learner."""

    module: str  # it follows the `Learner` protocol, and imports heavy libraries only when it works
    options: type | None  # a dataclass; None takes any keys
    stop: str  # what dev chooses, in the report's words: "rounds", "C"; empty if there is no choice
    words: Callable[[Options, bool], str]  # from options and whether it regresses, what follows "We trained"
    cost: Callable[[Options, float, int, int], Cost]  # from options, rows, width and outputs (1 for regression)
    counts_stops: bool = True  # a stop is a number of steps, not a setting on a scale of ratios
    boosted: bool = False  # several seeds vote, and it tells which features it used
    baseline: bool = False  # the challenges' own, which the others are compared with
    rival: bool = False  # a user's estimator: scored, but never selected or stored
    explains: bool = False  # it has `contributions`
    classifies: bool = True
    regresses: bool = True
    regression_options: Options = field(default_factory=dict)  # the defaults that differ for a numeric target

    def identity(self, name: str) -> str:
        """A digest of code outside this package that the learner runs; empty if there is none."""
        return ""

    def verify(self, name: str, options: Options, regression: bool) -> None:
        """Raise ParaboostError unless the learner can run on such a task with these options."""
        if regression and not self.regresses:
            raise ParaboostError(f"learners: {name!r} only classifies, and this task predicts a number; use ridge")
        if not regression and not self.classifies:
            raise ParaboostError(f"learners: {name!r} only predicts numbers, and this task has classes; use stump")
