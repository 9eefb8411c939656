"""Keeping the k features that matter most to boosted stumps, judged on the training data alone."""

from dataclasses import asdict, replace

import numpy as np

from paraboost.boosting.settings import BoostingSettings
from paraboost.core.examples import Examples
from paraboost.learners.interface import Training
from paraboost.learners.table import load_learner

RANKER = "stump"
_MODELS = 4
_ROUNDS = 2500
_MOST_EXAMPLES = 50_000


def top_columns(training: Training, count: int, seed: int) -> np.ndarray | None:
    """The chosen columns in their own order, or None if that is all of them. A column keeps its whole context."""
    columns = training.examples.values.shape[1]
    if count >= columns:
        return None
    order = np.random.default_rng(seed).permutation(len(training.labels))
    by_class = [order[training.labels[order] == label] for label in range(training.classes)] or [order]
    sample = np.sort(np.concatenate([members[: _MOST_EXAMPLES // len(by_class)] for members in by_class]))
    ranking = replace(
        training,
        balanced=True,
        seeds=range(seed, seed + _MODELS),
        draws=[sample] * _MODELS,
        progress=lambda share_done: None,
    )
    booster = load_learner(RANKER)
    models = booster.fit(ranking, asdict(BoostingSettings(iterations=_ROUNDS)) | {"learner": RANKER}, [_ROUNDS])
    loss_removed = sum(booster.usage(model, training.examples.width)[1] for model in models)
    return np.sort(np.argsort(-np.reshape(loss_removed, (-1, columns)).sum(axis=0), kind="stable")[:count])


def keeping(examples: Examples, columns: np.ndarray | None) -> Examples:
    return examples if columns is None else replace(examples, values=examples.values.take(columns, axis=1))
