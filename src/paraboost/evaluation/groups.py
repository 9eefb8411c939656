"""Scores by speaker and by the table's columns, and the gaps between groups."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from paraboost.evaluation.blocks import ResultTable, Score, Section, Weakness, as_score, heading, value_text
from paraboost.evaluation.confounds import confounds, no_audio_table
from paraboost.evaluation.levels import MISSING, SEVERAL, unit_levels
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import LARGE_GAP, METRICS, NOTABLE_GAP
from paraboost.stats.intervals import LEVEL, Bootstrap, Resampled
from paraboost.stats.metrics import accuracy, distinct
from paraboost.tasks.predictions import Predictions

MOST_COMPARED = 12  # of a column's levels: the largest
FEWEST_COMPARED = 10  # clips or people in each of two groups
GROSS_GAP_P = 0.15
SHOWN_LEVELS = 40
CLASS_COUNTS = "of each class"


class Gap(NamedTuple):
    """Two levels' headline scores, on the classes that both have."""

    better: int
    worse: int
    scores: tuple[float, float]
    significant: bool


def widest_gap(scores: Scores, parts: dict[int, Predictions]) -> Gap | None:
    """Of the pairs of these levels, the one furthest apart that is either significantly or grossly so."""
    largest = sorted(parts, key=lambda level: -len(parts[level]))[:MOST_COMPARED]
    pairs = list(combinations(largest, 2))
    gaps = [gap for pair in pairs if (gap := _gap(scores, {level: parts[level] for level in pair}, len(pairs)))]
    return max(gaps, key=lambda gap: abs(gap.scores[0] - gap.scores[1]), default=None)


def _gap(scores: Scores, pair: dict[int, Predictions], tries: int) -> Gap | None:
    metric = scores.headline
    sides = dict(zip(pair, _on_shared_classes(*pair.values()), strict=True))
    if any(
        len(distinct(units.clips)) < FEWEST_COMPARED or np.isnan(scores.kind.chance(units)) for units in sides.values()
    ):
        return None
    values = {level: scores.kind.score(units) for level, units in sides.items()}
    worse, better = sorted(values, key=lambda level: METRICS[metric].sign * values[level])
    size = abs(values[better] - values[worse]) / (scores.scale(scores.shown_units) or np.inf)
    if not size >= NOTABLE_GAP:
        return None
    by_speaker = [scores.measure(units, [metric])[metric] for units in sides.values()]
    significant = tries * _unpaired_p(*by_speaker) < 1 - LEVEL
    if not significant:
        # Few speakers make nothing significant. A gross gap stands unless even the clips are too few to show it.
        by_clip = (
            scores.measures[metric](part, Bootstrap(part.clips, scores.task.settings.seed)) for part in sides.values()
        )
        if not (size >= LARGE_GAP and tries * _unpaired_p(*by_clip) < GROSS_GAP_P):
            return None
    return Gap(better, worse, (values[better], values[worse]), significant)


def _on_shared_classes(*sides: Predictions) -> list[Predictions]:
    """Otherwise a group would seem to be served worse for having the harder classes."""
    shared = list(set.intersection(*(set(distinct(units.truth)) for units in sides)))
    masks = [np.isin(units.truth, shared) for units in sides]
    return [units if mask.all() else units.take(mask) for units, mask in zip(sides, masks, strict=True)]


def _unpaired_p(one: Resampled, other: Resampled) -> float:
    """Student's t on the resamples, with the smaller group's degrees of freedom."""
    if not (one.enough_speakers and other.enough_speakers):
        return np.nan
    error = np.hypot(one.error_of(one.draws), other.error_of(other.draws))
    return float(2 * stdtr(min(one.freedom, other.freedom), -abs(one.value - other.value) / max(error, 1e-12)))


class GroupColumn(NamedTuple):
    """One of the task's `groups`."""

    name: str
    labels: list[str]  # of its levels
    parts: dict[int, Predictions]  # what was scored in each level
    hidden: bool  # its values could identify people


def _column(scores: Scores, name: str) -> GroupColumn:
    labels, codes = unit_levels(scores, name)
    hidden = not scores.study.name_speakers and _identifies(scores, name, labels, codes)
    return GroupColumn(name, labels, scores.shown_units.grouped(codes[scores.shown_units.clips]), hidden)


def breakdown_section(scores: Scores) -> Section | None:
    if not len(scores.shown_units):
        return None
    no_audio = no_audio_table(scores)
    columns = [_column(scores, name) for name in scores.groups]
    blocks = [groups_table(scores, columns), no_audio, speakers_table(scores)]
    gist = "Whom the system serves well or badly" + (", and what the table alone gives away." if no_audio else ".")
    weaknesses = [Weakness("groups", text) for text in _gaps(scores, columns)]
    if no_audio:
        weaknesses += [Weakness("confound", text) for text in confounds(scores, no_audio)]
    return Section("Speakers and groups", gist, blocks, weaknesses)


def _has_score(scores: Scores, units: Predictions) -> bool:
    """On one class a score is that class's recall, which a system that always gives that answer gets right."""
    return not np.isnan(scores.kind.chance(units))


