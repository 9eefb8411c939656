"""Writing files whole or not at all."""

import json
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL_PREFIX = ".partial-"
NAME_BYTES = 200  # file systems allow 255, and we add prefixes and endings
_FOLDER_NAME_BYTES = 100


def remove(path: Path) -> None:
    """Delete a file or folder of ours, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Give a temporary name with the same ending, and rename it to `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with whole(path) as partial:
        partial.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def folder_name(text: str) -> str:
    """The text as a folder's name. One that needs more than its slashes and colons replaced gains a checksum."""
    plain = re.sub(r"[/:]", "_", text)
    safe = _cut(re.sub(r"[^\w.+-]", "_", plain), _FOLDER_NAME_BYTES).lstrip(".-")
    return safe if safe == plain else _with_checksum(safe, text)


def shortened(name: str) -> str:
    """A name that is too long is cut, and gains a checksum."""
    cut = _cut(name, NAME_BYTES)
    return name if cut == name else _with_checksum(cut, name)


def _cut(text: str, most_bytes: int) -> str:
    """File systems count bytes, and a Chinese character takes three."""
    return text.encode()[:most_bytes].decode(errors="ignore")


def _with_checksum(name: str, text: str) -> str:
    return f"{name}_{zlib.crc32(ascii(text).encode()):08x}"
