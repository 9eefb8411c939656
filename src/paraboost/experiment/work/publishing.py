"""Putting finished results where users look, without touching any file that we did not write."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.files import read_json, write_json

WORK = ".paraboost"
_LEDGER = ".paraboost-files.json"  # outside the work folder, which users may delete to free space


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Results:
    """A results folder. Its ledger lists the checksums of what we wrote, and the run that it all came from."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        ledger = read_json(folder / _LEDGER) if (folder / _LEDGER).exists() else {"run": None, "files": {}}
        self.run: str | None = ledger["run"]
        self.files: dict[str, list[str]] = ledger["files"]

    def shows(self, run: str) -> bool:
        return self.run == run and all((self.folder / name).exists() for name in self.files)

    def _is_ours(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and not path.is_symlink() and _checksum(path) in self.files.get(name, [])

    def refuse_to_overwrite(self, names: Iterable[str]) -> None:
        foreign = [name for name in names if (self.folder / name).exists() and not self._is_ours(name)]
        if foreign:
            raise ParaboostError(
                f"{self.folder} holds files that paraboost did not write, or that were edited since: "
                f"{listing(foreign)}; move them away, or name another folder with `results` or --results"
            )

    def publish(self, run: str, sources: dict[str, Path]) -> None:
        """Make the folder show these files, by name, and no others of ours."""
        new = {name: _checksum(source) for name, source in sources.items()}
        # Both versions count as ours until the end, so that a crash in between leaves nothing that looks foreign.
        self.files |= {name: sorted({*self.files.get(name, []), checksum}) for name, checksum in new.items()}
        self.refuse_to_overwrite(new)
        write_json(self.folder / _LEDGER, {"run": None, "files": self.files})
        staged = self.folder / WORK / "staged"
        for name, source in sources.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, staged)
            staged.replace(self.folder / name)
        for name in self.files.keys() - new.keys():
            if self._is_ours(name):
                self._remove(name)
        write_json(self.folder / _LEDGER, {"run": run, "files": {name: [checksum] for name, checksum in new.items()}})

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink()
        with suppress(OSError):  # a folder that still holds something stays
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()
