"""The files that a command's `-o` names. A command replaces its own earlier output, and nothing else unless forced.

Columns cannot tell our output from a user's labels, or from our output once corrected by hand. So the digest of what
was written at each path is noted in the user's cache folder. Without that note, the file counts as the user's.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import IO

import platformdirs
import xxhash

from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.core.fingerprint import digest

_BLOCK_BYTES = 2**20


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
        if not (self.force or self.path.stat().st_size == 0 or self._is_ours()):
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
        with suppress(OSError), whole(self._note) as partial:
            partial.write_bytes(self._digest())

    @contextmanager
    def text(self) -> Iterator[TextIOWrapper]:
        """The same for UTF-8 text, with line ends as they are written."""
        with self.binary() as stream:
            text = TextIOWrapper(stream, encoding="utf-8", errors="backslashreplace", newline="")
            try:
                yield text
            finally:
                text.detach()

    @property
    def _note(self) -> Path:
        return platformdirs.user_cache_path("paraboost") / "outputs" / digest(self.command, self.path.resolve())

    def _is_ours(self) -> bool:
        try:
            return self._note.read_bytes() == self._digest()
        except OSError:
            return False

    def _digest(self) -> bytes:
        hasher = xxhash.xxh3_128()
        with self.path.open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                hasher.update(block)
        return hasher.digest()
