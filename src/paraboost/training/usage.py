"""What a boosted system's use of features is compared with: chance, and each class's own values."""

from collections.abc import Sequence

import numpy as np

from paraboost.evaluation.usage import Usage, summarise_usage
from paraboost.training.fit import Fitter, only

_CHANCE_MODELS = 2
_ROWS_A_CLASS = 5000


def explain_usage(fitter: Fitter, used: Sequence[np.ndarray], stops: Sequence[float]) -> Usage:
    """`used` holds `Fitter.usage` of each batch of refitted models."""
    task, system = fitter.task, fitter.system
    chance = fitter.usage(fitter.fit(range(min(_CHANCE_MODELS, system.models)), only(stops), shuffled=True))

    def values_by_class(features: np.ndarray) -> dict[str, np.ndarray]:
        inputs, classes = fitter.stored.of(fitter.clips), task.target.question.classes or ["all"]
        labels, values = np.repeat(task.truth(fitter.clips).labels, inputs.sizes), {}
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            sample = inputs.examples.take(rows[:: len(rows) // _ROWS_A_CLASS + 1])
            values[classes[label]] = sample.dense()[:, features]
        return values

    counts, loss_removed = np.concatenate(used, axis=1)
    names = fitter.stored.names()
    return summarise_usage(
        system.name, names, system.context, counts, loss_removed, chance[0], chance[1], values_by_class
    )
