"""The 6373 ComParE features of a clip: `compare` is the 2016 set and `compare13` that of 2013."""

from functools import cache

import numpy as np

from paraboost.features.acoustics.contours import deltas, drop_zeros, smooth, voiced_deltas
from paraboost.features.acoustics.descriptors import DESCRIPTORS, Lengths, analyser
from paraboost.features.acoustics.distribution import distribution
from paraboost.features.acoustics.dynamics import dynamics
from paraboost.features.acoustics.framing import FRAME_SECONDS, as_signal
from paraboost.features.acoustics.peaks import peaks
from paraboost.features.acoustics.segments import level_segments, voiced_segments
from paraboost.features.acoustics.trends import means, normalise_regression, regression
from paraboost.features.naming import ENERGY, FUNCTIONALS, SPECTRAL, VOICE, compare_blocks, compare_names, suffixed
from paraboost.features.sets import FeatureSettings

# The rows of the contours, ordered so that every kernel takes one run of them.
CONTOURS = suffixed(VOICE, "_sma_de") + suffixed(DESCRIPTORS, "_sma") + suffixed(ENERGY + SPECTRAL, "_sma_de")
_PITCH, _QUALITY, _ENERGY, _SPECTRAL, _ENERGY_DELTA, _SPECTRAL_DELTA = map(
    CONTOURS.index,
    (
        *("F0final_sma", "jitterLocal_sma", "audspec_lengthL1norm_sma", "audSpec_Rfilt_sma[0]"),
        *("audspec_lengthL1norm_sma_de", "audSpec_Rfilt_sma_de[0]"),
    ),
)
_LARGEST = float(np.finfo(np.float32).max)


def names(settings: FeatureSettings) -> list[str]:
    return compare_names()


def compute(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    is13 = settings.name == "compare13"
    table = functionals(*smoothed_contours(as_signal(samples), settings.rate, is13=is13), is13=is13)
    return table.take(_cells()).clip(-_LARGEST, _LARGEST).astype(np.float32)[None]


def smoothed_contours(signal: np.ndarray, rate: int, *, is13: bool) -> tuple[np.ndarray, Lengths]:
    """A row for each of `CONTOURS`."""
    contours = np.empty((len(CONTOURS), analyser(rate).width(signal)), np.float32)
    lengths = analyser(rate).describe(signal, contours[_PITCH:_ENERGY_DELTA], is13=is13)
    decided = max(1, lengths.long - lengths.undecided)
    smooth(contours[_PITCH:_QUALITY], lengths.long, True)
    smooth(contours[_QUALITY:_ENERGY], decided, True)
    smooth(contours[_ENERGY:_ENERGY_DELTA], lengths.short, False)
    voiced_deltas(contours[_PITCH:_ENERGY], decided, contours[:_PITCH])
    deltas(contours[_ENERGY:_ENERGY_DELTA], lengths.short, contours[_ENERGY_DELTA:])
    return contours, lengths


def functionals(contours: np.ndarray, lengths: Lengths, *, is13: bool) -> np.ndarray:
    """A table of contours by `FUNCTIONALS`. Each block of the set sees as many frames as it does in openSMILE."""
    table, bounds = np.zeros((len(CONTOURS), len(FUNCTIONALS))), np.zeros((len(CONTOURS), 2))
    decided = lengths.long - lengths.undecided
    voiced_segments(contours[_PITCH, : max(1, decided)], table[_PITCH:])

    counts = np.full(len(CONTOURS), max(1, lengths.long - 2))
    drop_zeros(contours[:_ENERGY], max(1, decided - 2), counts)
    counts[_SPECTRAL:_ENERGY_DELTA] = counts[_SPECTRAL_DELTA:] = lengths.short - 2
    distribution(contours, counts, table)
    dynamics(contours, counts, table)
    level_segments(contours[_ENERGY:], counts[_ENERGY:], table[_ENERGY:])

    counts[_ENERGY:_ENERGY_DELTA], counts[_ENERGY_DELTA:] = lengths.long, max(1, lengths.long - 2)
    means(contours, counts, table, bounds)
    peaks(contours[_ENERGY:], counts[_ENERGY:], table[_ENERGY:], bounds[_ENERGY:], not is13)
    regression(contours[:_ENERGY_DELTA], counts, table, not is13)
    if not is13:
        normalise_regression(table[:_ENERGY], bounds, 1.0)
        normalise_regression(table[_ENERGY:_ENERGY_DELTA], bounds[_ENERGY:], 1 / FRAME_SECONDS)
    return table


@cache
def _cells() -> np.ndarray:
    """Where each feature lies in the flattened table."""
    rows = {name: row for row, name in enumerate(CONTOURS)} | {"F0final_sma_ff0": _PITCH}
    columns = {name: column for column, name in enumerate(FUNCTIONALS)}
    pairs = ((contour, name) for contours, taken in compare_blocks() for contour in contours for name in taken)
    return np.array([rows[contour] * len(columns) + columns[name] for contour, name in pairs])
