"""`files`: features made elsewhere, which the corpus brings. They are copied into a store, never computed."""

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.core.types import HOP_SECONDS
from paraboost.features.interface import FeatureSet
from paraboost.features.sets import FeatureSettings


class FromFiles(FeatureSet):
    """Only the corpus knows how wide its files are, and whether they hold frames."""

    from_audio = False
    shortest_seconds = HOP_SECONDS
    default_augment = 0
    cpu_seconds = 0.0

    def words(self, settings: FeatureSettings) -> str:
        return "features supplied in files"

    def identify(self, settings: FeatureSettings) -> str:
        return settings.identity  # the corpus's digest of its files

    def hop_seconds(self, rate: int) -> float:
        return HOP_SECONDS

    def names(self, settings: FeatureSettings) -> list[str]:
        raise self._not_computed()

    def compute(self, samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
        raise self._not_computed()

    def _not_computed(self) -> ParaboostError:
        return ParaboostError(f"features: `{self.name}` are made elsewhere, and not from audio; name another set")