def _class_counts(scores: Scores, units: Predictions) -> str:
    return ", ".join(f"{scores.classes[at]} {np.sum(units.truth == at):,}" for at in distinct(units.truth))


def speakers_table(scores: Scores) -> ResultTable | None:
    metric = scores.headline
    if scores.unit == "speaker" or all(clip.speaker is None for clip in scores.clips):
        return None

    def row(units: Predictions) -> dict[str, Any]:
        clip = scores.clips[units.clips[0]]
        cells: dict[str, Any] = {"speaker": clip.speaker or clip.name, f"{scores.unit}s": len(units)}
        if scores.classes:
            cells["classes"] = len(distinct(units.truth))
        cells[heading(metric)] = as_score(metric, scores.kind.score(units) if _has_score(scores, units) else np.nan)
        if scores.classes:
            cells[heading("accuracy")] = Score(accuracy(units.truth, units.predicted))
        return cells

    rows = [row(units) for units in scores.shown_units.grouped(scores.speakers[scores.shown_units.clips]).values()]
    unscored = [np.isnan(cells[heading(metric)].value) for cells in rows]
    leading = "accuracy" if any(unscored) and scores.classes else metric
    rows.sort(key=lambda cells: METRICS[leading].sign * cells[heading(leading)].value)
    columns = ["rank", *(title for title in rows[0] if title != heading(metric) or not all(unscored))]
    note = f"Selected system, {scores.shown}, the worst first."
    if scores.classes and not METRICS[metric].is_error:
        note += f" {METRICS[metric].title} covers the classes that a speaker has, and needs two."
    if not scores.study.name_speakers:
        note += " Only the CSV file has the speakers' names and counts, by which they could be told."
    personal = [at for at, title in enumerate(columns) if title in ("speaker", f"{scores.unit}s", "classes")]
    return ResultTable(
        "speakers",
        "Scores by speaker",
        note,
        columns,
        [[rank, *(cells[title] for title in columns[1:])] for rank, cells in enumerate(rows, 1)],
        bars=None if METRICS[leading].is_error else columns.index(heading(leading)),
        shown_rows=SHOWN_LEVELS,
        private=() if scores.study.name_speakers else personal,
    )


def _identifies(scores: Scores, name: str, labels: list[str], codes: np.ndarray) -> bool:
    """Whether most of a column's levels are one person's, as an ID, a name or a date of birth would be."""
    # IDs that are numbers are cut into ranges, whose ends would still be IDs.
    cells = zip(scores.clips, scores.groups[name], strict=True)
    if all(clip.speaker in (cell, f"{clip.corpus}/{cell}") for clip, cell in cells):
        return True
    pairs = np.unique(np.stack([codes, scores.speakers]), axis=1)
    people = np.bincount(pairs[0], minlength=len(labels))[: labels.index(MISSING)]
    return bool(2 * np.count_nonzero(people == 1) > np.count_nonzero(people))


def _people(scores: Scores, clips: np.ndarray) -> int:
    return len(distinct(scores.speakers[clips]))


def _group_cells(scores: Scores, units: Predictions) -> dict[str, Any]:
    metric = scores.headline
    cells: dict[str, Any] = {"speakers": _people(scores, units.clips)}
    if scores.unit != "speaker":
        cells[f"{scores.unit}s"] = len(units)
    if scores.classes:
        cells[CLASS_COUNTS] = _class_counts(scores, units)
    cells[heading(metric)] = as_score(metric, scores.estimate(units) if _has_score(scores, units) else np.nan)
    if METRICS[metric].is_error:
        cells[scores.kind.guessing] = as_score(metric, scores.kind.chance(units))
    return cells


def _public_cells(scores: Scores, units: Predictions, cells: dict[str, Any]) -> dict[str, Any] | None:
    """A group's row without what would tell one person's class to anyone who knows their group."""
    if scores.study.name_speakers:
        return cells
    if cells["speakers"] == 1:
        return None
    alone = any(_people(scores, units.clips[units.truth == label]) == 1 for label in distinct(units.truth))
    return cells | {CLASS_COUNTS: None} if alone else cells


def groups_table(scores: Scores, columns: list[GroupColumn]) -> ResultTable | None:
    metric = scores.headline
    rows, public = [], []
    for column in columns:
        parts = list(column.parts.items())
        if column.hidden:  # in the order of their names, they could be told again
            parts.sort(key=lambda part: np.nan_to_num(scores.kind.score(part[1])))
        for number, (code, units) in enumerate(parts, 1):
            shown = f"group {number}" if column.hidden else column.labels[code]
            cells = {"column": column.name, "group": shown, "value": column.labels[code]} | _group_cells(scores, units)
            rows.append(cells)
            if part := _public_cells(scores, units, cells):
                public.append(part)
    if not rows:
        return None
    any_hidden = any(column.hidden for column in columns)
    titles = [title for title in rows[0] if title != "value" or any_hidden]
    all_rows, public_rows = ([[cells[title] for title in titles] for cells in part] for part in (rows, public))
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


def _gaps(scores: Scores, columns: list[GroupColumn]) -> Iterator[str]:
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
