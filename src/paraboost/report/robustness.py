"""The sections on the recording: how the score survives other conditions, and what it gives away without the voice."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.audio.degrading import CONDITION_WORDS
from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import counted, in_words
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.shortcuts import Shortcut
from paraboost.evaluation.units import Units
from paraboost.report.blocks import Section
from paraboost.report.systems import as_gap, as_score, csv_numbers, heading, value_text
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.catalogue import LARGE_GAP, METRICS, NOTABLE_GAP
from paraboost.stats.intervals import Estimate
from paraboost.stats.paired import Comparison

CLEAN = "clean"
FRAGILE = 0.5  # a loss of this share of the lead over chance is a weakness however small, unless a test doubts it
FEWEST_LOST = 4  # cases of one class: fewer change sides under any condition


def condition_units(scores: TaskScores) -> dict[str, Units]:
    """The selected system's labelled test units under each condition; empty if there are none."""
    splits = [split for split in scores.systems[scores.selected].splits if split.conditions]
    found = (
        {name: Units.of([split.conditions[name] for split in splits]) for name in splits[0].conditions}
        if splits
        else {}
    )
    return {name: units for name, units in found.items() if len(units)}


def write_robustness(scores: TaskScores, conditions: dict[str, Units], path: Path) -> None:
    metric = scores.headline
    rows = ([name, metric, *csv_numbers(metric, scores.scoring.estimate(units))] for name, units in conditions.items())
    write_csv(path, ["condition", "metric", "value", "low", "high"], rows)


def robustness_section(scores: TaskScores, conditions: dict[str, Units]) -> Section | None:
    if CLEAN not in conditions:
        return None
    scoring, metric, clean = scores.scoring, scores.headline, conditions[CLEAN]
    estimates = {name: scoring.estimate(units) for name, units in conditions.items()}
    degraded = {name: units for name, units in conditions.items() if name != CLEAN}
    paired = {name: units for name, units in degraded.items() if np.array_equal(units.clips, clean.clips)}
    changes = {name: scoring.compare(units, clean) for name, units in paired.items()}
    # A condition can shift every answer towards one of two classes, which the headline alone does not show.
    beside = scoring.recall_metrics.values()

    def row(name: str) -> dict[str, Any]:
        units = conditions[name]
        cells: dict[str, Any] = {"condition": name, "what was done": CONDITION_WORDS.get(name, "as recorded")}
        cells[heading(metric)] = as_score(metric, estimates[name])
        cells["change"] = as_gap(scores, metric, changes[name].gap) if name in changes else None
        cells |= {heading(other): as_score(other, scoring.estimate(units, other).value) for other in beside}
        if scores.outcome.classes:
            changed = Score(float(np.mean(units.predicted != clean.predicted))) if name in paired else None
            cells["answers changed %"] = changed
        return cells

    columns, rows = list(row(CLEAN)), [list(row(name).values()) for name in conditions]
    sample = "" if len(clean) == len(scores.shown_units) else "a sample of "
    note = (
        f"Selected system, on {sample}{counted(len(clean), f'test {scoring.unit}')}. The conditions are simulated, and "
        "do not replace a test on recordings from where the model will be used."
    )
    bars = None if METRICS[metric].is_error else 2
    table = ResultTable("robustness", "Scores under other conditions", note, columns, rows, bars=bars, marked=0)
    gist = ", ".join(f"{name} {value_text(metric, estimate.value)}" for name, estimate in estimates.items())
    weaknesses = list(_fragile(scores, conditions, changes))
    return Section("Robustness", f"{METRICS[metric].title}: {gist}.", [table], weaknesses)


def _fragile(scores: TaskScores, conditions: dict[str, Units], changes: dict[str, Comparison]) -> Iterator[str]:
    """A large fall is listed whatever its p: with few test speakers, none can be significant."""
    scoring, metric, clean = scores.scoring, scores.headline, conditions[CLEAN]
    sign, score = METRICS[metric].sign, scoring.score(clean)
    lead = sign * (score - scoring.chance(clean))
    if not lead > 0:  # there is nothing to lose
        return
    losses, notable = [], NOTABLE_GAP * scoring.scale(clean)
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


def _hidden_fall(scores: TaskScores, clean: Units, degraded: Units) -> str | None:
    """A condition can push the answers away from one class, and leave the headline as it was."""
    before, after = scores.scoring.hidden_shares(clean), scores.scoring.hidden_shares(degraded)
    falls = {}
    for title, (share, cases) in before.items():
        fall = share - after[title][0]
        if fall >= LARGE_GAP and round(fall * cases) >= FEWEST_LOST:
            falls[f"{title} from {share:.1%} to {share - fall:.1%}"] = fall
    return max(falls, key=falls.__getitem__, default=None)


def _estimate(shortcut: Shortcut) -> Estimate:
    return Estimate(shortcut.value, shortcut.low, shortcut.high)


def write_shortcuts(shortcuts: Sequence[Shortcut], path: Path) -> None:
    rows = (
        [one.property, one.metric, *csv_numbers(one.metric, _estimate(one)), bool(one.flagged)] for one in shortcuts
    )
    write_csv(path, ["property", "metric", "value", "low", "high", "flagged"], rows)


def shortcuts_section(scores: TaskScores, shortcuts: Sequence[Shortcut]) -> Section | None:
    if not shortcuts:
        return None
    metric = scores.headline
    ours = as_score(metric, scores.of(scores.voice, scores.shown).estimate(metric))
    rows = [[f"the audio ({scores.voice})", ours, None]]
    rows += [[one.property, as_score(one.metric, _estimate(one)), "yes" if one.flagged else "no"] for one in shortcuts]
    note = (
        "What each property of the recording scores without the voice. Beating chance is no fault, since how people "
        "speak changes a recording's level and length too. A property is flagged when it could explain the result."
    )
    columns, bars = ["predicted from", heading(metric), "flagged"], None if METRICS[metric].is_error else 1
    table = ResultTable("shortcuts", "Scores without the voice", note, columns, rows, bars=bars, marked=0)
    flagged = [one.property for one in shortcuts if one.flagged]
    gist = f"Flagged: {in_words(flagged)}." if flagged else "No property of the recording was flagged."
    return Section("Shortcuts", gist, [table])
