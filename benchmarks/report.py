"""CPU seconds to score a made-up task and write its report, which is the serial end of every run."""

import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from measure import print_row
from outcomes import make_outcome, make_usage, settings_of, with_conditions

from paraboost.audio.degrading import CONDITIONS
from paraboost.features.naming import compare_names
from paraboost.report.task import write_task

DEFAULTS = {name: settings_of(name) for name in ("svm", "logistic", "stump")}
GRID = {f"stump-{kept}": settings_of("stump", top_k=kept) for kept in range(1, 61)}
TASKS = {
    "7 classes, 530 clips, 10 folds": lambda: make_outcome("classes", "abcdefg", DEFAULTS, 10, 10, each=53),
    "2 classes, 500 speakers, a fold each": lambda: make_outcome("classes", "ab", DEFAULTS, 500, 500, each=2),
    "a number, 100,000 clips, 5 folds": lambda: make_outcome("regression", "", DEFAULTS, 2000, 5, each=50),
    "60 systems, 1,440 clips, 6 folds": lambda: make_outcome("classes", "abcdefgh", GRID, 24, 6, each=60),
    "events, a million frames, 3 folds": lambda: make_outcome("events", "abc", DEFAULTS, 50, 3, each=100),
}

if __name__ == "__main__":
    for name, make in TASKS.items():
        outcome = with_conditions(make(), dict.fromkeys(CONDITIONS, 1.5))
        usage = make_usage(compare_names(), outcome.classes or ["low", "high"])
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            write_task(outcome, Path(folder), usage=usage)
            print_row(f"report: {name}", time.process_time() - start, "CPU s")
