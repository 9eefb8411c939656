"""What the ComParE sets say about themselves. Their kernels are slow to import, and so live elsewhere."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from paraboost.features.interface import FeatureSet
from paraboost.features.sets import FeatureSettings

# By how a feature's name begins. The rest are spectral.
_SUBSET_BEGINNINGS = {
    "prosody": ("F0final", "audspec", "pcm_RMSenergy", "pcm_zcr"),
    "voice": ("voicingFinalUnclipped", "jitter", "shimmer", "logHNR"),
    "cepstral": ("mfcc",),
}


def _subset_of(name: str) -> str:
    return next(
        (subset for subset, beginnings in _SUBSET_BEGINNINGS.items() if name.startswith(beginnings)), "spectral"
    )


class Compare(FeatureSet):
    extractor = "paraboost.features.compare"
    shortest_seconds = 0.06
    acoustic = True
    width = 6373
    holds_gil = True  # between its many short kernels
    libraries = ("numba",)
    subsets = {
        "prosody": "pitch and energy features",
        "voice": "voice quality features",
        "spectral": "spectral features",
        "cepstral": "cepstral features",
    }

    def words(self, settings: FeatureSettings) -> str:
        return "the 6373 ComParE features (Schuller et al., 2013) in their 2016 revision, computed by paraboost"

    def subset_columns(self, subset: str, names: list[str]) -> list[int]:
        return [column for column, name in enumerate(names) if _subset_of(name) == subset]


class Compare13(Compare):
    def words(self, settings: FeatureSettings) -> str:
        return "the 6373 ComParE 2013 features (Schuller et al., 2013), computed by paraboost"


@dataclass(frozen=True)
class Frames141Options:
    window: Annotated[int, Interval(ge=1, le=101)] = 9  # frames under each mean and deviation


class Frames141(FeatureSet):
    extractor = "paraboost.features.frames141"
    frames = True
    shortest_seconds = 0.025
    acoustic = True
    options = Frames141Options
    default_augment = 0
    width = 141
    cpu_seconds = 0.001
    libraries = ("numba",)

    def words(self, settings: FeatureSettings) -> str:
        return (
            "the 141 frame features of ComParE 2013 (Schuller et al., 2013), with means and deviations over "
            f"{settings.options['window']} frames, computed by paraboost"
        )
