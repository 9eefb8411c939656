"""What the challenges ask for: the file to upload, and our scores beside the papers'."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.files import whole
from paraboost.core.spreadsheet import arff_text
from paraboost.core.types import UNKNOWN
from paraboost.core.words import in_words
from paraboost.evaluation.outcome import Predictions, SystemOutcome, TaskOutcome
from paraboost.learners.table import learner
from paraboost.report import published
from paraboost.report.published import BEST_BOOSTED, Published
from paraboost.report.tables import ResultTable
from paraboost.stats.metrics import accuracy, uaauc, uar
from paraboost.tasks.scorings import scoring_of

UPLOAD = "upload.arff"
GARBAGE = "garbage"  # the challenge's word for the background
_PLACES = {GARBAGE: 0, "laughter": 1, "filler": 2}  # its order of them, for a scorer that goes by position
_TITLES = {"accuracy": "accuracy", "uar": "UAR", "uaauc": "UAAUC"}
_CAVEAT = "The two compare only if the package is the challenge's own. Our test scores need its test labels."


def _best(outcome: TaskOutcome, method: str, **settings: Any) -> SystemOutcome | None:
    """Of this learner's systems with these settings, the one with the best dev score."""

    def uses_method(name: str) -> bool:
        return learner(name).boosted if method == BEST_BOOSTED else name == method

    matching = [
        system
        for system in outcome.systems
        if not system.is_combination
        and uses_method(system.settings["learner"])
        and all(value is None or system.settings[key] == value for key, value in settings.items())
    ]
    return max(matching, key=lambda system: system.splits[0].dev_score, default=None)


def _percent(system: SystemOutcome | None, partition: str, metric: str, *, smoothed: bool = False) -> float | None:
    if system is None:
        return None
    given: Predictions = getattr(system.splits[0], partition)
    probabilities = given.probabilities if smoothed or given.raw is None else given.raw
    if metric == "uaauc":
        score = uaauc(given.truth, probabilities)
    else:
        predicted = given.predicted if probabilities is given.probabilities else probabilities.argmax(axis=1)
        score = {"uar": uar, "accuracy": accuracy}[metric](given.truth, predicted)
    return None if math.isnan(score) else round(100 * score, 2)


def _side_by_side(row: Published, system: SystemOutcome | None, metrics: list[str]) -> list[float | None]:
    return [cell for metric in metrics for cell in (getattr(row, metric), _percent(system, row.partition, metric))]


def _headings(metrics: list[str]) -> list[str]:
    return [f"{source} {_TITLES[metric]} %" for metric in metrics for source in ("published", "our")]


def _tables_2013(outcome: TaskOutcome) -> list[ResultTable]:
    target = outcome.target[-1]
    if target not in published.TABLES_2013:
        return []
    number, printed = published.TABLES_2013[target]
    on_frames = scoring_of(outcome).by_frame
    metrics = ["accuracy", "uar", "uaauc"] if on_frames else ["accuracy", "uar"]
    rows = []
    for row in printed:
        system = _best(outcome, row.method, context=row.context)
        method = f"{row.method}, context {row.context}" if row.context is not None else row.method
        smoothed = [_percent(system, row.partition, "uaauc", smoothed=True)] if on_frames else []
        rows.append(
            [row.partition, method, system.name if system else None, *_side_by_side(row, system, metrics), *smoothed]
        )
    columns = ["set", "method", "our system", *_headings(metrics)] + (["our smoothed UAAUC %"] if on_frames else [])
    particular = (
        "The published test results are from its section 4. Like the paper's, our scores are before smoothing, but for "
        "the last column."
        if on_frames
        else "The published boosted test result is that of stumps."
    )
    title = f"Beside Table {number} of {published.PAPER_2013}: {'social signals' if on_frames else target}"
    return [ResultTable(f"paper_table{number}_{target}", title, f"{particular} {_CAVEAT}", columns, rows)]


def _counts_2018(outcome: TaskOutcome) -> ResultTable:
    split = outcome.splits[0]
    labels = [[outcome.clips[clip].label for clip in clips] for clips in (split.train, split.dev)]
    train, dev = (Counter(outcome.classes[label].lower() for label in own if label != UNKNOWN) for own in labels)
    rows = []
    for name in sorted({*published.CLIPS_2018, *train, *dev}):
        in_train, in_dev = published.CLIPS_2018.get(name, (None, None))
        rows.append([name, in_train, train[name], in_dev, dev[name]])
    columns = ["class", "published train", "our train", "published dev", "our dev"]
    note = "Clips of each class. If the counts differ, this is not the paper's corpus."
    return ResultTable("paper_table1", f"Beside Table 1 of {published.PAPER_2018}", note, columns, rows)


