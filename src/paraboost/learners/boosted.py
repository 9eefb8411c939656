"""Boosted stumps, products and trees as a learner. A stop is a round count."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import fields

import numpy as np

from paraboost.boosting.binning import bin_examples
from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.problem import Problem, outputs_for
from paraboost.boosting.scoring import logit_scales, staged_margins, to_logits
from paraboost.boosting.settings import BoostingSettings
from paraboost.boosting.training import train
from paraboost.core.examples import Examples
from paraboost.kernels.threads import thread_map
from paraboost.learners.interface import Model, Options, Training

STOP_EVERY = 100


def _settings(options: Options) -> BoostingSettings:
    names = {field.name for field in fields(BoostingSettings)}
    return BoostingSettings(**{name: value for name, value in options.items() if name in names})


def stops(options: Options) -> list[float]:
    last = _settings(options).iterations
    return [*range(STOP_EVERY, last, STOP_EVERY), last]


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    settings, rounds = _settings(options), int(max(stops))
    drawn = np.zeros(len(training.examples), bool)
    for draw in training.draws:
        drawn[draw] = True
    binned = bin_examples(training.examples, settings.max_bins, np.flatnonzero(drawn), training.threads)
    lock, done = threading.Lock(), 0

    def advance(more: int) -> None:
        nonlocal done
        with lock:
            done += more
            training.progress(done / (rounds * len(training.seeds)))

    def fit_one(model: int) -> Model:
        chosen, repeats = np.unique(training.draws[model], return_counts=True)
        labels = training.labels[chosen]
        problem = Problem(binned, chosen, labels, training.classes, repeats, "balanced" if training.balanced else None)
        return train(problem, options["learner"], settings, training.seeds[model], rounds, advance)._asdict()

    return thread_map(fit_one, range(len(training.seeds)), training.threads)


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    ensembles, rounds = [_ensemble(model) for model in models], [int(stop) for stop in stops]
    scales = np.stack([logit_scales(ensemble, rounds) for ensemble in ensembles], axis=1)
    for margins, scale in zip(staged_margins(ensembles, examples, rounds, threads), scales, strict=True):
        yield to_logits(margins * scale[:, None, None])


def check(model: Model, width: int, classes: int) -> None:
    if missing := [name for name in Ensemble._fields if name not in model]:
        raise ValueError(f"the booster lacks its {', '.join(missing)}")
    _ensemble(model).check(width, outputs_for(classes))


def usage(model: Model, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the number of stumps that test it and the log of the training loss that they removed."""
    return _ensemble(model).usage(width)


def _ensemble(model: Model) -> Ensemble:
    return Ensemble(*(model[name] for name in Ensemble._fields))
