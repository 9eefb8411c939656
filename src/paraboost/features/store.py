"""Features on disk, by audio content and settings, so that tasks and corpora share them and none goes stale."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_json, whole, write_json
from paraboost.core.fingerprint import digest
from paraboost.corpus.clips import Clip


def store_key(clip: Clip, from_files: bool) -> str:
    """Features made elsewhere belong to a name and a span of time, not to a sound."""
    return digest(clip.name, clip.source and clip.source[1:]) if from_files else clip.digest


@dataclass(frozen=True)
class FeatureStore:
    """One feature set's folder, which the caller names after the settings and the code."""

    folder: str

    def _path(self, key: str) -> Path:
        return Path(self.folder, key[-2:], f"{key}.npy")

    @property
    def names_path(self) -> Path:
        return Path(self.folder, "names.json")

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def put(self, key: str, rows: np.ndarray) -> None:
        with whole(self._path(key)) as partial:
            np.save(partial, np.asarray(rows, np.float32))

    def get(self, key: str) -> np.ndarray:
        try:
            return np.load(self._path(key))
        except (FileNotFoundError, ValueError, EOFError):
            folder = Path(self.folder).absolute()
            raise ParaboostError(f"the stored features in {folder} are damaged; delete it and run again") from None

    def put_names(self, names: list[str]) -> None:
        write_json(self.names_path, names)

    def names(self) -> list[str]:
        return read_json(self.names_path)
