"""The section on training: more speakers, other seeds, and the curves that dev chose from."""

from collections.abc import Iterator, Sequence

import numpy as np

from paraboost.core.words import counted, in_words
from paraboost.evaluation.blocks import (
    Block,
    Plot,
    ResultTable,
    Row,
    Score,
    Section,
    Weakness,
    as_score,
    heading,
    value_text,
)
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.systems import dev_and_shown, ranked, values_of, varied_label
from paraboost.learners.table import learner
from paraboost.stats.intervals import Estimate
from paraboost.stats.metrics import distinct

MOST_PANELS = 24
MOST_FOLDS = 30


def curves_plot(scores: Scores) -> Plot | None:
    panels = []
    for name in (name for name in ranked(scores) if name in scores.selection.votes):
        system = scores.systems[name]
        steps = list(zip(*(vote.curves for vote in scores.selection.votes[name]), strict=True))
        for step, folds in enumerate(steps, 1):
            kind = learner(system.learner)
            if kind.stop:
                title = f"{system.name}, step {step}" if len(steps) > 1 else system.name
                panels.append((title, kind.stop, kind.counts_stops, folds[:MOST_FOLDS]))
    note = "The dot marks the choice, made by default on a smoothed copy of a long curve."
    if len(scores.splits) > 1:
        note += " Each line is a fold."
    if len(scores.splits) > MOST_FOLDS:
        note += f" The first {MOST_FOLDS} folds are drawn."
    if len(panels) > MOST_PANELS:
        note += f" The first {MOST_PANELS} of {len(panels)} are shown."
    numbers = {"panels": panels[:MOST_PANELS], "metric": scores.headline}
    return Plot("dev_curves", "Dev curves", note, "curves", numbers) if panels else None


def top_k_plot(scores: Scores) -> Plot | None:
    if len(values_of(scores, "top_k")) < 2:
        return None
    families: dict[str, dict[str, tuple[float, Estimate]]] = {}
    for system in sorted(scores.systems.values(), key=lambda one: one.top_k or np.inf):
        series = families.setdefault(varied_label(scores, system, "top_k"), {})
        series.setdefault(str(system.shown("top_k")), dev_and_shown(scores, system.name))
    lines = [(label, series) for label, series in families.items() if len(series) > 1] or list(families.items())
    note = "Features are ranked inside the training data. Lines are 95% intervals over speakers."
    numbers = {"lines": lines[:MOST_PANELS], "metric": scores.headline, "shown": scores.shown}
    return Plot("top_k", "Score against the number of features kept", note, "top_k", numbers)


def training_section(scores: Scores, curve: Sequence[Scores], repeats: Sequence[Scores]) -> Section | None:
    """`curve` holds the runs on fewer speakers, and `repeats` those with other seeds."""
    if not scores.has_training:
        return None
    parts: dict[str, Sequence[Block]] = {
        "the learning curve": _learning_curve(scores, curve) if curve else [],
        "repeats": [_repeats_table([scores, *repeats])] if repeats else [],
        "the number of features kept": [top_k_plot(scores)],
        "what dev chose": [curves_plot(scores)],
    }
    present = {words: blocks for words, blocks in parts.items() if any(blocks)}
    if not present:
        return None
    blocks = [block for part in present.values() for block in part]
    weaknesses = [Weakness("repeats", text) for text in _unstable(scores, repeats)]
    return Section("Training", f"{in_words(present).capitalize()}.", blocks, weaknesses)


def _estimate(run: Scores) -> Estimate:
    return run.estimate(run.shown_units)


def _training_size(run: Scores) -> tuple[float, float]:
    """The speakers and the clips that a split's final models learnt from, on average."""
    sets = [split.train + split.dev for split in run.splits]
    speakers, clips = np.mean([(len(distinct(run.speakers[one])), len(one)) for one in sets], axis=0)
    return float(speakers), float(clips)


def _learning_curve(scores: Scores, curve: Sequence[Scores]) -> list[Block]:
    metric = scores.headline
    points = sorted({_training_size(run): _estimate(run) for run in [*curve, scores]}.items())
    rows: list[Row] = [
        [Score(speakers, style="tenths"), round(clips), as_score(metric, score)] for (speakers, clips), score in points
    ]
    note = (
        "The selected system, trained on fewer speakers and tested on the same ones. A curve that still improves at "
        "its end suggests that more speakers would help."
    )
    columns = ["training speakers", "training clips", heading(metric, scores.shown)]
    values = np.array([[speakers, *score] for (speakers, _), score in points]).T
    guess = scores.kind.guessing, scores.kind.chance(scores.shown_units)
    numbers = {"values": values, "guess": guess, "metric": metric, "shown": scores.shown}
    return [
        Plot("learning_curve", "Learning curve", note, "learning_curve", numbers),
        ResultTable("learning_curve", "Learning curve", "Sizes include dev, and are means over folds.", columns, rows),
    ]


def _repeated_scores(runs: Sequence[Scores]) -> np.ndarray:
    return np.array([run.kind.score(run.shown_units) for run in runs])


def _repeats_table(runs: Sequence[Scores]) -> ResultTable:
    metric, values = runs[0].headline, _repeated_scores(runs)
    rows: list[Row] = [[str(number), as_score(metric, _estimate(run))] for number, run in enumerate(runs, 1)]
    rows += [["mean", as_score(metric, values.mean())], ["standard deviation", as_score(metric, values.std(ddof=1))]]
    note = (
        "The whole task with other seeds; the first run is the headline and the exported model. The runs share their "
        "data, so their spread is no interval for new speakers."
    )
    if all(run.splits == runs[0].splits for run in runs):
        note += " Every run also had the same splits, so only the learners' random draws varied."
    return ResultTable("repeats", "Repeats", note, ["run", heading(metric, runs[0].shown)], rows, marked=0)


def repeats_fact(scores: Scores, repeats: Sequence[Scores]) -> tuple[str, str, str]:
    """A line beside the headline: the mean of all the runs, and their range."""
    values = _repeated_scores([scores, *repeats])
    mean, span = as_score(scores.headline, Estimate(values.mean(), values.min(), values.max())).texts()
    return f"mean of {counted(len(values), 'run')}", mean, f"from {span}" if span else ""


def _unstable(scores: Scores, repeats: Sequence[Scores]) -> Iterator[str]:
    estimate, metric = _estimate(scores), scores.headline
    outside = [value for value in _repeated_scores(repeats) if value < estimate.low or value > estimate.high]
    if outside:
        yield (
            f"The score depends on the seed: {len(outside)} of {counted(len(repeats), 'repeat')} fell outside the "
            f"interval, at {in_words([value_text(metric, value) for value in outside])}."
        )
