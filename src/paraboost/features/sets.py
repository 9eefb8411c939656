"""The table of feature sets, and the settings that decide a clip's features. Looking a set up imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.core.errors import ParaboostError, suggestion
from paraboost.core.types import DEFAULT_RATE
from paraboost.core.users_code import names_users_code
from paraboost.features.combining import Subset, Union
from paraboost.features.interface import FeatureSet
from paraboost.features.own_function import OwnFunction

if TYPE_CHECKING:
    from paraboost.audio.degrading import AugmentOptions

_WHISPERS = ("whisper-tiny", "whisper-base", "whisper-small", "whisper-medium", "whisper-turbo")

# A name that ends in a colon is a prefix: the set reads the rest itself.
FEATURE_SETS = {
    "compare": "paraboost.features.compare_sets:Compare",
    "compare13": "paraboost.features.compare_sets:Compare13",
    "frames141": "paraboost.features.compare_sets:Frames141",
    "egemaps": "paraboost.features.clinical_sets:Egemaps",
    "praat": "paraboost.features.clinical_sets:Praat",
    "mfcc": "paraboost.features.mfcc:Mfcc",
    **dict.fromkeys(_WHISPERS, "paraboost.features.whisper:Whisper"),
    **dict.fromkeys([f"{name}/frames" for name in _WHISPERS], "paraboost.features.whisper:WhisperFrames"),
    "whisper:": "paraboost.features.whisper:Whisper",
    "whisper/frames:": "paraboost.features.whisper:WhisperFrames",
    "hf:": "paraboost.features.embeddings:Embeddings",
    "files": "paraboost.features.from_files:FromFiles",
}
_DECODING_SECONDS = 0.0005  # for a second of audio
FILES = "files"  # the default where a corpus brings feature files


@cache
def feature_set(name: str) -> FeatureSet:
    """The set of this name: one of the table, `set/subset`, `set+set`, or a user's `module:function`."""
    if members := _members(name):
        return members[0] if len(members) == 1 else Union(name, members)
    unknown = next((piece for piece in name.split("+") if _single(piece) is None), name)
    known = known_names()
    cure = suggestion(unknown, known, otherwise=f"choose from {', '.join(known)}, or name your own as module:function")
    raise ParaboostError(f"features: there is no feature set {unknown!r}", cure=cure)


def frame_form(name: str) -> str:
    """The name to use for events: each set in it that also comes as frames is replaced by that form."""
    return "+".join(member.frame_form or member.name for member in _members(name)) or name


def known_names() -> list[str]:
    """The table's sets and their subsets, as a message or a help text lists them."""
    names = []
    for key in FEATURE_SETS:
        names.append(f"{key}MODEL" if key.endswith(":") else key)
        names += [f"{key}/{subset}" for subset in _listed(key, key).subsets]
    return names


def option_sets() -> dict[str, type]:
    """The options of each set that has any, by the name that they go under in the config's `options`."""
    options = {key: _listed(key, key).options for key in FEATURE_SETS}
    return {key: schema for key, schema in options.items() if fields(schema)}


def _listed(key: str, name: str) -> FeatureSet:
    module, _, attribute = FEATURE_SETS[key].partition(":")
    return getattr(import_module(module), attribute)(name)


def _single(name: str) -> FeatureSet | None:
    prefix, colon, rest = name.partition(":")
    if prefix + colon in FEATURE_SETS:
        return _listed(prefix + colon, name) if rest or not colon else None
    if names_users_code(name):
        return OwnFunction(name)
    base, _, subset = name.partition("/")
    if base in FEATURE_SETS and subset in _listed(base, base).subsets:
        return Subset(name, _listed(base, base), subset)
    return None


def _members(name: str) -> list[FeatureSet]:
    """The sets that plus signs join. A plus sign that no set follows is part of a folder's name."""
    members: list[FeatureSet] = []
    rest = ""
    for piece in reversed(name.split("+")):
        rest = f"{piece}{rest}"
        if found := _single(rest):
            members.insert(0, found)
        rest = "" if found else f"+{rest}"
    return [] if rest else members


@dataclass(frozen=True)
class FeatureSettings:
    """Everything that decides a clip's features, besides its audio. Models store this."""

    name: str
    rate: int = DEFAULT_RATE
    options: dict[str, Any] = field(default_factory=dict)  # a union lists those of its `members`
    prepare: str = "none"
    condition: str | None = None  # one of `augment_conditions` or of CONDITIONS; None is the clean audio
    augment_options: dict[str, Any] = field(default_factory=dict)  # the user's noises and rooms
    identity: str = ""  # a digest of the weights, the user's function or the feature files

    @classmethod
    def with_defaults(cls, name: str, rate: int = DEFAULT_RATE, **options: Any) -> "FeatureSettings":
        """Unprepared settings of one set, with the defaults of the options that are not given."""
        return cls.configured(name, rate, {name: options})

    @classmethod
    def configured(cls, name: str, rate: int, options: dict[str, dict], prepare: str = "none") -> "FeatureSettings":
        """Settings of any set, subset or union. `options` is keyed as `option_sets` is; other keys are ignored."""
        return cls(name, rate, feature_set(name).own_options(options), prepare)

    def resolved(self) -> "FeatureSettings":
        """These settings with their `identity`, once all that they need is on this machine."""
        settings = replace(self, identity=feature_set(self.name).identify(self))
        if not any(self.augment_options.values()):
            return settings
        from paraboost.audio.degrading import options_identity

        folders = self.augment_options | {"identity": options_identity(self.augmenting())}
        return replace(settings, augment_options=folders)

    def augmenting(self) -> "AugmentOptions":
        """`augment_options` without the digest of the user's folders, which they also hold."""
        from paraboost.audio.degrading import AugmentOptions

        return AugmentOptions(**{key: value for key, value in self.augment_options.items() if key != "identity"})

    def parts(self) -> "list[FeatureSettings]":
        """The settings that are really extracted: those of a subset's whole set, or of a union's members."""
        return feature_set(self.name).parts(self)

    def row_starts(self, rows: int) -> np.ndarray:
        """When each row begins, in seconds from the start of the clip."""
        return feature_set(self.name).hop_seconds(self.rate) * np.arange(rows)

    def row_at(self, seconds: np.ndarray, rows: int | None = None) -> np.ndarray:
        """The frame centred nearest to each of these times of the clip, and below `rows` if that is given."""
        if self.condition:
            from paraboost.audio.degrading import delay_seconds

            seconds = seconds + delay_seconds(self.condition)
        return feature_set(self.name).nearest_rows(seconds, self.rate, rows)


def extraction_seconds(settings: Sequence[FeatureSettings], audio_seconds: float) -> float:
    """Roughly, the CPU time to compute all of these for so much audio."""
    return audio_seconds * (_DECODING_SECONDS + sum(feature_set(one.name).cpu_seconds for one in settings))
