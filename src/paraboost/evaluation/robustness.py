"""The section on how the score survives other recording conditions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.audio.degrading import CLEAN, CONDITION_WORDS
from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import counted, in_words
from paraboost.evaluation.blocks import (
    ResultTable,
    Score,
    Section,
    Weakness,
    as_score,
    csv_numbers,
    heading,
    value_text,
)
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.systems import as_gap
from paraboost.stats.catalogue import LARGE_GAP, METRICS, NOTABLE_GAP
from paraboost.stats.paired import Comparison
from paraboost.tasks.predictions import Predictions
from paraboost.training.settings import SELECTED

FRAGILE = 0.5  # a loss of this share of the lead over chance is a weakness however small, unless a test doubts it
FEWEST_LOST = 4  # cases of one class: fewer change sides under any condition


def condition_units(scores: Scores) -> dict[str, Predictions]:
    """The selected system's units in the sample of the robustness test, by condition; empty if there are none."""
    degraded = {
        heading.condition: answers.labelled()
        for heading, answers in scores.predictions.items()
        if heading.condition != CLEAN and len(answers.labelled())
    }
    if not degraded:
        return {}
    clean = scores.units(SELECTED, "test")
    in_sample = np.isin(clean.clips, next(iter(degraded.values())).clips)
    return {CLEAN: clean if in_sample.all() else clean.take(in_sample)} | degraded


def write_robustness(scores: Scores, conditions: dict[str, Predictions], path: Path) -> None:
    metric = scores.headline
    rows = ([name, metric, *csv_numbers(metric, scores.estimate(units))] for name, units in conditions.items())
    write_csv(path, ["condition", "metric", "value", "low", "high"], rows)


def robustness_section(scores: Scores, conditions: dict[str, Predictions]) -> Section | None:
    if CLEAN not in conditions:
        return None
    metric = scores.headline
    clean = conditions[CLEAN]
    estimates = {name: scores.estimate(units) for name, units in conditions.items()}
    degraded = {name: units for name, units in conditions.items() if name != CLEAN}
    paired = {name: units for name, units in degraded.items() if np.array_equal(units.clips, clean.clips)}
    changes = {name: scores.compare(units, clean) for name, units in paired.items()}
    # A condition can shift every answer towards one of two classes, which the headline alone does not show.
    beside = scores.kind.recall_metrics.values()

    def row(name: str) -> dict[str, Any]:
        units = conditions[name]
        cells: dict[str, Any] = {"condition": name, "what was done": CONDITION_WORDS.get(name, "as recorded")}
        cells[heading(metric)] = as_score(metric, estimates[name])
        cells["change"] = as_gap(scores, metric, changes[name].gap) if name in changes else None
        cells |= {heading(other): as_score(other, scores.estimate(units, other).value) for other in beside}
        if scores.classes:
            changed = Score(float(np.mean(units.predicted != clean.predicted))) if name in paired else None
            cells["answers changed %"] = changed
        return cells

    columns, rows = list(row(CLEAN)), [list(row(name).values()) for name in conditions]
    sample = "" if len(clean) == len(scores.shown_units) else "a sample of "
    note = (
        f"Selected system, on {sample}{counted(len(clean), f'test {scores.unit}')}. The conditions are simulated, and "
        "do not replace a test on recordings from where the model will be used."
    )
    bars = None if METRICS[metric].is_error else 2
    table = ResultTable("robustness", "Scores under other conditions", note, columns, rows, bars=bars, marked=0)
    gist = ", ".join(f"{name} {value_text(metric, estimate.value)}" for name, estimate in estimates.items())
    weaknesses = [Weakness("robustness", text) for text in _fragile(scores, conditions, changes)]
    return Section("Robustness", f"{METRICS[metric].title}: {gist}.", [table], weaknesses)


def _fragile(scores: Scores, conditions: dict[str, Predictions], changes: dict[str, Comparison]) -> Iterator[str]:
    """A large fall is listed whatever its p: with few test speakers, none can be significant."""
    metric = scores.headline
    clean = conditions[CLEAN]
    sign, score = METRICS[metric].sign, scores.kind.score(clean)
    lead = sign * (score - scores.kind.chance(clean))
    if not lead > 0:  # there is nothing to lose
        return
    losses, notable = [], NOTABLE_GAP * scores.scale(clean)
    for name, change in changes.items():
        loss, falls = -sign * change.gap.value, []
        if loss >= notable or (loss > FRAGILE * lead and (change.significant or np.isnan(change.p))):
            degraded = value_text(metric, score + change.gap.value)
            falls.append(f"{METRICS[metric].title} from {value_text(metric, score)} to {degraded}")
        if hidden := _hidden_fall(scores, clean, conditions[name]):
            falls.append(hidden)
        if falls:
            losses.append(f"{name} ({'; '.join(falls)})")
    if losses:
        yield f"The result depends on how the audio is recorded. It is worse under: {in_words(losses)}."


def _hidden_fall(scores: Scores, clean: Predictions, degraded: Predictions) -> str | None:
    """A condition can push the answers away from one class, and leave the headline as it was."""
    before, after = (scores.kind.hidden_shares(units, scores.clips) for units in (clean, degraded))
    falls = {}
    for title, (share, cases) in before.items():
        fall = share - after[title][0]
        if fall >= LARGE_GAP and round(fall * cases) >= FEWEST_LOST:
            falls[f"{title} from {share:.1%} to {share - fall:.1%}"] = fall
    return max(falls, key=falls.__getitem__, default=None)
