"""The figures that the two papers print, in percent. None is a figure that they do not give."""

from typing import NamedTuple

PAPER_2013 = "Gosztolya, Busa-Fekete and Tóth (2013)"
PAPER_2018 = "Raju, Jain, Gurugubelli and Vuppala (2018)"
BEST_BOOSTED = "best boosted on dev"


class Published(NamedTuple):
    partition: str
    method: str  # a learner, or BEST_BOOSTED
    accuracy: float | None
    uar: float | None
    uaauc: float | None = None
    context: int | None = None


def _clip_task(dev: list[tuple[float, float]], test: tuple[float, float], test_svm: float) -> list[Published]:
    learners = ("stump", "product", "tree", "svm")
    return [
        *(Published("dev", learner, *figures) for learner, figures in zip(learners, dev, strict=True)),
        Published("test", BEST_BOOSTED, *test),
        Published("test", "svm", None, test_svm),
    ]


SOCIAL_SIGNALS = [
    Published("dev", "stump", 74.03, 76.60, 89.94, context=0),
    Published("dev", "product", 81.46, 77.45, 90.63, context=0),
    Published("dev", "tree", 82.98, 78.24, 91.34, context=0),
    Published("dev", "stump", 76.12, 78.61, 91.03, context=4),
    Published("dev", "product", 81.88, 79.40, 91.79, context=4),
    Published("dev", "tree", 85.34, 80.71, 92.97, context=4),
    Published("dev", "stump", 79.83, 81.23, 92.91, context=8),
    Published("dev", "product", 86.15, 81.93, 93.63, context=8),
    Published("dev", "tree", 87.73, 82.67, 94.26, context=8),
    Published("dev", "svm", 70.00, 73.80, 87.60, context=0),
    Published("test", BEST_BOOSTED, None, None, 89.70),
    Published("test", "svm", None, None, 83.30, context=0),
]

# By the column that a task tells: the paper's table, and its rows. The paper did not enter Conflict.
TABLES_2013 = {
    "events": (1, SOCIAL_SIGNALS),
    "arousal": (2, _clip_task([(83.17, 83.43), (82.69, 82.85), (82.69, 82.85), (82.20, 82.40)], (73.49, 73.87), 75.00)),
    "valence": (2, _clip_task([(80.77, 80.77), (80.29, 80.29), (79.81, 79.81), (77.88, 77.88)], (63.26, 63.26), 61.60)),
    "category": (2, _clip_task([(43.23, 45.69), (40.10, 42.36), (39.58, 41.11), (37.00, 40.10)], (41.87, 42.29), 40.9)),
    "typicality": (
        3,
        _clip_task([(93.41, 93.69), (93.04, 93.24), (93.16, 93.15), (92.60, 92.80)], (93.17, 90.89), 90.70),
    ),
    "diagnosis": (
        3,
        _clip_task([(76.92, 57.18), (77.17, 57.92), (76.92, 57.18), (69.80, 51.70)], (82.07, 62.10), 67.10),
    ),
}

# The 2018 paper: Table 1's clips in train and dev, Tables 2 and 3, and Table 4's baseline on dev and test.
CLIPS_2018 = {"angry": (125, 50), "happy": (743, 965), "neutral": (2287, 2842), "sad": (187, 329)}
UNDER_SAMPLED_2018 = [
    Published("dev", "dnn", 37.7, 36.6),
    Published("dev", "gbdt", 23.2, 36.7),
    Published("test", "dnn", 51.27, 36.42),
    Published("test", "gbdt", 25.08, 31.04),
]
BASELINE_2018 = (37.8, 43.4)
