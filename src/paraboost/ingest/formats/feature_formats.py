"""Streaming the rows of an ARFF, CSV or Parquet file of features."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.csv

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.spreadsheet import unguard
from paraboost.corpus.numbers import parse_number
from paraboost.corpus.spelling import find_column, header_key
from paraboost.ingest.formats.delimited import find_delimiter
from paraboost.ingest.formats.rows import header_position
from paraboost.ingest.formats.text import UTF8, read_text

_BLOCK_BYTES = 1 << 24
_LARGEST_DECODED_BYTES = 1 << 25  # a larger file is streamed, and must be UTF-8
_PIECE_BYTES = 1 << 21
_BATCH_VALUES = 1 << 22
_SAMPLE_ROWS = 10
_COMPARE_WIDTH = 6373
_NAME_COLUMNS = ("file", "name", "instance_name")
_TIME_COLUMNS = ("start", "end", "frameTime", "frameIndex")
_LABEL_COLUMNS = (
    *("class", "label", "target", "numeric_class", "numeric_label"),
    *("speaker", "partition", "fold", "channel"),
)
_NO_LABEL = ("", "?")
# As R, pandas, MATLAB, C, Praat, SPSS and spreadsheets write a number that is missing.
_NO_NUMBER = (
    *("NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NAN", "-nan", "-nan(ind)", "--undefined--", "undefined", "None"),
    *("NULL", "null", ".", "-", "#N/A", "#NV", "#NUM!", "#DIV/0!", "#VALUE!"),
)
_MISSING = [before + text + after for text in _NO_LABEL + _NO_NUMBER for before in ("", " ") for after in ("", " ")]
_UNNAMED = "Unnamed: "
_BLANK = b" \t\r\n,;\x1a"
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_NUMERIC_TYPE = re.compile(r"(numeric|real|integer)\s*([\[(].*[\])])?\s*(%.*)?", re.IGNORECASE)
_ARFF_WEIGHT = r"[ \t,]*\{[^{}\n]*\}[ \t]*(?=%|\r?$)"
_ARFF_UNTIDY = rf"({_QUOTED})|[ \t]*%.*|{_ARFF_WEIGHT}|^[ \t]+|[ \t]+(?=\r?$)"
# The second group is what parts two values.
_ARFF_WITH_COMMAS = re.compile(rf"{_ARFF_UNTIDY}|([ \t]+,[ \t]*|,[ \t]+)".encode(), re.MULTILINE)
_ARFF_WITH_SPACES = re.compile(rf"{_ARFF_UNTIDY}|([ \t]+)".encode(), re.MULTILINE)
_ARFF_WITH_TABS = re.compile(rf"{_ARFF_UNTIDY}|( *\t *)".encode(), re.MULTILINE)


@dataclass(frozen=True)
class Roles:
    """What a file's columns hold."""

    name: str | None
    times: dict[str, str]  # header by meaning
    labels: list[str]
    features: list[str]


def open_features(path: Path, labels: Collection[str], name: str | None) -> tuple[Roles, Iterator[pa.Table], list[str]]:
    """The columns' roles, batches that hold the features as float32, and remarks on how the file is read.

    `labels` names columns that are not features even if they are numbers, and `name` the column of clips.
    """
    if path.suffix.lower() == ".parquet":
        return *_open_parquet(path, labels, name), []
    remarks: list[str] = []
    decoded = None
    if path.stat().st_size <= _LARGEST_DECODED_BYTES:
        content, encoding = read_text(path)
        decoded = content.encode()
        if encoding != UTF8:
            remarks.append(f"feature files are not UTF-8, and were read as {encoding}")

    def opened() -> BinaryIO:
        return path.open("rb") if decoded is None else io.BytesIO(decoded)

    with opened() as stream:
        first = next((line for _, line in _decoded_lines(path, stream) if line.lstrip()[0] != "%"), "")
        is_arff = first.lstrip().lower().startswith(("@relation", "@attribute"))  # whatever the file is called
        stream.seek(0)
        dialect = _arff_header(path, stream) if is_arff else _csv_header(path, stream, opened)
    if dialect.weighted:
        remarks.append("the instance weights in the feature files are not used")
    roles = _roles(path, dialect.numeric, labels, name)
    return roles, _text_batches(path, opened, dialect, roles), remarks


def _roles(path: Path, numeric: dict[str, bool], known_labels: Collection[str], name: str | None) -> Roles:
    texts = [header for header, is_numeric in numeric.items() if not is_numeric]
    short = [header for header in numeric if len(header) < 20]  # spares comparing thousands of feature names
    name = name and find_column(numeric, name)
    name = name or next(filter(None, (find_column(short, meaning) for meaning in _NAME_COLUMNS)), None)
    times = {meaning: header for meaning in _TIME_COLUMNS if (header := find_column(short, meaning))}
    if name is None and texts and texts[0] == next(iter(numeric)):
        name = texts[0]
    others = {name, *times.values(), *(header for header in short if header.startswith(_UNNAMED))}
    labels = {*texts, *known_labels, *(find_column(short, meaning) for meaning in _LABEL_COLUMNS)}
    features = [header for header in numeric if header not in labels and header not in others]
    if len(features) > _COMPARE_WIDTH and all(("_sma" in f) == (at < _COMPARE_WIDTH) for at, f in enumerate(features)):
        features = features[:_COMPARE_WIDTH]  # the rest are labels that openSMILE declared as numeric
    if not features:
        raise ParaboostError(f"{path}: no column of numbers among {listing(numeric)}; give a file of features")
    taken = others.union(features)
    return Roles(name, times, [header for header in numeric if header not in taken], features)


