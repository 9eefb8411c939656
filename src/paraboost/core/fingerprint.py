"""Digests of settings and of source code, which name everything that is cached."""

import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path

import xxhash

PACKAGE = Path(__file__).parents[1]
# A pattern is twenty times faster than `ast`, and every process pays for this. The linter keeps imports absolute.
_IMPORT = re.compile(r"^\s*(?:from (paraboost[\w.]*) import (\([^)]*\)|.*)|import (paraboost[\w.]*))", re.MULTILINE)


def _plain(value: object) -> object:
    return str(value) if isinstance(value, Path | slice) else vars(value)


def digest(*parts: object) -> str:
    """A short name for JSON-like values, paths and dataclasses, which ignores the order of keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:20]


@cache
def _source(module: str) -> str | None:
    path = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else None


@cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for parent, names, whole in _IMPORT.findall(_source(module) or ""):
        found |= {whole, parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    return frozenset(name for name in found if name.startswith("paraboost.") and _source(name) is not None)


def imported_modules(*modules: str, without: frozenset[str] = frozenset()) -> set[str]:
    """These modules and those of the package that they import, at any depth, found without importing them."""
    reached, waiting = set(modules), list(modules)
    while waiting:
        new = _imports(waiting.pop()) - reached - without
        reached |= new
        waiting += new
    return reached


@cache
def code_digest(*modules: str, without: frozenset[str] = frozenset()) -> str:
    """Changes whenever one of these modules, or one that it imports, is edited. Imports of `without` are ignored."""
    return digest({module: _source(module) for module in imported_modules(*modules, without=without)})


@cache
def folders_digest(*folders: str) -> str:
    """Changes whenever any file in these folders of the package does: a module, a template or a model's weights."""
    hasher = xxhash.xxh3_128()
    for folder in folders:
        for package in Path(folder).parents:  # importing a folder runs these too
            hasher.update((PACKAGE / package / "__init__.py").read_bytes())
        for parent, subfolders, names in os.walk(PACKAGE / folder):
            subfolders[:] = sorted(name for name in subfolders if name[0] not in "._")
            for name in sorted(name for name in names if name[0] != "."):
                path = Path(parent, name)
                hasher.update(bytes(path.relative_to(PACKAGE)) + path.read_bytes())
    return hasher.hexdigest()
