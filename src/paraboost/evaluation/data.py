"""The section on what was trained and tested on."""

import numpy as np

from paraboost.core.words import counted
from paraboost.corpus.clips import speakers_of
from paraboost.evaluation.blocks import Cell, ResultTable, Row, Score, Section
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.systems import values_of

SETS = ("train", "dev", "test")
SHOWN_SPLITS = 12


def data_section(scores: Scores) -> Section:
    clips = scores.clips
    speakers = speakers_of(clips)
    people = f" of {counted(len(speakers), 'speaker')}" if speakers else ""
    length = f", {sum(clip.seconds for clip in clips) / 60:,.1f} minutes in all" if scores.study.has_audio else ""
    gist = f"{counted(len(clips), 'clip')}{people}{length}."
    return Section(
        "Data", gist, [classes_table(scores), target_table(scores), resampling_table(scores), splits_table(scores)]
    )


def splits_table(scores: Scores) -> ResultTable | None:
    if not scores.has_training:
        return None

    def sizes(clips: list[int]) -> list[Cell]:
        speakers = speakers_of(scores.clips[at] for at in clips)
        return [len(clips), len(speakers) or None]

    rows = [
        [number, split.name, *(size for name in SETS for size in sizes(getattr(split, name)))]
        for number, split in enumerate(scores.splits, 1)
    ]
    columns = ["number", "split", *(f"{name} {what}" for name in SETS for what in ("clips", "speakers"))]
    # A fold may be named after the speaker whom it tests.
    named = scores.study.name_speakers or scores.study.protocol == "corpus"
    return ResultTable("splits", "Splits", "", columns, rows, shown_rows=SHOWN_SPLITS, private=() if named else (1,))


def classes_table(scores: Scores) -> ResultTable | None:
    amounts = scores.kind.class_amounts(scores.clips)
    seconds = scores.kind.class_seconds(scores.clips)
    rows: list[Row] = []
    for at, name in enumerate(scores.classes):
        clips = np.flatnonzero(amounts[:, at])
        speakers = speakers_of(scores.clips[clip] for clip in clips)
        rows.append([name, len(clips), len(speakers) or None, Score(seconds[:, at].sum() / 60, style="tenths")])
    columns = ["class", "clips", "speakers", "minutes"]
    if not scores.study.has_audio:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return ResultTable("classes", "Classes", "Over all of the task's clips.", columns, rows) if rows else None


def target_table(scores: Scores) -> ResultTable | None:
    values = np.array([clip.value for clip in scores.clips], np.float64)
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
    row: Row = [scores.study.target[0], len(values), *(Score(float(number), style="value") for number in numbers)]
    # Each end is one person's value.
    ends = () if scores.study.name_speakers else (columns.index("least"), columns.index("greatest"))
    return ResultTable("target", "The target's values", "Over all of the task's clips.", columns, [row], private=ends)


def resampling_table(scores: Scores) -> ResultTable | None:
    several = len(values_of(scores, "features")) > 1
    columns: dict[str, np.ndarray] = {}
    for name, votes in scores.selection.votes.items():
        system = scores.systems[name]
        if system.resample != "none":
            prefix = f"{system.shown('features')}: " if several else ""
            columns[f"{prefix}before"] = np.mean([vote.counts_before for vote in votes], axis=0)
            columns[prefix + system.resample] = np.mean([vote.counts_after for vote in votes], 0)
    rows = [[name, *(round(counts[at]) for counts in columns.values())] for at, name in enumerate(scores.classes)]
    averaged = ", averaged over folds" if len(scores.splits) > 1 else ""
    note = f"Training examples before resampling and after each sampler{averaged}."
    return ResultTable("resampling", "Class counts", note, ["class", *columns], rows) if columns and rows else None
