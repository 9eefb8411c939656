"""What the two sets of clinical papers say about themselves. Their code is slow to import, and so lives elsewhere."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from paraboost.core.errors import ParaboostError
from paraboost.features.interface import FeatureSet
from paraboost.features.sets import FeatureSettings

_PARSELMOUTH = "praat-parselmouth"
_AVQI_RANGE = 60, 330  # Hz, as in the Acoustic Voice Quality Index
_HIGHEST_CEPSTRAL_PITCH = 1000  # Hz; the trend line starts at 1 ms, and below that the spectral envelope makes peaks


class Egemaps(FeatureSet):
    extractor = "paraboost.features.egemaps"
    shortest_seconds = 0.06
    acoustic = True
    width = 88
    holds_gil = True  # between its many short kernels
    libraries = ("numba",)

    def words(self, settings: FeatureSettings) -> str:
        return "the 88 eGeMAPSv02 features (Eyben et al., 2016), computed by paraboost"


@dataclass(frozen=True)
class PraatOptions:
    """Frequencies are in Hz, and their defaults are Praat's own."""

    pitch_floor: Annotated[int, Interval(ge=40, le=250)] = 75
    pitch_ceiling: Annotated[int, Interval(gt=250, le=1500)] = 600
    formant_ceiling: Annotated[int, Interval(ge=4000, le=8000)] = 5500
    cpps_range: Literal["pitch", "avqi"] = "pitch"  # see `cpps_search_range`


def cpps_search_range(options: dict) -> tuple[int, int]:
    """The pitches among which the cepstral peak is sought. A voice outside them gets far too low a CPPS."""
    lowest, highest = _AVQI_RANGE
    if options["cpps_range"] == "avqi":
        return lowest, highest
    # The default floor is above the deepest voices, which would lose their peak altogether.
    return min(lowest, options["pitch_floor"]), min(options["pitch_ceiling"], _HIGHEST_CEPSTRAL_PITCH)


class Praat(FeatureSet):
    extractor = "paraboost.features.praat"
    acoustic = True
    options = PraatOptions
    default_augment = 0  # each would cost as much as the corpus itself
    width = 30
    cpu_seconds = 0.16
    memory_mb = 300
    libraries = (_PARSELMOUTH,)
    holds_gil = True

    def words(self, settings: FeatureSettings) -> str:
        options = settings.options
        lowest, highest = cpps_search_range(options)
        return (
            f"{self.width} measures of pitch, voice quality, formants, intensity and timing from Praat "
            "(Boersma and Weenink, 2021), through Parselmouth (Jadoul et al., 2018), with a pitch range of "
            f"{options['pitch_floor']} to {options['pitch_ceiling']} Hz, the cepstral peak sought from {lowest} to "
            f"{highest} Hz, a formant ceiling of {options['formant_ceiling']} Hz, and syllables counted as voiced "
            "peaks of intensity (de Jong and Wempe, 2009)"
        )

    def identify(self, settings: FeatureSettings) -> str:
        _require_parselmouth()
        return ""

    def names(self, settings: FeatureSettings) -> list[str]:
        _require_parselmouth()
        return super().names(settings)

    def compute(self, samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
        _require_parselmouth()
        return super().compute(samples, settings)


def _require_parselmouth() -> None:
    if find_spec("parselmouth") is None:
        raise ParaboostError(
            "features: praat needs Parselmouth, which is under the GPL and so is installed only on request; "
            "in paraboost's folder, run pip install '.[praat]'"
        )
