"""Scores by speaker and by the table's columns, and what those columns reach with no audio."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from paraboost.core.words import in_words
from paraboost.corpus.class_words import LABEL_WORD, are_class_words, means_control
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import header_words, text_key
from paraboost.evaluation.blocks import Cell, ResultTable, Score, Section, Weakness, as_score, heading, value_text
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import LARGE_GAP, METRICS, NOTABLE_GAP
from paraboost.stats.intervals import LEVEL, Bootstrap, Resampled
from paraboost.stats.metrics import accuracy, distinct
from paraboost.tasks.predictions import Predictions, places_by_code

MOST_LEVELS = 8  # a column of numbers with more values than this is cut into ranges
SHOWN_RANGES = 4
FITTED_RANGES = 10
FITTING_PASSES = 5
MOST_COMPARED = 12  # of a column's levels: the largest
FEWEST_COMPARED = 10  # clips or people in each of two groups
GROSS_GAP_P = 0.15
_SUBDIVIDING_WORDS = ("subtype", "severity", "stage", "grade", "disease", "disorder", "aetiology", "etiology")
MISSING = "(empty)"
SEVERAL = "(several)"
SHOWN_LEVELS = 40
CLASS_COUNTS = "of each class"
CLOSE = 0.05  # a column rivals the audio within this gap or, for an error, this share of it


def _numbers(cells: Sequence[str | None]) -> np.ndarray | None:
    """The column as numbers, if it holds many and nothing else."""
    texts = list(set(cells))
    parsed = dict(zip(texts, parse_numbers(texts), strict=True))
    numbers = np.array([parsed[cell] for cell in cells], np.float64)
    if np.count_nonzero(np.isnan(numbers)) > cells.count(None):
        return None
    return numbers if len(np.unique(numbers[np.isfinite(numbers)])) > MOST_LEVELS else None


def levels(cells: Sequence[str | None], ranges: int = SHOWN_RANGES) -> tuple[list[str], np.ndarray]:
    """A column's levels, and the level of each cell. Numbers are cut into ranges of about equal count."""
    numbers = _numbers(cells)
    if numbers is None:
        names = sorted({cell for cell in cells if cell is not None})
        places = {name: place for place, name in enumerate(names)}
        return [*names, MISSING], np.array([len(names) if cell is None else places[cell] for cell in cells])
    finite = np.isfinite(numbers)
    starts = np.unique(np.quantile(numbers[finite], np.arange(ranges) / ranges, method="higher"))
    codes = np.where(finite, np.searchsorted(starts, numbers, "right") - 1, len(starts))
    return [*_range_names(starts[1:]), MISSING], codes


def _range_names(cuts: np.ndarray) -> list[str]:
    """The ends are left open, since the least and the greatest value are each one person's."""
    if not len(cuts):
        return ["any"]
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    return [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} or more"]


def unit_levels(scores: Scores, name: str) -> tuple[list[str], np.ndarray]:
    """A column's levels, and each clip's. A person who gets one decision, and has several levels, is set apart."""
    names, codes = levels(scores.groups[name])
    if scores.unit != "speaker":
        return names, codes
    people = scores.speakers
    levels_held = np.bincount(np.unique(np.stack([people, codes]), axis=1)[0])
    return [*names, SEVERAL], np.where(levels_held[people] > 1, len(names), codes)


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


def _determines_target(scores: Scores, name: str) -> bool:
    """Whether each of a column's values has one class or, for a number, a range of its own."""
    clips = scores.clips
    cells = np.unique([cell or "" for cell in scores.groups[name]], return_inverse=True)[1]
    if METRICS[scores.headline].is_error:
        values = np.array([clip.value for clip in clips], np.float64)
        known = ~np.isnan(values)
        by_cell = (values[known][places] for places in places_by_code(cells[known]).values())
        ranges = sorted((of_cell.min(), of_cell.max()) for of_cell in by_cell)
        return all(lower[1] < higher[0] for lower, higher in pairwise(ranges))
    for metric in scores.kind.confound_metrics:
        held, classes = np.nonzero(scores.kind.class_amounts(scores.clips, metric))
        if all(np.ptp(classes[places]) == 0 for places in places_by_code(cells[held]).values()):
            return True
    return False


def subdivides_target(scores: Scores, name: str) -> bool:
    """Whether a column is a finer label, as a diagnosis is of `pathological`. That it tells the target is no confound.

    A site that recorded only patients determines the target too, so the column must also read as a label.
    """
    cells = set(scores.groups[name])
    values, words = {text_key(cell) for cell in cells if cell}, set(header_words(name))
    reads_as_label = (
        any(LABEL_WORD.fullmatch(word) or word in _SUBDIVIDING_WORDS for word in words)
        or any(words >= set(header_words(target)) for target in scores.study.target)
        or any(text_key(label) in values and not label.isdecimal() for label in scores.classes)
        or any(map(means_control, values))
        or are_class_words(values)
    )
    return reads_as_label and _determines_target(scores, name)


