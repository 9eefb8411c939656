"""Columns of the table, such as age and sex, as a learner's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Covariate:
    name: str
    levels: list[str] | None = None  # None for a number


def covariate_names(covariates: Sequence[Covariate]) -> list[str]:
    names = []
    for covariate in covariates:
        levels = covariate.levels
        names += [covariate.name] if levels is None else [f"{covariate.name}={level}" for level in levels]
    return names


def covariate_matrix(covariates: Sequence[Covariate], values: Sequence[Sequence[float | str | None]]) -> np.ndarray:
    """Float32 (clips, features) from each covariate's values. Each level gets a column, and None is missing."""
    columns: list[Sequence[float | str | None]] = []
    for covariate, own in zip(covariates, values, strict=True):
        if covariate.levels is None:
            columns.append(own)
        else:
            columns += [[None if value is None else value == level for value in own] for level in covariate.levels]
    return np.ascontiguousarray(np.array(columns, np.float32).T)
