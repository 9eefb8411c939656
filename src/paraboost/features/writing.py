"""Writing features as CSV, ARFF or Parquet while they are being computed."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.files import whole
from paraboost.core.spreadsheet import guard
from paraboost.corpus.sources import Item, as_items, find_sources, refuse_to_overwrite
from paraboost.features.computing import compute_all, feature_names
from paraboost.features.extraction import has_segments, row_starts
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores

_PIECE_VALUES = 1 << 20
_ROW_GROUP_VALUES = 1 << 24  # Parquet describes every column again in each group, so groups must be large


class Piece(NamedTuple):
    """Rows of one clip."""

    name: str
    times: np.ndarray  # float64; a column for each of Layout.times
    values: np.ndarray


class Layout(NamedTuple):
    feature_set: str
    times: list[str]  # `start` for frames; `start` and `end` for segments
    features: list[str]


def extract_to_file(items: Item | Iterable[Item], features: str, out: Path) -> list[str]:
    """Write the features of every usable recording, and return a message for each of the others."""
    items, out = as_items(items), Path(out)
    if out.suffix.lower() not in _WRITERS:
        raise ParaboostError(f"{out}: cannot tell the format; end the name with {', '.join(_WRITERS)}")
    settings = FeatureSettings.with_defaults(features)
    sources = find_sources(items)
    refuse_to_overwrite(out, [*map(Path, items), *(item.source.path for item in sources)])
    times = ["start"] if feature_set(features).frames else ["start", "end"] if has_segments(sources) else []
    layout = Layout(features, times, feature_names(settings))
    problems: list[str] = []
    try:
        with whole(out) as partial:
            _WRITERS[out.suffix.lower()](partial, layout, _pieces(sources, settings, layout, problems))
            if len(problems) == len(sources):
                raise_all(problems)
    except OSError as error:
        raise ParaboostError(f"{out}: cannot be written ({error.strerror or error}); choose another place") from None
    return problems


def _pieces(
    sources: list[NamedSource], settings: FeatureSettings, layout: Layout, problems: list[str]
) -> Iterator[Piece]:
    step = max(1, _PIECE_VALUES // len(layout.features))
    for item, result in zip(sources, compute_all(sources, settings, available_cores()), strict=True):
        if isinstance(result, ParaboostError):
            problems.append(str(result))
            continue
        ends = np.full(len(result), np.nan if item.source.end is None else item.source.end)
        times = np.column_stack([row_starts(item.source, len(result), settings), ends])[:, : len(layout.times)]
        name = item.name.encode(errors="backslashreplace").decode()
        for first in range(0, len(result), step):
            yield Piece(name, times[first : first + step], result[first : first + step])


def _write_csv(path: Path, layout: Layout, pieces: Iterator[Piece]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(",".join(map(_csv_text, ["file", *layout.times, *layout.features])) + "\n")
        for piece in pieces:
            stream.writelines(_lines(_csv_text(piece.name), piece, missing=""))


def _write_arff(path: Path, layout: Layout, pieces: Iterator[Piece]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        stream.write(f"@relation {arff_text(layout.feature_set)}\n\n@attribute file string\n")
        stream.writelines(f"@attribute {arff_text(name)} numeric\n" for name in [*layout.times, *layout.features])
        stream.write("\n@data\n")
        for piece in pieces:
            stream.writelines(_lines(arff_text(piece.name), piece, missing="?"))


def _csv_text(text: str) -> str:
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text


def arff_text(text: str) -> str:
    """A name or value, quoted and escaped where Weka needs it."""
    if re.fullmatch(r"[A-Za-z][\w.\[\]/-]*", text, re.ASCII):
        return text
    escaped = re.sub(r"""([\\'"%])""", r"\\\1", text)
    return "'" + escaped.replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t") + "'"


def _lines(name: str, piece: Piece, missing: str) -> Iterator[str]:
    """Arrow prints the shortest text that reads back as the same float32, several times faster than Python does."""
    rows, width = piece.values.shape
    cells = pc.cast(_arrow(piece.values.ravel()), pa.string())
    by_row = pa.ListArray.from_arrays(_arrow(np.arange(rows + 1, dtype=np.int32) * np.int32(width)), cells)
    for times, numbers in zip(piece.times.tolist(), pc.binary_join(by_row, ",").to_pylist(), strict=True):
        yield ",".join([name, *(str(time) if time == time else missing for time in times), numbers]) + "\n"


def _arrow(vector: np.ndarray) -> pa.Array:
    """Unlike `pa.array`, this does not import pandas."""
    vector = np.ascontiguousarray(vector)
    return pa.Array.from_buffers(pa.from_numpy_dtype(vector.dtype), len(vector), [None, pa.py_buffer(vector)])


def _write_parquet(path: Path, layout: Layout, pieces: Iterator[Piece]) -> None:
    import pyarrow.parquet as pq

    fields = [(name, pa.float64()) for name in layout.times] + [(name, pa.float32()) for name in layout.features]
    schema = pa.schema([("file", pa.string()), *fields])
    with pq.ParquetWriter(path, schema, use_dictionary=["file"], write_statistics=False) as writer:
        for group in _row_groups(pieces):
            names = pa.array([piece.name for piece in group for _ in range(len(piece.values))], pa.string())
            times = np.concatenate([piece.times for piece in group])
            values = np.concatenate([piece.values for piece in group])
            writer.write_table(pa.table([names, *map(_arrow, times.T), *map(_arrow, values.T)], schema=schema))


def _row_groups(pieces: Iterator[Piece]) -> Iterator[list[Piece]]:
    group, size = [], 0
    for piece in pieces:
        group.append(piece)
        size += piece.values.size
        if size >= _ROW_GROUP_VALUES:
            yield group
            group, size = [], 0
    if group:
        yield group


_WRITERS: dict[str, Callable[[Path, Layout, Iterator[Piece]], None]] = {
    ".csv": _write_csv,
    ".arff": _write_arff,
    ".parquet": _write_parquet,
}
