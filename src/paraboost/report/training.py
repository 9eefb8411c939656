"""The section on training: more speakers, other seeds, and the curves that dev chose from."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paraboost.core.words import counted, in_words
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import distinct
from paraboost.report import canvas, score_plots
from paraboost.report.blocks import Block, Section
from paraboost.report.canvas import BLUE, GREY, Plot
from paraboost.report.systems import as_score, heading, value_text
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate


def training_section(scores: TaskScores, curve: Sequence[TaskScores], repeats: Sequence[TaskScores]) -> Section | None:
    """`curve` holds the runs on fewer speakers, and `repeats` those with other seeds."""
    parts: dict[str, Sequence[Block]] = {
        "the learning curve": _learning_curve(scores, curve) if curve else [],
        "repeats": [_repeats_table([scores, *repeats])] if repeats else [],
        "the number of features kept": [score_plots.top_k_plot(scores)],
        "what dev chose": [score_plots.curves_plot(scores)],
    }
    present = {words: blocks for words, blocks in parts.items() if any(blocks)}
    if not present:
        return None
    blocks = [block for own in present.values() for block in own]
    return Section("Training", f"{in_words(present).capitalize()}.", blocks, list(_unstable(scores, repeats)))


def _estimate(run: TaskScores) -> Estimate:
    return run.scoring.estimate(run.shown_units)


def _training_size(run: TaskScores) -> tuple[float, float]:
    """The speakers and the clips that a split's final models learnt from, on average."""
    sets = [split.train + split.dev for split in run.outcome.splits]
    speakers, clips = np.mean([(len(distinct(run.scoring.speakers[one])), len(one)) for one in sets], axis=0)
    return float(speakers), float(clips)


def _learning_curve(scores: TaskScores, curve: Sequence[TaskScores]) -> list[Block]:
    metric = scores.headline
    points = sorted({_training_size(run): _estimate(run) for run in [*curve, scores]}.items())
    rows = [
        [Score(speakers, style="tenths"), round(clips), as_score(metric, score)] for (speakers, clips), score in points
    ]
    note = (
        "The selected system, trained on fewer speakers and tested on the same ones. A curve that still improves at "
        "its end suggests that more speakers would help."
    )
    columns = ["training speakers", "training clips", heading(metric, scores.shown)]
    values = np.array([[speakers, *score] for (speakers, _), score in points]).T
    guess = scores.scoring.guessing, scores.scoring.chance(scores.shown_units)
    return [
        Plot("learning_curve", "Learning curve", note, partial(_draw_curve, values, guess, metric, scores.shown)),
        ResultTable("learning_curve", "Learning curve", "Sizes include dev, and are means over folds.", columns, rows),
    ]


def _draw_curve(values: np.ndarray, guess: tuple[str, float], metric: str, shown: str) -> Figure:
    figure, (axes,) = canvas.panels(1, 1, (3.8, 2.3), (0.65, 0.5, 0.15, 0.35))
    speakers, (value, low, high) = values[0], METRICS[metric].scale * values[1:]
    axes.vlines(speakers, low, high, color=BLUE, lw=1)
    axes.plot(speakers, value, "o-", color=BLUE, ms=5, label=f"{shown}, with 95% intervals")
    axes.axhline(METRICS[metric].scale * guess[1], color=GREY, ls=score_plots.DASHED, lw=1, label=guess[0])
    axes.set(xlabel="training speakers", ylabel=heading(metric), xlim=(0, 1.05 * speakers.max()))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)
    return figure


def _repeated_scores(runs: Sequence[TaskScores]) -> np.ndarray:
    return np.array([run.scoring.score(run.shown_units) for run in runs])


def _repeats_table(runs: Sequence[TaskScores]) -> ResultTable:
    metric, values = runs[0].headline, _repeated_scores(runs)
    rows = [[str(number), as_score(metric, _estimate(run))] for number, run in enumerate(runs, 1)]
    rows += [["mean", as_score(metric, values.mean())], ["standard deviation", as_score(metric, values.std(ddof=1))]]
    note = (
        "The whole task with other seeds; the first run is the headline and the exported model. The runs share their "
        "data, so their spread is no interval for new speakers."
    )
    if all(run.outcome.splits == runs[0].outcome.splits for run in runs):
        note += " Every run also had the same splits, so only the learners' random draws varied."
    return ResultTable("repeats", "Repeats", note, ["run", heading(metric, runs[0].shown)], rows, marked=0)


def repeats_fact(scores: TaskScores, repeats: Sequence[TaskScores]) -> tuple[str, str, str]:
    """A line beside the headline: the mean of all the runs, and their range."""
    values = _repeated_scores([scores, *repeats])
    mean, span = as_score(scores.headline, Estimate(values.mean(), values.min(), values.max())).texts()
    return f"mean of {counted(len(values), 'run')}", mean, f"from {span}" if span else ""


def _unstable(scores: TaskScores, repeats: Sequence[TaskScores]) -> Iterator[str]:
    estimate, metric = _estimate(scores), scores.headline
    outside = [value for value in _repeated_scores(repeats) if value < estimate.low or value > estimate.high]
    if outside:
        yield (
            f"The score depends on the seed: {len(outside)} of {counted(len(repeats), 'repeat')} fell outside the "
            f"interval, at {in_words([value_text(metric, value) for value in outside])}."
        )
