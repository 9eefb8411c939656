"""Boosted stumps, products and trees as a learner. A stop is a round count."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from paraboost.boosting.ensemble import Ensemble, outputs_for
from paraboost.boosting.settings import Base, BoostingSettings
from paraboost.boosting.target_scale import REGRESSION, TargetScale
from paraboost.core.examples import Examples
from paraboost.kernels.threads import thread_map
from paraboost.learners.arrays import check_steps, stops_up_to
from paraboost.learners.interface import Cost, LearnerKind, Model, Options, Training
from paraboost.learners.outputs import (
    TARGET,
    answers,
    answers_of_all,
    check_target,
    explained,
    mean_explanation,
    target_arrays,
)

STOP_EVERY = 100
_SEARCHES = {"adaptive": "by an adaptive bandit", "exp3p": "by EXP3.P (Auer et al., 2002)", "uniform": "uniformly"}


def _settings(options: Options) -> BoostingSettings:
    names = {field.name for field in fields(BoostingSettings)}
    return BoostingSettings(**{name: value for name, value in options.items() if name in names})


def _words(base: Base, options: Options, regression: bool) -> str:
    settings = _settings(options)
    bases = {
        "stump": "decision stumps",
        "product": f"products of {settings.terms} stumps",
        "tree": f"trees of {settings.leaves} leaves",
    }
    searched = "all features"
    if settings.search != "full":
        searched = f"{settings.arms} features drawn {_SEARCHES[settings.search]}"
    thresholds = "one random threshold" if settings.draws_cuts(base) else "every threshold"
    search = (
        f"{bases[base]} for up to {settings.iterations:,} rounds with a shrinkage of "
        f"{settings.step(base, regression):.3g}, searching {searched} for each decision, at {thresholds} between "
        f"{settings.max_bins} bins"
    )
    if regression:
        loss = f"Huber's loss (linear beyond {settings.huber:g} deviations of the target)"
        return f"gradient-boosted (Friedman, 2001) {search}, on {loss}"
    criterion = {0: "the squared error", math.inf: "the edge"}.get(
        settings.squares_from(base), f"the edge or, from {settings.squares_from(base):,} examples, the squared error"
    )
    return (
        f"AdaBoost.MH (Schapire and Singer, 1999; Gosztolya et al., 2013) on {search}, by {criterion}, with "
        f"{'real-valued' if settings.real_votes else 'discrete'} votes (on class-balanced bags where classes were "
        "given equal weight)"
    )


def _cost(base: Base, options: Options, rows: float, width: int, outputs: int) -> Cost:
    settings = _settings(options)
    arms = width if settings.search == "full" else min(width, settings.arms)
    searches, passes = {  # in a round: searches for a stump, and passes over all the rows that they add up to
        "stump": (1, 1),
        "product": (settings.terms + 0.5, settings.terms + 0.5),
        "tree": (2 * settings.leaves - 3, 1.4 * math.log2(settings.leaves)),
    }[base]
    vectors = math.ceil(outputs / 8)
    seconds = settings.iterations * arms * vectors * (searches * 2.5e-7 + passes * rows * 1.1e-9)
    return Cost(seconds, 40 + rows * (width + vectors * 200) * 1e-6)


def _kind(base: Base, **traits: Any) -> LearnerKind:
    words, cost = partial(_words, base), partial(_cost, base)
    return LearnerKind(__name__, BoostingSettings, "rounds", words, cost, boosted=True, **traits)


STUMP = _kind("stump", explains=True)
PRODUCT = _kind("product", regresses=False)
TREE = _kind("tree")


def stops(options: Options) -> list[float]:
    return stops_up_to(_settings(options).iterations, STOP_EVERY)


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    from paraboost.boosting.binning import bin_examples
    from paraboost.boosting.problem import Problem
    from paraboost.boosting.training import train
    from paraboost.boosting.weights import Weighting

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
        chosen, _, weights = training.drawn(model)
        labels, scale = training.labels[chosen], None
        if training.classes == REGRESSION:
            scale = TargetScale.of(labels, weights)
            labels = scale.standardised(labels)
        weighting: Weighting = "balanced" if training.balanced and scale is None else None
        problem = Problem(binned, chosen, labels, training.classes, weights, weighting)
        ensemble = train(problem, options["learner"], settings, training.seeds[model], rounds, advance)
        return ensemble._asdict() | target_arrays(scale)

    return thread_map(fit_one, range(len(training.seeds)), training.threads)


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    from paraboost.boosting.scoring import logit_scales, staged_margins, to_logits

    ensembles, rounds = [_ensemble(model) for model in models], [int(stop) for stop in stops]
    scales = np.stack([logit_scales(ensemble, rounds) for ensemble in ensembles], axis=1)
    for margins, scale in zip(staged_margins(ensembles, examples, rounds, threads), scales, strict=True):
        yield answers_of_all(models, margins) if TARGET in models[0] else to_logits(margins * scale[:, None, None])


def contributions(models: Sequence[Model], examples: Examples, stop: float) -> tuple[np.ndarray, np.ndarray]:
    """Only of stumps. A feature's part is the votes of the stumps that test it, so the base is that of no votes."""
    from paraboost.boosting.scoring import logit_scales, margins_by_feature, to_logits

    def of_model(model: Model) -> tuple[np.ndarray, np.ndarray]:
        parts = margins_by_feature(_ensemble(model), examples, int(stop))
        base = np.zeros(parts.shape[2])
        if TARGET in model:
            return explained(partial(answers, model), parts, base)
        return explained(to_logits, parts * logit_scales(_ensemble(model), [int(stop)]), base)

    return mean_explanation(map(of_model, models))


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    if missing := [name for name in Ensemble._fields if name not in model]:
        raise ValueError(f"the booster lacks its {', '.join(missing)}")
    _ensemble(model).check(width, outputs_for(classes))
    check_target(model, classes)
    check_steps(stop, len(model["alphas"]))


def usage(model: Model, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the number of stumps that test it and the log of the training loss that they removed."""
    return _ensemble(model).usage(width)


def _ensemble(model: Model) -> Ensemble:
    return Ensemble(*(model[name] for name in Ensemble._fields))
