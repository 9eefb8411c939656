"""What a feature set says about itself. docs/architecture.md has the recipe for adding one."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.types import HOP_SECONDS

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings

_TIE = 1e-6  # of a hop, so that rounding errors do not decide between two frames


@dataclass(frozen=True)
class NoOptions:
    pass


class FeatureSet:
    """Subclass this, state what differs from the defaults, and write `words`, `names` and `compute`.

    Every command reads these descriptions, so a subclass's module imports heavy libraries only inside its methods.
    """

    frames: bool = False  # a row every `hop_seconds`; otherwise a row a clip
    frame_form: str | None = None  # for a set of whole clips, the set that holds its frames, which events use instead
    shortest_seconds: float = 0.025  # one analysis window
    from_audio: bool = True
    acoustic: bool = False  # whether its features have phonetic meaning
    options: type = NoOptions  # a dataclass, which the config's `options` fills
    default_augment: int = 3
    subsets: dict[str, str] = {}  # what may follow the name and a slash, each with its words; see `subset_columns`

    # Rough figures, from which jobs are sized.
    width: int = 100
    cpu_seconds: float = 0.003  # for a second of audio
    memory_mb: int = 0  # beyond the interpreter and the audio
    download_mb: int = 0  # the first time that it is used

    libraries: tuple[str, ...] = ()  # the distributions whose versions could change its values
    holds_gil: bool = False  # if so, clips are spread over processes instead of threads
    safe_to_fork: bool = True  # not once a runtime such as PyTorch has started its own threads
    runs_users_code: bool = False  # if so, a model file that names it is not enough to run it
    extractor: str | None = None  # a module with `names` and `compute`, for a set whose kernels are slow to import

    def __init__(self, name: str) -> None:
        self.name = name

    def words(self, settings: "FeatureSettings") -> str:
        """A noun phrase for the methods paragraph, with the value of every option."""
        raise NotImplementedError

    def names(self, settings: "FeatureSettings") -> list[str]:
        """The name of each column."""
        return import_module(self.code).names(settings)

    def compute(self, samples: np.ndarray, settings: "FeatureSettings") -> np.ndarray:
        """Float32 (rows, features) from mono float32 in [-1, 1], at least one window long, at `settings.rate`.

        NaN is a missing value. Several threads may call this at once, and none may change `samples`.
        """
        return import_module(self.code).compute(samples, settings)

    def identify(self, settings: "FeatureSettings") -> str:
        """Fetch or find what the set needs besides our code, such as weights, and return a digest of it.

        Raises ParaboostError if the set cannot be used here. Every run calls this, so it must be quick the second time.
        """
        return ""

    def options_for_predicting(self, options: dict) -> dict:
        """A stored model's options, as this machine can follow them. They differ only in where the work is done."""
        return options

    def subset_columns(self, subset: str, names: list[str]) -> list[int]:
        """Which of the columns belong to one of `subsets`."""
        raise NotImplementedError

    def hop_seconds(self, rate: int) -> float:
        """From one frame's start to the next one's. A hop is a whole number of samples, so it follows the rate."""
        return int(HOP_SECONDS * rate + 0.5) / rate

    def first_centre_seconds(self, rate: int) -> float:
        """The middle of the first frame."""
        return self.shortest_seconds / 2

    def nearest_rows(self, seconds: np.ndarray, rate: int, rows: int | None) -> np.ndarray:
        """The frame centred nearest to each time, out of `rows` frames. Of two that are as near, the later."""
        hops = (np.asarray(seconds) - self.first_centre_seconds(rate)) / self.hop_seconds(rate)
        return np.floor(hops + 0.5 + _TIE).clip(0, None if rows is None else rows - 1).astype(np.int64)

    def short_name(self, name: str) -> str:
        """The name as systems carry it, without the folders that `anchored` adds."""
        return name

    def anchored(self, name: str, config_folder: Path) -> str:
        """The name in a form that means the same from any working folder."""
        return name

    @property
    def portable_name(self) -> str:
        """The name that a model file stores."""
        return self.name

    @property
    def code(self) -> str:
        """The module that decides the values, together with those that it imports."""
        return self.extractor or type(self).__module__

    def parts(self, settings: "FeatureSettings") -> "list[FeatureSettings]":
        """The settings that are really extracted and stored. Only subsets and unions differ."""
        return [settings]

    def columns(self, part_names: list[list[str]]) -> list[tuple[slice | np.ndarray, list[str]]]:
        """For each of `parts`, the columns that this set takes from it, and their names here."""
        return [(slice(None), part_names[0])]

    def own_options(self, by_set: dict[str, dict]) -> dict:
        """This set's options with their defaults, out of the options of all sets."""
        return vars(self.options(**by_set.get(self.name, {}))).copy()
