"""Finding the files that a table names, wherever the table was written."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from paraboost.audio.measurement import AUDIO_SUFFIXES

_ABSOLUTE = re.compile(r"[A-Za-z]:[\\/]|[\\/]")
_URL = re.compile(r"[a-z][a-z0-9]+://(?P<path>[^?]*).*|/[^?]*\?d=(?P<served>.*)")  # the second is Label Studio's
_UPLOAD_PREFIX = re.compile(r"(?<![^\\/])[0-9a-f]{8}-(?=[^\\/]+$)")  # Label Studio puts it before a file's name


def is_audio(name: str) -> bool:
    return name[name.rfind(".") :].lower() in AUDIO_SUFFIXES


def natural_order(text: object) -> list[str | int]:
    """A sort key that puts 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", str(text)))]


def files_under(folder: Path, suffixes: frozenset[str] = AUDIO_SUFFIXES) -> list[Path]:
    """At any depth and through links, without hidden files such as macOS's `._a.wav`."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name for name in folders if name[0] != "." and os.path.realpath(Path(parent, name)) not in visited
        )
        found += [Path(parent, name) for name in names if name[0] != "." and Path(name).suffix.lower() in suffixes]
    return sorted(found, key=natural_order)


def name_parts(name: str) -> tuple[str, ...]:
    """A path's parts, without regard to case, Unicode form, the kind of slash or an audio file's extension."""
    text = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/")
    stem, dot, suffix = text.rpartition(".")
    return tuple(
        part for part in (stem if dot + suffix in AUDIO_SUFFIXES else text).split("/") if part not in ("", ".")
    )


class NameIndex:
    """Matches names that two files spell differently, such as `wav/A.wav` in a table and `a` in a label file."""

    def __init__(self, names: list[str]) -> None:
        self._exact = set(names)
        self._whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._endings: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            parts = name_parts(name)
            self._whole[parts].append(name)
            for first in range(1, len(parts)):
                self._endings[parts[first:]].append(name)

    def matches(self, name: str) -> list[str]:
        """The closest names: equal, then with more folders in front, then with fewer."""
        if name in self._exact:
            return [name]
        parts = name_parts(name)
        shorter = (self._whole[parts[first:]] for first in range(1, len(parts)) if parts[first:] in self._whole)
        return self._whole.get(parts) or self._endings.get(parts) or next(shorter, [])


class Locator:
    """Looks for audio under one folder. Only a name that is not there as written costs a search."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.moved: list[str] = []  # what was found under more folders than its name has
        self.renamed: list[str] = []  # what was found without the prefix that the table gives it

    @cached_property
    def files(self) -> list[str]:
        """The recordings under the folder, relative to it."""
        return [path.relative_to(self.folder).as_posix() for path in files_under(self.folder)]

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.files)

    def candidates(self, name: str) -> list[Path]:
        """One path, or none, or several that the name fits equally well. An address is only ever read as a name."""
        if url := _URL.fullmatch(name):
            name = "/" + unquote(url["path"] or url["served"] or "").lstrip("/")
        found = self._as_named(name)
        if not found and (bare := _UPLOAD_PREFIX.sub("", name)) != name and _ABSOLUTE.match(name):
            found = self._as_named(bare)
            self.renamed += [path.name for path in found]
        return found

    def _as_named(self, name: str) -> list[Path]:
        for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
            path = self.folder / (os.path.expanduser(spelling) if spelling[0] == "~" else spelling)  # noqa: PTH111
            if os.path.isfile(path):  # noqa: PTH113 (unlike Path.is_file, it never raises)
                return [path]
        found = self._index.matches(name)
        if not _ABSOLUTE.match(name):  # only another machine's path may lose folders: `sad/1.wav` is not `1.wav`
            found = [match for match in found if len(name_parts(match)) >= len(name_parts(name))]
        self.moved += [match for match in found if len(found) == 1 and len(name_parts(match)) > len(name_parts(name))]
        alike = [match for match in found if Path(match).suffix.lower() == Path(name).suffix.lower()]
        return [self.folder / match for match in alike or found] or _with_any_suffix(path)


def _with_any_suffix(path: Path) -> list[Path]:
    """For names without an extension that lead out of the folder."""
    return [Path(spelt) for suffix in sorted(AUDIO_SUFFIXES) if os.path.isfile(spelt := f"{path}{suffix}")]  # noqa: PTH113


def match_names(wanted: Iterable[str], offered: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """For each wanted name that has any, the offered spellings of it, the exact one first; and the ambiguous names."""
    spellings: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in dict.fromkeys(offered):
        spellings[name_parts(name)].append(name)
    index = NameIndex([group[0] for group in spellings.values()])
    claims: dict[str, list[str]] = defaultdict(list)
    ambiguous = []
    for name in dict.fromkeys(wanted):
        found = index.matches(name)
        if len(found) > 1:
            ambiguous.append(name)
        elif found:
            claims[found[0]].append(name)
    matched = {}
    for first, claimants in claims.items():
        parts = name_parts(first)
        closest = [name for name in claimants if name_parts(name) == parts] or claimants
        if len(closest) == 1:
            matched[closest[0]] = sorted(spellings[parts], key=closest[0].__ne__)
        else:
            matched |= {name: [name] for name in closest if name in spellings[parts]}
            ambiguous += [name for name in closest if name not in spellings[parts]]
    return matched, ambiguous


def track_name(name: str, channel: str | None = None) -> str:
    """What a TextGrid is named after: a recording, or one of its channels."""
    if channel is None:
        return name
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}-{channel}{dot}{suffix}" if is_audio(name) else f"{name}-{channel}"
