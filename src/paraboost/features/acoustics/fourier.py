"""Fourier transforms of real frames, a group at a time: each butterfly serves every lane, so none is shuffled.

Spectra are laid out as (group, bin, lane).
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES, ZERO
from paraboost.jit import fast_kernel, inlined
from paraboost.simd import load, splat, sqrt, store

_COMPLEX = 2 * LANES  # a vector of real parts, then one of imaginary parts


class Transform(NamedTuple):
    offsets: np.ndarray  # where each sample of the first group lies in the source
    group_step: int  # and how much later the next group's does
    window: np.ndarray
    emphasis: float
    signed: bool  # give real parts, not magnitudes
    places: np.ndarray  # where each sample goes: pairs form complex numbers, in bit-reversed order
    cosines: np.ndarray
    sines: np.ndarray


@cache
def _tables(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    order = np.zeros(1, np.int64)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    turns = np.exp(-2j * np.pi * np.arange(size) / size)
    places = (order[:, None] * _COMPLEX + [0, LANES]).ravel()
    return places, turns.real.astype(np.float32), turns.imag.astype(np.float32)


def forward(frames: Framing, emphasis: float = 0.0) -> Transform:
    """From a block of samples to magnitude spectra."""
    return Transform(frames.offsets, LANES, frames.window, emphasis, False, *_tables(frames.fft_size))


def inverse(size: int) -> Transform:
    """From real spectra to lags. Such a spectrum is even, so its inverse is its forward transform, scaled."""
    mirrored = np.minimum(np.arange(size), size - np.arange(size))
    scale = np.full(size, 1 / size, np.float32)
    return Transform(mirrored * LANES, (size // 2 + 1) * LANES, scale, 0.0, True, *_tables(size))


@inlined
def _turned(work: np.ndarray, index: int, cosine: float, sine: float) -> tuple[Any, Any]:
    real, imaginary = load(work, index, LANES), load(work, index + LANES, LANES)
    return real * cosine - imaginary * sine, real * sine + imaginary * cosine


@inlined
def _butterflies(work: np.ndarray, cosines: np.ndarray, sines: np.ndarray) -> None:
    """The complex transform in place, by radix 4 after one pass of radix 2 if the size needs it."""
    half, span = len(cosines) // 2, 1
    if half & 0xAAAAAAAA:
        span = 2
        for index in range(0, half * _COMPLEX, 2 * _COMPLEX):
            even, odd = load(work, index, _COMPLEX), load(work, index + _COMPLEX, _COMPLEX)
            store(work, index, even + odd)
            store(work, index + _COMPLEX, even - odd)
    while span < half:
        step, runs = span * _COMPLEX, half // (4 * span)
        for position in range(span):
            turn = 2 * position * runs
            cos1, cos2, cos3 = cosines[turn], cosines[2 * turn], cosines[3 * turn]
            sin1, sin2, sin3 = sines[turn], sines[2 * turn], sines[3 * turn]
            for run in range(runs):
                index = position * _COMPLEX + 4 * run * step
                a_re, a_im = load(work, index, LANES), load(work, index + LANES, LANES)
                b_re, b_im = _turned(work, index + step, cos2, sin2)
                c_re, c_im = _turned(work, index + 2 * step, cos1, sin1)
                d_re, d_im = _turned(work, index + 3 * step, cos3, sin3)
                store(work, index, (a_re + b_re) + (c_re + d_re))
                store(work, index + LANES, (a_im + b_im) + (c_im + d_im))
                store(work, index + step, (a_re - b_re) + (c_im - d_im))
                store(work, index + step + LANES, (a_im - b_im) - (c_re - d_re))
                store(work, index + 2 * step, (a_re + b_re) - (c_re + d_re))
                store(work, index + 2 * step + LANES, (a_im + b_im) - (c_im + d_im))
                store(work, index + 3 * step, (a_re - b_re) - (c_im - d_im))
                store(work, index + 3 * step + LANES, (a_im - b_im) + (c_re - d_re))
        span *= 4


@fast_kernel
def transform(source: np.ndarray, plan: Transform, groups: int) -> np.ndarray:
    """The transforms of `groups` groups of frames, bins 0 to half the size."""
    offsets, group_step, window, emphasis, signed, places, cosines, sines = plan
    half = len(places) // 2
    work = np.empty(half * _COMPLEX, np.float32)
    out = np.empty(groups * (half + 1) * LANES, np.float32)
    for group in range(groups):
        previous = load(source, offsets[0] + group * group_step, LANES)
        for index in range(len(window)):
            sample = load(source, offsets[index] + group * group_step, LANES)
            store(work, places[index], (sample - previous * emphasis) * window[index])
            previous = sample
        for index in range(len(window), len(places)):
            store(work, places[index], splat(ZERO, LANES))
        _butterflies(work, cosines, sines)
        # Part the even samples' transform from the odd ones', and join them into two mirrored bins.
        for low in range(half // 2 + 1):
            mirror = ((half - low) & (half - 1)) * _COMPLEX
            a_re, a_im = load(work, low * _COMPLEX, LANES), load(work, low * _COMPLEX + LANES, LANES)
            b_re, b_im = load(work, mirror, LANES), load(work, mirror + LANES, LANES)
            odd_re = (a_im + b_im) * cosines[low] + (a_re - b_re) * sines[low]
            odd_im = (a_im + b_im) * sines[low] - (a_re - b_re) * cosines[low]
            lower, upper = a_re + b_re + odd_re, a_re + b_re - odd_re
            if not signed:
                lower_im, upper_im = a_im - b_im + odd_im, a_im - b_im - odd_im
                lower, upper = sqrt(lower * lower + lower_im * lower_im), sqrt(upper * upper + upper_im * upper_im)
            store(out, (group * (half + 1) + low) * LANES, lower * 0.5)
            store(out, (group * (half + 1) + half - low) * LANES, upper * 0.5)
    return out
