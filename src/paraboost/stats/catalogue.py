"""Every metric's name in words, and how its values are read."""

from collections.abc import Collection
from typing import NamedTuple

# Differences that count as weaknesses, as shares of `Scoring.scale`.
NOTABLE_GAP, LARGE_GAP = 0.1, 0.2
RECALL = "recall_"  # before a class's name, it makes the name of a metric


class Metric(NamedTuple):
    title: str  # in tables and figures
    words: str  # in sentences
    style: str = "percent"  # or `r`, to three decimals, or `value`, in the target's units
    is_error: bool = False  # lower is better

    @property
    def scale(self) -> int:
        """The factor from a value in a CSV file to the one that people see."""
        return 100 if self.style == "percent" else 1

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return -1 if self.is_error else 1


class _Catalogue(dict[str, Metric]):
    def __missing__(self, name: str) -> Metric:
        if not name.startswith(RECALL):
            raise KeyError(name)
        label = name.removeprefix(RECALL)
        return Metric(f"recall of {label}", f"the share of {label} that is answered as {label}")


# In the order of scores.csv.
_LISTED = {
    "uaauc": Metric("UAAUC", "the mean AUC of the event classes"),
    "uaauc_raw": Metric("unsmoothed UAAUC", "the mean AUC of the event classes before smoothing"),
    "event_f1": Metric("event F1", "the mean F1 of whole events"),
    "uar": Metric("UAR", "unweighted average recall"),
    "uar_step1": Metric("step 1 UAR", "unweighted average recall of the first class against the rest"),
    "accuracy": Metric("accuracy", "the share of answers that are right"),
    "macro_f1": Metric("macro F1", "the mean of the classes' F1"),
    "weighted_f1": Metric("weighted F1", "the mean of the classes' F1, weighted by their sizes"),
    "auc": Metric("AUC", "the area under the ROC curve", "r"),
    "sensitivity": Metric("sensitivity", "the share of positives that are found"),
    "specificity": Metric("specificity", "the share of negatives that are cleared"),
    "ppv": Metric("PPV", "the share of positive answers that are right"),
    "npv": Metric("NPV", "the share of negative answers that are right"),
    "brier": Metric("Brier score", "the mean squared error of the probability", "r", is_error=True),
    "mae": Metric("MAE", "mean absolute error", "value", is_error=True),
    "rmse": Metric("RMSE", "root mean squared error", "value", is_error=True),
    "r2": Metric("R²", "the share of the variance that is explained", "r"),
    "pearson": Metric("Pearson", "Pearson's correlation", "r"),
    "ccc": Metric("CCC", "Lin's concordance correlation", "r"),
    "coverage": Metric("coverage", "the share of true values inside their 90% prediction interval"),
}
METRICS = _Catalogue(_LISTED)


def in_order(metrics: Collection[str]) -> list[str]:
    """As tables list them, with the classes' recalls last."""
    return [name for name in _LISTED if name in metrics] + sorted(name for name in metrics if name not in _LISTED)
