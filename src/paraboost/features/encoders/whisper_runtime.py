"""Running Whisper's encoder on ONNX Runtime. Its graph is built from the weights once, and kept."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime

from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.features.encoders.checkpoints import SAFETENSORS, Checkpoint

RATE = 16000
FRAME_SAMPLES = 320  # the encoder halves the spectrogram's frame rate
_FFT_SAMPLES, _HOP_SAMPLES = 400, 160
_HANN = np.hanning(_FFT_SAMPLES + 1)[:-1].astype(np.float32)


class WhisperEncoder:
    """Each call runs on one thread and sees one clip, so its values depend on neither cores nor other clips."""

    rate = RATE

    def __init__(self, graph: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of clip
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        outputs = self._session.get_outputs()
        self.shape = (len(outputs), outputs[0].shape[2])
        self.window_samples = int(self._session.get_modelmeta().custom_metadata_map["window_samples"])

    def layers(self, samples: np.ndarray) -> list[np.ndarray]:
        """(frames, units) for the first layer's input and every layer's output. Frame t is centred on 20 t ms."""
        return [state[0] for state in self._session.run(None, {self._input: _power_spectra(samples)})]


def _power_spectra(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples, _FFT_SAMPLES // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SAMPLES)[::_HOP_SAMPLES][:-1]
    spectra = np.fft.rfft(frames * _HANN)
    return (np.square(spectra.real) + np.square(spectra.imag)).astype(np.float32, copy=False)


def open_encoder(cached: Path, build: Callable[[], bytes]) -> WhisperEncoder:
    """The encoder of the graph at `cached`, which is built if it is absent or damaged."""
    with suppress(Exception):  # ONNX Runtime's errors share no other base
        return WhisperEncoder(cached)
    graph = build()
    keep(graph, cached)
    return WhisperEncoder(graph)


def keep(graph: bytes, cached: Path) -> None:
    with suppress(OSError), whole(cached) as partial:  # without a writable home, every job builds its own
        partial.write_bytes(graph)


def graph_of(checkpoint: Checkpoint, layers: int) -> bytes:
    """The graph of a checkpoint's lowest layers."""
    from librosa.filters import mel
    from safetensors import safe_open

    from paraboost.features.encoders.whisper_graph import build

    config = checkpoint.config()
    with safe_open(checkpoint.folder / SAFETENSORS, "numpy") as file:
        stored = {key.removeprefix("model."): key for key in file.offset_keys()}

        def weights(name: str) -> np.ndarray:
            if f"encoder.{name}" not in stored:
                raise ParaboostError(f"it lacks the weights encoder.{name}")
            return file.get_tensor(stored[f"encoder.{name}"]).astype(np.float32, copy=False)

        return build(
            weights,
            mel(sr=RATE, n_fft=_FFT_SAMPLES, n_mels=config["num_mel_bins"]),
            heads=config["encoder_attention_heads"],
            layers=layers,
            is_whole=layers == config["encoder_layers"],
            notes={"window_samples": str(FRAME_SAMPLES * config["max_source_positions"])},
        )
