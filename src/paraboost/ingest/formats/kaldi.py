"""A Kaldi data folder as a table. A command in `wav.scp` is never run."""

import re
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import channel_name
from paraboost.corpus.spelling import Cells
from paraboost.ingest.formats.text import read_text

_RECORDINGS = "wav.scp"
_NOT_LABELS = ("utt2spk", "spk2utt", "utt2dur", "utt2num_frames", "utt2uniq")
# Commands that only decode a file, or one channel of it, which they count from 1. Any other may cut or mix it.
_PLAIN_DECODINGS = tuple(
    re.compile(rf"(?:\S*/)?{command} ?\|")
    for command in (
        r"flac(?: -[cds]+)+ (?P<file>\S+)",
        r"sph2pipe(?=.* -f wav )(?: -f wav| -p| -c (?P<channel>[12]))+ (?P<file>\S+)",
        r"sox (?P<file>\S+)(?: -[tbr] \w+)+ -(?: remix (?P<channel>[1-9]\d?))?",
    )
)
Row = dict[str, str | None]


def kaldi_folders(folder: Path) -> list[Path]:
    """The folder itself if it has a `wav.scp`, or else its subfolders that do, such as `train` and `test`."""
    if (folder / _RECORDINGS).is_file():
        return [folder]
    return sorted(path.parent for path in folder.glob(f"*/{_RECORDINGS}"))


def _mapping(path: Path) -> dict[str, str]:
    entries: dict[str, str] = {}
    for number, line in enumerate(read_text(path).content.split("\n") if path.is_file() else [], 1):
        key, value = [*line.split(maxsplit=1), "", ""][:2]
        if key and entries.setdefault(key, value.strip()) != value.strip():
            raise ParaboostError(f"{path}, line {number}: {key!r} is listed twice, and differently; keep one line")
    return entries


def _recordings(folder: Path) -> dict[str, Row]:
    """Each one's file, and its channel if the command picks one."""
    files: dict[str, Row] = {}
    commands = []
    for recording, entry in _mapping(folder / _RECORDINGS).items():
        matches = (pattern.fullmatch(" ".join(entry.split())) for pattern in _PLAIN_DECODINGS)
        if decoding := next(filter(None, matches), None):
            files[recording] = {"file": decoding["file"]}
            if channel := decoding.groupdict().get("channel"):
                files[recording]["channel"] = channel_name(int(channel) - 1)
        elif entry.endswith("|"):
            commands.append(recording)
        else:
            files[recording] = {"file": entry}
    if commands:
        raise ParaboostError(
            f"{folder / _RECORDINGS}: a command stands in place of a file for {listing(commands)}, and paraboost "
            "never runs one; save their audio as files, and list those"
        )
    return files


def _placed(folder: Path) -> dict[str, Row]:
    """Each utterance's file, and its times if the folder has `segments`."""
    files = _recordings(folder)
    if not (folder / "segments").is_file():
        return files
    rows: dict[str, Row] = {}
    for utterance, entry in _mapping(folder / "segments").items():
        fields = entry.split()
        if len(fields) < 3 or fields[0] not in files or not re.fullmatch(r"\d{0,2}", " ".join(fields[3:])):
            raise ParaboostError(
                f"{folder / 'segments'}: cannot read {f'{utterance} {entry}'[:80]!r}; "
                f"write an utterance, a recording of {_RECORDINGS}, its start, its end and perhaps a channel from 0"
            )
        to_the_end = re.fullmatch(r"-1(\.0*)?", fields[2])
        rows[utterance] = {**files[fields[0]], "start": fields[1], "end": None if to_the_end else fields[2]}
        if fields[3:]:
            rows[utterance].setdefault("channel", channel_name(int(fields[3])))
    return rows


def _rows(folder: Path) -> list[Row]:
    speakers = _mapping(folder / "utt2spk")
    if all(utterance == speaker for utterance, speaker in speakers.items()):
        speakers = {}  # Kaldi's way of saying that they are unknown
    labels = [path for path in sorted(folder.iterdir()) if path.name not in _NOT_LABELS and not path.suffix]
    by_utterance = {path.name.removeprefix("utt2"): _mapping(path) for path in labels if _is_by_utterance(path.name)}
    by_speaker = {path.name.removeprefix("spk2"): _mapping(path) for path in labels if path.name.startswith("spk2")}
    owners = _mapping(folder / "utt2spk")
    return [
        {"utterance": utterance, **place, "speaker": speakers.get(utterance)}
        | {name: values.get(owners.get(utterance, "")) for name, values in by_speaker.items()}
        | {name: values.get(utterance) for name, values in by_utterance.items()}
        | place
        for utterance, place in _placed(folder).items()
    ]


def _is_by_utterance(name: str) -> bool:
    return name.startswith("utt2") or name == "text"


def kaldi_columns(folder: Path) -> dict[str, Cells]:
    """`utt2X` and `spk2X` become the column `X`. The names of subfolders become `partition`."""
    rows = [
        row if part == folder else row | {"partition": part.name}
        for part in kaldi_folders(folder)
        for row in _rows(part)
    ]
    headers = dict.fromkeys(["file", *(header for row in rows for header, cell in row.items() if cell)])
    return {header: [row.get(header) or None for row in rows] for header in headers}


def recipe_folder(folder: Path, file: str) -> Path:
    """What the paths in `wav.scp` are relative to: Kaldi runs in the recipe's folder, which is above the data."""
    return next((above for above in [folder, *folder.absolute().parents[:3]] if (above / file).is_file()), folder)
