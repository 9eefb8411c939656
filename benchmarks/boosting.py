"""The booster beside MultiBoost's stated times and LightGBM, on one core. Name parts to run only those."""

import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from unittest.mock import patch

import numpy as np
import soundfile
from boosting_data import Labelled, emodb_events, features, gaussian
from commands import CORPORA, parts_to_run, read_rows
from measure import best_seconds, print_row
from scipy.special import softmax

from paraboost.core.examples import Examples
from paraboost.learners import boosted
from paraboost.learners.interface import Model, Training
from paraboost.stats.metrics import uaauc, uar

# MultiBoost 1.2.01, milliseconds a round with 10 arms, on a core where openSMILE took 20 ms an audio second.
STATED_OPENSMILE_MS = 20
STATED_MULTIBOOST_MS = {
    (600, 6373, 12): {"stump": 1.59, "product": 6.6, "tree": 18.3, "full": 265},
    (900, 6373, 2): {"stump": 1.31, "product": 5.7, "tree": 15.9, "full": 102},
    (50_000, 100, 3): {"stump": 71, "full": 590},
}
OTHER_SHAPES = [(100, 20, 2), (100, 20_000, 4), (2000, 20_000, 2), (5000, 500, 50), (1_000_000, 20, 3)]
FRAME_TREES = {"learner": "tree", "leaves": 32, "shrinkage": 0.15, "balanced": False}
REGRESSION_TREES = {"base": "tree", "leaves": 4, "n_estimators": 2000, "shrinkage": 0.04}


def fit(data: Labelled, rounds: int, balanced: bool = True, **options: object) -> list[Model]:
    examples, labels = data
    training = Training(examples, labels, labels.max() + 1, balanced, [0], [np.arange(len(labels))], 1)
    return boosted.fit(training, {"learner": "stump", **options}, [rounds])


def staged(models: list[Model], examples: Examples, stops: list[int]) -> list[np.ndarray]:
    return [softmax(logits[0], axis=1) for logits in boosted.logits(models, examples, stops, 1)]


def warm_up(classes: tuple[int, ...] = (2, 8)) -> None:
    for count in classes:
        data = gaussian(50, 20, count)
        staged(fit(data, 1), data[0], [1])


def round_ms(data: Labelled, rounds: int, **options: object) -> float:
    """Binning and start-up are left out, as they are from MultiBoost's times."""
    longer, shorter = (best_seconds(lambda count=count: fit(data, count, **options), 2) for count in (rounds + 1, 1))
    return 1000 * (longer - shorter) / rounds


def machine_factor() -> float:
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016)
    rows = read_rows(CORPORA / "emodb/clips.csv")[::12]
    clips = [soundfile.read(CORPORA / "emodb" / row["file"], dtype="float32") for row in rows]
    seconds = best_seconds(lambda: [smile(*clip) for clip in clips], 2)
    return 1000 * seconds / sum(len(samples) / rate for samples, rate in clips) / STATED_OPENSMILE_MS


def time_compilation() -> None:
    for job, classes in (("first compilation, 8 classes", 8), ("then for 2 classes (and any other count)", 2)):
        print_row(job, best_seconds(lambda classes=classes: warm_up((classes,)), 1), "s")


def time_rounds() -> None:
    factor = machine_factor()
    peer = f"MultiBoost (stated, times {factor:.2f} for this machine)"
    for shape, stated in STATED_MULTIBOOST_MS.items():
        data, name, rounds = gaussian(*shape), "{:,} x {}, {} classes".format(*shape), 5000 if shape[0] < 1000 else 400
        for base in ("stump", "product", "tree"):
            for search in ("adaptive", "exp3p"):
                ours, theirs = round_ms(data, rounds, learner=base, search=search), stated.get(base)
                print_row(f"a round, {name}, {base}, {search}", ours, "ms", peer, theirs and factor * theirs)
        ours = round_ms(data, 100, search="full")
        print_row(f"a round, {name}, stump, full search", ours, "ms", peer, factor * stated["full"])


