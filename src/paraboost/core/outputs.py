"""Files that we write where users keep theirs. We replace our own earlier output, and nothing else unless forced.

Columns cannot tell our output from a user's labels, or from our output once corrected by hand. So a ledger notes the
checksum of what was written: in a results folder, or for a command's `-o` in the user's cache folder.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

import platformdirs

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json, whole, write_json
from paraboost.core.fingerprint import digest

_BLOCK_BYTES = 2**20


class Ledger:
    """The checksums of the files that we wrote in a folder, by their names there."""

    def __init__(self, folder: Path, *copies: Path) -> None:
        """`copies` are the JSON files that hold it. The last that can be read counts."""
        self.folder = folder
        self._copies = copies
        self.files: dict[str, list[str]] = {}
        self.facts: dict[str, Any] = {}  # whatever else its keeper notes
        for path in copies:
            # Without a ledger no file counts as ours, so none is lost.
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                content = read_json(path)
                self.files = dict(content.pop("files"))
                self.facts = content

    def is_ours(self, name: str) -> bool:
        path = self.folder / name
        return name in self.files and path.is_file() and not path.is_symlink() and checksum(path) in self.files[name]

    def save(self) -> None:
        for path in self._copies:
            write_json(path, self.facts | {"files": self.files})


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@dataclass(frozen=True)
class OutputFile:
    path: Path
    command: str
    force: bool = False

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """Raise ParaboostError if writing here would lose something. Not even `force` replaces one of `inputs`."""
        if self.path.is_dir():
            raise ParaboostError(f"{self.path}: this is a folder; name a file to write")
        if not self.path.exists():
            return
        if any(path.exists() and self.path.samefile(path) for path in inputs):
            raise ParaboostError(f"{self.path}: this is one of the inputs; write to another file")
        if not (self.force or self.path.stat().st_size == 0 or self._ledger().is_ours(self.path.resolve().name)):
            raise ParaboostError(
                f"{self.path}: this file exists, and is not the unedited output of an earlier `paraboost "
                f"{self.command}`; write to another file, or replace it with --force"
            )

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """A stream whose content becomes the file once the block has succeeded."""
        self.check()
        target = self.path.resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            # A file without a name leaves nothing behind, even if this process is killed.
            with tempfile.TemporaryFile(dir=target.parent) as unnamed:
                yield unnamed
                self.check()  # hours may have passed
                unnamed.seek(0)
                with whole(target) as partial, partial.open("wb") as named:
                    shutil.copyfileobj(unnamed, named, _BLOCK_BYTES)
        except OSError as error:
            reason = error.strerror or error
            raise ParaboostError(f"{self.path}: cannot be written ({reason}); choose another place") from None
        with suppress(OSError):
            ledger = self._ledger()
            ledger.files[target.name] = [checksum(target)]
            ledger.save()

    @contextmanager
    def text(self) -> Iterator[TextIOWrapper]:
        """The same for UTF-8 text, with line ends as they are written."""
        with self.binary() as stream:
            text = TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace", newline="")
            try:
                yield text
            finally:
                text.detach()

    def _ledger(self) -> Ledger:
        """One for each file, so that commands that run side by side lose none of each other's entries."""
        target = self.path.resolve()
        return Ledger(
            target.parent, platformdirs.user_cache_path("paraboost") / "outputs" / digest(self.command, target)
        )
