"""`paraboost segment`: where the speech is in recordings, as a table or as TextGrids."""

import argparse
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from paraboost.audio.speech import PAUSES, parse_segment
from paraboost.commands.inputs import Reading, input_paths, tell_user
from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import print_csv
from paraboost.core.types import Event
from paraboost.corpus.clips import Clip, has_channels
from paraboost.corpus.findings import Messages
from paraboost.ingest.cutting import cut_pieces
from paraboost.ingest.events.writing import safe_stems, settle, textgrid_text
from paraboost.ingest.locating import track_name
from paraboost.ingest.reading import read_clips
from paraboost.kernels.threads import available_cores

_COMMAND = "segment"
_TIER = "speech"
_TEXTGRID = ".TextGrid"


def segment_to_files(
    items: Sequence[str],
    how: str | float = PAUSES,
    out: Path | None = None,
    *,
    textgrids: Path | None = None,
    reading: Reading | None = None,
    force: bool = False,
) -> Messages:
    """Cut every usable recording, and write its pieces.

    Parameters
    ----------
    items : files, folders, tables with a `file` column, or a config
    how : `pauses`, or the seconds of a window
    out : a `.csv` of `file, start, end` and any `channel`, or a `.TextGrid` for one recording; by default it is printed
    textgrids : a folder that gets a TextGrid for each recording
    force : replace files that are not this command's own earlier output
    """
    how = parse_segment(how)
    listed, keys = (reading or Reading()).resolved(items)
    clips = read_clips(listed, keys).clips
    tracks = [track_name(clip.name, clip.channel_name) for clip in clips]
    table, grids = table_and_textgrids(tracks, out, textgrids, _COMMAND, force)
    inputs = [*input_paths([*items, *listed], keys), *(clip.audio.path for clip in clips)]
    for output in filter(None, [table, *grids.values()]):
        output.check(inputs)

    pieces, errors = cut_pieces(clips, how, None, available_cores())
    messages = Messages(problems=list(map(str, errors.values())))
    if not pieces:
        raise_all(messages.problems)
    _write_textgrids(pieces, grids)
    header = ["file", "start", "end", "channel"] if has_channels(clips) else ["file", "start", "end"]
    rows = [row[: len(header)] for row in _rows(pieces, table.path.parent if table else Path())]
    if table:
        with table.text() as stream:
            print_csv(stream, header, rows)
    elif not grids:
        print_csv(sys.stdout, header, rows)

    remarks = (f"{piece.audio.path}: {remark}" for piece in pieces for remark in piece.warnings)
    empty = {piece.row for piece in pieces if piece.speechless}
    messages.notes += dict.fromkeys(remarks)
    messages.notes += dict.fromkeys(f"{clip.source}: no speech was found" for clip in clips if clip.row in empty)
    return messages


def main(arguments: argparse.Namespace) -> int:
    messages = segment_to_files(
        arguments.audio,
        arguments.segment,
        arguments.output,
        textgrids=arguments.textgrids,
        reading=Reading.of(arguments),
        force=arguments.force,
    )
    return tell_user(messages)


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


def _rows(pieces: list[Clip], folder: Path) -> list[tuple[str, float | None, float | None, str | None]]:
    """Files are named as seen from the table's folder, so that other commands can read the table."""

    @cache
    def seen_from_there(name: str, path: Path) -> str:
        path = path.resolve()
        return name if (folder / name).resolve() == path else os.path.relpath(path, folder.resolve())

    return [
        (seen_from_there(piece.name, piece.audio.path), piece.start, piece.end, piece.channel_name)
        for piece in pieces
        if not piece.speechless
    ]


def _write_textgrids(pieces: list[Clip], grids: dict[str, OutputFile]) -> None:
    by_track: dict[str, list[Clip]] = defaultdict(list)
    for piece in pieces:
        if (track := track_name(piece.name, piece.channel_name)) in grids and piece.cut_until:
            by_track[track].append(piece)
    for track, its_pieces in by_track.items():
        speech = [Event(piece.start or 0, piece.end or 0, _TIER) for piece in its_pieces if not piece.speechless]
        with grids[track].text() as stream:
            stream.write(textgrid_text(settle(speech), max(piece.cut_until or 0 for piece in its_pieces), _TIER))
