"""The section that breaks the score down by speaker and by the table's columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paraboost.core.words import in_words
from paraboost.evaluation.groups import (
    MISSING,
    SEVERAL,
    group_names,
    subdivides_target,
    unit_levels,
    widest_gap,
    without_audio,
)
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.units import Units, distinct
from paraboost.report.blocks import Section
from paraboost.report.systems import as_score, heading, value_text
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.catalogue import METRICS
from paraboost.stats.metrics import accuracy

SHOWN_LEVELS = 40
CLASS_COUNTS = "of each class"
CLOSE = 0.05  # a column rivals the audio within this gap or, for an error, this share of it


class Column(NamedTuple):
    """One of the task's `groups`."""

    name: str
    labels: list[str]  # of its levels
    parts: dict[int, Units]  # what was scored in each level
    hidden: bool  # its values could identify people


def _column(scores: TaskScores, name: str) -> Column:
    labels, codes = unit_levels(scores, name)
    hidden = not scores.outcome.name_speakers and _identifies(scores, name, labels, codes)
    return Column(name, labels, scores.shown_units.by_level(codes), hidden)


def breakdown_section(scores: TaskScores) -> Section | None:
    if not len(scores.shown_units):
        return None
    no_audio = no_audio_table(scores)
    columns = [_column(scores, name) for name in group_names(scores.outcome)]
    blocks = [groups_table(scores, columns), no_audio, speakers_table(scores)]
    gist = "Whom the system serves well or badly" + (", and what the table alone gives away." if no_audio else ".")
    confounds = _confounds(scores, no_audio) if no_audio else ()
    return Section("Speakers and groups", gist, blocks, [*_gaps(scores, columns), *confounds])


def _has_score(scores: TaskScores, units: Units) -> bool:
    """On one class a score is that class's recall, which a system that always gives that answer gets right."""
    return not np.isnan(scores.scoring.chance(units))


def _class_counts(scores: TaskScores, units: Units) -> str:
    return ", ".join(f"{scores.outcome.classes[at]} {np.sum(units.truth == at):,}" for at in distinct(units.truth))


def speakers_table(scores: TaskScores) -> ResultTable | None:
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
        note += " Only the CSV file has the speakers' names and counts, by which they could be told."
    personal = [at for at, title in enumerate(columns) if title in ("speaker", f"{scoring.unit}s", "classes")]
    return ResultTable(
        "speakers",
        "Scores by speaker",
        note,
        columns,
        [[rank, *(cells[title] for title in columns[1:])] for rank, cells in enumerate(rows, 1)],
        bars=None if METRICS[leading].is_error else columns.index(heading(leading)),
        shown_rows=SHOWN_LEVELS,
        private=() if outcome.name_speakers else personal,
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


def _people(scores: TaskScores, clips: np.ndarray) -> int:
    return len(distinct(scores.scoring.speakers[clips]))


def _group_cells(scores: TaskScores, units: Units) -> dict[str, Any]:
    scoring, metric = scores.scoring, scores.headline
    cells: dict[str, Any] = {"speakers": _people(scores, units.clips)}
    if scoring.unit != "speaker":
        cells[f"{scoring.unit}s"] = len(units)
    if scores.outcome.classes:
        cells[CLASS_COUNTS] = _class_counts(scores, units)
    cells[heading(metric)] = as_score(metric, scoring.estimate(units) if _has_score(scores, units) else np.nan)
    if METRICS[metric].is_error:
        cells[scoring.guessing] = as_score(metric, scoring.chance(units))
    return cells


def _public_cells(scores: TaskScores, units: Units, cells: dict[str, Any]) -> dict[str, Any] | None:
    """A group's row without what would tell one person's class to anyone who knows their group."""
    if scores.outcome.name_speakers:
        return cells
    if cells["speakers"] == 1:
        return None
    alone = any(_people(scores, units.clips[units.truth == label]) == 1 for label in distinct(units.truth))
    return cells | {CLASS_COUNTS: None} if alone else cells


def groups_table(scores: TaskScores, columns: list[Column]) -> ResultTable | None:
    scoring, metric = scores.scoring, scores.headline
    rows, public = [], []
    for column in columns:
        parts = list(column.parts.items())
        if column.hidden:  # in the order of their names, they could be told again
            parts.sort(key=lambda part: np.nan_to_num(scoring.score(part[1])))
        for number, (code, units) in enumerate(parts, 1):
            shown = f"group {number}" if column.hidden else column.labels[code]
            cells = {"column": column.name, "group": shown, "value": column.labels[code]} | _group_cells(scores, units)
            rows.append(cells)
            if own := _public_cells(scores, units, cells):
                public.append(own)
    if not rows:
        return None
    any_hidden = any(column.hidden for column in columns)
    titles = [title for title in rows[0] if title != "value" or any_hidden]
    all_rows, public_rows = ([[cells[title] for title in titles] for cells in own] for own in (rows, public))
    note = f"Selected system, {scores.shown}."
    if not METRICS[metric].is_error:
        note += " A score covers the classes that the group has, and a group of one class has none."
    if any_hidden:
        note += " Only the CSV file names groups that could identify a person."
    if public_rows != all_rows:
        note += " A group of one person, and counts in which a class is one person's, are only in the CSV file."
    return ResultTable(
        "groups",
        "Scores by group",
        note,
        titles,
        all_rows,
        bars=None if METRICS[metric].is_error else titles.index(heading(metric)),
        shown_rows=SHOWN_LEVELS,
        private=(titles.index("value"),) if any_hidden else (),
        public_rows=public_rows,
    )


def _gaps(scores: TaskScores, columns: list[Column]) -> Iterator[str]:
    metric = scores.headline
    for column in (column for column in columns if not column.hidden):
        parts = {
            code: units
            for code, units in column.parts.items()
            if column.labels[code] not in (MISSING, SEVERAL) and _people(scores, units.clips) > 1
        }
        if gap := widest_gap(scores, parts):
            better, worse = (value_text(metric, score) for score in gap.scores)
            doubt = "" if gap.significant else " With so few speakers, that could be chance."
            yield (
                f"The system serves groups unequally: {METRICS[metric].title} is {better} where {column.name} is "
                f"{column.labels[gap.better]}, and {worse} where it is {column.labels[gap.worse]}.{doubt}"
            )


def no_audio_table(scores: TaskScores) -> ResultTable | None:
    """Its first row is the audio's, for comparison. Covariates have a test of their own."""
    names = [name for name in group_names(scores.outcome) if name not in scores.outcome.covariates]
    names = [name for name in names if not subdivides_target(scores, name)]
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
    return ResultTable("without_audio", "Scores with no audio", note, columns, rows, bars=bars, marked=0)


def _rivals(metric: str, theirs: Score, ours: Score, chance: float) -> bool:
    """Whether a score comes close to ours. One that is itself at chance explains nothing, however weak ours is."""
    if METRICS[metric].is_error:
        return (
            theirs.value <= np.fmax(ours.high, ours.value * (1 + CLOSE)) and np.fmax(theirs.high, theirs.value) < chance
        )
    return theirs.value >= np.fmin(ours.low, ours.value - CLOSE) and np.fmin(theirs.low, theirs.value) > chance


def _confounds(scores: TaskScores, no_audio: ResultTable) -> Iterator[str]:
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
