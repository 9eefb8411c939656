"""The probability columns of a table of predictions."""

from collections.abc import Sequence

import numpy as np

DECIMALS = 6
OWN_COLUMNS = ("file", "start", "end", "speaker", "split", "truth", "prediction", "true_value", "value")


def class_columns(classes: Sequence[str]) -> list[str]:
    """Each class's own name, with `p_` before it where a column of ours has that name."""
    taken, columns = {*OWN_COLUMNS, *classes}, []
    for name in classes:
        column = name
        while name in OWN_COLUMNS and column in taken:
            column = f"p_{column}"
        taken.add(column)
        columns.append(column)
    return columns


def rounded_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Rounded so that the prediction is the one greatest: where rounding leaves a tie, it gains a last digit."""
    steps = np.rint(probabilities.astype(np.float64) * 10**DECIMALS)
    rows, winners = np.arange(len(steps)), probabilities.argmax(axis=1)
    steps[rows, winners] += np.sum(steps == steps[rows, winners, None], axis=1) > 1
    return steps / 10**DECIMALS
