"""Decoding recordings into mono samples. Training and prediction both go through here."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import TypeVar

import numpy as np
import soxr
import xxhash

from paraboost.audio.decoders import LOWEST_RATE
from paraboost.audio.measurement import Measurement
from paraboost.audio.mixing import finite_peak, full_scale, to_mono
from paraboost.audio.recording import BLOCK_FRAMES, Recording, refuse_overlong
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source

Result = TypeVar("Result")


def read_audio(source: Source, rate: int) -> np.ndarray:
    """Mono float32 in [-1, 1] at `rate`. Only the result is ever held whole."""
    return read_clip(source, rate)[0]


def read_clip(source: Source, rate: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """`read_audio`, and remarks for the user, such as that the file is cut short."""
    with closing(Recording(source.path)) as recording:
        return samples_of(recording, source, rate), recording.remarks()


def read_clips(sources: Iterable[Source], rate: int) -> Iterator[tuple[np.ndarray, tuple[str, ...]] | ParaboostError]:
    """`read_clip` of each source, or its error. A file's segments, given together and by start, cost one pass."""
    return each_source(sources, lambda recording, source: (samples_of(recording, source, rate), recording.remarks()))


def measure_audio(source: Source) -> Measurement:
    """Decode a recording or segment, and say what it holds."""
    (found,) = measure_segments([source])
    if isinstance(found, ParaboostError):
        raise found
    return found


def measure_segments(sources: Sequence[Source]) -> list[Measurement | ParaboostError]:
    """`measure_audio` of each segment of one file, or its error, in one pass if they are in order."""
    try:
        with closing(Recording(sources[0].path)) as recording:
            results = [_attempt(_measure, recording, source) for source in sources]
            whole = recording.seconds()
    except ParaboostError as error:
        return [ParaboostError(str(error)) for _ in sources]
    return [found._replace(recording_seconds=whole) if isinstance(found, Measurement) else found for found in results]


def each_source(
    sources: Iterable[Source], read: Callable[[Recording, Source], Result]
) -> Iterator[Result | ParaboostError]:
    """`read` of each source, or its error. A file stays open for as long as the sources are its segments."""
    for path, segments in groupby(sources, lambda source: source.path):
        try:
            recording = Recording(path)
        except ParaboostError as error:
            yield from [ParaboostError(str(error)) for _ in segments]
            continue
        with closing(recording):
            for source in segments:
                yield _attempt(read, recording, source)


def samples_of(recording: Recording, source: Source, rate: int) -> np.ndarray:
    """`read_audio` from a recording that is open."""
    seconds = recording.expected_seconds(source) or 0
    refuse_overlong(source, seconds)
    return _joined(at_rate(recording.blocks(source), recording.rate, rate), math.ceil(seconds * rate))


def prepare_samples(samples: np.ndarray, given_rate: float, rate: int) -> np.ndarray:
    """Treat an array as `read_audio` treats a file. Of two axes, the shorter holds the channels."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise ParaboostError(f"samples: got {samples.dtype} of shape {samples.shape}; give numbers on one or two axes")
    if samples.dtype.kind != "f" and samples.itemsize > 4:
        raise ParaboostError(f"samples: {samples.dtype} has no audio scale; give int16, int32 or floats in [-1, 1]")
    if not LOWEST_RATE <= given_rate < math.inf:
        raise ParaboostError(f"rate: {given_rate} is not a sampling rate; give it in Hz, such as 16000")
    frames = samples[:, None] if samples.ndim == 1 else samples.T if len(samples) < samples.shape[1] else samples
    refuse_overlong("samples", len(frames) / given_rate)
    blocks = [
        frames[start : start + BLOCK_FRAMES] for start in range(0, len(frames) if frames.size else 0, BLOCK_FRAMES)
    ]
    if samples.dtype.kind == "f":
        scale, _ = full_scale(max(map(finite_peak, blocks), default=0), "samples")
    else:
        scale = 2.0 ** (8 * samples.itemsize - 1)
    zero = 1 if samples.dtype.kind == "u" else 0
    monos = (to_mono((block / np.float64(scale) - zero).astype(np.float32), "samples")[0] for block in blocks)
    return _joined(at_rate(monos, given_rate, rate), math.ceil(len(frames) * rate / given_rate))


def _attempt(
    read: Callable[[Recording, Source], Result], recording: Recording, source: Source
) -> Result | ParaboostError:
    try:
        return read(recording, source)
    except ParaboostError as error:
        return ParaboostError(str(error))  # without the traceback, which holds on to the samples


def _measure(recording: Recording, source: Source) -> Measurement:
    hasher = xxhash.xxh3_128(str(recording.rate).encode())
    decoded, silent = 0, True
    for block in recording.blocks(source):
        hasher.update(block.data)
        decoded += len(block)
        silent = silent and not block.any()
    header = recording.rate, recording.format, recording.channels
    return Measurement(hasher.hexdigest(), decoded / recording.rate, silent, *header, remarks=recording.remarks())


def _joined(blocks: Iterable[np.ndarray], expected: int) -> np.ndarray:
    samples, filled = np.empty(expected + 2, np.float32), 0
    for block in blocks:
        if filled + len(block) > len(samples):  # the header gave no length
            samples.resize(filled + filled // 4 + len(block), refcheck=False)
        samples[filled : filled + len(block)] = block
        filled += len(block)
    return samples[:filled]


def at_rate(blocks: Iterable[np.ndarray], given_rate: float, rate: int) -> Iterator[np.ndarray]:
    """Mono blocks, resampled as one signal."""
    if given_rate == rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(given_rate, rate, 1, dtype="float32")
    for block in blocks:
        yield resampler.resample_chunk(block).clip(-1, 1)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True).clip(-1, 1)
