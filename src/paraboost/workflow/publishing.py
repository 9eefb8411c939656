"""Putting finished results where users look, without touching any file that we did not write."""

import fcntl
import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.outputs import Ledger, checksum
from paraboost.evaluation.files import FOR_THE_PAGE, VERDICT

WORK = ".paraboost"
PAGE = ""  # the section of the files that belong to no one task
_MODEL = "model.paraboost"
MAIN_FILES = ("report.html", "scores.csv", "run.json")
TASK_FILES = ("predictions.csv", "selection.csv", "splits.csv", VERDICT, _MODEL)
_LEDGER = ".paraboost-files.json"  # outside the work folder, which users may delete to free space


def _section(name: str) -> str:
    folder, slash, _ = name.partition("/")
    return folder if slash and not folder.startswith("_") else PAGE


def public_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    """The files in a folder, by the names that they are published under."""
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("[!.]*")) if path.is_file()]
    return {prefix + path.as_posix(): folder / path for path in paths}


def task_files(name: str, *folders: Path) -> dict[str, Path]:
    """The same for the folders of a task's rules, without what is only for making the page."""
    files = {published: path for folder in folders for published, path in public_files(folder, f"{name}/").items()}
    return {published: path for published, path in files.items() if published.partition("/")[2] not in FOR_THE_PAGE}


class Results:
    """A results folder. Its ledger has its config, the checksums of what we wrote, and each section's settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read_ledger()

    def _read_ledger(self) -> None:
        self._ledger = Ledger(self.folder, self.folder / WORK / _LEDGER, self.folder / _LEDGER)  # the first is a spare
        self.files = self._ledger.files
        self.owner = str(self._ledger.facts.get("owner", ""))  # as `ownership.config_name` gives it
        shown = self._ledger.facts.get("shown")
        self.shown: dict[str, str] = shown if isinstance(shown, dict) else {}

    def _write_ledger(self) -> None:
        self._ledger.facts = {"owner": self.owner, "shown": self.shown}
        self._ledger.save()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with (self.folder / WORK / "publishing.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._read_ledger()
            yield

    def assign_to(self, owner: str) -> None:
        with self._locked():
            if self.owner != owner:
                self.owner = owner
                self._write_ledger()

    def is_vacant(self) -> bool:
        """Whether no run has begun here, or all that was published has been taken away."""
        if not self.files:
            return not self.owner
        return not any((self.folder / name).exists() for name in self.files)

    def tasks(self) -> list[str]:
        """Those that have results here."""
        return [section for section in self.shown if section != PAGE and (self.folder / section).is_dir()]

    def names_needed_by(self, tasks: Collection[str]) -> list[str]:
        """The files that publishing these tasks may replace, as far as that is known beforehand."""
        sections = {PAGE, *tasks}
        names = [*MAIN_FILES, *(f"{task}/{name}" for task in tasks for name in TASK_FILES)]
        names += [name for name in self.files if _section(name) in sections]
        for task in sorted(set(tasks) - set(map(_section, self.files))):  # any name in its folder may be wanted
            folder = self.folder / task
            names += [task] if folder.is_file() else public_files(folder, f"{task}/")
        return list(dict.fromkeys(names))

    def shows(self, section: str, digest: str) -> bool:
        """Whether its files are all here, and were made with these settings. `refuse_to_overwrite` finds edits."""
        names = (name for name in self.files if _section(name) == section)
        return self.shown.get(section) == digest and all(map(self._is_present, names))

    def _is_present(self, name: str) -> bool:
        """A model of ours that was cut short counts as gone: unlike a changed text, it cannot be anybody's work."""
        path = self.folder / name
        if name in self.files and path.name == _MODEL and path.is_file() and not path.is_symlink():
            return zipfile.is_zipfile(path)
        return path.exists()

    def refuse_to_overwrite(self, names: Iterable[str]) -> None:
        foreign = [name for name in names if self._is_present(name) and not self._ledger.is_ours(name)]
        if foreign:
            raise ParaboostError(
                f"{self.folder} holds files that paraboost did not write, or that were damaged or edited since: "
                f"{listing(foreign)}; move them away or delete them, and the next run writes its own, "
                "or name another folder with `results` or --results"
            )

    def publish(
        self, section: str, digest: str, sources: dict[str, Path], tasks: Collection[str] | None = None
    ) -> list[str]:
        """Make a section show these files, and no others of ours.

        With `tasks`, all other tasks' files leave too. Returns those tasks.
        """
        with self._locked():
            new = {name: checksum(source) for name, source in sources.items()}
            # Both versions count as ours until the end, so that a crash in between leaves nothing that looks foreign.
            self.files |= {name: sorted({*self.files.get(name, []), added}) for name, added in new.items()}
            self.refuse_to_overwrite(new)
            gone = set() if tasks is None else {*self.shown, *map(_section, self.files)} - set(tasks)
            dropped = [task for task in self.tasks() if task in gone]
            replaced = gone | {section}
            self.shown = {other: shown for other, shown in self.shown.items() if other not in replaced}
            self._write_ledger()
            for name, source in sources.items():
                self._place(name, source)
            for name in [name for name in self.files if name not in new and _section(name) in replaced]:
                self._remove(name)
            self.files |= {name: [added] for name, added in new.items()}
            self.shown[section] = digest
            self._write_ledger()
        return dropped

    def _place(self, name: str, source: Path) -> None:
        staged = self.folder / WORK / "staged"
        shutil.copyfile(source, staged)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        staged.replace(self.folder / name)

    def _remove(self, name: str) -> None:
        if self._ledger.is_ours(name):
            (self.folder / name).unlink()
            with suppress(OSError):  # a folder that still holds something stays
                for parent in Path(name).parents[:-1]:
                    (self.folder / parent).rmdir()
        if not (self.folder / name).exists():  # an edited file stays listed, so that it is noticed if its task returns
            del self.files[name]
