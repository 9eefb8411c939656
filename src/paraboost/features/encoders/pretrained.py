"""What the feature sets of pretrained models share: naming the model, knowing its weights and loading it once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.features.encoders.checkpoints import Checkpoint, DownloadError, find, revision_in
from paraboost.features.encoders.pooling import Encoder, pooled, pooled_names
from paraboost.features.interface import FeatureSet

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings

_LOADING = threading.Lock()


class Pretrained(FeatureSet):
    """A set named `prefix:source`, whose source is a folder, or `name[@revision]` on the Hugging Face hub."""

    default_augment = 0
    safe_to_fork = False
    cure: str  # for a model that cannot be loaded

    def __init__(self, name: str) -> None:
        super().__init__(name)
        prefix, colon, self.source = name.partition(":")
        self.key = prefix + colon  # in the table of sets, and in the config's `options`
        self._loaded: dict[str, Encoder] = {}

    def load(self, settings: "FeatureSettings") -> Encoder:
        """The encoder, for settings that have their identity."""
        raise NotImplementedError

    def verify(self, checkpoint: Checkpoint) -> None:
        """Raise ParaboostError, with the reason alone, unless this set can run the checkpoint."""
        raise NotImplementedError

    def names(self, settings: "FeatureSettings") -> list[str]:
        return pooled_names(*self.encoder(settings).shape)

    def compute(self, samples: np.ndarray, settings: "FeatureSettings") -> np.ndarray:
        return pooled(samples, settings.rate, self.encoder(settings))

    def identify(self, settings: "FeatureSettings") -> str:
        """Settings that name a commit, as a stored model's do, get that commit even if the hub has moved on."""
        with self.explained():
            checkpoint = find(self.source, revision_in(settings.identity))
            self.verify(checkpoint)
            return checkpoint.identity()

    def checkpoint(self, settings: "FeatureSettings") -> Checkpoint:
        """The very files that the settings' identity stands for."""
        checkpoint = find(self.source, revision_in(settings.identity))
        if settings.identity and checkpoint.identity() != settings.identity:
            raise ParaboostError("its files have changed since they were checked")
        return checkpoint

    def encoder(self, settings: "FeatureSettings") -> Encoder:
        """Loaded once for all threads."""
        with _LOADING:
            if not settings.identity:
                settings = settings.resolved()
            key = repr((settings.identity, settings.options))
            if key not in self._loaded:
                self._loaded[key] = self.load(settings)
            return self._loaded[key]

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # the hub, JSON, safetensors and each runtime raise their own kinds
            said, cure = (error.args[0], error.cure) if isinstance(error, DownloadError) else (str(error), self.cure)
            reason = said.strip().partition("\n")[0]
            raise ParaboostError(f"features: {self.name} could not be loaded ({reason}); {cure}") from error

    def model_words(self, settings: "FeatureSettings") -> str:
        """The model and its exact version, for the methods paragraph."""
        folder = Path(self.source)
        model = folder.name if folder.is_absolute() else self.source.partition("@")[0]
        if revision := revision_in(settings.identity):
            return f"{model} at revision {revision[:12]}"
        return f"{model} (files with the digest {settings.identity})" if settings.identity else model

    def short_name(self, name: str) -> str:
        folder = Path(name.removeprefix(self.key))
        return self.key + folder.name if folder.is_absolute() else name

    def anchored(self, name: str, config_folder: Path) -> str:
        folder = config_folder / Path(name.removeprefix(self.key)).expanduser()
        return f"{self.key}{folder.absolute()}" if self.key.endswith(":") and folder.is_dir() else name

    def own_options(self, by_set: dict[str, dict]) -> dict:
        return vars(self.options(**by_set.get(self.name, by_set.get(self.key, {})))).copy()
