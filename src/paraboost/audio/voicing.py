"""Evidence of a voice, every 32 ms: Silero's probability of speech, and periodicity for the vowels that it misses."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paraboost.audio.levels import active_power, frame_powers
from paraboost.audio.spectra import FRAME, MAINS_LAG, RATE, WINDOW, correlation, magnitudes, periodicity

FRAME_SECONDS = FRAME / RATE
_MODEL = Path(__file__).with_name("silero") / "silero_vad_16k_sequence.onnx"
_MODEL_CONTEXT = 64  # the model sees this many samples before each frame
_BATCH_FRAMES = 512
_MODEL_RMS, _MOST_GAIN = 0.05, 100  # the model misses faint speech, so each batch is brought up to a usual level
_HISTORY = MAINS_LAG + FRAME


class SpeechEvidence(NamedTuple):
    """An entry for each frame."""

    speech: np.ndarray  # a probability
    power: np.ndarray
    periodicity: np.ndarray  # from 0 to 1, at the pitch of a voice
    mains: np.ndarray  # the correlation with the sound 100 ms before, which is near 1 for hum


def gather_evidence(blocks: Iterable[np.ndarray]) -> tuple[SpeechEvidence, float]:
    """The evidence in mono blocks at `RATE`, and their seconds. Only a batch of the audio is held at a time."""
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    parts, count = [np.empty((len(SpeechEvidence._fields), 0), np.float32)], 0
    for batch, fresh in _batches(blocks):
        count += fresh
        power = frame_powers(batch[_HISTORY:], FRAME)
        gain = _MODEL_RMS / max(active_power(power) ** 0.5, _MODEL_RMS / _MOST_GAIN)
        frames = _windows(batch, _MODEL_CONTEXT + FRAME) * np.float32(gain)
        speech, hidden, cell = _session().run(["speech_probs", "hn", "cn"], {"input": frames, "h": hidden, "c": cell})
        windows = _windows(batch, WINDOW)
        mains = correlation(windows, _windows(batch, WINDOW, earlier=MAINS_LAG))
        parts.append(np.array([speech.ravel(), power, periodicity(magnitudes(windows))[0], mains], np.float32))
    return SpeechEvidence(*np.concatenate(parts, axis=1)), count / RATE


def _batches(blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
    """Whole frames after the samples that came before them, and how many of their samples are no filling."""
    held, size = np.zeros(_HISTORY, np.float32), _BATCH_FRAMES * FRAME
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= _HISTORY + size:
            yield held[: _HISTORY + size], size
            held = held[size:]
    if left := len(held) - _HISTORY:
        yield np.pad(held, (0, -left % FRAME)), left


def _windows(batch: np.ndarray, length: int, earlier: int = 0) -> np.ndarray:
    """For each frame, the `length` samples that end with it, or `earlier` samples before."""
    return sliding_window_view(batch[_HISTORY + FRAME - length - earlier : len(batch) - earlier], length)[::FRAME]


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(_MODEL, options, providers=["CPUExecutionProvider"])
