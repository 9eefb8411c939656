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
from paraboost.evaluation import published
from paraboost.evaluation.blocks import ResultTable
from paraboost.evaluation.published import BEST_BOOSTED, Published
from paraboost.evaluation.scores import Scores
from paraboost.stats.metrics import accuracy, uaauc, uar
from paraboost.training.settings import SELECTED

UPLOAD = "upload.arff"
GARBAGE = "garbage"  # the challenge's word for the background
_PLACES = {GARBAGE: 0, "laughter": 1, "filler": 2}  # its order of them, for a scorer that goes by position
_TITLES = {"accuracy": "accuracy", "uar": "UAR", "uaauc": "UAAUC"}
_CAVEAT = "The two compare only if the package is the challenge's of_set. Our test scores need its test labels."


def _best(scores: Scores, method: str, **settings: Any) -> str | None:
    """Of this learner's systems with these settings, the one with the best dev score."""
    matching = [
        name
        for name, system in scores.systems.items()
        if (system.boosted if method == BEST_BOOSTED else system.learner == method)
        and all(value is None or system.shown(key) == value for key, value in settings.items())
    ]
    return scores.selection.best_of(matching) if matching else None


def _percent(
    scores: Scores, system: str | None, partition: str, metric: str, *, smoothed: bool = False
) -> float | None:
    if system is None:
        return None
    given = scores.answers(system, partition)
    probabilities = given.probabilities if smoothed or given.raw is None else given.raw
    if metric == "uaauc":
        score = uaauc(given.truth, probabilities)
    else:
        predicted = given.predicted if probabilities is given.probabilities else probabilities.argmax(axis=1)
        score = {"uar": uar, "accuracy": accuracy}[metric](given.truth, predicted)
    return None if math.isnan(score) else round(100 * score, 2)


def _side_by_side(scores: Scores, row: Published, system: str | None, metrics: list[str]) -> list[float | None]:
    return [
        cell for metric in metrics for cell in (getattr(row, metric), _percent(scores, system, row.partition, metric))
    ]


def _headings(metrics: list[str]) -> list[str]:
    return [f"{source} {_TITLES[metric]} %" for metric in metrics for source in ("published", "our")]


def _tables_2013(scores: Scores) -> list[ResultTable]:
    target = scores.study.target[-1]
    if target not in published.TABLES_2013:
        return []
    number, printed = published.TABLES_2013[target]
    on_frames = any(row.uaauc for row in printed)
    metrics = ["accuracy", "uar", "uaauc"] if on_frames else ["accuracy", "uar"]
    rows = []
    for row in printed:
        system = _best(scores, row.method, context=row.context)
        method = f"{row.method}, context {row.context}" if row.context is not None else row.method
        smoothed = [_percent(scores, system, row.partition, "uaauc", smoothed=True)] if on_frames else []
        rows.append([row.partition, method, system, *_side_by_side(scores, row, system, metrics), *smoothed])
    columns = ["set", "method", "our system", *_headings(metrics)] + (["our smoothed UAAUC %"] if on_frames else [])
    particular = (
        "The published test results are from its section 4. Like the paper's, our scores are before smoothing, but for "
        "the last column."
        if on_frames
        else "The published boosted test result is that of stumps."
    )
    title = f"Beside Table {number} of {published.PAPER_2013}: {'social signals' if on_frames else target}"
    return [ResultTable(f"paper_table{number}_{target}", title, f"{particular} {_CAVEAT}", columns, rows)]


def _counts_2018(scores: Scores) -> ResultTable:
    split = scores.splits[0]
    labels = [[scores.clips[clip].label for clip in clips] for clips in (split.train, split.dev)]
    train, dev = (Counter(scores.classes[label].lower() for label in of_set if label != UNKNOWN) for of_set in labels)
    rows = []
    for name in sorted({*published.CLIPS_2018, *train, *dev}):
        in_train, in_dev = published.CLIPS_2018.get(name, (None, None))
        rows.append([name, in_train, train[name], in_dev, dev[name]])
    columns = ["class", "published train", "our train", "published dev", "our dev"]
    note = "Clips of each class. If the counts differ, this is not the paper's corpus."
    return ResultTable("paper_table1", f"Beside Table 1 of {published.PAPER_2018}", note, columns, rows)


