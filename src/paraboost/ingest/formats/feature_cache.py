"""A file of features, parsed once into raw float32 and then mapped into memory."""

import tempfile
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from paraboost.core.files import read_json, write_json
from paraboost.core.fingerprint import digest, folders_digest
from paraboost.ingest.file_cache import file_state, refresh

if TYPE_CHECKING:
    import numpy as np

_NUMBERS, _INDEX = "values.f32", "index.json"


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
    def parse(folder: Path) -> None:
        from paraboost.ingest.formats.feature_parsing import parse_features  # pyarrow is slow to import

        with (folder / _NUMBERS).open("wb") as sink:
            index = parse_features(path, hints.labels, hints.name, sink)
        write_json(folder / _INDEX, index)

    state = file_state(path)
    if cache is None or state is None:
        with tempfile.TemporaryDirectory() as scratch:  # the mapping outlives it
            parse(Path(scratch))
            return _mapped(path, Path(scratch))
    folder = cache / "feature-files" / digest(str(path), hints)
    refresh(folder, digest(state, folders_digest("ingest/formats", "corpus")), parse)
    return _mapped(path, folder)


def _mapped(path: Path, folder: Path) -> FeatureFile:
    import numpy as np

    index = read_json(folder / _INDEX)
    blocks = [Block(*block) for block in index["blocks"]]
    shape = blocks[-1].first + blocks[-1].size, len(index["features"])
    values = np.asarray(np.memmap(folder / _NUMBERS, np.float32, "r", shape=shape))  # its slices are quicker
    return FeatureFile(path, values, index["features"], blocks, index["runs"], index["infinite"], index["remarks"])
