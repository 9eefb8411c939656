"""Putting a set's matrix together from those of its parts, for the store and for fresh audio alike."""

import numpy as np

from paraboost.features.sets import FeatureSettings, feature_set


class Assembly:
    """`part_names` holds the column names of each of `settings.parts()`."""

    def __init__(self, settings: FeatureSettings, part_names: list[list[str]]) -> None:
        self._set, self._rate = feature_set(settings.name), settings.rate
        self._parts = [feature_set(part.name) for part in settings.parts()]
        taken = self._set.columns(part_names)
        self._columns = [columns for columns, _ in taken]
        self.names = [name for _, names in taken for name in names]

    def __call__(self, matrices: list[np.ndarray]) -> np.ndarray:
        """One clip's features, from its matrix in each part."""
        pieces = [matrix[:, columns] for matrix, columns in zip(matrices, self._columns, strict=True)]
        if len(pieces) == 1:
            return np.ascontiguousarray(pieces[0])
        return np.hstack(self._on_one_grid(pieces) if self._set.frames else pieces)

    def _on_one_grid(self, pieces: list[np.ndarray]) -> list[np.ndarray]:
        """Each part's nearest frame to every frame of the part with the shortest hop."""
        hops = [part.hop_seconds(self._rate) for part in self._parts]
        rows = len(pieces[hops.index(min(hops))])
        centres = self._set.first_centre_seconds(self._rate) + min(hops) * np.arange(rows)
        return [
            piece[part.nearest_rows(centres, self._rate, len(piece))]
            for part, piece in zip(self._parts, pieces, strict=True)
        ]
