"""`hf:<model>`: the mean and deviation over time of every layer of a speech model that transformers can load."""

from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from paraboost.core.errors import ParaboostError
from paraboost.features.encoders.checkpoints import Checkpoint
from paraboost.features.encoders.pooling import Encoder
from paraboost.features.encoders.pretrained import Pretrained

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings

MODEL_TYPES = ("whisper", "wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
_OLDEST_TRANSFORMERS = (5, 4)  # earlier ones crash on Whisper


@dataclass(frozen=True)
class EmbeddingOptions:
    # Stated rather than detected. So it is part of a store's name, even where the node that plans a run has no GPU,
    # and a GPU's values never mix with a CPU's.
    device: Literal["cpu", "cuda", "mps", "xpu"] = "cpu"


class Embeddings(Pretrained):
    options = EmbeddingOptions
    width = 85_000
    cpu_seconds = 0.5
    memory_mb = 8000
    libraries = ("torch", "transformers")
    cure = "give a model on the Hugging Face hub, such as hf:openai/whisper-base, or a folder that holds one"

    def words(self, settings: "FeatureSettings") -> str:
        where = "" if _device(settings) == "cpu" else f", run on a GPU ({_device(settings)})"
        return (
            "the mean and standard deviation over time of every unit in every layer of the encoder "
            f"{self.model_words(settings)}{where}"
        )

    def identify(self, settings: "FeatureSettings") -> str:
        self._require_libraries()
        return super().identify(settings)

    def verify(self, checkpoint: Checkpoint) -> None:
        if (model_type := checkpoint.config().get("model_type")) not in MODEL_TYPES:
            raise ParaboostError(f"it is a {model_type} model, not one of {', '.join(MODEL_TYPES)}")

    def load(self, settings: "FeatureSettings") -> Encoder:
        self._require_libraries()
        from paraboost.features.encoders.torch_runtime import TorchEncoder, has_device

        if not has_device(device := _device(settings)):
            raise ParaboostError(
                f"options: {self.name} is to run on the device {device}, which PyTorch does not find here; "
                "give the job a GPU, or set `device: cpu`"
            )
        with self.explained():
            return TorchEncoder(self.checkpoint(settings).folder, device)

    def options_for_predicting(self, options: dict) -> dict:
        """A model that was trained with a GPU must still predict on a laptop."""
        from paraboost.features.encoders.torch_runtime import has_device

        return options if has_device(options.get("device", "cpu")) else options | {"device": "cpu"}

    def _require_libraries(self) -> None:
        cure = "run pip install '.[embeddings]' in paraboost's folder"
        if not (find_spec("torch") and find_spec("transformers")):
            raise ParaboostError(
                f"features: {self.name} needs PyTorch and transformers; use whisper-base, which needs neither, "
                f"or {cure}"
            )
        version = metadata.version("transformers")
        if tuple(map(int, version.split(".")[:2])) < _OLDEST_TRANSFORMERS:
            raise ParaboostError(f"features: {self.name} needs transformers 5.4 or newer, not {version}; {cure}")


def _device(settings: "FeatureSettings") -> str:
    return settings.options.get("device", "cpu")
