"""Features on disk, by audio content and settings, so that tasks and corpora share them and none goes stale."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from paraboost.audio.preparing import UNPREPARED
from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import code_digest, digest
from paraboost.corpus.clips import Clip
from paraboost.features.assembly import Assembly
from paraboost.features.packs import SUFFIX, DamagedError, Pack
from paraboost.features.sets import FeatureSettings, feature_set

_FORMAT = 1  # of a pack
_DECODER_LIBRARIES = ("numpy", "soundfile", "soxr", "av")
# Extractors import these, but no value depends on them. Adding a set to the table must not extract the others again.
_BYSTANDERS = (
    *("paraboost.core.errors", "paraboost.core.files", "paraboost.core.fingerprint", "paraboost.core.limits"),
    *("paraboost.features.sets", "paraboost.kernels.threads"),
)


def store_key(clip: Clip, from_files: bool) -> str:
    """Features made elsewhere belong to a name and a span of time, not to a sound."""
    return digest(clip.name, clip.start, clip.end, clip.channel) if from_files else clip.digest


def store_name(part: FeatureSettings) -> str:
    """The folder of one of `settings.resolved().parts()`. It changes whenever the values could, and only then."""
    described = feature_set(part.name)
    short_name = described.short_name(part.name)
    own_modules = [type(described).__module__, described.code]  # both are loaded by name, so no import leads to them
    if not described.from_audio:
        code = code_digest(*own_modules, without=frozenset(_BYSTANDERS))
        return f"{short_name}-{digest(_FORMAT, part.identity, code)}"
    words, modules = [short_name], ["paraboost.audio.decoding", "paraboost.features.conditions", *own_modules]
    bystanders = set(_BYSTANDERS)
    if part.prepare == UNPREPARED:
        bystanders.add("paraboost.audio.preparing")
    else:
        words.append(part.prepare)
    if part.condition is None:
        bystanders.add("paraboost.audio.degrading")
        part = replace(part, augment_options={})
    else:
        words.append(part.condition)
    libraries = {name: _version(name) for name in (*_DECODER_LIBRARIES, *described.libraries)}
    code = code_digest(*modules, without=frozenset(bystanders))
    readable = re.sub(r"[^\w.+]+", "-", "-".join(words), flags=re.ASCII)[:80]
    return f"{readable}-{digest(_FORMAT, replace(part, name=short_name), code, libraries)}"


@cache
def _version(library: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def pack_paths(folder: Path) -> list[Path]:
    """The packs of one store, without those that are still being written."""
    return sorted(folder.glob(f"[!.]*{SUFFIX}"))


class FeatureStore:
    """Reads one feature set. `store_names` holds the `store_name` of each of `settings.parts()`."""

    def __init__(self, root: Path | str, settings: FeatureSettings, store_names: Sequence[str]) -> None:
        self.settings = settings
        self._folders = [_Folder(Path(root, name)) for name in store_names]

    def __contains__(self, key: str) -> bool:
        return all(key in folder.packs for folder in self._folders)

    def get(self, key: str) -> np.ndarray:
        """A clip's float32 (rows, features)."""
        return self._assembly([folder.rows(key) for folder in self._folders])

    def names(self) -> list[str]:
        return self._assembly.names

    @cached_property
    def _assembly(self) -> Assembly:
        return Assembly(self.settings, [folder.names() for folder in self._folders])


class _Folder:
    """The store of one whole set."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def packs(self) -> dict[str, Pack]:
        """The pack that holds each clip."""
        packs: dict[str, Pack] = {}
        for path in pack_paths(self._path):
            with suppress(DamagedError, FileNotFoundError):  # it matters only if one of its clips is asked for
                pack = Pack.open(path)
                packs |= dict.fromkeys(pack.clip_places, pack)
        return packs

    def rows(self, key: str) -> np.ndarray:
        with self._naming_the_cure():
            return self.packs[key].rows(key)

    def names(self) -> list[str]:
        one_of_each = {pack.names_place[-1]: pack for pack in self.packs.values()}
        if len(one_of_each) > 1:
            raise ParaboostError(
                f"the features stored in {self._path} do not have the same names, in the same order, for every clip; "
                "mend the function that makes them"
            )
        with self._naming_the_cure():
            return one_of_each.popitem()[1].names()

    @contextmanager
    def _naming_the_cure(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, DamagedError, FileNotFoundError):
            raise ParaboostError(
                f"the stored features in {self._path.absolute()} are damaged or gone; delete that folder and run again"
            ) from None
