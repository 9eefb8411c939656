"""A ComParE sub-challenge's package as a corpus."""

from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json, write_json
from paraboost.core.fingerprint import code_digest, digest
from paraboost.core.spreadsheet import write_csv
from paraboost.ingest.builtin.browsing import listed
from paraboost.ingest.builtin.packages import SIGNALS, Package, find_package
from paraboost.ingest.file_cache import file_dates, refresh
from paraboost.ingest.table.partitions import partition_in_name

TABLE, EVENTS, SETTINGS = "clips.csv", "events.mlf", "settings.json"


def _write_table(sub_challenge: str, package: Package, folder: Path) -> dict[str, str]:
    from paraboost.ingest.builtin.package_table import clip_rows  # numpy and pyarrow

    rows = clip_rows(sub_challenge, package)
    headers = list(dict.fromkeys(name for row in rows for name in row))
    write_csv(folder / TABLE, headers, ([row.get(name) for name in headers] for row in rows))
    return {} if all(row.get("speaker") for row in rows) else {"speakers": "unknown"}


def _write(sub_challenge: str, package: Package, folder: Path) -> None:
    # Frame ARFFs name, place and label their clips themselves, and are too large to read an extra time.
    self_described = sub_challenge == SIGNALS and package.arffs
    settings = {"speakers": "unknown"} if self_described else _write_table(sub_challenge, package, folder)
    write_json(folder / SETTINGS, settings)
    # Test labels that were released later are only in an MLF.
    complete = {partition_in_name(path.name) for path in package.mlfs} >= {"train", "dev", "test"}
    if package.mlfs and (complete or not package.arffs):
        (folder / EVENTS).write_bytes(b"\n".join(path.read_bytes() for path in package.mlfs))


def challenge_corpus(sub_challenge: str, data: Path | None, folder: Path) -> dict[str, Any] | None:
    """The corpus's keys for the config, or None if `data` does not hold this sub-challenge."""
    if data is None:
        raise ParaboostError(
            f"builtin: {sub_challenge} is licensed to the challenge's participants, so it cannot be downloaded; "
            "name the folder of your copy with --data"
        )
    package = find_package(sub_challenge, listed(data, folder))
    if package is None:
        return None
    if not (package.arffs or package.audio):
        raise ParaboostError(
            f"{package.root}: {sub_challenge} has no audio or features; put `wav` or `arff` beside `lab`"
        )
    states = file_dates(package.tables + package.arffs + package.mlfs)
    refresh(
        folder,
        digest(states, package.audio_names, code_digest(__name__)),
        lambda to: _write(sub_challenge, package, to),
    )
    written = {key: folder / name for key, name in (("table", TABLE), ("events", EVENTS)) if (folder / name).is_file()}
    given = {key: value for key, value in (("audio", package.audio), ("feature_files", package.arffs)) if value}
    # The split is the organisers', so a speaker in two partitions is reported and not refused.
    return written | given | read_json(folder / SETTINGS) | {"allow_shared_speakers": True}
