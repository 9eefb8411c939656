"""One file of a store: many clips' rows as raw float32, then the column names, then an index and its length.

A file for each clip takes four times as long to read, and a run would leave a cluster's disk 50,000 small files.
"""

import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xxhash

from paraboost.core.files import whole

SUFFIX = ".pack"
_TAIL_BYTES = 16  # the index's length and its checksum


class DamagedError(Exception):
    """The file no longer holds what was written."""


def write_pack(folder: Path, names: list[str], matrices: dict[str, np.ndarray]) -> None:
    """Add a pack to the folder. Its name is new, so jobs can fill one store side by side."""
    with whole(folder / f"{uuid.uuid4().hex}{SUFFIX}") as partial, partial.open("wb") as stream:

        def put(content: bytes) -> tuple[int, int, int]:
            return stream.tell(), stream.write(content), xxhash.xxh3_64_intdigest(content)

        clips = {key: put(np.asarray(rows, "<f4").tobytes()) for key, rows in matrices.items()}
        index = {"clips": clips, "names": put(json.dumps(names).encode()), "width": len(names)}
        _, size, checksum = put(json.dumps(index).encode())
        stream.write(np.array([size, checksum], "<u8").tobytes())


@dataclass(frozen=True)
class Pack:
    """A place is an offset, a size and a checksum. Every read raises DamagedError rather than return wrong numbers."""

    path: str
    clip_places: dict[str, list[int]]
    names_place: list[int]
    width: int

    @classmethod
    def open(cls, path: Path) -> "Pack":
        with path.open("rb") as stream:
            end = stream.seek(0, os.SEEK_END) - _TAIL_BYTES
            if end < 0:
                raise DamagedError(path)
            stream.seek(end)
            size, checksum = np.frombuffer(stream.read(), "<u8").tolist()
        if size > end:
            raise DamagedError(path)
        index = json.loads(_read(str(path), end - size, size, checksum).tobytes())
        return cls(str(path), index["clips"], index["names"], index["width"])

    def rows(self, key: str) -> np.ndarray:
        return _read(self.path, *self.clip_places[key]).view("<f4").reshape(-1, self.width)

    def names(self) -> list[str]:
        return json.loads(_read(self.path, *self.names_place).tobytes())


def _read(path: str, offset: int, size: int, checksum: int) -> np.ndarray:
    content = np.empty(size, np.uint8)
    with open(path, "rb") as stream:  # noqa: PTH123 (a Path for each of thousands of clips would double the time)
        stream.seek(offset)
        filled = stream.readinto(content.data)
    if filled != size or xxhash.xxh3_64_intdigest(content.data) != checksum:
        raise DamagedError(path)
    return content
