"""The table of predictions: in memory, between the rules as Parquet, and as the columns that users read."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paraboost.audio.degrading import CLEAN
from paraboost.core.types import UNKNOWN
from paraboost.tasks.question import Question, Truth

if TYPE_CHECKING:
    import pandas as pd

DECIMALS = 6
FIXED_COLUMNS = (
    *("file", "start", "end", "channel", "speaker", "corpus", "split", "truth", "prediction"),
    *("true_value", "value", "value_low", "value_high", "threshold_class", "threshold", "pooled", "warning"),
)


def _no_rows() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One system's answers, with an entry in each array for each unit. Systems have the same units in one order."""

    predicted: np.ndarray  # a class. With an operating point it need not be the most probable
    probabilities: np.ndarray  # (units, classes). Events: smoothed. A number without a threshold: no columns
    raw: np.ndarray | None = None  # events: the probabilities before smoothing
    events: np.ndarray | None = None  # events: the class of the event that the frame is part of, or else 0
    values: np.ndarray | None = None
    bounds: np.ndarray | None = None  # (units, 2): each value's 90% prediction interval

    # Once they have been set `beside` the truth.
    splits: np.ndarray = field(default_factory=_no_rows)
    clips: np.ndarray = field(default_factory=_no_rows)  # as in `Truth.clips`
    truth: np.ndarray = field(default_factory=_no_rows)  # as `Clip.label`; for events, the frame's class
    true_values: np.ndarray | None = None
    training_mean: np.ndarray | None = None  # what a system with no audio would have answered

    def __len__(self) -> int:
        return len(self.predicted)

    def beside(self, truth: Truth, split: int, training_mean: float | None) -> "Predictions":
        return replace(
            self,
            splits=np.full(len(self), split),
            clips=np.repeat(truth.clips, truth.counts),
            truth=truth.labels,
            true_values=truth.values,
            training_mean=None if training_mean is None else np.full(len(self), training_mean),
        )

    def take(self, chosen: np.ndarray | slice) -> "Predictions":
        """The units that a mask, a slice or a list of indices picks."""
        arrays = {name: array for name, array in vars(self).items() if array is not None and len(array)}
        return replace(self, **{name: array[chosen] for name, array in arrays.items()})

    def labelled(self) -> "Predictions":
        known = self.truth != UNKNOWN
        return self if known.all() else self.take(known)

    def grouped(self, codes: np.ndarray) -> dict[int, "Predictions"]:
        """The units of each code that any has. `codes` has one for each unit."""
        return {code: self.take(units) for code, units in places_by_code(codes).items()}

    def clip_starts(self) -> np.ndarray:
        """Each clip's first unit. A clip that is in the dev sets of several splits is counted in each."""
        return np.flatnonzero(np.diff(self.clips, prepend=-1) | np.diff(self.splits, prepend=-1))

    def confusion(self, classes: int) -> np.ndarray:
        """Counts by true class, then by predicted class."""
        cells = self.truth.astype(np.int64) * classes + self.predicted.astype(np.int64)
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


class Heading(NamedTuple):
    """Whose predictions these are, and of what."""

    system: str
    partition: str  # dev or test
    condition: str = CLEAN  # the others cover only the sample of the robustness test


PredictionTable = dict[Heading, Predictions]


def end_to_end(parts: Sequence[Predictions]) -> Predictions:
    if len(parts) == 1:
        return parts[0]
    names = [name for name, array in vars(parts[0]).items() if array is not None]
    return Predictions(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def places_by_code(codes: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts)[1:], strict=True))


# Between the rules


