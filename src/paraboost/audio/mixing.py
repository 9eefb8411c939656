"""From frames on any scale, with any number of channels, to mono samples in [-1, 1]."""

import numpy as np

from paraboost.audio.levels import frame_powers
from paraboost.core.errors import ParaboostError

OPPOSED = "its channels have opposite polarity and would cancel, so one was inverted before they were mixed"
_SLIGHT_OVERSHOOT = 1.1  # as filtering leaves; not worth a remark
_LOUDEST_OVERSHOOT = 4  # floats up to here are a loud recording, and are clipped
_QUIETEST_INTEGERS = 128
_INTEGER_BITS = (16, 24, 32)
_ROUNDING = 1e-8  # the power of a few steps of 16 bits: opposed dither is no opposed recording
_CANCELLED = 0.4  # of the power that unrelated channels keep when mixed


def full_scale(peak: float, name: object) -> tuple[float, str]:
    """What to divide floats with this peak by, and a remark if they do not fit [-1, 1]."""
    if peak <= _LOUDEST_OVERSHOOT:
        return 1.0, "its floats go beyond 1, and were clipped there" if peak > _SLIGHT_OVERSHOOT else ""
    if peak < _QUIETEST_INTEGERS:
        return peak, "its floats go far beyond 1, so they were scaled down to a peak of 1"
    for bits in _INTEGER_BITS:
        if peak < 2.0**bits:
            return 2.0 ** (bits - 1), f"its floats are on the scale of {bits}-bit integers, and were read on that scale"
    raise ParaboostError(f"{name}: samples reach {peak:.3g}, which is on no audio scale; export the audio again")


def finite_peak(block: np.ndarray) -> float:
    """The largest magnitude, with NaN and infinity left for `to_mono` to name."""
    return float(np.abs(block).max(initial=0, where=np.isfinite(block)))


def to_mono(block: np.ndarray, name: object) -> tuple[np.ndarray, bool]:
    """The mean of a (frames, channels) block's channels, and whether some had to be inverted."""
    if not np.isfinite(block).all():
        raise ParaboostError(f"{name}: some samples are NaN or infinite; export the audio again")
    channels = np.clip(block.T, -1, 1, order="C")
    if len(channels) == 1:
        return channels[0], False
    mono = _mean(channels)
    powers = frame_powers(channels.ravel(), len(mono))
    if frame_powers(mono, len(mono))[0] >= _CANCELLED * powers.mean() / len(channels) - _ROUNDING:
        return mono, False
    leader = channels[np.argmax(powers > powers.max() / 100)]
    channels[channels @ (leader - leader.mean()) < 0] *= -1
    return _mean(channels), True


def _mean(channels: np.ndarray) -> np.ndarray:
    return sum(channels[1:], start=channels[0]) / np.float32(len(channels))
