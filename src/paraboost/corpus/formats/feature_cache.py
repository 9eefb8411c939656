"""A file of features, parsed once into raw float32 and then mapped into memory."""

import tempfile
from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from paraboost.core.files import read_json, whole, write_json
from paraboost.core.fingerprint import code_digest, digest
from paraboost.corpus.measuring import file_state

if TYPE_CHECKING:
    import numpy as np


class Block(NamedTuple):
    """One row of clip features, or an unbroken run of frames."""

    name: str
    start: float | None  # as the file's `start` and `end` columns give them
    end: float | None
    first: int
    size: int
    digest: str


class Hints(NamedTuple):
    """What the corpus knows of a file's columns."""

    labels: tuple[str, ...]  # these are not features, even if they are numbers
    name: str | None  # the column that names the clips, if the file has it


@dataclass(frozen=True)
class FeatureFile:
    path: Path
    values: "np.ndarray"
    features: list[str]
    blocks: list[Block]
    runs: dict[str, list[tuple[int, str | None]]]  # for each label column, the rows at which its text changes
    infinite: int  # values, now missing
    remarks: list[str]  # on how it was read

    def labels(self, column: str, block: Block) -> list[tuple[int, str | None]]:
        """The runs of one column within a block, with rows counted from the block's first."""
        runs = self.runs.get(column, [(0, None)])
        first = bisect_right(runs, block.first, key=lambda run: run[0]) - 1
        last = bisect_left(runs, block.first + block.size, key=lambda run: run[0])
        return [(max(row - block.first, 0), text) for row, text in runs[first:last]]


def load_feature_file(path: Path, hints: Hints, cache: Path | None) -> FeatureFile:
    state = file_state(path)
    if cache is None or state is None:
        with tempfile.TemporaryFile() as scratch:  # the mapping outlives it
            return _mapped(path, _parse(path, hints, scratch), scratch)
    folder = cache / "feature-files" / digest(str(path))
    version = digest(state, code_digest("paraboost.corpus.formats.feature_parsing"))
    numbers = folder / f"{version}-{digest(hints)}.f32"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return _mapped(path, read_json(numbers.with_suffix(".json")), numbers)
    for earlier in folder.glob("[0-9a-f]*"):
        if not earlier.name.startswith(version):
            earlier.unlink(missing_ok=True)
    with whole(numbers) as partial, partial.open("wb") as sink:
        index = _parse(path, hints, sink)
    write_json(numbers.with_suffix(".json"), index)
    return _mapped(path, index, numbers)


def _parse(path: Path, hints: Hints, sink: IO[bytes]) -> dict[str, Any]:
    from paraboost.corpus.formats.feature_parsing import parse_features  # pyarrow is slow to import

    index = parse_features(path, hints.labels, hints.name, sink)
    sink.flush()
    return index


def _mapped(path: Path, index: dict[str, Any], numbers: Any) -> FeatureFile:
    import numpy as np

    blocks = [Block(*block) for block in index["blocks"]]
    shape = blocks[-1].first + blocks[-1].size, len(index["features"])
    values = np.memmap(numbers, np.float32, "r", shape=shape)
    return FeatureFile(path, values, index["features"], blocks, index["runs"], index["infinite"], index["remarks"])
