"""`hf:<model>`: the mean and deviation over time of every layer of a pretrained speech model."""

import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest
from paraboost.features.interface import FeatureSet
from paraboost.features.sets import FeatureSettings

if TYPE_CHECKING:
    from paraboost.features.speech_models import SpeechModel

EMBEDDING_PREFIX = "hf:"
WINDOW_SECONDS = 30  # the most that Whisper can take
_LOADING = threading.Lock()


class Embeddings(FeatureSet):
    copies = 0
    width = 85_000
    cpu_seconds = 0.5
    memory_mb = 8000
    safe_to_fork = False
    libraries = ("torch", "transformers")

    def words(self, settings: FeatureSettings) -> str:
        model = self.short_name(self.name).removeprefix(EMBEDDING_PREFIX)
        return f"the time-pooled activations of every layer of {model}"

    def identify(self, settings: FeatureSettings) -> str:
        return revision(self.name)

    def short_name(self, name: str) -> str:
        model = Path(name.removeprefix(EMBEDDING_PREFIX))
        return EMBEDDING_PREFIX + model.name if model.is_absolute() else name

    def anchored(self, name: str, config_folder: Path) -> str:
        folder = config_folder / Path(name.removeprefix(EMBEDDING_PREFIX)).expanduser()
        return f"{EMBEDDING_PREFIX}{folder.absolute()}" if folder.is_dir() else name


def revision(name: str) -> str:
    """A cache key that changes with the files of a model in a folder. A hub model is known by its name alone."""
    folder = Path(name.removeprefix(EMBEDDING_PREFIX))
    if not folder.is_dir():
        return ""
    files = {file.name: file.stat() for file in folder.iterdir() if file.is_file()}
    return digest({file: (status.st_size, status.st_mtime_ns) for file, status in files.items()})


def names(settings: FeatureSettings) -> list[str]:
    layers, units = _model(settings.name).shape
    digits = max(3, len(str(units - 1)))
    return [
        f"layer{layer:02}_{unit:0{digits}}_{statistic}"
        for layer in range(layers)
        for statistic in ("mean", "std")
        for unit in range(units)
    ]


def compute(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    model = _model(settings.name)
    if settings.rate != model.rate:
        import soxr

        samples = soxr.resample(samples, settings.rate, model.rate)
    frames, sums = 0, np.zeros((model.shape[0], 2, model.shape[1]))
    # Equal windows, so that the last is no scrap.
    for window in np.array_split(samples, -(-len(samples) // (WINDOW_SECONDS * model.rate))):
        layers = model.layers(window)
        frames += len(layers[0])
        sums += [(layer.sum(axis=0, dtype=float), np.square(layer, dtype=float).sum(axis=0)) for layer in layers]
    mean, mean_square = sums[:, 0] / frames, sums[:, 1] / frames
    deviation = np.sqrt(np.maximum(mean_square - np.square(mean), 0))
    return np.stack([mean, deviation], axis=1, dtype=np.float32).reshape(1, -1)


def _model(name: str) -> "SpeechModel":
    with _LOADING:
        return _load(name, revision(name))


@cache
def _load(name: str, _revision: str) -> "SpeechModel":
    if not (find_spec("torch") and find_spec("transformers")):
        raise ParaboostError(
            f"features: {name} needs PyTorch and transformers; install them with: pip install 'paraboost[embeddings]'"
        )
    from paraboost.features.speech_models import SpeechModel

    return SpeechModel(name.removeprefix(EMBEDDING_PREFIX))