def _naive_bayes(columns: list[np.ndarray], amounts: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """(clips, classes) probabilities from the columns' levels, with equal priors, as UAR rewards."""
    totals = amounts[fitted].sum(axis=0)
    evidence = np.tile(np.where(totals > 0, 0, -1e9), (len(amounts), 1))
    for codes in columns:
        counts = np.zeros((codes.max() + 1, amounts.shape[1]))
        np.add.at(counts, codes[fitted], amounts[fitted])
        # Each class borrows one clip, spread as all clips are, so a level never seen favours no class.
        overall = (counts.sum(axis=1, keepdims=True) + 1e-9) / (counts.sum() + 1e-9)
        likelihood = np.where(counts.any(axis=1, keepdims=True), (counts + overall) / (totals + 1), 1)
        evidence += np.log(likelihood)[codes]
    odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _level_effects(columns: list[np.ndarray], values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """A value for each clip: the mean, plus an effect for its level in each column."""
    known = fitted[~np.isnan(values[fitted])]
    predicted = np.full(len(values), values[known].mean() if len(known) else 0.0)
    effects = [np.zeros(codes.max() + 1) for codes in columns]
    for _ in range(FITTING_PASSES):
        for codes, effect in zip(columns, effects, strict=True):
            predicted -= effect[codes]
            # Each level borrows one clip of no effect, so a level never seen gets the mean.
            totals = np.bincount(codes[known], (values - predicted)[known], len(effect))
            effect[:] = totals / (np.bincount(codes[known], minlength=len(effect)) + 1)
            predicted += effect[codes]
    return predicted


def without_audio(scores: Scores, names: list[str], metric: str) -> Predictions:
    """What these columns alone predict for the partition shown.

    A test on other corpora learns them from its own other speakers: a model file must not keep patients' details.
    """
    columns = [levels(scores.groups[name], FITTED_RANGES)[1] for name in names]
    amounts = scores.kind.class_amounts(scores.clips, metric)
    values = np.array([clip.value for clip in scores.clips], np.float64)

    def predict(learnt: np.ndarray, tested: np.ndarray) -> np.ndarray:
        if METRICS[metric].is_error:
            predicted = _level_effects(columns, values, learnt)[scores.unit_clips[tested], None]
            training_mean = scores.shown_units.training_mean
            if scores.has_training or training_mean is None or np.isnan(values[learnt]).all():
                return predicted
            # Knowing the test set's own mean would be an advantage that the voice did not have.
            return predicted - np.nanmean(values[learnt]) + training_mean[0]
        probabilities = _naive_bayes(columns, amounts, learnt)[scores.unit_clips[tested]]
        # A metric may see fewer classes than the task has.
        return np.pad(probabilities, ((0, 0), (0, len(scores.classes) - probabilities.shape[1])))

    return scores.without_voice(predict)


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
        weaknesses += [Weakness("confound", text) for text in _confounds(scores, no_audio)]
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


def no_audio_table(scores: Scores) -> ResultTable | None:
    """Its first row is the audio's, for comparison. Covariates have a test of their own."""
    names = [name for name in scores.groups if name not in scores.covariates]
    names = [name for name in names if not subdivides_target(scores, name)]
    if not names:
        return None
    metrics = scores.kind.confound_metrics
    rows: list[list[Cell]] = [
        [f"the audio ({scores.voice})", *(as_score(metric, scores.of(scores.voice, metric)) for metric in metrics)]
    ]
    choices = [[name] for name in names]
    for chosen in [*choices, names] if len(names) > 1 else choices:
        reached = [as_score(one, scores.estimate(without_audio(scores, chosen, one), one)) for one in metrics]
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


def _confounds(scores: Scores, no_audio: ResultTable) -> Iterator[str]:
    table_rows: Sequence[Any] = no_audio.rows
    (_, *audio), *rows = table_rows
    for at, (metric, ours) in enumerate(zip(scores.kind.confound_metrics, audio, strict=True), 1):
        chance = scores.kind.chance(scores.shown_units) if metric == scores.headline else 0.5
        rivals = [row for row in rows if _rivals(metric, row[at], ours, chance)]
        # The last row is of all the columns together, and is named only where no single one will do.
        if named := [row for row in rivals if row is not rows[-1]] or rivals:
            best = max(named, key=lambda row: METRICS[metric].sign * row[at].value)
            yield (
                f"With no audio, {best[0]} alone reached {value_text(metric, best[at].value)} {METRICS[metric].title}, "
                f"against {value_text(metric, ours.value)} with it. The system may be hearing that, and not the target."
            )
