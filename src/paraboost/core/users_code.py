"""Finding, digesting and importing the function or class that a user names as `module:attribute`."""

import ast
import hashlib
import importlib
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest

_WORD = r"[^\W\d]\w*"
_NAME = re.compile(rf"(?:(?P<folder>/.*)/)?(?P<module>{_WORD}(?:\.{_WORD})*):(?P<attribute>{_WORD})")
_imported: dict[str, str] = {}  # each module's digest when we last imported it


def names_users_code(name: str) -> bool:
    """Whether this has the form `module:attribute`, with or without the folder that `UsersCode.beside` adds."""
    return _NAME.fullmatch(name) is not None


@dataclass(frozen=True)
class UsersCode:
    """Only `load` runs any of it. `key`, in its methods, is the config's key that an error should name."""

    module: str
    attribute: str
    folder: str | None = None  # where the module lies, unless it is installed

    @classmethod
    def named(cls, name: str) -> "UsersCode":
        found = _NAME.fullmatch(name)
        assert found, name
        return cls(**found.groupdict())

    def __str__(self) -> str:
        return f"{self.folder}/{self.short_name}" if self.folder else self.short_name

    @property
    def short_name(self) -> str:
        return f"{self.module}:{self.attribute}"

    @property
    def _top(self) -> str:
        return self.module.partition(".")[0]

    def beside(self, folder: Path) -> "UsersCode":
        """With this folder, if the module lies in it."""
        path = folder.joinpath(*self.module.split("."))
        is_there = path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()
        return replace(self, folder=str(folder.absolute())) if is_there and not self.folder else self

    def digest(self, key: str) -> str:
        """Changes when the module is edited, or one that it imports from its own package or folder."""
        return digest(self.attribute, self._digests(key))

    def load(self, key: str) -> Any:
        """Import it, and do so again if it has been edited since, as happens in a notebook."""
        if self.folder:  # it stays on the path, since the user's functions may import late
            sys.path[:] = [self.folder, *(place for place in sys.path if place != self.folder)]
        importlib.invalidate_caches()
        current = self._digests(key)
        if any(_imported.get(name, content) != content for name, content in current.items()):
            for name in current:
                # Python would trust its compiled copy of a file that kept its size and changed within a second.
                if compiled := getattr(sys.modules.pop(name, None), "__cached__", None):
                    with suppress(OSError):
                        Path(compiled).unlink()
        _imported.update(current)
        try:
            found = getattr(importlib.import_module(self.module), self.attribute, None)
        except (Exception, SystemExit) as error:
            raise ParaboostError(f"{key}: importing {self.module} failed with {self.failure(error)}; mend it") from None
        if not callable(found):
            raise ParaboostError(f"{key}: {self.module} has no function or class {self.attribute!r}; check the name")
        return found

    def failure(self, error: BaseException) -> str:
        """An error of the user's code in one line, with the last place in that code that it passed."""
        frames = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").partition(".")[0] == self._top
        ]
        place = f" ({Path(frames[-1][0]).name}, line {frames[-1][1]})" if frames else ""
        return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"

    def _digests(self, key: str) -> dict[str, str]:
        """The digest of each module that counts, by its name."""
        if self._spec(self.module) is None:
            raise ParaboostError(
                f"{key}: there is no module {self.module!r} for {self.short_name}; "
                "put its file beside the config or in the working folder, or install it"
            )
        if installed := self._installed_files():  # following a library's imports would take a second
            return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in installed.items()}
        digests = {}
        seen, waiting = set(), [self.module]
        while waiting:
            name = waiting.pop()
            if name in seen or not name:
                continue
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            if (spec := self._spec(name)) and spec.origin and spec.has_location:
                source = Path(spec.origin).read_bytes()
                digests[name] = hashlib.sha256(source).hexdigest()
                waiting += _imports(source, spec)
        return digests

    def _installed_files(self) -> dict[str, Path]:
        """Every module of the package by its name, if it is a library in site-packages."""
        spec = self._spec(self._top)
        if self.folder or not (spec and spec.origin and spec.submodule_search_locations):
            return {}
        package = Path(spec.origin).parent
        if package.parent.name not in ("site-packages", "dist-packages"):
            return {}
        return {
            ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
            for path in package.rglob("*.py")
        }

    def _spec(self, name: str) -> ModuleSpec | None:
        """Where a module of the user's lies, found without importing its package."""
        parent, _, last = name.rpartition(".")
        if parent:
            package = self._spec(parent)
            places = list(package.submodule_search_locations or []) if package else []
            # By its last name alone, since a folder without `__init__.py` would look its parent up among the imported.
            found = PathFinder.find_spec(last, places)
            if found and found.has_location:
                found.name = name
            return found
        if self.folder:
            return PathFinder.find_spec(name, [self.folder])
        try:
            return find_spec(name) if name == self._top else None
        except ValueError:  # `__main__` of a notebook, which has no file
            return None


def _imports(source: bytes, spec: ModuleSpec) -> Iterator[str]:
    """Every name that the source's import statements could mean as a module."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # compiled code, or a mistake that importing it will name
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = (spec.parent or "").rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [package, node.module]))
            yield from (f"{module}.{alias.name}" for alias in node.names)
