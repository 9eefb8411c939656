"""Fourier transforms of real frames, a group at a time: each butterfly serves every lane, so none is shuffled.

Spectra are laid out as (group, bin, lane).
"""

from typing import Any, NamedTuple

import numpy as np

from paraboost.features.acoustics.framing import Framing
from paraboost.features.acoustics.lanes import LANES
from paraboost.kernels.jit import fast_kernel, inlined
from paraboost.kernels.simd import load, sqrt, store

_COMPLEX = 2 * LANES  # a vector of real parts, then one of imaginary parts


class Transform(NamedTuple):
    """Pairs of samples form complex numbers. The tables of samples are in the transform's bit-reversed order."""

    offsets: np.ndarray  # where each sample of the first group lies in the source
    earlier: np.ndarray  # the same of the sample before it
    window: np.ndarray  # 0 in the padding
    group_step: int  # how much later the next group lies
    emphasis: float
    signed: bool  # give real parts, not magnitudes
    turns: np.ndarray  # the roots of unity, as cosine and sine


def _plan(offsets: np.ndarray, window: np.ndarray, step: int, emphasis: float, signed: bool) -> Transform:
    size, order = 1 << (len(window) - 1).bit_length(), np.zeros(1, np.int64)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    samples = np.add.outer(2 * order, np.arange(2)).ravel()
    weights = np.where(samples < len(window), window.take(samples, mode="clip"), 0).astype(np.float32)
    turns = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64).view(np.float32)
    current, earlier = offsets.take([samples, samples - 1], mode="clip")
    return Transform(current, earlier, weights, step, emphasis, signed, turns)


def forward(frames: Framing, emphasis: float = 0.0) -> Transform:
    """From a block of samples to magnitude spectra."""
    return _plan(frames.offsets, frames.window, LANES, emphasis, signed=False)


def inverse(size: int) -> Transform:
    """From real spectra to lags. Such a spectrum is even, so its inverse is its forward transform, scaled."""
    mirrored = np.minimum(np.arange(size), size - np.arange(size))
    return _plan(mirrored * LANES, np.full(size, 1 / size), (size // 2 + 1) * LANES, 0.0, signed=True)


@inlined
def _turned(work: np.ndarray, index: int, turns: np.ndarray, turn: int) -> tuple[Any, Any]:
    real, imaginary = load(work, index, LANES), load(work, index + LANES, LANES)
    cosine, sine = turns[np.uint64(2 * turn)], turns[np.uint64(2 * turn + 1)]
    return real * cosine - imaginary * sine, real * sine + imaginary * cosine


@inlined
def _butterflies(work: np.ndarray, turns: np.ndarray) -> None:
    """The complex transform in place, by radix 4 after one pass of radix 2 if the size needs it."""
    half, span = len(work) // _COMPLEX, 1
    if half & 0xAAAAAAAA:
        span = 2
        for index in range(0, half * _COMPLEX, 2 * _COMPLEX):
            even, odd = load(work, index, _COMPLEX), load(work, index + _COMPLEX, _COMPLEX)
            store(work, index, even + odd)
            store(work, index + _COMPLEX, even - odd)
    while span < half:
        step, runs = span * _COMPLEX, half // (4 * span)
        for run in range(runs):
            for position in range(span):
                index, turn = position * _COMPLEX + 4 * run * step, 2 * position * runs
                a_re, a_im = load(work, index, LANES), load(work, index + LANES, LANES)
                b_re, b_im = _turned(work, index + step, turns, 2 * turn)
                c_re, c_im = _turned(work, index + 2 * step, turns, turn)
                d_re, d_im = _turned(work, index + 3 * step, turns, 3 * turn)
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
    offsets, earlier, window, group_step, emphasis, signed, turns = plan
    half = len(window) // 2
    work = np.empty(half * _COMPLEX, np.float32)
    out = np.empty(groups * (half + 1) * LANES, np.float32)
    for group in range(groups):
        for index in range(len(window)):
            sample = load(source, offsets[index] + group * group_step, LANES)
            if emphasis:
                sample -= load(source, earlier[index] + group * group_step, LANES) * emphasis
            store(work, index * LANES, sample * window[index])
        _butterflies(work, turns)
        # Part the even samples' transform from the odd ones', and join them into two mirrored bins.
        for low in range(half // 2 + 1):
            mirror = ((half - low) & (half - 1)) * _COMPLEX
            cosine, sine = turns[np.uint64(2 * low)], turns[np.uint64(2 * low + 1)]
            a_re, a_im = load(work, low * _COMPLEX, LANES), load(work, low * _COMPLEX + LANES, LANES)
            b_re, b_im = load(work, mirror, LANES), load(work, mirror + LANES, LANES)
            odd_re = (a_im + b_im) * cosine + (a_re - b_re) * sine
            odd_im = (a_im + b_im) * sine - (a_re - b_re) * cosine
            lower, upper = a_re + b_re + odd_re, a_re + b_re - odd_re
            if not signed:
                lower_im, upper_im = a_im - b_im + odd_im, a_im - b_im - odd_im
                lower, upper = sqrt(lower * lower + lower_im * lower_im), sqrt(upper * upper + upper_im * upper_im)
            store(out, (group * (half + 1) + low) * LANES, lower * 0.5)
            store(out, (group * (half + 1) + half - low) * LANES, upper * 0.5)
    return out