def _tables_2018(scores: Scores) -> list[ResultTable]:
    ours = {name: _best(scores, name, features="mfcc", resample="under") for name in ("dnn", "gbdt")}
    metrics = ["uar", "accuracy"]
    printed = published.UNDER_SAMPLED_2018
    under_sampled = ResultTable(
        "paper_tables2_3",
        f"Beside Tables 2 and 3 of {published.PAPER_2018}",
        f"MFCCs with random under-sampling. Table 3 is captioned as dev, but holds the test results. {_CAVEAT}",
        ["set", "method", *_headings(metrics)],
        [[row.partition, row.method, *_side_by_side(scores, row, ours[row.method], metrics)] for row in printed],
    )
    members = [system.name for system in scores.members(SELECTED)]
    uars = {(row.method, row.partition): row.uar for row in printed}
    compared = [
        ("the challenge's baseline, a fusion", *published.BASELINE_2018, None),
        *((f"mfcc, {name}", uars[name, "dev"], uars[name, "test"], system) for name, system in ours.items()),
        (f"selected: {in_words(members)}", None, None, SELECTED),
    ]
    against_baseline = ResultTable(
        "paper_table4",
        f"Beside Table 4 of {published.PAPER_2018}",
        f"The paper's abstract says that it beats the baseline; this table shows otherwise. {_CAVEAT}",
        ["method", "published dev UAR %", "our dev UAR %", "published test UAR %", "our test UAR %"],
        [
            [method, dev, _percent(scores, system, "dev", "uar"), test, _percent(scores, system, "test", "uar")]
            for method, dev, test, system in compared
        ],
    )
    return [_counts_2018(scores), under_sampled, against_baseline]


def _upload_lines(scores: Scores, system: str) -> Iterator[str]:
    test = scores.answers(system, "test")
    on_frames = test.events is not None
    names = [GARBAGE, *scores.classes[1:]] if on_frames else scores.classes
    order = np.argsort([_PLACES.get(name, len(_PLACES)) for name in names], kind="stable")
    classes = [names[at] for at in order]
    labels = [arff_text(name) for name in classes]
    yield f"@relation {arff_text(f'{scores.study.name}_{system}')}\n\n@attribute instance_name string\n"
    if on_frames:
        yield "@attribute frame_index numeric\n"
    yield f"@attribute prediction {{{','.join(labels)}}}\n"
    yield from (f"@attribute {arff_text(f'score_{name}')} numeric\n" for name in classes)
    yield "\n@data\n"
    numbers = ",".join(["%.6g"] * len(classes))
    starts = test.clip_starts()
    answers = np.split(np.argsort(order)[test.predicted], starts)[1:]
    probabilities = np.split(test.probabilities[:, order], starts)[1:]
    for clip, winners, rows in zip(test.clips[starts], answers, probabilities, strict=True):
        name = arff_text(scores.clips[clip].name)
        for frame, (winner, row) in enumerate(zip(winners.tolist(), rows.tolist(), strict=True)):
            unit = f"{name},{frame}" if on_frames else name
            yield f"{unit},{labels[winner]},{numbers % tuple(row)}\n"


def _is_challenge_split(scores: Scores, challenge: str) -> bool:
    """The scorer pairs rows by position, so it needs a decision for every test clip of the challenge's of_set split."""
    if challenge not in ("compare2013", "compare2018") or len(scores.splits) != 1 or not scores.classes:
        return False
    return scores.has_training and set(scores.splits[0].test) == set(scores.answers(SELECTED, "test").clips)


def write_challenge_files(scores: Scores, folder: Path) -> list[ResultTable]:
    """Write a challenge's upload file, and give the tables to show. Other corpora and other splits get neither."""
    builtins = [corpus.builtin for corpus in scores.study.corpora.values()]
    challenge = (builtins[0] or "").partition("_")[0] if len(builtins) == 1 else ""
    if not _is_challenge_split(scores, challenge):
        return []
    boosted = _best(scores, BEST_BOOSTED) if challenge == "compare2013" else None
    with whole(folder / UPLOAD) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(_upload_lines(scores, boosted or SELECTED))
    return _tables_2013(scores) if challenge == "compare2013" else _tables_2018(scores)
