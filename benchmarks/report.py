"""CPU seconds to score a made-up task and write its report, which is the serial end of every run."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from measure import print_row
from simulated_studies import (
    make_usage,
    reported,
    simulate,
    system,
)

from paraboost.audio.degrading import CONDITIONS
from paraboost.features.naming import compare_names

DEFAULTS = {name: system(name) for name in ("svm", "logistic", "stump")}
GRID = {f"stump-{kept}": system("stump", top_k=kept) for kept in range(1, 61)}
TASKS = {
    "7 classes, 530 clips, 10 folds": partial(simulate, "classes", "abcdefg", DEFAULTS, 10, 10, each=53),
    "2 classes, 500 speakers, a fold each": partial(simulate, "classes", "ab", DEFAULTS, 500, 500, each=2),
    "a number, 100,000 clips, 5 folds": partial(simulate, "regression", "", DEFAULTS, 2000, 5, each=50),
    "60 systems, 1,440 clips, 6 folds": partial(simulate, "classes", "abcdefgh", GRID, 24, 6, each=60),
    "events, a million frames, 3 folds": partial(simulate, "events", "abc", DEFAULTS, 50, 3, each=100),
}

if __name__ == "__main__":
    for name, make in TASKS.items():
        scores = make(conditions=dict.fromkeys(CONDITIONS, 1.5))
        usage = make_usage(compare_names(), scores.classes or ["low", "high"])
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            reported(scores, Path(folder), usage)
            print_row(f"report: {name}", time.process_time() - start, "CPU s")
