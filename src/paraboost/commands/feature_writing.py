"""Writing features as CSV, ARFF or Parquet while they are being computed."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import arff_text, guard
from paraboost.core.types import Source
from paraboost.corpus.clips import Clip, has_channels, has_segments
from paraboost.corpus.findings import Messages
from paraboost.features.computing import Extractor, as_listed, over_clips
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores

if TYPE_CHECKING:  # it is imported late, which for Parquet is while the workers are already computing
    import pyarrow as pa

_PIECE_VALUES = 1 << 20
_ROW_GROUP_VALUES = 1 << 24  # Parquet describes every column again in each group, so groups must be large


class Piece(NamedTuple):
    """Rows of one clip."""

    texts: list[str]  # one for each of FileColumns.texts
    times: np.ndarray  # float64; a column for each of FileColumns.times
    values: np.ndarray


class FileColumns(NamedTuple):
    feature_set: str
    texts: list[str]  # `file`, and `channel` where the table gives any
    times: list[str]  # `start` for frames; `start` and `end` for segments
    features: list[str]


class _Format(NamedTuple):
    encode: Callable[[Piece], Any]  # the costly part, which the workers do
    write: Callable[[IO[bytes], FileColumns, Iterator[Any]], None]


def write_features(clips: list[Clip], extractor: Extractor, name: str, output: OutputFile, messages: Messages) -> None:
    """Write the features of every usable clip, and add a problem for each of the others. `name` is the set's."""
    form = file_format(output.path)
    described = feature_set(name)
    times = ["start"] if described.frames else ["start", "end"] if has_segments(clips) else []
    texts = ["file", "channel"] if has_channels(clips) else ["file"]
    with output.binary() as stream:
        encoded = _encoded(clips, extractor, len(texts), len(times), form.encode, messages)
        # A user's function tells its names by a first clip, and the second sets the workers going.
        if not (first_two := list(islice(encoded, 2))):
            raise_all(messages.problems)
        layout = FileColumns(described.short_name(name), texts, times, extractor.assembly.names)
        form.write(stream, layout, chain(first_two, encoded))


def file_format(path: Path) -> _Format:
    if path.suffix.lower() not in _FORMATS:
        raise ParaboostError(f"{path}: cannot tell the format; end the name with {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]


def _encoded(
    clips: list[Clip],
    extractor: Extractor,
    text_columns: int,
    time_columns: int,
    encode: Callable[[Piece], Any],
    messages: Messages,
) -> Iterator[Any]:
    def compute(index: int, samples: np.ndarray) -> tuple[Any, list[Piece]]:
        """A long clip's later pieces wait, since their text would take several times the room of their numbers."""
        name, source = clips[index].name, clips[index].audio
        values = extractor(samples, str(source))
        ends = np.full(len(values), np.nan if source.end is None else source.end)
        times = np.column_stack([row_starts(source, len(values), extractor.settings), ends])[:, :time_columns]
        texts = [name.encode(errors="backslashreplace").decode(), source.channel_name or "mix"][:text_columns]
        step = max(1, _PIECE_VALUES // values.shape[1])
        pieces = [
            Piece(texts, times[row : row + step], values[row : row + step]) for row in range(0, len(values), step)
        ]
        return encode(pieces[0]), pieces[1:]

    results = over_clips(compute, [clip.audio for clip in clips], extractor.parts, available_cores(), messages.remark)
    for result in as_listed(results, len(clips)):
        if isinstance(result, ParaboostError):
            messages.problems.append(str(result))
        else:
            yield result[0]
            yield from map(encode, result[1])


def _write_csv(stream: IO[bytes], layout: FileColumns, texts: Iterator[bytes]) -> None:
    stream.write((",".join(map(_csv_text, [*layout.texts, *layout.times, *layout.features])) + "\n").encode())
    stream.writelines(texts)


def _write_arff(stream: IO[bytes], layout: FileColumns, texts: Iterator[bytes]) -> None:
    numeric = "".join(f"@attribute {arff_text(name)} numeric\n" for name in [*layout.times, *layout.features])
    strings = "".join(f"@attribute {name} string\n" for name in layout.texts)
    stream.write(f"@relation {arff_text(layout.feature_set)}\n\n{strings}{numeric}\n@data\n".encode())
    stream.writelines(texts)


def _csv_text(text: str) -> str:
    text = guard(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\s]', text) else text


def _lines(piece: Piece, quoted: Callable[[str], str], missing: str) -> bytes:
    """Arrow prints the shortest text that reads back as the same float32, several times faster than Python does."""
    import pyarrow as pa
    import pyarrow.compute as pc

    rows, width = piece.values.shape
    cells = pc.cast(_arrow(piece.values.ravel()), pa.string())
    by_row = pa.ListArray.from_arrays(_arrow(np.arange(rows + 1, dtype=np.int32) * np.int32(width)), cells)
    leading = ",".join(map(quoted, piece.texts))
    lines = []
    for times, values in zip(piece.times.tolist(), pc.binary_join(by_row, _texts([","])[0]).to_pylist(), strict=True):
        numbers = ",".join([*map(str, times), values]).replace("nan", missing)
        lines.append(f"{leading},{numbers}\n")
    return "".join(lines).encode()


def _arrow(vector: np.ndarray) -> "pa.Array":
    """Unlike `pa.array`, this does not import pandas."""
    import pyarrow as pa

    vector = np.ascontiguousarray(vector)
    return pa.Array.from_buffers(pa.from_numpy_dtype(vector.dtype), len(vector), [None, pa.py_buffer(vector)])


def _texts(texts: list[str]) -> "pa.Array":
    """The same for text."""
    import pyarrow as pa

    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )


def _write_parquet(stream: IO[bytes], layout: FileColumns, pieces: Iterator[Piece]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    fields = [(name, pa.float64()) for name in layout.times] + [(name, pa.float32()) for name in layout.features]
    schema = pa.schema([*((name, pa.string()) for name in layout.texts), *fields])
    with pq.ParquetWriter(stream, schema, use_dictionary=layout.texts, write_statistics=False) as writer:
        for group in _row_groups(pieces):
            by_row = [piece.texts for piece in group for _ in range(len(piece.values))]
            texts = [_texts(list(column)) for column in zip(*by_row, strict=True)]
            times = np.concatenate([piece.times for piece in group])
            values = np.concatenate([piece.values for piece in group])
            writer.write_table(
                pa.Table.from_arrays([*texts, *map(_arrow, times.T), *map(_arrow, values.T)], schema=schema)
            )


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


_FORMATS = {
    ".csv": _Format(lambda piece: _lines(piece, _csv_text, missing=""), _write_csv),
    ".arff": _Format(lambda piece: _lines(piece, arff_text, missing="?"), _write_arff),
    ".parquet": _Format(lambda piece: piece, _write_parquet),
}


def row_starts(source: Source, rows: int, settings: FeatureSettings) -> np.ndarray:
    """When each row begins, in seconds from the start of the recording."""
    return np.round((source.start or 0.0) + settings.row_starts(rows), 6)
