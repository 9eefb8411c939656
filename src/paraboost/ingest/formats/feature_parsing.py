"""Parsing one file of features into raw float32 rows and a small index of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.spreadsheet import unguard
from paraboost.core.types import HOP_SECONDS
from paraboost.corpus.numbers import parse_times
from paraboost.corpus.spelling import find_column
from paraboost.ingest.formats.feature_formats import Roles, open_features
from paraboost.ingest.formats.tables import EMPTY_CELLS
from paraboost.ingest.formats.text import unreadable

_UNNAMED = (None, "unknown", "noname")  # openSMILE's defaults when it is given no instance name


def parse_features(path: Path, labels: Collection[str], name: str | None, sink: IO[bytes]) -> dict[str, Any]:
    """Write the numbers to `sink`, and return the fields of a `FeatureFile` as plain values."""
    try:
        roles, batches, remarks = open_features(path, labels, name)
        index = _Index(path, roles)
        for batch in batches:
            if len(batch):
                sink.write(index.add(batch).data)
    except pa.ArrowException as error:
        raise ParaboostError(f"{path}: not a readable file of features ({error}); copy it again") from None
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise unreadable(path, error) from None
    if not index.rows:
        raise ParaboostError(f"{path}: it has headers but no rows; copy it again or leave it out")
    return index.finished() | {"remarks": remarks}


@dataclass
class _Index:
    """Groups rows into blocks: one row of clip features, or one clip's unbroken run of frames."""

    path: Path
    roles: Roles
    rows: int = 0
    infinite: int = 0
    blocks: list[tuple[str, float | None, float | None, int]] = field(default_factory=list)  # name, start, end, first
    digests: list[str] = field(default_factory=list)
    runs: dict[str, list[tuple[int, str | None]]] = field(default_factory=dict)
    hasher: xxhash.xxh3_128 = field(default_factory=xxhash.xxh3_128)
    last_time: float = np.nan

    def add(self, batch: pa.Table) -> np.ndarray:
        features = batch.select(self.roles.features).combine_chunks().to_batches()[0]
        values = np.asarray(features.to_tensor(null_to_nan=True))
        if not np.isfinite(values).all():
            self.infinite += int(np.isinf(values).sum())
            values = np.where(np.isfinite(values), values, np.float32(np.nan))
        for label in self.roles.labels:
            runs = self.runs.setdefault(label, [])
            for row, text in _changes(batch[label]):
                if not runs or runs[-1][1] != text:
                    runs.append((self.rows + row, text))
        self._add_blocks(batch, values)
        self.rows += len(batch)
        return values

    def _add_blocks(self, batch: pa.Table, values: np.ndarray) -> None:
        times = {meaning: _seconds(batch[header]) for meaning, header in self.roles.times.items()}
        names = dict(_changes(batch[self.roles.name])) if self.roles.name else {0: None}
        jumps = self._jumps(times)
        if channel := find_column(self.roles.labels, "channel"):  # a recording's channels are clips of their own
            jumps |= {
                row - self.rows for row, _ in takewhile(lambda run: run[0] >= self.rows, reversed(self.runs[channel]))
            }
        name, hashed = "", 0
        for row in sorted(names.keys() | jumps):
            if row in names:
                name = self.path.stem if names[row] in _UNNAMED else names[row] or ""
            if self.blocks and name == self.blocks[-1][0] and row not in jumps:
                continue
            self.hasher.update(values[hashed:row].tobytes())
            self._close_block()
            start, end = (
                float(times[at][row]) if at in times and times[at][row] >= 0 else None for at in ("start", "end")
            )
            self.blocks.append((name, start, end, self.rows + row))
            hashed = row
        self.hasher.update(values[hashed:].tobytes())
        if len(self.blocks) > limits.TABLE_ROWS:
            raise ParaboostError(
                f"{self.path}: more than {limits.TABLE_ROWS:,} clips, which is the limit; "
                "if these are frames, give them in order and 10 ms apart"
            )

    def _jumps(self, times: dict[str, np.ndarray]) -> set[int]:
        """The rows that do not come one frame after the row before."""
        clock = times.get("start", times.get("frameTime"))
        if clock is None and "frameIndex" in times:
            clock = times["frameIndex"] * HOP_SECONDS
        if clock is None:
            return set()
        steps = np.diff(clock, prepend=self.last_time)
        self.last_time = clock[-1]
        return set(np.flatnonzero(~(abs(steps - HOP_SECONDS) < HOP_SECONDS / 5)).tolist())

    def _close_block(self) -> None:
        if self.blocks:
            self.digests.append(self.hasher.hexdigest())
        self.hasher.reset()

    def finished(self) -> dict[str, Any]:
        self._close_block()
        ends = [first for *_, first in self.blocks[1:]] + [self.rows]
        blocks = [
            (*block, end - block[3], key) for block, end, key in zip(self.blocks, ends, self.digests, strict=True)
        ]
        return {"features": self.roles.features, "blocks": blocks, "runs": self.runs, "infinite": self.infinite}


def _changes(column: pa.ChunkedArray) -> list[tuple[int, str | None]]:
    """The first row, and each row whose text differs from the one before, with that text."""
    encoded = pc.run_end_encode(column.cast(pa.string()).combine_chunks())
    firsts = [0, *encoded.run_ends.to_pylist()[:-1]]
    return list(zip(firsts, map(_cleaned, encoded.values.to_pylist()), strict=True))


def _cleaned(text: str | None) -> str | None:
    text = (text or "").strip()
    if len(text) > 1 and text[0] == text[-1] == "'":  # openSMILE quotes names like this in CSV too
        text = text[1:-1].strip()
    return None if text in EMPTY_CELLS else unguard(text)


def _seconds(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_duration(column.type):
        return column.to_numpy() / np.timedelta64(1, "s")
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.float64()).to_numpy()
    return np.array(parse_times(column.cast(pa.string()).to_pylist()), float)