def _by_header(path: Path, headers: list[str], numeric: list[bool]) -> dict[str, bool]:
    if repeated := [repr(header) for header, count in Counter(headers).items() if count > 1]:
        raise ParaboostError(f"{path}: several columns are named {listing(repeated)}; give each its own name")
    return dict(zip(headers, numeric, strict=True))


def _open_parquet(path: Path, labels: Collection[str], name: str | None) -> tuple[Roles, Iterator[pa.Table]]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
    numeric = [pa.types.is_floating(field.type) or pa.types.is_integer(field.type) for field in fields]
    roles = _roles(path, _by_header(path, [field.name for field in fields], numeric), labels, name)
    features = set(roles.features)
    schema = pa.schema([field.with_type(pa.float32()) if field.name in features else field for field in fields])
    batches = file.iter_batches(max(1, _BATCH_VALUES // len(fields)), columns=schema.names, use_threads=False)
    return roles, (pa.Table.from_batches([batch]).cast(schema, safe=False) for batch in batches)


@dataclass(frozen=True)
class _Dialect:
    numeric: dict[str, bool]  # by header
    header_lines: int
    options: pyarrow.csv.ParseOptions
    tidy: Callable[[bytes], bytes]
    decimal: str = "."
    weighted: bool = False


def _decoded_lines(path: Path, stream: BinaryIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(stream, 1):
        try:
            text = line.decode("utf-8-sig").strip("\r\n ")
        except UnicodeDecodeError:
            raise ParaboostError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8") from None
        if "\r" in text:
            raise ParaboostError(f"{path}, line {number}: lines end in a bare CR; save it with LF or CRLF line ends")
        if text.strip(",;\t "):
            yield number, text


def _arff_header(path: Path, stream: BinaryIO) -> _Dialect:
    headers, numeric = [], []
    lines = ((number, line.strip()) for number, line in _decoded_lines(path, stream) if line.lstrip()[:1] != "%")
    for number, line in lines:
        if attribute := _ATTRIBUTE.fullmatch(line):
            headers.append(_unquoted(attribute[1]))
            numeric.append(bool(_NUMERIC_TYPE.fullmatch(attribute[2])))
        elif line.lower().startswith("@data") and headers:
            first_row = next(lines, (0, ""))[1]
            if first_row.startswith("{"):
                raise ParaboostError(f"{path}: sparse ARFF cannot be read; convert it with Weka's SparseToNonSparse")
            bare = re.sub(rf"{_QUOTED}|%.*", "x", first_row)
            values = re.sub(_ARFF_WEIGHT, "", bare)
            by_tabs = values.count("\t") == len(headers) - 1
            untidy = _ARFF_WITH_COMMAS if "," in values else _ARFF_WITH_TABS if by_tabs else _ARFF_WITH_SPACES
            options = pyarrow.csv.ParseOptions(quote_char="'", double_quote=False, escape_char="\\")
            tidy = partial(_tidy_arff, untidy)
            return _Dialect(_by_header(path, headers, numeric), number, options, tidy, weighted=values != bare)
        elif not line.lower().startswith("@relation"):
            raise ParaboostError(f"{path}, line {number}: cannot read {line[:60]!r}; expected @attribute or @data")
    raise ParaboostError(f"{path}: no @data line; give a whole ARFF file")


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text


def _tidy_arff(untidy: re.Pattern[bytes], block: bytes) -> bytes:
    """Arrow knows only commas and one kind of quote, and no comments, weights or padding. Most blocks have none."""

    def plain(found: re.Match[bytes]) -> bytes:
        if found[1]:
            return b"'%s'" % re.sub(rb"(\\.)|'", lambda part: part[1] or rb"\'", found[1][1:-1])
        return b"," if found[2] else b""

    is_padded = b" " in block and any(mark in block for mark in (b" '", b"' ", b"  "))
    needed = untidy is not _ARFF_WITH_COMMAS or is_padded or any(mark in block for mark in (b"%", b'"', b"{", b"\t"))
    return untidy.sub(plain, block) if needed else block


def _csv_header(path: Path, stream: BinaryIO, opened: Callable[[], BinaryIO]) -> _Dialect:
    opening = list(islice(_decoded_lines(path, stream), 2 * _SAMPLE_ROWS))
    if not opening:
        raise ParaboostError(f"{path}: the file is empty; copy it again")
    delimiter = find_delimiter([text for _, text in opening])
    rows = [[cell.strip() for cell in next(csv.reader([text], delimiter=delimiter))] for _, text in opening]
    position = header_position(rows)
    headers, sample = rows[position], rows[position + 1 :][:_SAMPLE_ROWS]
    if not sample:
        raise ParaboostError(f"{path}: it has headers but no rows; copy it again or leave it out")
    if sum(parse_number(header) is not None for header in headers) * 2 > len(headers) and "0" not in headers:
        raise ParaboostError(f"{path}: the first row holds numbers; add a row of headers")
    columns = [[row[at] for row in sample if at < len(row) and row[at] not in _MISSING] for at in range(len(headers))]
    blank = [at for at, cells in enumerate(columns) if not cells and header_key(headers[at]) not in _LABEL_COLUMNS]
    for at, cells in _later_cells(opened, opening[position][0], delimiter, len(headers), blank).items():
        columns[at] = cells
    numeric = [not cells or any(map(_NUMBER.fullmatch, cells)) for cells in columns]
    for at in reversed(range(len(headers))):  # the unknown labels of a test set
        if numeric[at] and (columns[at] or any(row[at] not in _NO_LABEL for row in sample if at < len(row))):
            break
        numeric[at] = False
    numbers = [cell for cells, is_numeric in zip(columns, numeric, strict=True) if is_numeric for cell in cells]
    commas = sum("," in cell for cell in numbers) > sum("." in cell for cell in numbers)
    # Columns with no header, such as pandas's row numbers, are not read.
    headers = [unguard(header) or f"{_UNNAMED}{at}" for at, header in enumerate(headers)]
    options = pyarrow.csv.ParseOptions(delimiter=delimiter)
    return _Dialect(_by_header(path, headers, numeric), opening[position][0], options, bytes, "," if commas else ".")


def _later_cells(
    opened: Callable[[], BinaryIO], header_lines: int, delimiter: str, width: int, places: list[int]
) -> dict[int, list[str]]:
    """The first filled cells of the columns that open blank, which tell whether those hold numbers."""
    if not places:
        return {}
    names = [str(at) for at in range(width)]
    wanted = [names[at] for at in places]
    reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names)
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=lambda row: "skip")
    converting = pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()))
    found: dict[int, list[str]] = {}
    with opened() as stream, suppress(pa.ArrowInvalid):  # reading the rows will name a bad line
        list(islice(stream, header_lines))
        while len(found) < len(places) and (lines := stream.readlines(_BLOCK_BYTES)):
            batch = pyarrow.csv.read_csv(pa.py_buffer(b"".join(lines)), reading, parsing, converting)
            for at in set(places) - found.keys():
                distinct = batch[names[at]].unique()[: len(_MISSING) + _SAMPLE_ROWS].to_pylist()
                if cells := [cell.strip() for cell in distinct if cell.strip() not in _MISSING]:
                    found[at] = cells
    return found


