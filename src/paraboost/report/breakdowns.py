"""The section that breaks the score down by speaker and by the table's columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paraboost.evaluation.catalogue import METRICS
from paraboost.evaluation.groups import MISSING, group_names, unit_levels, without_audio
from paraboost.evaluation.intervals import Estimate
from paraboost.evaluation.metrics import accuracy
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import Units, distinct
from paraboost.evaluation.words import in_words
from paraboost.report.blocks import Section
from paraboost.report.systems import as_score, heading, value_text
from paraboost.report.tables import Score, Table

SHOWN_LEVELS = 40
CLOSE = 0.05  # a column rivals the audio within this gap or, for an error, this share of it


def breakdown_section(scores: TaskScores) -> Section | None:
    if not len(scores.shown_units):
        return None
    no_audio = no_audio_table(scores)
    blocks = [groups_table(scores), no_audio, speakers_table(scores)]
    gist = "Whom the system serves well or badly" + (", and what the table alone gives away." if no_audio else ".")
    return Section("Speakers and groups", gist, blocks, list(_confounds(scores, no_audio)) if no_audio else [])


def _has_score(scores: TaskScores, units: Units) -> bool:
    """On one class a score is that class's recall, which a system that always gives that answer gets right."""
    return not np.isnan(scores.scoring.chance(units))


def _class_counts(scores: TaskScores, units: Units) -> str:
    return ", ".join(f"{scores.outcome.classes[at]} {np.sum(units.truth == at):,}" for at in distinct(units.truth))


def speakers_table(scores: TaskScores) -> Table | None:
    outcome, scoring, metric = scores.outcome, scores.scoring, scores.headline
    if scoring.unit == "speaker" or all(clip.speaker is None for clip in outcome.clips):
        return None

    def row(units: Units) -> dict[str, Any]:
        clip = outcome.clips[units.clips[0]]
        cells: dict[str, Any] = {"speaker": clip.speaker or clip.name, f"{scoring.unit}s": len(units)}
        if outcome.classes:
            cells["classes"] = len(distinct(units.truth))
        cells[heading(metric)] = as_score(metric, scoring.score(units) if _has_score(scores, units) else np.nan)
        if outcome.classes:
            cells[heading("accuracy")] = Score(accuracy(units.truth, units.predicted))
        return cells

    rows = [row(units) for units in scores.shown_units.by_level(scoring.speakers).values()]
    unscored = [np.isnan(cells[heading(metric)].value) for cells in rows]
    leading = "accuracy" if any(unscored) and outcome.classes else metric
    rows.sort(key=lambda cells: METRICS[leading].sign * cells[heading(leading)].value)
    columns = ["rank", *(title for title in rows[0] if title != heading(metric) or not all(unscored))]
    note = f"Selected system, {scores.shown}, the worst first."
    if outcome.classes and not METRICS[metric].is_error:
        note += f" {METRICS[metric].title} covers the classes that a speaker has, and needs two."
    if not outcome.name_speakers:
        note += " Only the CSV file names the speakers."
    return Table(
        "speakers",
        "Scores by speaker",
        note,
        columns,
        [[rank, *(cells[title] for title in columns[1:])] for rank, cells in enumerate(rows, 1)],
        bars=None if METRICS[leading].is_error else columns.index(heading(leading)),
        shown_rows=SHOWN_LEVELS,
        private=() if outcome.name_speakers else (1,),
    )


def _identifies(scores: TaskScores, name: str, labels: list[str], codes: np.ndarray) -> bool:
    """Whether most of a column's levels are one person's, as an ID, a name or a date of birth would be."""
    clips = scores.outcome.clips
    # IDs that are numbers are cut into ranges, whose ends would still be IDs.
    if all(clip.speaker in (clip.groups.get(name), f"{clip.corpus}/{clip.groups.get(name)}") for clip in clips):
        return True
    pairs = np.unique(np.stack([codes, scores.scoring.speakers]), axis=1)
    people = np.bincount(pairs[0], minlength=len(labels))[: labels.index(MISSING)]
    return bool(2 * np.count_nonzero(people == 1) > np.count_nonzero(people))


