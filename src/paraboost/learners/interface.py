"""What every learner takes and gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from paraboost.core.examples import Examples

# A fitted model is plain numeric arrays, so that storing and opening it runs no code.
Model = dict[str, np.ndarray]
Options = Mapping[str, Any]


@dataclass(frozen=True)
class Training:
    """The data for a batch of models of one learner."""

    examples: Examples
    labels: np.ndarray  # one an example, in 0..classes-1; every class occurs, and there are at least two
    classes: int
    balanced: bool  # weigh the classes equally, by their counts in each model's draw
    seeds: Sequence[int]  # one a model
    draws: Sequence[np.ndarray]  # for each model, the examples that it learns from; indices may repeat
    threads: int = 1
    progress: Callable[[float], None] = lambda share_done: None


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

        An example's margins do not depend on which other examples are asked about, beyond rounding.
        """

    def check(self, model: Model, width: int, classes: int) -> None:
        """Raise ValueError unless `logits` can safely run this model, which was read from a file."""