def write_predictions(path: Path, table: PredictionTable, classes: list[str], split_names: list[str]) -> None:
    """A row for each unit under each heading, and a row group for each. docs/architecture.md has the columns."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    def named(codes: np.ndarray, names: list[str]) -> "pd.Categorical":
        return pd.Categorical.from_codes(codes, pd.Index(names))

    def columns_of(heading: Heading, rows: Predictions) -> dict[str, Any]:
        columns: dict[str, Any] = {
            key: named(np.zeros(len(rows), np.int8), [word]) for key, word in heading._asdict().items()
        }
        columns |= {"split": named(rows.splits, split_names), "clip": rows.clips}
        if classes:
            columns |= {"truth": named(rows.truth, classes), "prediction": named(rows.predicted, classes)}
        if rows.events is not None:
            columns["event"] = named(rows.events, classes)
        for prefix, probabilities in (("p_", rows.probabilities), ("raw_", rows.raw)):
            if probabilities is not None:
                columns |= {prefix + name: probabilities[:, place] for place, name in enumerate(classes)}
        if rows.values is not None and rows.bounds is not None:
            columns |= {"true_value": rows.true_values, "value": rows.values, "training_mean": rows.training_mean}
            columns |= {"value_low": rows.bounds[:, 0], "value_high": rows.bounds[:, 1]}
        return columns

    with ExitStack() as stack:
        writer = None
        for heading, rows in table.items():
            group = pa.table(columns_of(heading, rows))
            writer = writer or stack.enter_context(pq.ParquetWriter(stack.enter_context(path.open("wb")), group.schema))
            writer.write_table(group.cast(writer.schema), row_group_size=len(rows))


def read_predictions(path: Path, classes: list[str], split_names: list[str]) -> PredictionTable:
    import pyarrow.parquet as pq

    parts: dict[Heading, list[Predictions]] = defaultdict(list)
    with path.open("rb") as stream:
        file = pq.ParquetFile(stream)
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group).to_pandas()
            heading = Heading(*(rows[key].iloc[0] for key in Heading._fields))
            parts[heading].append(_from_rows(rows, classes, split_names))
    return {heading: end_to_end(groups) for heading, groups in parts.items()}


def _from_rows(rows: "pd.DataFrame", classes: list[str], split_names: list[str]) -> Predictions:
    def codes(column: str, names: list[str]) -> np.ndarray:
        return rows[column].cat.set_categories(names).cat.codes.to_numpy(np.int64)  # an empty cell gives UNKNOWN

    def numbers(columns: str | list[str]) -> np.ndarray | None:
        is_there = columns in rows if isinstance(columns, str) else bool(columns) and columns[0] in rows
        return np.ascontiguousarray(rows[columns]) if is_there else None

    probabilities = numbers([f"p_{name}" for name in classes])
    return Predictions(
        predicted=codes("prediction", classes) if classes else np.zeros(len(rows), np.int64),
        probabilities=np.empty((len(rows), 0)) if probabilities is None else probabilities,
        raw=numbers([f"raw_{name}" for name in classes]),
        events=codes("event", classes) if "event" in rows else None,
        values=numbers("value"),
        bounds=numbers(["value_low", "value_high"]),
        splits=codes("split", split_names),
        clips=rows["clip"].to_numpy(),
        truth=codes("truth", classes) if classes else np.where(rows["true_value"].isna(), UNKNOWN, 0),
        true_values=numbers("true_value"),
        training_mean=numbers("training_mean"),
    )


# For users


def class_columns(classes: Sequence[str], ours: Sequence[str] = FIXED_COLUMNS) -> list[str]:
    """Each class's own name, with `p_` before it where a column of ours has that name."""
    taken, columns = {*ours, *classes}, []
    for name in classes:
        column = name
        while name in ours and column in taken:
            column = f"p_{column}"
        taken.add(column)
        columns.append(column)
    return columns


def rounded_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Rounded so that the prediction is the one greatest: where rounding leaves a tie, it gains a last digit."""
    steps = np.rint(probabilities.astype(np.float64) * 10**DECIMALS)
    rows, winners = np.arange(len(steps)), probabilities.argmax(axis=1)
    steps[rows, winners] += np.sum(steps == steps[rows, winners, None], axis=1) > 1
    return steps / 10**DECIMALS


def probability_columns(classes: Sequence[str], probabilities: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(class_columns(classes), rounded_probabilities(probabilities).T, strict=True)) if classes else {}


def threshold_columns(question: Question, threshold: float | None) -> dict[str, str | float]:
    """With an operating point the prediction need not be the most probable class, so every row says why."""
    if threshold is None or question.positive is None:
        return {}
    return {"threshold_class": question.classes[question.positive], "threshold": round(threshold, DECIMALS)}


def rounded_values(values: np.ndarray) -> np.ndarray:
    """To the seven digits that float32 holds."""
    return np.char.mod("%.7g", values).astype(float)
