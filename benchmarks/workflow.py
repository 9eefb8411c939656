"""The workflow, the CLI and the Python API as whole processes, in wall time. Name parts to run only those."""

import shutil
import sys
import tempfile
from pathlib import Path

from commands import CORPORA, PARABOOST, Took, configure, parts_to_run, run, timed
from measure import print_row

EMODB = {"emodb": {"table": str(CORPORA / "emodb/clips.csv")}}
TASK = {"corpus": "emodb", "target": "emotion"}
PLAIN = {"prepare": "none", "augment": 0, "robustness": False}
EMOTION = {"emotion": TASK | PLAIN | {"learners": ["stump", "svm"]}}
BY_SPEAKER = {
    "the defaults": {},
    "unprepared, with no copies": {"prepare": "none", "augment": 0},
    "the same, with no robustness test": PLAIN,
    "whisper-base": {"features": "whisper-base"},
}
NKULULEKO_SECONDS = 38  # a stated baseline: EmoDB from audio to one SVM's score


def show(job: str, took: Took, peer: str = "", theirs: float | None = None) -> None:
    print_row(job, took.seconds, "s", peer, theirs, took.memory_mb)


def compiling(folder: Path) -> None:
    script = (
        "import numpy as np, paraboost\n"
        "random = np.random.default_rng(0)\n"
        "paraboost.extract(random.normal(0, 0.1, 16000), rate=16000)\n"
        "x, y = random.normal(size=(70, 20)), np.arange(70) % 7\n"
        "paraboost.AdaBoostMH(n_estimators=100).fit(x, y).predict(x)\n"
    )
    cold, warm = (timed(sys.executable, "-c", script, cwd=folder, NUMBA_CACHE_DIR=str(folder / "numba")) for _ in "12")
    show("first-run compilation, ComParE features and stumps", cold._replace(seconds=cold.seconds - warm.seconds))


def demo(folder: Path) -> None:
    show("the demo, with compilation", timed(PARABOOST, "run", "demo", cwd=folder, NUMBA_CACHE_DIR=str(folder / "n")))


def emodb(folder: Path) -> None:
    run(configure(folder, EMODB, EMOTION))  # compiles whatever is not yet compiled
    shutil.move(folder / "results", folder / "earlier")
    show("EmoDB from audio to report, plain stumps and the SVM", run(folder), "Nkululeko", NKULULEKO_SECONDS)
    show("the same with nothing to do", run(folder))
    show("the same, asking Snakemake for a dry run", run(folder, "--", "--dry-run"))
    model, clip = folder / "results/emotion/model.paraboost", next(CORPORA.glob("emodb/audio/*"))
    run(configure(folder, EMODB, {"emotion": EMOTION["emotion"] | {"learners": "stump"}}))
    print_row("a model of 10 stump ensembles, on disk", model.stat().st_size / 1e6, "MB")
    show("`predict`, one clip", min(timed(PARABOOST, "predict", model, clip, cwd=folder) for _ in range(3)))
    show("`predict`, RAVDESS", timed(PARABOOST, "predict", model, CORPORA / "ravdess/audio", "-o", "p.csv", cwd=folder))
    show("`--help`", min(timed(PARABOOST, "--help", cwd=folder) for _ in range(3)))


def by_speaker(folder: Path) -> None:
    for number, (about, keys) in enumerate(BY_SPEAKER.items()):
        own = configure(folder / str(number), EMODB, {"emotion": TASK | {"folds": "speaker"} | keys})
        show(f"EmoDB from audio to report, leaving one speaker out: {about}", run(own))


def cores(folder: Path) -> None:
    fit = (
        "import numpy as np, time\n"
        "from paraboost.core.examples import Examples\n"
        "from paraboost.boosting.settings import BoostingSettings\n"
        "from paraboost.learners import boosted, interface\n"
        "from paraboost.kernels.threads import available_cores\n"
        "x, y = np.random.default_rng(0).normal(size=(900, 6373)), np.arange(900) % 8\n"
        "data = interface.Training(Examples.of(x), y, 8, True, range(16), [np.arange(900)] * 16, available_cores())\n"
        "boosted.fit(data, vars(BoostingSettings()) | {'learner': 'tree'}, [10_000])\n"
    )
    jobs = {
        "`extract` of RAVDESS to Parquet": [PARABOOST, "extract", CORPORA / "ravdess/audio", "-o", "features.parquet"],
        "training 16 models of trees": [sys.executable, "-c", fit],
    }
    for job, command in jobs.items():
        two = min(timed(*command, cwd=folder) for _ in range(2))
        show(f"{job}, two cores", two, "one core", timed("taskset", "-c", "0", *command, cwd=folder).seconds)


if __name__ == "__main__":
    for part in parts_to_run({part.__name__: part for part in (compiling, demo, emodb, by_speaker, cores)}):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
