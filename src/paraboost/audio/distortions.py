"""Synthetic rooms, channels, noises and codecs, from which degraded audio is made."""

from functools import cache

import numpy as np

_LOOP_SECONDS = 2  # a noise repeats after about this long, which no feature notices and saves most of its cost
_FILTER_SECONDS = 0.016
_SPEED_OF_SOUND = 343


def _power_of_two(least: float) -> int:
    return 1 << (max(2, round(least)) - 1).bit_length()


def convolve(samples: np.ndarray, response: np.ndarray, delay: int = 0) -> np.ndarray:
    """`samples` through a response whose direct sound comes at `delay`, with their length and times unchanged."""
    size = min(_power_of_two(max(4 * len(response), 4096)), _power_of_two(len(samples) + len(response)))
    step = size - len(response) + 1
    spectrum = np.fft.rfft(response.astype(np.float32), size)
    result = np.zeros(len(samples) + size, np.float32)
    for first in range(0, len(samples), step):
        result[first : first + size] += np.fft.irfft(np.fft.rfft(samples[first : first + step], size) * spectrum, size)
    return result[delay : delay + len(samples)]


def band_pass(samples: np.ndarray, rate: int, low: float, high: float, orders: tuple[float, float]) -> np.ndarray:
    """Filter without delay, by the gain of a Butterworth high-pass at `low` Hz and a low-pass at `high`."""
    size = _power_of_two(2 * _FILTER_SECONDS * rate)
    hertz = np.maximum(np.fft.rfftfreq(size, 1 / rate), 1e-3)
    gain = ((1 + (low / hertz) ** (2 * orders[0])) * (1 + (hertz / high) ** (2 * orders[1]))) ** -0.5
    response = np.fft.fftshift(np.fft.irfft(gain)) * np.hanning(size + 1)[:-1]
    return convolve(samples, response, size // 2)


def compand(samples: np.ndarray, bits: int) -> np.ndarray:
    """Through a mu-law codec of this many bits, driven to full scale."""
    peak, steps = np.abs(samples).max(), 2 ** (bits - 1) - 1
    scale = np.float32(steps / np.log(256))
    codes = np.rint(np.log(1 + np.abs(samples) * (255 / peak)) * scale)
    return np.copysign((np.exp(codes / scale) - 1) * (peak / 255), samples)


def diffuse_room(random: np.random.Generator, rate: int, decay_seconds: float, direct_db: float) -> np.ndarray:
    """A response of unit energy: an impulse, `direct_db` above a tail of noise that falls 60 dB in `decay_seconds`."""
    times = np.arange(round(0.7 * decay_seconds * rate), dtype=np.float32) / rate
    noise = random.standard_normal(len(times), np.float32)
    # Walls and air take the treble first, so the tail passes from white noise to a duller one.
    dull = np.convolve(noise, np.hanning(2 + round(rate / random.uniform(1500, 6000))), "same")
    falling = np.exp(-np.log(1000) * times / decay_seconds)
    tail = (noise * falling ** random.uniform(0, 1) + dull / dull.std() * random.uniform(0, 2)) * falling
    tail[: round(random.uniform(0.001, 0.012) * rate)] = 0
    tail[0] = np.linalg.norm(tail) * 10 ** (direct_db / 20)
    return tail / np.linalg.norm(tail)


@cache
def box_room(rate: int) -> np.ndarray:
    """A response of unit energy, by the image method, between two places in a room of 6 x 5 x 3 m (2.5 m apart)."""
    sides, reflection, orders = np.array([6.0, 5.0, 3.0]), 0.88, np.arange(-30, 31)
    talker, microphone = np.array([1.7, 1.4, 1.6]), np.array([3.6, 2.9, 1.2])
    mirrored = np.where(orders[:, None] % 2, sides - talker, talker)
    x, y, z = ((orders[:, None] * sides + mirrored - microphone) ** 2).T
    metres = np.sqrt(x[:, None, None] + y[:, None] + z).ravel()
    loss = (-reflection) ** np.abs(orders)
    strengths = (loss[:, None, None] * loss[:, None] * loss).ravel() / metres
    response = np.bincount(((metres - metres.min()) * (rate / _SPEED_OF_SOUND)).astype(int), strengths)
    response = response[: rate // 2]  # later echoes lack the images that lie farther out
    return response / np.linalg.norm(response)


def shaped_noise(
    random: np.random.Generator, rate: int, count: int, hertz: np.ndarray, gains_db: np.ndarray
) -> np.ndarray:
    """Steady noise whose spectrum passes through these points."""
    size = _power_of_two(min(count, _LOOP_SECONDS * rate))
    gains = np.interp(np.fft.rfftfreq(size, 1 / rate), hertz, 10 ** (gains_db / 20)).astype(np.float32)
    spectrum = (random.random(2 * len(gains), np.float32) - 0.5).view(np.complex64) * gains
    spectrum[0] = 0
    return np.resize(np.fft.irfft(spectrum), count)


def swell(random: np.random.Generator, rate: int, count: int, changes_a_second: float, depth_db: float) -> np.ndarray:
    """A gain that wanders by about `depth_db`."""
    step = round(rate / changes_a_second)
    gains = (10 ** (random.normal(0, depth_db, count // step + 2) / 20)).astype(np.float32)
    ramp = np.arange(step, dtype=np.float32) / step
    return (gains[:-1, None] + np.diff(gains)[:, None] * ramp).ravel()[:count]


def crackle(random: np.random.Generator, rate: int, count: int, clicks_a_second: float) -> np.ndarray:
    """Clicks of a few milliseconds, at random times and of very unequal strength."""
    length, clicks = round(0.004 * rate), 1 + round(clicks_a_second * count / rate)
    shapes = random.standard_normal((clicks, length)) * np.exp(-np.linspace(0, 6, length))
    noise = np.zeros(count + length, np.float32)
    noise[random.integers(count, size=(clicks, 1)) + np.arange(length)] = shapes * random.lognormal(size=(clicks, 1))
    return noise[:count]


def mains_hum(rate: int, count: int) -> np.ndarray:
    """50 Hz and its first twenty overtones."""
    harmonics = np.arange(1, 22)[:, None]
    period = round(rate / 50)
    cycle = (np.sin(2 * np.pi * harmonics * np.arange(period) / period + harmonics**2) / harmonics).sum(axis=0)
    return np.resize(cycle.astype(np.float32), count)


def at_rms(noise: np.ndarray, rms: float) -> np.ndarray:
    """`noise` scaled to this root mean square. Silence stays silent."""
    noise_rms = float(np.sqrt(np.mean(noise * noise)))
    return noise * np.float32(rms / noise_rms) if noise_rms else noise
