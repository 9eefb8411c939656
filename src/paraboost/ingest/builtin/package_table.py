"""One table of a package's clips, gathered from its label files, its ARFFs and its recordings."""

from collections.abc import Iterator
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import find_column, header_key
from paraboost.ingest.builtin.package_labels import LABELS, Label, recognise
from paraboost.ingest.builtin.packages import Package
from paraboost.ingest.formats.event_files import read_mlf
from paraboost.ingest.formats.feature_files import open_feature_files
from paraboost.ingest.formats.tables import Table, read_table
from paraboost.ingest.locating import is_audio, name_parts
from paraboost.ingest.table.partitions import partition_in_name

Row = dict[str, str | None]
_PLACING = ("file", "partition", "speaker")


def _arff_table(path: Path, labels: dict[str, Label]) -> Table:
    findings = Findings()
    # Naming the labels keeps one that is a number from being read as a feature.
    headers = [name for label in labels.values() for name in label.names]
    files = open_feature_files([path], headers, None, findings)
    raise_all(findings.problems)
    assert files is not None
    table = files.as_table()
    table.update(files.clip_labels([files.by_name[name][0] for name in filter(None, table["file"])]))
    return table


def _rows(table: Table, labels: dict[str, Label]) -> Iterator[Row]:
    """The table's rows under our headers. Its other columns stay, so that none of them is ever learnt from."""
    ours = {name: header for name in _PLACING if (header := find_column(table, name))}
    ours.setdefault("file", find_column(table, "name") or next(iter(table)))
    others = {header: cells for header, cells in table.items() if header not in ours.values()}
    ours |= recognise(labels, others)
    columns = {name: table[header] for name, header in ours.items()}
    columns |= {header_key(header): cells for header, cells in others.items() if header_key(header) not in labels}
    for cells in zip(*columns.values(), strict=True):
        row = dict(zip(columns, cells, strict=True))
        named = partition_in_name(row["file"] or "") or partition_in_name(table.path.name)
        yield row | {"partition": row.get("partition") or named}


def _mentions(package: Package, labels: dict[str, Label]) -> Iterator[Row]:
    """What each source says of each clip. The ARFFs come first, as the upload must spell names their way."""
    for path in package.arffs:
        yield from _rows(_arff_table(path, labels), labels)
    for path in package.tables:
        yield from _rows(read_table(path), labels)
    for folder, names in package.audio_names:
        yield from (
            {"file": name, "partition": partition_in_name(f"{folder}/{name}")} for name in filter(is_audio, names)
        )
    for path in package.mlfs:
        yield from ({"file": name, "partition": partition_in_name(path.name)} for name in read_mlf(path))


def _merged(package: Package, labels: dict[str, Label]) -> list[Row]:
    clips: dict[tuple[str, ...], Row] = {}
    conflicts = []
    for row in _mentions(package, labels):
        if row["file"]:
            known = clips.setdefault(name_parts(row["file"])[-1:], dict.fromkeys(_PLACING[:2]))
            conflicts += [f"{row['file']} ({name})" for name in labels if _differ(known.get(name), row.get(name))]
            known |= {name: cell for name, cell in row.items() if known.get(name) is None}
    if conflicts:
        raise ParaboostError(f"{package.root}: its files give two labels to {listing(conflicts)}; unpack it again")
    return [clips[key] for key in sorted(clips)]


def _differ(one: str | None, other: str | None) -> bool:
    """Only classes are compared: two files may round a number differently."""
    return bool(one and other and one.isalpha() and other.isalpha() and one.lower() != other.lower())


def clip_rows(sub_challenge: str, package: Package) -> list[Row]:
    labels = LABELS[sub_challenge]
    rows = _merged(package, labels)
    if "typicality" in labels and not any(row.get("typicality") for row in rows):
        for row in rows:
            diagnosis = row.get("diagnosis")
            row["typicality"] = diagnosis and ("TYP" if diagnosis.upper() == "TYP" else "ATY")
    if missing := [name for name in labels if not any(row.get(name) for row in rows)]:
        headers = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
        raise ParaboostError(
            f"{package.root}: cannot tell which column holds {listing(missing)}, among {listing(headers)}; "
            "give it that name in the table in `lab`"
        )
    # A clip that nothing places or labels is of the test set, whose labels the organisers withhold.
    if any(row["partition"] for row in rows):
        for row in rows:
            row["partition"] = row["partition"] or ("train" if any(map(row.get, labels)) else "test")
    return rows
