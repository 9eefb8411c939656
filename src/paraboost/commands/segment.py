"""`paraboost segment`: where the speech is in recordings, as a table or as TextGrids."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paraboost.audio.speech import PAUSES, Cut, cut_recording, parse_segment
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import print_csv
from paraboost.core.types import Event
from paraboost.corpus.clips import NamedSource
from paraboost.ingest.events.writing import safe_stems, settle, textgrid_text
from paraboost.ingest.sources import find_sources, has_channels, track_name
from paraboost.kernels.threads import available_cores, thread_map

_COMMAND = "segment"
_TIER = "speech"
_TEXTGRID = ".TextGrid"


class Messages(NamedTuple):
    problems: list[str]  # one for each recording that could not be read
    notes: list[str]


def segment_to_files(
    items: Sequence[str],
    how: str | float = PAUSES,
    out: Path | None = None,
    *,
    textgrids: Path | None = None,
    columns: Mapping[str, str | None] | None = None,
    force: bool = False,
) -> Messages:
    """Cut every usable recording, and write its pieces.

    Parameters
    ----------
    items : files, folders, or tables with a `file` column
    how : `pauses`, or the seconds of a window
    out : a `.csv` of `file, start, end` and any `channel`, or a `.TextGrid` for one recording; by default it is printed
    textgrids : a folder that gets a TextGrid for each recording
    columns : which header of a table means what
    force : replace files that are not this command's own earlier output
    """
    how, sources = parse_segment(how), find_sources(items, columns)
    table, grids = table_and_textgrids(list(map(_track, sources)), out, textgrids, _COMMAND, force)
    inputs = [*map(Path, items), *(item.source.path for item in sources)]
    for output in filter(None, [table, *grids.values()]):
        output.check(inputs)

    def attempt(item: NamedSource) -> Cut | str:
        try:
            return cut_recording(item.source, how)
        except ParaboostError as error:
            return str(error)

    results = thread_map(attempt, sources, available_cores())
    cuts = [(item, cut) for item, cut in zip(sources, results, strict=True) if isinstance(cut, Cut)]
    problems = [result for result in results if isinstance(result, str)]
    if not cuts:
        raise_all(problems)
    _write_textgrids(cuts, grids)
    header = ["file", "start", "end", "channel"] if has_channels(sources) else ["file", "start", "end"]
    rows = [row[: len(header)] for row in _rows(cuts, table.path.parent if table else Path())]
    if table:
        with table.text() as stream:
            print_csv(stream, header, rows)
    elif not grids:
        print_csv(sys.stdout, header, rows)
    notes = [f"{item.source.path}: {remark}" for item, cut in cuts for remark in cut.remarks]
    notes += [f"{item.source}: no speech was found" for item, cut in cuts if not cut.pieces]
    return Messages(problems, list(dict.fromkeys(notes)))


def table_and_textgrids(
    names: list[str], out: Path | None, textgrids: Path | None, command: str, force: bool
) -> tuple[OutputFile | None, dict[str, OutputFile]]:
    """The table, and a TextGrid for each recording's name."""
    stems = safe_stems(dict.fromkeys(names))
    paths = {name: textgrids / f"{stem}{_TEXTGRID}" for name, stem in stems.items()} if textgrids else {}
    if out and out.suffix.lower() == _TEXTGRID.lower():
        if len(stems) > 1 or textgrids:
            raise ParaboostError(
                f"{out}: a TextGrid describes one recording; for a file each, give only --textgrids DIR"
            )
        paths, out = dict.fromkeys(stems, out), None
    elif out and out.suffix.lower() != ".csv":
        raise ParaboostError(f"{out}: cannot tell the format; end the name with .csv or {_TEXTGRID}")
    table = OutputFile(out, command, force) if out else None
    return table, {name: OutputFile(path, command, force) for name, path in paths.items()}


def _track(item: NamedSource) -> str:
    return track_name(item.name, item.source.channel_name)


def _rows(cuts: list[tuple[NamedSource, Cut]], folder: Path) -> list[tuple[str, float, float, str | None]]:
    """Files are named as seen from the table's folder, so that other commands can read the table."""
    rows = []
    for item, cut in cuts:
        path = item.source.path.resolve()
        name = item.name if (folder / item.name).resolve() == path else os.path.relpath(path, folder.resolve())
        rows += [(name, start, end, item.source.channel_name) for start, end in cut.pieces]
    return rows


def _write_textgrids(cuts: list[tuple[NamedSource, Cut]], grids: dict[str, OutputFile]) -> None:
    by_name: dict[str, list[Cut]] = {}
    for item, cut in cuts:
        if _track(item) in grids and cut.end:
            by_name.setdefault(_track(item), []).append(cut)
    for name, own in by_name.items():
        intervals = settle(Event(start, end, _TIER) for cut in own for start, end in cut.pieces)
        with grids[name].text() as stream:
            stream.write(textgrid_text(intervals, max(cut.end for cut in own), _TIER))
