"""Finding a ComParE sub-challenge's files among those that the user has."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.ingest.locating import is_audio

SIGNALS = "compare2013_signals"
# What the name of a sub-challenge's file or folder holds: its title, or its corpus's.
SUB_CHALLENGES = {
    SIGNALS: r"2013.*(social|signal|svc|voc)",
    "compare2013_emotion": r"2013.*(emotion|gemep)",
    "compare2013_autism": r"2013.*(autism|cpsd)",
    "compare2013_conflict": r"2013.*(conflict|sc2)",
    "compare2018": r"compare.?2018(?!.*(self|crying|heart))",  # Atypical Affect, under any name but the other three's
}
_TABLES, _ARFF, _MLF = (".tsv", ".csv"), (".arff",), (".mlf",)
_PARTS = {"lab": _TABLES + _MLF, "labels": _TABLES + _MLF, "arff": _ARFF, "features": _ARFF}
_AUDIO_FOLDERS = ("wav", "audio")

Listing = dict[Path, list[str]]


@dataclass(frozen=True)
class Package:
    root: Path
    tables: list[Path]
    arffs: list[Path]
    mlfs: list[Path]
    audio: Path | None
    audio_names: list[tuple[str, list[str]]]  # for each folder in `audio`, its name and its files'


def _owner(title: str) -> str | None:
    return next((name for name, mark in SUB_CHALLENGES.items() if re.search(mark, title, re.IGNORECASE)), None)


def _root(folder: Path) -> Path:
    return folder.parent if folder.name.lower() in _PARTS else folder


def _files_of(sub_challenge: str, files: Listing) -> list[Path]:
    """A file's own name says whose it is. Within `lab` and `arff`, so may an MLF nearby or the package's name."""
    found = [
        folder / name
        for folder, names in files.items()
        if folder.name.lower() not in _AUDIO_FOLDERS
        for endings in [_PARTS.get(folder.name.lower(), _TABLES + _ARFF + _MLF)]
        for name in names
        if name.lower().endswith(endings)
    ]
    with_mlf = {_root(path.parent) for path in found if path.suffix.lower() in _MLF}

    def owner(path: Path) -> str | None:
        root = _root(path.parent)
        if root == path.parent and path.suffix.lower() not in _MLF:
            return _owner(path.name) if path.name.lower().startswith("compare") else None
        if root in with_mlf:
            return _owner(path.name) or SIGNALS
        return _owner(path.name if path.name.lower().startswith("compare") else root.name)

    return [path for path in found if owner(path) == sub_challenge]


def _compare_arffs(sub_challenge: str, arffs: list[Path]) -> list[Path]:
    """From 2018 on, packages hold several feature sets, and a file's name says which."""
    marked = [path for path in arffs if ".compare." in path.name.lower()]
    return marked if marked or sub_challenge == "compare2018" else arffs


def _audio(roots: list[Path], files: Listing) -> tuple[Path | None, list[tuple[str, list[str]]]]:
    named = [folder for folder in files if folder.parent in roots and folder.name.lower() in _AUDIO_FOLDERS]
    for top in named + roots:
        folders = [folder for folder in files if folder == top or (top in named and top in folder.parents)]
        if any(is_audio(name) for folder in folders for name in files[folder]):
            return top, [(folder.name, files[folder]) for folder in folders]
    return None, []


def find_package(sub_challenge: str, files: Listing) -> Package | None:
    found = _files_of(sub_challenge, files)
    if not found:
        return None
    copies = Counter(path.name for path in found)
    if repeated := [path for path in found if copies[path.name] > 1]:
        raise ParaboostError(f"--data: {sub_challenge} is there twice ({listing(repeated)}); name the folder of one")
    roots = sorted({_root(path.parent) for path in found})
    tables, arffs, mlfs = ([path for path in found if path.suffix.lower() in kind] for kind in (_TABLES, _ARFF, _MLF))
    return Package(roots[0], tables, _compare_arffs(sub_challenge, arffs), mlfs, *_audio(roots, files))