def _text_batches(path: Path, opened: Callable[[], BinaryIO], dialect: _Dialect, roles: Roles) -> Iterator[pa.Table]:
    types = dict.fromkeys(dialect.numeric, pa.string()) | dict.fromkeys(roles.features, pa.float32())
    types |= {header: pa.float64() for header in roles.times.values() if dialect.numeric[header]}
    converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=_MISSING, decimal_point=dialect.decimal)
    names = list(dialect.numeric)

    def parse(lines: list[bytes]) -> pa.Table:
        block = dialect.tidy(b"".join([line for line in lines if line.lstrip(_BLANK)]))
        # Arrow is twice as fast on pieces that fit the processor's cache, but pays for every column of each piece.
        piece = min(max(_PIECE_BYTES, 256 * max(map(len, lines))), len(block) + 2)
        reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=piece, column_names=names)
        return pyarrow.csv.read_csv(pa.py_buffer(block or b"\n"), reading, dialect.options, converting)

    with opened() as stream:
        done = len(list(islice(stream, dialect.header_lines)))
        while lines := stream.readlines(_BLOCK_BYTES):
            try:
                yield parse(lines)
            except pa.ArrowInvalid:
                at, complaint = _first_bad_line(lines, parse, names)
                raise ParaboostError(f"{path}, line {done + at + 1}: {complaint}") from None
            done += len(lines)


def _first_bad_line(lines: list[bytes], parse: Callable[[list[bytes]], object], names: list[str]) -> tuple[int, str]:
    def error_in(first: int, last: int) -> str | None:
        try:
            parse(lines[first:last])
        except pa.ArrowInvalid as error:
            return str(error)
        return None

    first, last = 0, len(lines)
    while last - first > 1:
        middle = (first + last) // 2
        first, last = (first, middle) if error_in(first, middle) else (middle, last)
    error = error_in(first, last) or ""
    if value := re.search(r"column #(\d+).*invalid value ('.*')", error):
        return first, f"{names[int(value[1])]} is {value[2][:60]}; write a plain number, or `?` for a missing one"
    if count := re.search(r"Expected (\d+) columns, got (\d+)", error):
        return first, f"{count[2]} values for {count[1]} columns; mend the line, or copy the file again if it is cut"
    return first, f"{error[:120]}; mend the line"