def groups_table(scores: TaskScores) -> Table | None:
    outcome, scoring, metric = scores.outcome, scores.scoring, scores.headline
    rows, any_hidden = [], False
    for name in group_names(outcome):
        labels, codes = unit_levels(scores, name)
        hidden = not outcome.name_speakers and _identifies(scores, name, labels, codes)
        any_hidden |= hidden
        parts = list(scores.shown_units.by_level(codes).items())
        if hidden:  # in the order of their names, they could be told again
            parts.sort(key=lambda part: np.nan_to_num(scoring.score(part[1])))
        for number, (code, units) in enumerate(parts, 1):
            score = scoring.estimate(units) if _has_score(scores, units) else Estimate(np.nan)
            shown = f"group {number}" if hidden else labels[code]
            cells: dict[str, Any] = {"column": name, "group": shown, "value": labels[code]}
            cells["speakers"] = len(distinct(scoring.speakers[units.clips]))
            if scoring.unit != "speaker":
                cells[f"{scoring.unit}s"] = len(units)
            if outcome.classes:
                cells["of each class"] = _class_counts(scores, units)
            cells[heading(metric)] = as_score(metric, score)
            if METRICS[metric].is_error:
                cells[scoring.guessing] = as_score(metric, scoring.chance(units))
            rows.append(cells)
    if not rows:
        return None
    columns = [title for title in rows[0] if title != "value" or any_hidden]
    note = f"Selected system, {scores.shown}."
    if not METRICS[metric].is_error:
        note += " A score covers the classes that the group has, and a group of one class has none."
    if any_hidden:
        note += " Only the CSV file names groups that could identify a person."
    return Table(
        "groups",
        "Scores by group",
        note,
        columns,
        [[cells[title] for title in columns] for cells in rows],
        bars=None if METRICS[metric].is_error else columns.index(heading(metric)),
        shown_rows=SHOWN_LEVELS,
        private=(columns.index("value"),) if any_hidden else (),
    )


def no_audio_table(scores: TaskScores) -> Table | None:
    """Its first row is the audio's, for comparison. Covariates have a test of their own."""
    names = [name for name in group_names(scores.outcome) if name not in scores.outcome.covariates]
    if not names or not scores.trained_here:
        return None
    scoring, metrics = scores.scoring, scores.scoring.confound_metrics
    audio = scores.of(scores.voice, scores.shown)
    rows = [[f"the audio ({scores.voice})", *(as_score(metric, audio.estimate(metric)) for metric in metrics)]]
    choices = [[name] for name in names]
    for chosen in [*choices, names] if len(names) > 1 else choices:
        reached = [as_score(one, scoring.estimate(without_audio(scores, chosen, one), one)) for one in metrics]
        rows.append([in_words(chosen), *reached])
    note = (
        "What the table's columns reach alone, by a simple model fitted on the clips outside the set scored. "
        "Where they come close to the audio, the system may be hearing them and not the target."
    )
    columns = ["predicted from", *(heading(metric, scores.shown) for metric in metrics)]
    bars = None if METRICS[scores.headline].is_error else 1
    return Table("without_audio", "Scores with no audio", note, columns, rows, bars=bars, marked=0)


def _rivals(metric: str, theirs: Score, ours: Score, chance: float) -> bool:
    """Whether a score comes close to ours. One that is itself at chance explains nothing, however weak ours is."""
    if METRICS[metric].is_error:
        return (
            theirs.value <= np.fmax(ours.high, ours.value * (1 + CLOSE)) and np.fmax(theirs.high, theirs.value) < chance
        )
    return theirs.value >= np.fmin(ours.low, ours.value - CLOSE) and np.fmin(theirs.low, theirs.value) > chance


def _confounds(scores: TaskScores, no_audio: Table) -> Iterator[str]:
    (_, *audio), *rows = no_audio.rows
    for at, (metric, ours) in enumerate(zip(scores.scoring.confound_metrics, audio, strict=True), 1):
        chance = scores.scoring.chance(scores.shown_units) if metric == scores.headline else 0.5
        rivals = [row for row in rows if _rivals(metric, row[at], ours, chance)]
        # The last row is of all the columns together, and is named only where no single one will do.
        if named := [row for row in rivals if row is not rows[-1]] or rivals:
            best = max(named, key=lambda row: METRICS[metric].sign * row[at].value)
            yield (
                f"With no audio, {best[0]} alone reached {value_text(metric, best[at].value)} {METRICS[metric].title}, "
                f"against {value_text(metric, ours.value)} with it. The system may be hearing that, and not the target."
            )
