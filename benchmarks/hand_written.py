"""What the learners' own solvers, the vector layer and the kernel cache gain over a library's way, on one core."""

import os
import subprocess
import sys
import tempfile
import warnings
from dataclasses import asdict
from pathlib import Path

import numba
import numpy as np
from boosting_data import emodb_events, features, gaussian
from commands import CORPORA, parts_to_run, read_rows
from measure import best_seconds, print_row
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from paraboost.boosting import binning, stumps
from paraboost.boosting.weights import initial_weights
from paraboost.core.examples import Examples
from paraboost.learners.interface import Training
from paraboost.learners.table import learner, load_learner

PEERS = {
    "svm": lambda c: LinearSVC(C=c, class_weight="balanced"),
    "logistic": lambda c: LogisticRegression(C=c, class_weight="balanced"),
    "ridge": lambda c: RidgeClassifier(alpha=1 / (2 * c), class_weight="balanced"),
}
LANES, GROUP = 8, 5

FIRST_KERNEL = """
import time, numba
from paraboost.kernels.jit import kernel
start = time.process_time()
@{decorator}
def double(value):
    return 2 * value
double(1)
print(time.process_time() - start)
"""


def time_solvers() -> None:
    """Every default C, scaling included. scikit-learn keeps its own defaults, whether or not it converges in them."""
    clips = read_rows(CORPORA / "emodb/clips.csv")
    emotions = np.unique([clip["emotion"] for clip in clips], return_inverse=True)[1]
    problems = {
        "EmoDB's clips": (Examples.of(np.vstack(features("emodb", clips, "compare"))), emotions),
        "EmoDB's frames": emodb_events("train", 0),
    }
    for title, (examples, labels) in problems.items():
        for name in PEERS:
            ours, theirs = solver_seconds(name, examples, labels)
            print_row(f"{name}, {title}, {len(examples):,} x {examples.width}", ours, "s", "scikit-learn", theirs)


def solver_seconds(name: str, examples: Examples, labels: np.ndarray) -> tuple[float, float]:
    module, options = load_learner(name), asdict(learner(name).options())
    training = Training(examples, labels, labels.max() + 1, True, [0], [np.arange(len(labels))])

    def peer() -> None:
        values = scale(examples.dense())
        for c in module.stops(options):
            PEERS[name](c).fit(values, labels)

    with warnings.catch_warnings(action="ignore"):
        return best_seconds(lambda: module.fit(training, options, module.stops(options)), 2), best_seconds(peer, 1)


@numba.njit
def fill_with_vectors(searcher: stumps.Searcher, groups: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    for group in groups:
        stumps._fill(searcher, group, weights, rows)


@numba.njit(fastmath=True)
def fill_plainly(codes: np.ndarray, groups: np.ndarray, weights: np.ndarray, histograms: np.ndarray) -> None:
    for group in groups:
        histograms[:] = 0
        for row in range(len(weights)):
            for slot in range(GROUP):
                code = codes[np.uint64(group[slot]), row]
                for lane in range(LANES):
                    histograms[slot, code, lane] += weights[row, lane]


@numba.njit(fastmath=True)
def code_plainly(columns: np.ndarray, thresholds: np.ndarray, codes: np.ndarray) -> None:
    for column in range(len(codes)):
        values, own = columns[column], codes[column]
        own[:] = 0
        for limit in thresholds[column]:
            for row in range(len(own)):
                own[row] += values[row] > limit


def time_vectors() -> None:
    """Boosting's two hottest loops, beside plain loops of constant length that numba is free to vectorise."""
    examples, labels = gaussian(600, 6373, LANES)
    binned, rows = binning.bin_examples(examples, 32), np.arange(len(labels), dtype=np.uint32)
    weights = initial_weights(labels[:, None] == np.arange(LANES), np.ones(len(labels)), None)
    searcher = stumps.new_searcher(binned, rows, weights, False, stumps.BY_EDGE)
    groups, histograms = (
        np.random.default_rng(0).integers(6373, size=(20_000, GROUP)),
        np.zeros((GROUP, 33, LANES), "f4"),
    )
    ours = best_seconds(lambda: fill_with_vectors(searcher, groups, weights, rows))
    theirs = best_seconds(lambda: fill_plainly(binned.codes, groups, weights[0], histograms))
    print_row("the histograms of 10,000 rounds, 600 x 6373, 8 classes", ours, "s", "plain numba", theirs)
    columns, codes = binning.transposed(examples.values, rows, spare=binning._RUN), binned.codes.copy()
    ours = best_seconds(lambda: binning._code(columns, binned.thresholds, binned.bins, codes, 0))
    theirs = best_seconds(lambda: code_plainly(columns, binned.thresholds, codes))
    print_row("coding those values as bins", 1000 * ours, "ms", "plain numba", 1000 * theirs)


def time_cache() -> None:
    def seconds(decorator: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            script, environment = Path(folder, "job.py"), os.environ | {"NUMBA_CACHE_DIR": folder}
            script.write_text(FIRST_KERNEL.format(decorator=decorator))
            return min(float(subprocess.check_output([sys.executable, script], env=environment)) for _ in range(3))

    print_row(
        "a job's first kernel, from the cache", seconds("kernel"), "s", "numba's", seconds("numba.njit(cache=True)")
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in parts_to_run({"solvers": time_solvers, "vectors": time_vectors, "cache": time_cache}):
            part()
