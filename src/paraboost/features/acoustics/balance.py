"""eGeMAPS's five descriptors of how a spectrum is balanced and how it changes. The DC bin counts in all of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO, log, narrow, wide
from paraboost.features.acoustics.shape import band_weights
from paraboost.kernels.jit import fast_kernel, inlined
from paraboost.kernels.simd import load, maximum, splat, sqrt, store, where

ALPHA_RATIO, HAMMARBERG, LOW_SLOPE, HIGH_SLOPE, FLUX = range(5)
_LEAST_POWER = 1e-14
_LEAST_DIVISOR = 1e-30  # keeps a ratio of powers within float32
_DECIBELS = 10 / math.log(10)
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


class BalanceBins(NamedTuple):
    """The numbers of bins below some frequencies, and the weights that turn levels in dB into two slopes."""

    below_1000: int
    below_2000: int
    below_5000: int
    up_to_5000: int
    low_slope: np.ndarray
    high_slope: np.ndarray


def _slope_weights(frames: Framing, low_hz: float, high_hz: float) -> np.ndarray:
    """As in openSMILE, the regression counts one bin too few, so its slope also follows the level."""
    weights = band_weights(frames, low_hz, high_hz)
    hertz = weights * frames.frequencies
    count = math.floor(high_hz / frames.bin_hz) - math.floor(low_hz / frames.bin_hz)
    return (count * hertz - hertz.sum() * weights) / (count * (hertz**2).sum() - hertz.sum() ** 2)


def balance_bins(frames: Framing) -> BalanceBins:
    hertz = frames.frequencies
    below_1000, below_2000, below_5000 = np.searchsorted(hertz, [1000, 2000, 5000]).tolist()
    up_to_5000, up_to_1500 = np.searchsorted(hertz, [5000, 1500], side="right").tolist()
    low, high = (_slope_weights(frames, *edges)[:up_to_1500] for edges in ((0, 500), (500, 1500)))
    return BalanceBins(below_1000, below_2000, below_5000, up_to_5000, low, high)


@inlined
def _ratio_in_decibels(upper: Any, lower: Any) -> Any:
    return where(lower > 0, _DECIBELS * log(maximum(upper, _LEAST_POWER) / maximum(lower, _LEAST_DIVISOR)), 0)


@fast_kernel
def spectral_balance(
    magnitudes: np.ndarray, edges: BalanceBins, before: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Write a row a descriptor from column `first`. `before` carries the latest spectrum from call to call."""
    below_1000, below_2000, below_5000, up_to_5000, low_weights, high_weights = edges
    bins, width = len(before), out.shape[1]
    for group in range(len(magnitudes) // (bins * LANES)):
        low_sum = high_sum = low_peak = high_peak = flux = splat(ZERO, LANES)
        low_slope = high_slope = splat(0.0, LANES)
        for index in range(up_to_5000):
            place = (group * bins + index) * LANES
            magnitude = load(magnitudes, place, LANES)
            power = magnitude * magnitude
            if index < below_1000:
                low_sum += power
            else:
                high_sum += power
            if index < below_2000:
                low_peak = maximum(low_peak, power)
            else:
                high_peak = maximum(high_peak, power)
            if index < len(low_weights):
                level = wide(_DECIBELS * log(maximum(power, _LEAST_POWER)))
                low_slope += level * low_weights[index]
                high_slope += level * high_weights[index]
            if index < below_5000:
                earlier = splat(before[index], LANES)
                for lane in range(1, LANES):
                    earlier = where(load(_LANE_NUMBERS, 0, LANES) == lane, magnitude[lane - 1], earlier)
                before[index] = magnitude[LANES - 1]
                flux += (magnitude - earlier) * (magnitude - earlier)
        column = first + group * LANES
        store(out, ALPHA_RATIO * width + column, _ratio_in_decibels(high_sum, low_sum))
        store(out, HAMMARBERG * width + column, _ratio_in_decibels(low_peak, high_peak))
        store(out, LOW_SLOPE * width + column, narrow(low_slope))
        store(out, HIGH_SLOPE * width + column, narrow(high_slope))
        store(out, FLUX * width + column, sqrt(flux / below_5000))