def time_shapes() -> None:
    tied = ((20_000, 200, 3, 2), ", two values a feature")
    for shape, note in (tied, *((shape, "") for shape in OTHER_SHAPES)):
        data, name = gaussian(*shape), "{:,} x {:,}, {} classes".format(*shape) + note
        print_row(f"binning and one round, {name}", best_seconds(lambda data=data: fit(data, 1), 2), "s")
        for base in ("stump", "tree"):
            rounds = int(np.clip(20_000_000 // (shape[0] * shape[2]), 20, 10_000))
            print_row(f"a round, {name}, {base}", round_ms(data, rounds, learner=base), "ms")


def timed(job: Callable[..., object], *arguments: object, **options: object) -> tuple:
    start = time.process_time()
    return job(*arguments, **options), time.process_time() - start


def race_on_ravdess() -> None:
    """Our rounds are fixed on the dev speakers: the fewest at which we reach LightGBM there, or else our best."""
    from lightgbm import LGBMClassifier

    clips = read_rows(CORPORA / "ravdess/clips.csv")
    values = np.vstack(features("ravdess", clips, "compare"))
    labels = np.unique([clip["emotion"] for clip in clips], return_inverse=True)[1]
    partitions, folds = (np.array([clip[column] for clip in clips]) for column in ("partition", "fold"))
    peer = LGBMClassifier(n_estimators=400, num_leaves=4, colsample_bytree=0.02, max_bin=31, class_weight="balanced")
    peer.set_params(n_jobs=1, verbose=-1)

    def part(chosen: np.ndarray) -> Labelled:
        return Examples.of(values[chosen]), labels[chosen]

    train, dev, stops = partitions == "train", partitions == "dev", [2500, 5000, 7500, 10_000]
    goal = uar(labels[dev], peer.fit(values[train], labels[train]).predict(values[dev]))
    curve = [uar(labels[dev], guess.argmax(1)) for guess in staged(fit(part(train), stops[-1]), part(dev)[0], stops)]
    rounds = stops[np.argmax(np.minimum(curve, goal))]
    guesses, seconds = np.zeros((2, len(clips)), int), []
    for fold in np.unique(folds):
        test = folds == fold
        (models, ours), (_, theirs) = timed(fit, part(~test), rounds), timed(peer.fit, values[~test], labels[~test])
        guesses[:, test] = staged(models, part(test)[0], [rounds])[0].argmax(1), peer.predict(values[test])
        seconds.append((ours, theirs))
    ours, theirs = np.mean(seconds, axis=0)
    job = f"a RAVDESS fold, {rounds} stumps (UAR {uar(labels, guesses[0]):.1%})"
    print_row(job, ours, "s", f"LightGBM (UAR {uar(labels, guesses[1]):.1%})", theirs)


def race_on_events() -> None:
    """The time to LightGBM's dev UAAUC, or to our best if we fall short. Neither side weighs the classes."""
    from lightgbm import LGBMClassifier

    train, (dev, dev_truth), (test, truth) = (emodb_events(partition, 4) for partition in ("train", "dev", "test"))
    peer = LGBMClassifier(n_estimators=200, colsample_bytree=0.1, max_bin=63, n_jobs=1, verbose=-1)
    _, theirs = timed(peer.fit, train[0].dense(), train[1])
    goal, stops = uaauc(dev_truth, peer.predict_proba(dev.dense())), list(range(100, 1601, 100))
    curve = np.array([uaauc(dev_truth, guess) for guess in staged(fit(train, stops[-1], **FRAME_TREES), dev, stops)])
    chosen = np.argmax(np.minimum(curve, goal))
    models, ours = timed(fit, train, stops[chosen], **FRAME_TREES)
    on_test = uaauc(truth, staged(models, test, [stops[chosen]])[0]), uaauc(truth, peer.predict_proba(test.dense()))
    job = f"EmoDB events, context 4, {stops[chosen]} trees (UAAUC {curve[chosen]:.2%}, test {on_test[0]:.2%})"
    print_row(job, ours, "s", f"LightGBM (UAAUC {goal:.2%}, test {on_test[1]:.2%})", theirs)


def race_on_regression() -> None:
    """Five speaker folds, with fixed settings on both sides. The times are of `fit`, binning included."""
    from lightgbm import LGBMRegressor
    from sklearn.model_selection import GroupKFold

    from paraboost import BoostedRegressor

    ours = BoostedRegressor(**REGRESSION_TREES, random_state=0).fit([[0], [1]], [0, 1])
    peer = LGBMRegressor(n_estimators=600, learning_rate=0.03, num_leaves=4, colsample_bytree=0.02, max_bin=31)
    peer.set_params(n_jobs=1, verbose=-1)
    for corpus, targets in (("speechocean", ["fluency", "accuracy"]), ("svd", ["age"])):
        clips = read_rows(CORPORA / corpus / "clips.csv")
        values = np.vstack(features(corpus, clips, "compare"))
        folds = list(GroupKFold(5, shuffle=True, random_state=0).split(values, groups=[c["speaker"] for c in clips]))
        for target in targets:
            truth, guesses, seconds = (
                np.array([float(clip[target]) for clip in clips]),
                np.zeros((2, len(clips))),
                [0, 0],
            )
            for (train, test), (side, model) in product(folds, enumerate((ours, peer))):
                seconds[side] += timed(model.fit, values[train], truth[train])[1] / len(folds)
                guesses[side, test] = model.predict(values[test])
            errors = np.abs(guesses - truth).mean(axis=1)
            job = f"a fold of {corpus}'s {target}, boosted trees (MAE {errors[0]:.4g})"
            print_row(job, seconds[0], "s", f"LightGBM (MAE {errors[1]:.4g})", seconds[1])


PARTS = {
    "compilation": time_compilation,
    "rounds": time_rounds,
    "shapes": time_shapes,
    "ravdess": race_on_ravdess,
    "events": race_on_events,
    "regression": race_on_regression,
}


def run_part(name: str) -> None:
    if name != "compilation":
        warm_up()
    PARTS[name]()


def run_alone(name: str) -> None:
    """A process a part, so that each row's peak memory is its own part's and compilation can start from nothing."""
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ):
        if name == "compilation":
            os.environ["NUMBA_CACHE_DIR"] = empty
        process = multiprocessing.get_context("spawn").Process(target=run_part, args=(name,))
        process.start()
        process.join()
    if process.exitcode:
        sys.exit(f"the part {name} failed")


if __name__ == "__main__":
    for part in parts_to_run({name: name for name in PARTS}):
        run_alone(part)