def _tables_2018(outcome: TaskOutcome) -> list[ResultTable]:
    ours = {name: _best(outcome, name, features="mfcc", resample="under") for name in ("dnn", "gbdt")}
    metrics = ["uar", "accuracy"]
    printed = published.UNDER_SAMPLED_2018
    under_sampled = ResultTable(
        "paper_tables2_3",
        f"Beside Tables 2 and 3 of {published.PAPER_2018}",
        f"MFCCs with random under-sampling. Table 3 is captioned as dev, but holds the test results. {_CAVEAT}",
        ["set", "method", *_headings(metrics)],
        [[row.partition, row.method, *_side_by_side(row, ours[row.method], metrics)] for row in printed],
    )
    selected = outcome.systems[0]
    members = [name for name, weight in selected.splits[0].weights.items() if weight > 0]
    uars = {(row.method, row.partition): row.uar for row in printed}
    compared = [
        ("the challenge's baseline, a fusion", *published.BASELINE_2018, None),
        *((f"mfcc, {name}", uars[name, "dev"], uars[name, "test"], system) for name, system in ours.items()),
        (f"selected: {in_words(members or [selected.name])}", None, None, selected),
    ]
    against_baseline = ResultTable(
        "paper_table4",
        f"Beside Table 4 of {published.PAPER_2018}",
        f"The paper's abstract says that it beats the baseline; this table shows otherwise. {_CAVEAT}",
        ["method", "published dev UAR %", "our dev UAR %", "published test UAR %", "our test UAR %"],
        [
            [method, dev, _percent(system, "dev", "uar"), test, _percent(system, "test", "uar")]
            for method, dev, test, system in compared
        ],
    )
    return [_counts_2018(outcome), under_sampled, against_baseline]


def _upload_lines(outcome: TaskOutcome, system: SystemOutcome) -> Iterator[str]:
    test, on_frames = system.splits[0].test, scoring_of(outcome).by_frame
    names = [GARBAGE, *outcome.classes[1:]] if on_frames else outcome.classes
    order = np.argsort([_PLACES.get(name, len(_PLACES)) for name in names], kind="stable")
    classes = [names[at] for at in order]
    labels = [arff_text(name) for name in classes]
    yield f"@relation {arff_text(f'{outcome.name}_{system.name}')}\n\n@attribute instance_name string\n"
    if on_frames:
        yield "@attribute frame_index numeric\n"
    yield f"@attribute prediction {{{','.join(labels)}}}\n"
    yield from (f"@attribute {arff_text(f'score_{name}')} numeric\n" for name in classes)
    yield "\n@data\n"
    scores = ",".join(["%.6g"] * len(classes))
    starts = np.flatnonzero(np.diff(test.clips, prepend=-1))
    answers = np.split(np.argsort(order)[test.predicted], starts)[1:]
    probabilities = np.split(test.probabilities[:, order], starts)[1:]
    for clip, winners, rows in zip(test.clips[starts], answers, probabilities, strict=True):
        name = arff_text(outcome.clips[clip].name)
        for frame, (winner, row) in enumerate(zip(winners.tolist(), rows.tolist(), strict=True)):
            unit = f"{name},{frame}" if on_frames else name
            yield f"{unit},{labels[winner]},{scores % tuple(row)}\n"


def _is_challenge_split(outcome: TaskOutcome, challenge: str) -> bool:
    """The scorer pairs rows by position, so it needs a decision for every test clip of the challenge's own split."""
    if challenge not in ("compare2013", "compare2018") or len(outcome.splits) != 1 or not outcome.classes:
        return False
    return outcome.splits[0].train != [] and set(outcome.splits[0].test) == set(outcome.systems[0].splits[0].test.clips)


def write_challenge_files(outcome: TaskOutcome, folder: Path) -> list[ResultTable]:
    """Write a challenge's upload file, and give the tables to show. Other corpora and other splits get neither."""
    builtins = [corpus.builtin for corpus in outcome.corpora.values()]
    challenge = (builtins[0] or "").partition("_")[0] if len(builtins) == 1 else ""
    if not _is_challenge_split(outcome, challenge):
        return []
    boosted = _best(outcome, BEST_BOOSTED) if challenge == "compare2013" else None
    with whole(folder / UPLOAD) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(_upload_lines(outcome, boosted or outcome.systems[0]))
    return _tables_2013(outcome) if challenge == "compare2013" else _tables_2018(outcome)
