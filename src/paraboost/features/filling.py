"""Putting features into their stores, computing only those that are missing or damaged."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.types import Source
from paraboost.features.computing import over_clips
from paraboost.features.conditions import compute_parts
from paraboost.features.packs import DamagedError, Pack, write_pack
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import pack_paths, store_name

# What is computed is written at the latest when it is this large or this old, so that a killed job loses little.
_PACK_BYTES = 32 * 2**20
_PACK_SECONDS = 30


class _Filler:
    """Adds clips to one store."""

    def __init__(self, folder: Path, wanted: set[str], names: Callable[[], list[str]]) -> None:
        self._folder, self._wanted, self._names = folder, wanted, names
        self._waiting: dict[str, np.ndarray] = {}
        self._waiting_bytes, self._written_at = 0, time.monotonic()

    def missing(self) -> set[str]:
        """The wanted clips that the store lacks, or holds in a damaged state."""
        missing = set(self._wanted)
        for path in pack_paths(self._folder):
            try:
                pack = Pack.open(path)
                pack.names()
                for key in (held := self._wanted.intersection(pack.clip_places)):
                    pack.rows(key)
                missing -= held
            except (DamagedError, FileNotFoundError):
                path.unlink(missing_ok=True)
        return missing

    def put(self, key: str, rows: np.ndarray) -> None:
        self._waiting[key] = rows
        self._waiting_bytes += rows.nbytes
        if self._waiting_bytes >= _PACK_BYTES or time.monotonic() - self._written_at >= _PACK_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            write_pack(self._folder, self._names(), self._waiting)
        self._waiting, self._waiting_bytes, self._written_at = {}, 0, time.monotonic()


def fill_stores(
    root: Path,
    wanted: Sequence[tuple[str, Source, Sequence[FeatureSettings]]],
    threads: int,
    progress: Callable[[float], None] = lambda share: None,
    has_changed: Callable[[Path], bool] = lambda path: False,
    store_of: Callable[[FeatureSettings], str] = store_name,
) -> int:
    """Compute what the stores under `root` lack, and return the number of matrices that were computed.

    Parameters
    ----------
    wanted : each clip's key, its audio, and its resolved settings in each condition; subsets and unions will do
    progress : called with the share of the work that is done
    has_changed : whether a recording is no longer the one that its key was made from
    store_of : each part's store, for a job whose libraries are not those that the stores were named by

    Raises
    ------
    ParaboostError, naming every clip that failed, once the others are stored.
    """
    parts, fillers = _fillers(root, wanted, store_of)
    sources = {key: source for key, source, _ in wanted}
    # Sets that cannot be forked get a pass of their own, so that they do not keep the others in threads.
    passes: dict[tuple[int, bool], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for store, filler in fillers.items():
        for key in filler.missing():
            passes[parts[store].rate, feature_set(parts[store].name).safe_to_fork][key].append(store)
    total, done = sum(len(stores) for lacking in passes.values() for stores in lacking.values()), 0
    problems = []
    for lacking in passes.values():
        own_parts = {key: [parts[store] for store in lacking[key]] for key in sources if key in lacking}
        for key, matrices in _computed(own_parts, sources, threads):
            if has_changed(sources[key].path):
                problems.append(f"{sources[key].path} changed after the run had started; run again")
            elif isinstance(matrices, ParaboostError):
                problems.append(str(matrices))
            else:
                for store, rows in zip(lacking[key], matrices, strict=True):
                    fillers[store].put(key, rows)
            done += len(lacking[key])
            progress(done / total)
        for filler in fillers.values():
            filler.flush()
    raise_all(problems)
    return total


def _computed(
    parts: dict[str, list[FeatureSettings]], sources: dict[str, Source], threads: int
) -> Iterator[tuple[str, list[np.ndarray] | ParaboostError]]:
    """Each key of `parts`, with a matrix for each of its own."""
    keys = list(parts)

    def compute(index: int, samples: np.ndarray) -> list[np.ndarray]:
        return compute_parts(samples, parts[keys[index]], str(sources[keys[index]]))

    one_of_each_set = list({part.name: part for of_clip in parts.values() for part in of_clip}.values())
    for index, matrices in over_clips(compute, [sources[key] for key in keys], one_of_each_set, threads):
        yield keys[index], matrices


def _fillers(
    root: Path,
    wanted: Sequence[tuple[str, Source, Sequence[FeatureSettings]]],
    store_of: Callable[[FeatureSettings], str],
) -> tuple[dict[str, FeatureSettings], dict[str, _Filler]]:
    """By its name, each store's settings, and a filler that knows which clips are wanted in it."""
    parts: dict[str, FeatureSettings] = {}
    keys_by_store: dict[str, set[str]] = defaultdict(set)
    stores_of: dict[str, list[str]] = {}
    for key, _, all_settings in wanted:
        for settings in all_settings:
            if (text := repr(settings)) not in stores_of:
                by_store = {store_of(part): part for part in settings.parts()}
                parts |= by_store
                stores_of[text] = list(by_store)
            for store in stores_of[text]:
                keys_by_store[store].add(key)
    return parts, {
        store: _Filler(Path(root, store), keys_by_store[store], partial(feature_set(part.name).names, part))
        for store, part in parts.items()
    }


def copy_to_store(
    root: Path, settings: FeatureSettings, names: list[str], keys: Iterable[str], rows_of: Callable[[str], np.ndarray]
) -> int:
    """Store features that were made elsewhere, and return the number of clips that were not there yet."""
    filler = _Filler(Path(root, store_name(settings)), set(keys), lambda: names)
    missing = sorted(filler.missing())
    for key in missing:
        filler.put(key, rows_of(key))
    filler.flush()
    return len(missing)
