"""Cutting a recording into frames, a block at a time, and what is measured on the frames themselves."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.features.acoustics.lanes import LANES, ZERO, narrow, padded, strided, truncated, wide
from paraboost.kernels.jit import borrowing_kernel, inlined
from paraboost.kernels.simd import load, maximum, minimum, splat, sqrt, store, where

FRAME_SECONDS = 0.01
FULL_SCALE = 32767
BLOCK_FRAMES = 256
# The spare columns hold the rest of a block's last frames: 60 ms is under LANES hops.
BLOCK_COLUMNS = BLOCK_FRAMES + LANES


# Once glibc has freed a buffer this large it keeps smaller ones, instead of faulting each block's spectra in anew.
np.empty(2**24, np.uint8)


def nearest(value: float) -> int:
    """Halves go up, unlike `round`."""
    return math.floor(value + 0.5)


class Framing(NamedTuple):
    rate: int
    hop: int
    window: np.ndarray
    offsets: np.ndarray  # where in a block each sample of its first frame lies; later frames follow at once
    fft_size: int
    bin_hz: float

    @property
    def frequencies(self) -> np.ndarray:
        return np.arange(self.fft_size // 2 + 1) * self.bin_hz

    def count(self, samples: np.ndarray) -> int:
        length = len(self.window)
        if len(samples) < length:
            raise ParaboostError(f"{len(samples)} samples are too few for these features; give at least {length}")
        return (len(samples) - length) // self.hop + 1


def framing(rate: int, seconds: float, *, gaussian: bool = False) -> Framing:
    """Frames of this duration every 10 ms, under a Hamming window or a Gaussian one."""
    hop, length = nearest(FRAME_SECONDS * rate), nearest(seconds * rate)
    window = np.exp(-0.5 * (np.linspace(-1, 1, length) / 0.4) ** 2) if gaussian else np.hamming(length)
    column, row = np.divmod(np.arange(length), hop)
    fft_size = 1 << (length - 1).bit_length()
    return Framing(
        rate, hop, window.astype(np.float32), row * BLOCK_COLUMNS + column, fft_size, length / fft_size / seconds
    )


def as_signal(samples: np.ndarray) -> np.ndarray:
    """A contiguous, read-only float32 view, so that kernels are compiled for one type of array."""
    signal = np.ascontiguousarray(samples, np.float32).view()
    signal.flags.writeable = False
    return signal


@inlined
def quantised(samples: Any) -> Any:
    """A vector of samples as if read from a 16-bit file."""
    return truncated(maximum(minimum(samples * (FULL_SCALE + 1), FULL_SCALE), -FULL_SCALE - 1)) / FULL_SCALE


def blocks(signal: np.ndarray, hop: int, frames: int) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each block's first frame, its number of groups, and its samples, which the next block overwrites.

    A block has a column for each hop, so the same sample of consecutive frames is one vector load.
    """
    block = np.empty(hop * BLOCK_COLUMNS, np.float32)
    for first in range(0, frames, BLOCK_FRAMES):
        groups = padded(min(frames - first, BLOCK_FRAMES)) // LANES
        _fold(signal[first * hop :], hop, (groups + 1) * LANES, block)
        yield first, groups, block


@borrowing_kernel
def _fold(signal: np.ndarray, hop: int, columns: int, block: np.ndarray) -> None:
    for first in range(0, columns, LANES):
        for row in range(hop):
            store(block, row * BLOCK_COLUMNS + first, quantised(strided(signal, first * hop + row, hop)))


@borrowing_kernel
def levels(block: np.ndarray, frames: Framing, first: int, groups: int, out: np.ndarray) -> None:
    """Write three rows from column `first`: root mean square, mean square under the window, zero-crossing rate."""
    offsets, window, width = frames.offsets, frames.window, out.shape[1]
    for column in range(0, groups * LANES, LANES):
        power = splat(0.0, LANES)
        windowed = crossings = before = current = splat(ZERO, LANES)
        for index in range(len(window)):
            after = load(block, offsets[index] + column, LANES)
            power += wide(after * after)
            windowed += (after * window[index]) * (after * window[index])
            if index >= 2:
                crossed = (before * current < 0) | ((current == 0) & (before * after <= 0))
                crossings += where(crossed, splat(np.float32(1), LANES), 0)
            before, current = current, after
        store(out, first + column, narrow(sqrt(power / len(window))))
        store(out, width + first + column, windowed / len(window))
        store(out, 2 * width + first + column, crossings / len(window))
