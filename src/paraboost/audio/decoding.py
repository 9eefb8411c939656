"""Decoding recordings into mono samples. Training and prediction both go through here."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
import xxhash

from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Source

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")
BLOCK_FRAMES = 1 << 18
END_TOLERANCE_SECONDS = 0.1  # a segment's end, rounded by hand, may pass the recording's by this much
LOWEST_RATE = 1000
_RUN_UP_SECONDS = 2  # an MP3 frame borrows bits from those before it, and decodes as silence without them
_OGG_PAGE_FRAMES = 255 * 4096  # at most; libsndfile lands in the wrong place when it seeks into the last page
_UNSTATED_LENGTH = 2**62
_CONVERT = "convert it to WAV or FLAC, for example with `ffmpeg -i IN OUT.wav`"


class _Recording(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which restarts an MP3 decoder and leaves a click at each block.
        return False


def read_audio(source: Source, rate: int) -> np.ndarray:
    """Mono float32 in [-1, 1] at `rate`. Only the result is ever held whole."""
    with _opened(source) as (recording, frames):
        return _resampled(_blocks(recording, frames, source), frames, recording.samplerate, rate)


def measure_audio(source: Source) -> tuple[str, float, bool]:
    """A digest of the mono samples and their rate, which lossless copies share; the seconds; whether all are zero."""
    with _opened(source) as (recording, frames):
        hasher = xxhash.xxh3_128(str(recording.samplerate).encode())
        decoded, silent = 0, True
        for block in _blocks(recording, frames, source):
            hasher.update(block.data)
            decoded += len(block)
            silent = silent and not block.any()
        return hasher.hexdigest(), decoded / recording.samplerate, silent


def prepare_samples(samples: np.ndarray, given_rate: float, rate: int) -> np.ndarray:
    """Treat an array as `read_audio` treats a file. Of two axes, the shorter holds the channels."""
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise ParaboostError(f"samples: got {samples.dtype} of shape {samples.shape}; give numbers on one or two axes")
    if samples.dtype.kind != "f" and samples.itemsize > 4:
        raise ParaboostError(f"samples: {samples.dtype} has no audio scale; give int16, int32 or floats in [-1, 1]")
    if not LOWEST_RATE <= given_rate < math.inf:
        raise ParaboostError(f"rate: {given_rate} is not a sampling rate; give it in Hz, such as 16000")
    frames = samples[:, None] if samples.ndim == 1 else samples.T if len(samples) < samples.shape[1] else samples
    _refuse_overlong("samples", len(frames) / given_rate)
    starts = range(0, len(frames) if frames.size else 0, BLOCK_FRAMES)
    blocks = (_mono(_scaled(frames[start : start + BLOCK_FRAMES]), "samples") for start in starts)
    return _resampled(blocks, len(frames), given_rate, rate)


def _scaled(block: np.ndarray) -> np.ndarray:
    if block.dtype.kind == "f":
        return block.astype(np.float32)
    full_scale = 2.0 ** (8 * block.itemsize - 1)
    return (block / full_scale - (block.dtype.kind == "u")).astype(np.float32)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[_Recording, int]]:
    """The recording, placed at the source's start, and the number of frames to read."""
    try:
        with _Recording(os.fsencode(source.path) if os.name == "posix" else source.path) as recording:
            first, last = _span(source, recording.frames, recording.samplerate)
            _go_to(recording, first)
            yield recording, last - first
    except (soundfile.SoundFileError, TypeError):  # TypeError: a `.raw` file, which has no header
        raise ParaboostError(f"{source.path}: {_diagnosis(Path(source.path))}") from None


def _go_to(recording: _Recording, frame: int) -> None:
    """Seek to a safe place, and decode the rest of the way."""
    landing = frame
    if recording.format in ("MP3", "OGG"):
        landing -= _RUN_UP_SECONDS * recording.samplerate
    if recording.format == "OGG":
        landing = min(landing, recording.frames - _OGG_PAGE_FRAMES)
    if landing > 0:
        recording.seek(landing)
    recording.read(frame - max(landing, 0), "float32")


def _span(source: Source, frames: int, rate: int) -> tuple[int, int]:
    if frames >= _UNSTATED_LENGTH or rate < LOWEST_RATE:
        raise ParaboostError(f"{source.path}: its header gives no usable length or rate; {_CONVERT}")
    seconds = frames / rate
    start, end = source.start or 0.0, seconds if source.end is None else source.end
    if start > seconds or end > seconds + END_TOLERANCE_SECONDS:
        raise ParaboostError(f"{source}: the recording is only {seconds:.3f} s long; give start and end in seconds")
    _refuse_overlong(source, end - start)
    first = round(start * rate)
    return first, max(first, min(round(end * rate), frames))


def _refuse_overlong(name: object, seconds: float) -> None:
    if seconds > limits.RECORDING_HOURS * 3600:
        raise ParaboostError(
            f"{name}: {seconds / 3600:.1f} hours long, and the limit is {limits.RECORDING_HOURS}; "
            "cut it into segments with `start` and `end` columns"
        )


def _diagnosis(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            head = stream.read(64)
    except FileNotFoundError:
        return "no such file; check the path"
    except OSError as error:
        return f"cannot be read ({error.strerror}); check the path and its permissions"
    if not head:
        return "the file is empty (0 bytes, 0 s); copy it again or leave it out"
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not audio; run `git lfs pull` in its repository"
    if head[4:8] == b"ftyp":
        return f"MP4/M4A audio cannot be decoded; {_CONVERT}"
    if head.startswith((b"RIFF", b"fLaC", b"OggS", b"ID3", b"FORM")):
        return f"damaged, cut short or in an unusual encoding; copy it again, or {_CONVERT}"
    return f"not WAV, FLAC, OGG or MP3 audio (it begins {head[:12]!r}); copy it again, or {_CONVERT}"


def _blocks(recording: _Recording, frames: int, source: Source) -> Iterator[np.ndarray]:
    while frames > 0 and len(block := recording.read(min(frames, BLOCK_FRAMES), "float32", always_2d=True)):
        frames -= len(block)
        yield _mono(block, source)


def _mono(block: np.ndarray, name: object) -> np.ndarray:
    if not np.isfinite(block).all():
        raise ParaboostError(f"{name}: some samples are NaN or infinite; export the audio again")
    np.clip(block, -1, 1, out=block)
    channels = block.shape[1]
    if channels == 1:
        return np.ascontiguousarray(block[:, 0])
    # Adding whole channels is many times faster than a mean along the short axis.
    return sum(block.T[1:], start=block[:, 0]) / np.float32(channels)


def _resampled(blocks: Iterable[np.ndarray], frames: int, given_rate: float, rate: int) -> np.ndarray:
    samples = np.empty(math.ceil(frames * rate / given_rate) + 1, np.float32)
    filled = 0
    for block in blocks if given_rate == rate else _through_soxr(blocks, given_rate, rate):
        np.clip(block, -1, 1, out=samples[filled : filled + len(block)])
        filled += len(block)
    return samples[:filled]


def _through_soxr(blocks: Iterable[np.ndarray], given_rate: float, rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(given_rate, rate, 1, dtype="float32")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
