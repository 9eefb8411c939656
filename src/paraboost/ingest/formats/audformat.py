"""A database in audformat, as audb and Nkululeko keep them, as one table.

The audformat package is not used: it needs pandas, which an idle rerun cannot afford, and it opens pickles.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.corpus.numbers import parse_times
from paraboost.corpus.spelling import Cells, find_column, header_key
from paraboost.ingest.formats.text import read_text

HEADER_FILE = "db.yaml"
_INDEX = ("file", "start", "end")
_OF_A_PERSON = ("age", "sex", "gender")
_SPLIT_IN_NAME = re.compile(r"(^|[._-])(train|dev|devel|develop|test)(?=$|[._-])")

Place = tuple[str | None, str | None, str | None]  # a file, and a start and end unless it is the whole file
Values = dict[Place, str]
ReadColumns = Callable[[Path], Mapping[str, Cells]]


class _Database:
    def __init__(self, folder: Path, read: ReadColumns) -> None:
        import yaml

        self.folder, self.read = folder, read
        # The base loader leaves every value as text, so speaker `03` and the label `no` survive.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        self.header = yaml.load(read_text(folder / HEADER_FILE).content, loader)

    def section(self, name: str) -> dict[str, Any]:
        return self.header.get(name) or {}

    def table(self, name: str) -> Mapping[str, Cells]:
        for suffix in (".parquet", ".csv"):
            if (path := self.folder / f"db.{name}{suffix}").is_file():
                return self.read(path)
        raise ParaboostError(
            f"{self.folder}: the table {name!r} has no CSV or Parquet file, and a pickle is never opened; "
            "save the database with `db.save(folder, storage_format='csv')`"
        )

    def details(self, scheme: str | None) -> dict[str, dict[str, str]]:
        """What a scheme says of each of its labels, such as each speaker's age: by property, then by label."""
        labels = self.section("schemes").get(scheme or "", {}).get("labels")
        found: dict[str, dict[str, str]] = defaultdict(dict)
        if isinstance(labels, str) and labels in self.section("misc_tables"):
            (_, keys), *others = self.table(labels).items()
            for name, cells in others:
                found[name] = {key: cell for key, cell in zip(keys, cells, strict=True) if key and cell}
        for label, properties in labels.items() if isinstance(labels, dict) else ():
            for name, value in properties.items() if isinstance(properties, dict) else ():
                if isinstance(value, str) and value != "null":
                    found[name][label] = value
        return found

    def schemes_of(self, table: str) -> dict[str, str | None]:
        columns = self.section("tables")[table].get("columns") or {}
        return {header: (column or {}).get("scheme_id") for header, column in columns.items()}

    @cached_property
    def owners(self) -> dict[str, str]:
        """The column whose detail goes by its bare name, as `age` does for the speaker's and not the interviewer's."""
        pairs = {pair for table in self.section("tables") for pair in self.schemes_of(table).items()}
        speaker = find_column(sorted(header for header, _ in pairs), "speaker")
        offering = defaultdict(set)
        for header, scheme in pairs:
            for detail in self.details(scheme):
                offering[detail].add(header)
        owners = {}
        for detail, headers in offering.items():
            if speaker in headers:
                owners[detail] = speaker
            elif len(headers) == 1 and not (speaker and header_key(detail) in _OF_A_PERSON):
                owners[detail] = headers.pop()
        return owners

    def values(self, name: str) -> tuple[list[Place], dict[str, Values]]:
        """One table's rows, and its columns with the details of their labels and the table's split."""
        description, table = self.section("tables")[name], self.table(name)
        table = {header.lower() if header.lower() in _INDEX else header: cells for header, cells in table.items()}
        places = _places(table)
        columns = {header: cells for header, cells in table.items() if header not in _INDEX}
        for header, scheme in self.schemes_of(name).items():
            for detail, by_label in self.details(scheme).items():
                own_name = detail if self.owners.get(detail) == header else f"{header}.{detail}"
                columns.setdefault(own_name, [by_label.get(cell or "") for cell in table[header]])
        split = self.section("splits").get(description.get("split_id"), {}).get("type")
        if split in ("train", "dev", "test"):
            columns["partition"] = [split] * len(places)
        pairs = {header: zip(places, cells, strict=True) for header, cells in columns.items()}
        return places, {header: {place: cell for place, cell in cells if cell} for header, cells in pairs.items()}


def _places(table: Mapping[str, Cells]) -> list[Place]:
    if "start" not in table:
        return [(file, None, None) for file in table["file"]]
    starts, ends = (_seconds(table[name]) for name in ("start", "end"))
    return [
        (file, None, None) if end is None and start in (None, "0") else (file, start, end)
        for file, start, end in zip(table["file"], starts, ends, strict=True)
    ]


def _seconds(cells: Cells) -> Cells:
    """CSV and Parquet tables write one time in different ways. What is not a time is left for the check to name."""
    known = [None if cell == "NaT" else cell for cell in cells]
    return [
        cell if time is None else f"{round(time, 6):.15g}" for cell, time in zip(known, parse_times(known), strict=True)
    ]


def _merged(tables: Mapping[str, Values]) -> Values | None:
    """One column from several tables, or None if they disagree."""
    merged: Values = {}
    agree = all(merged.setdefault(place, cell) == cell for values in tables.values() for place, cell in values.items())
    return merged if agree else None


def _named_apart(header: str, tables: Mapping[str, Values]) -> dict[str, Values]:
    """Tables that disagree keep a column each, as `table.column`. A task's train, dev and test tables share one."""
    families: dict[str, dict[str, Values]] = defaultdict(dict)
    for table, values in tables.items():
        families[_SPLIT_IN_NAME.sub("", table).lstrip("._-") or table][table] = values
    columns: dict[str, Values] = {}
    for family, members in families.items():
        merged = _merged(members)
        named = members if merged is None else {family: merged}
        columns |= {f"{name}.{header}": values for name, values in named.items()}
    return columns


def audformat_columns(folder: Path, read: ReadColumns) -> dict[str, Cells]:
    """All tables joined. A file that has segments gives a row for each, and they inherit the file's own labels."""
    import yaml

    try:
        database = _Database(folder, read)
        tables = {name: database.values(name) for name in database.section("tables")}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        raise ParaboostError(
            f"{folder / HEADER_FILE}: not the header of this audformat database ({type(error).__name__}: "
            f"{' '.join(str(error).split())[:80]}); save the database again"
        ) from None
    by_header: dict[str, dict[str, Values]] = defaultdict(dict)
    for name, (_, table_columns) in tables.items():
        for header, values in table_columns.items():
            by_header[header][name] = values
    columns: dict[str, Values] = {}
    for header, sources in by_header.items():
        merged = _merged(sources)
        columns |= _named_apart(header, sources) if merged is None else {header: merged}
    places = dict.fromkeys(place for table_places, _ in tables.values() for place in table_places)
    segmented = {file for file, start, end in places if start or end}
    rows = [(file, start, end) for file, start, end in places if start or end or file not in segmented]
    index = {name: [row[at] for row in rows] for at, name in enumerate(_INDEX) if name == "file" or segmented}
    return index | {
        header: [values.get(row) or values.get((row[0], None, None)) for row in rows]
        for header, values in columns.items()
    }
