"""The 88 features of eGeMAPSv02 (Eyben et al., 2016), under openSMILE's names and in its order."""

import math
from functools import cache

import numpy as np

from paraboost.features.acoustics.contours import drop_zeros, smooth
from paraboost.features.acoustics.descriptors import Lengths
from paraboost.features.acoustics.framing import FRAME_SECONDS, as_signal
from paraboost.features.acoustics.minimal import BALANCE, DESCRIPTORS, MFCCS, PITCH, VOICE, minimal_analyser
from paraboost.features.acoustics.peaks import peaks
from paraboost.features.acoustics.segments import stretch_seconds
from paraboost.features.acoustics.trends import means
from paraboost.features.naming import FUNCTIONALS, PEAKS
from paraboost.features.sets import FeatureSettings

_SLOPES = PEAKS[-4:]
_PERCENTILES = ("percentile20.0", "percentile50.0", "percentile80.0", "pctlrange0-2")
_TAKEN = ("amean", "stddevNorm", *_PERCENTILES, *_SLOPES)
_WHOLE_CLIP = (
    *("loudnessPeaksPerSec", "VoicedSegmentsPerSec", "MeanVoicedSegmentLengthSec", "StddevVoicedSegmentLengthSec"),
    *("MeanUnvoicedSegmentLength", "StddevUnvoicedSegmentLength", "equivalentSoundLevel_dBp"),
)
# The contours' rows, in the order of the features. Each is a copy of the descriptor named here.
_ROWS = (PITCH, "loudness", "spectralFlux", *MFCCS, *VOICE, *BALANCE, *MFCCS, *BALANCE)
_PITCH, _LOUDNESS, _VOICE = 0, 1, _ROWS.index(VOICE[0])
_VOICED, _UNVOICED = _VOICE + len(VOICE), len(_ROWS) - len(BALANCE)
_SOURCES = np.array([DESCRIPTORS.index(name) for name in _ROWS])
_MEAN, _ROOT_MEAN_SQUARE, _FIRST_SLOPE = map(FUNCTIONALS.index, ("amean", "rqmean", _SLOPES[0]))
_SHARES = np.array([0.2, 0.5, 0.8])
_LEAST_POWER = 1e-12


def _contour_name(row: int) -> str:
    name = _ROWS[row]
    if row >= _VOICED:
        mark = "UV" if row >= _UNVOICED else "V"
        name = name.replace("slope", "slope" + mark) if name.startswith("slope") else name + mark
    return name + ("_sma3" if _LOUDNESS <= row < _VOICE else "_sma3nz")


@cache
def _kept() -> np.ndarray:
    """Which of `_TAKEN` each contour has: all for pitch and loudness, the mean alone for unvoiced frames."""
    kept = np.zeros((len(_ROWS), len(_TAKEN)), bool)
    kept[: _LOUDNESS + 1] = kept[:_UNVOICED, :2] = kept[:, 0] = True
    return kept


def names(settings: FeatureSettings) -> list[str]:
    return [*(f"{_contour_name(row)}_{_TAKEN[column]}" for row, column in np.argwhere(_kept())), *_WHOLE_CLIP]


def compute(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    descriptors, lengths, power = minimal_analyser(settings.rate).describe(as_signal(samples))
    table, loudness_peaks = _functionals(*_contours(descriptors, lengths))
    decided = max(1, lengths.long - lengths.undecided)
    pitches = descriptors[0, :decided]
    voiced, unvoiced = stretch_seconds(pitches), stretch_seconds((pitches == 0).astype(np.float32))
    whole_clip = [
        loudness_peaks / (lengths.short * FRAME_SECONDS),
        len(voiced) / (decided * FRAME_SECONDS),
        *_mean_and_deviation(voiced),
        *_mean_and_deviation(unvoiced),
        10 * math.log10(max(power, _LEAST_POWER)),
    ]
    return np.concatenate([table[_kept()], whole_clip], dtype=np.float32)[None]


def _contours(descriptors: np.ndarray, lengths: Lengths) -> tuple[np.ndarray, np.ndarray]:
    """The smoothed `_ROWS`, and how many values each has. Those that depend on voicing are closed up."""
    contours, counts = descriptors[_SOURCES], np.full(len(_ROWS), lengths.short)
    voiced = descriptors[0] > 0
    contours[_VOICED:_UNVOICED] *= voiced
    contours[_UNVOICED:] *= ~voiced
    decided = lengths.long - lengths.undecided
    smooth(contours[_LOUDNESS:_VOICE], lengths.short, False)
    # Each block sees as many frames as it does in openSMILE, even where none is decided.
    for rows, smoothed, used in (
        (slice(_PITCH, _LOUDNESS), lengths.long, decided or 1),
        (slice(_VOICE, _VOICED), decided or lengths.long, decided or lengths.long),
        (slice(_VOICED, None), lengths.long, decided or 1),
    ):
        smooth(contours[rows], smoothed, True)
        drop_zeros(contours[rows], used, counts[rows])
    return contours, counts


def _functionals(contours: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, int]:
    """A table of `_ROWS` by `_TAKEN`, and the number of peaks in the loudness."""
    shared, bounds = np.zeros((len(_ROWS), len(FUNCTIONALS))), np.zeros((len(_ROWS), 2))
    means(contours, counts, shared, bounds)
    peak_counts = peaks(contours[: _LOUDNESS + 1], counts, shared, bounds, False)
    table = np.zeros((len(_ROWS), len(_TAKEN)))
    mean = shared[:, _MEAN]
    variance = np.where(bounds[:, 0] < bounds[:, 1], shared[:, _ROOT_MEAN_SQUARE] ** 2 - mean**2, 0)
    table[:, 0], table[:, 1] = mean, np.sqrt(abs(variance)) / np.where(mean == 0, 1, mean)
    table[:, -len(_SLOPES) :] = shared[:, _FIRST_SLOPE : _FIRST_SLOPE + len(_SLOPES)]
    for row in (_PITCH, _LOUDNESS):
        if count := counts[row]:
            # np.percentile would take a tenth of a short clip's time.
            low, median, high = np.interp(_SHARES * (count - 1), np.arange(count), np.sort(contours[row, :count]))
            table[row, 2 : 2 + len(_PERCENTILES)] = low, median, high, high - low
    return table, peak_counts[_LOUDNESS]


def _mean_and_deviation(seconds: np.ndarray) -> tuple[float, float]:
    count = max(1, len(seconds))
    mean = seconds.sum() / count
    return mean, math.sqrt(np.square(seconds - mean).sum() / count)
