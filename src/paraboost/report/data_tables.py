"""The section on what was trained and tested on."""

import numpy as np

from paraboost.core.words import counted
from paraboost.evaluation.scoring import TaskScores
from paraboost.report import systems
from paraboost.report.blocks import Section
from paraboost.report.tables import ResultTable, Score

SETS = ("train", "dev", "test")
SHOWN_SPLITS = 12


def data_section(scores: TaskScores) -> Section:
    clips = scores.outcome.clips
    speakers = {clip.speaker for clip in clips} - {None}
    people = f" of {counted(len(speakers), 'speaker')}" if speakers else ""
    length = f", {sum(clip.seconds for clip in clips) / 60:,.1f} minutes in all" if scores.outcome.has_audio else ""
    gist = f"{counted(len(clips), 'clip')}{people}{length}."
    return Section(
        "Data", gist, [classes_table(scores), target_table(scores), resampling_table(scores), splits_table(scores)]
    )


def splits_table(scores: TaskScores) -> ResultTable | None:
    outcome = scores.outcome
    if not scores.trained_here:
        return None

    def sizes(clips: list[int]) -> list[object]:
        speakers = {outcome.clips[at].speaker for at in clips} - {None}
        return [len(clips), len(speakers) or None]

    rows = [
        [number, split.name, *(size for name in SETS for size in sizes(getattr(split, name)))]
        for number, split in enumerate(outcome.splits, 1)
    ]
    columns = ["number", "split", *(f"{name} {what}" for name in SETS for what in ("clips", "speakers"))]
    # A fold may be named after the speaker whom it tests.
    named = outcome.name_speakers or outcome.protocol == "corpus"
    return ResultTable("splits", "Splits", "", columns, rows, shown_rows=SHOWN_SPLITS, private=() if named else (1,))


def classes_table(scores: TaskScores) -> ResultTable | None:
    outcome, amounts = scores.outcome, scores.scoring.class_amounts()
    seconds = amounts if scores.scoring.by_frame else amounts * [[clip.seconds] for clip in outcome.clips]
    rows = []
    for at, name in enumerate(outcome.classes):
        clips = np.flatnonzero(amounts[:, at])
        speakers = {outcome.clips[clip].speaker for clip in clips} - {None}
        rows.append([name, len(clips), len(speakers) or None, Score(seconds[:, at].sum() / 60, style="tenths")])
    columns = ["class", "clips", "speakers", "minutes"]
    if not outcome.has_audio:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return ResultTable("classes", "Classes", "Over all of the task's clips.", columns, rows) if rows else None


def target_table(scores: TaskScores) -> ResultTable | None:
    values = np.array([clip.value for clip in scores.outcome.clips], np.float64)
    values = values[~np.isnan(values)]
    if not len(values):
        return None
    numbers = [values.mean(), values.std(), *np.quantile(values, [0, 0.25, 0.5, 0.75, 1])]
    columns = [
        "target",
        "clips",
        "mean",
        "deviation",
        "least",
        "lower quartile",
        "median",
        "upper quartile",
        "greatest",
    ]
    row = [scores.outcome.target[0], len(values), *(Score(float(number), style="value") for number in numbers)]
    # Each end is one person's value.
    ends = () if scores.outcome.name_speakers else (columns.index("least"), columns.index("greatest"))
    return ResultTable("target", "The target's values", "Over all of the task's clips.", columns, [row], private=ends)


def resampling_table(scores: TaskScores) -> ResultTable | None:
    outcome = scores.outcome
    several = len(systems.values_of(outcome, "features")) > 1
    columns: dict[str, np.ndarray] = {}
    for system in systems.trained(outcome):
        if system.settings["resample"] != "none" and system.splits[0].counts_before:
            prefix = f"{system.settings['features']}: " if several else ""
            columns[f"{prefix}before"] = np.mean([split.counts_before for split in system.splits], axis=0)
            columns[prefix + system.settings["resample"]] = np.mean([split.counts_after for split in system.splits], 0)
    rows = [[name, *(round(counts[at]) for counts in columns.values())] for at, name in enumerate(outcome.classes)]
    averaged = ", averaged over folds" if len(outcome.splits) > 1 else ""
    note = f"Training examples before resampling and after each sampler{averaged}."
    return ResultTable("resampling", "Class counts", note, ["class", *columns], rows) if columns and rows else None
