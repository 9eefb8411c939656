"""The section on the selected system's answers, in the views that its kind of task asks for."""

from collections.abc import Callable

from paraboost.evaluation.scoring import TaskScores
from paraboost.report.blocks import Block, Section
from paraboost.report.confusions import confusion_blocks
from paraboost.report.systems import as_score, heading
from paraboost.report.tables import ResultTable
from paraboost.report.timeline import timeline_plot
from paraboost.report.two_classes import two_class_blocks
from paraboost.report.values import value_blocks
from paraboost.stats.catalogue import METRICS, in_order

# By the names in `Scoring.views`: what each shows, in words and in blocks.
VIEWS: dict[str, tuple[str, Callable[[TaskScores], list[Block]]]] = {
    "two_classes": ("the ROC curve, calibration", two_class_blocks),
    "values": ("predicted against true values", value_blocks),
    "timeline": ("true and predicted events", lambda scores: [timeline_plot(scores)]),
    "confusion": ("confusions", confusion_blocks),
}


def answers_section(scores: TaskScores) -> Section | None:
    if not len(scores.shown_units):
        return None
    views = [VIEWS[name] for name in scores.scoring.views]
    blocks = [block for _, view in views for block in view(scores)]
    gist = f"Every metric, {', '.join(words for words, _ in views)}."
    return Section("Right and wrong", gist, [_metrics_table(scores), *blocks])


def _metrics_table(scores: TaskScores) -> ResultTable:
    scored = scores.of(scores.selected, scores.shown)
    rows = [
        [heading(name), as_score(name, scored.estimate(name)), METRICS[name].words] for name in in_order(scored.metrics)
    ]
    note = f"Selected system, on {scores.shown} {scores.scoring.unit}s."
    return ResultTable("metrics", "Every metric", note, ["metric", "value", "meaning"], rows)
