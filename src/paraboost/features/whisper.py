"""Whisper's encoder without PyTorch: `whisper-base` and its kin, `whisper:<model>`, and their frames."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import code_digest, digest
from paraboost.features.encoders.checkpoints import SAFETENSORS, Checkpoint, cache_folder
from paraboost.features.encoders.pooling import Encoder, as_input, unit_names
from paraboost.features.encoders.pretrained import Pretrained

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings

_FRAMES = "/frames"


class Size(NamedTuple):
    """One of OpenAI's encoders."""

    repository: str
    revision: str
    layers: int
    units: int
    download_mb: int


SIZES = {
    "whisper-tiny": Size("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 4, 384, 151),
    "whisper-base": Size("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", 6, 512, 290),
    "whisper-small": Size("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", 12, 768, 967),
    "whisper-medium": Size("openai/whisper-medium", "abdf7c39ab9d0397620ccaea8974cc764cd0953e", 24, 1024, 3056),
    "whisper-turbo": Size("openai/whisper-large-v3-turbo", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", 32, 1280, 1618),
}
_LARGEST = SIZES["whisper-turbo"]  # what a model of unknown size is expected to cost
_WEIGHTS_A_CPU_SECOND = 1.4e9  # that a second of audio passes through
_MOST_SECONDS_TO_AUGMENT = 0.02  # tiny and base. Each copy costs a whole extraction, which is hours for the others
_OTHER_CPU_SECONDS = 0.005  # the spectrogram, the convolutions and the pooling


@dataclass(frozen=True)
class WhisperOptions:
    layers: Annotated[int, Ge(1)] | None = None  # how many are run, from the bottom; the default follows the depth


class Whisper(Pretrained):
    """A row a clip: the mean and deviation over time of every layer that is run."""

    options = WhisperOptions
    libraries = ("onnxruntime",)
    cure = "name an intact copy of a Whisper model, such as whisper-base or whisper:FOLDER (other kinds need hf:)"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        family, colon, source = name.partition(":")
        size = SIZES.get(family.removesuffix(_FRAMES), _LARGEST)
        if not colon:
            self.source, self.download_mb = f"{size.repository}@{size.revision}", size.download_mb
        self.frame_form = f"{family.removesuffix(_FRAMES)}{_FRAMES}{colon}{source}"
        layers = self.default_layers(size.layers)
        weights = layers * 12 * size.units**2
        self.width = size.units if self.frames else 2 * (layers + 1) * size.units
        self.cpu_seconds = _OTHER_CPU_SECONDS + weights / _WEIGHTS_A_CPU_SECOND
        self.default_augment = 3 if self.cpu_seconds <= _MOST_SECONDS_TO_AUGMENT and not self.frames else 0
        self.memory_mb = 300 + 3 * weights // 10**6

    def default_layers(self, depth: int) -> int:
        """The top layers serve transcription. They added nothing to other tasks' scores, and lowered turbo's."""
        return math.ceil(5 * depth / 8)

    def words(self, settings: "FeatureSettings") -> str:
        return (
            "the mean and standard deviation over time of every unit in the input and the lowest "
            f"{self._layers(settings)} layers of {self._encoder_words(settings)}"
        )

    def _encoder_words(self, settings: "FeatureSettings") -> str:
        return (
            f"the Whisper encoder (Radford et al., 2023) {self.model_words(settings)}, run unpadded in 8-bit integers"
        )

    def _layers(self, settings: "FeatureSettings") -> int:
        return settings.options.get("layers") or self.default_layers(self._depth(settings))

    def _depth(self, settings: "FeatureSettings") -> int:
        size = SIZES.get(self.name.removesuffix(_FRAMES))
        return size.layers if size else self.checkpoint(settings).config()["encoder_layers"]

    def identify(self, settings: "FeatureSettings") -> str:
        """This also builds the graph, so that jobs neither race to do so nor read the weights."""
        identity = super().identify(settings)
        known = replace(settings, identity=identity)
        if (asked := settings.options.get("layers") or 0) > (depth := self._depth(known)):
            raise ParaboostError(f"options: {self.name} has {depth} layers, but `layers` is {asked}; lower it")
        with self.explained():
            if not self._graph_path(known).exists():
                from paraboost.features.encoders.whisper_runtime import keep

                keep(self._graph(known), self._graph_path(known))
        return identity

    def verify(self, checkpoint: Checkpoint) -> None:
        config = checkpoint.config()
        if config.get("model_type") != "whisper":
            raise ParaboostError(f"it is a {config.get('model_type')} model")
        if SAFETENSORS not in checkpoint.files:
            raise ParaboostError(f"its weights are not in one {SAFETENSORS}")
        if config.get("activation_function", "gelu") != "gelu":
            raise ParaboostError(f"its activation function is {config['activation_function']}, not Whisper's gelu")

    def load(self, settings: "FeatureSettings") -> Encoder:
        from paraboost.features.encoders.whisper_runtime import open_encoder

        with self.explained():
            return open_encoder(self._graph_path(settings), lambda: self._graph(settings))

    def _graph(self, settings: "FeatureSettings") -> bytes:
        from paraboost.features.encoders.whisper_runtime import graph_of

        return graph_of(self.checkpoint(settings), self._layers(settings))

    def _graph_path(self, settings: "FeatureSettings") -> Path:
        code = code_digest("paraboost.features.encoders.whisper_runtime")
        return cache_folder() / f"whisper-{digest(settings.identity, self._layers(settings), code)}.onnx"


class WhisperFrames(Whisper):
    """One layer's output every 10 ms, in the same rows as `frames141`, so that either can stand beside the other."""

    frames = True

    def default_layers(self, depth: int) -> int:
        """The middle layer told laughter and fillers from speech best, and costs half of the top one."""
        return max(1, depth // 2)

    def words(self, settings: "FeatureSettings") -> str:
        return f"the output, frame by frame, of layer {self._layers(settings)} of {self._encoder_words(settings)}"

    def names(self, settings: "FeatureSettings") -> list[str]:
        outputs, units = self.encoder(settings).shape
        return unit_names(outputs - 1, units)

    def compute(self, samples: np.ndarray, settings: "FeatureSettings") -> np.ndarray:
        from paraboost.features.encoders.whisper_runtime import FRAME_SAMPLES

        encoder, rate = self.encoder(settings), settings.rate
        hop, length = round(self.hop_seconds(rate) * rate), int(self.shortest_seconds * rate + 0.5)
        rows = 1 + max(0, len(samples) - length) // hop
        centres = self.first_centre_seconds(rate) + self.hop_seconds(rate) * np.arange(rows)

        samples = as_input(samples, rate, encoder)
        # Equal windows of whole frames, so that the frames keep their times from one window to the next.
        frames, windows = -(-len(samples) // FRAME_SAMPLES), -(-len(samples) // encoder.window_samples)
        cuts = FRAME_SAMPLES * (frames * np.arange(1, windows) // windows)
        states = np.concatenate([encoder.layers(window)[-1] for window in np.split(samples, cuts)])
        nearest = np.rint(centres * encoder.rate / FRAME_SAMPLES).astype(np.intp)
        return states[np.minimum(nearest, len(states) - 1)]
