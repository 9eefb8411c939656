"""Which features a run needs of which clips, cut into shards."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from paraboost.core.files import folder_name
from paraboost.core.fingerprint import digest
from paraboost.core.spans import even_spans
from paraboost.corpus.clips import ClipTable
from paraboost.features.sets import FeatureSettings, extraction_seconds, feature_set
from paraboost.features.store import store_key, store_name
from paraboost.workflow.costs import JOB_SECONDS, extraction_resources
from paraboost.workflow.layout import Resources, Shard

_SHARD_AUDIO_SECONDS = 4 * 3600


class Extractions:
    """Collects the shards that the systems ask for. Those that ask for the same share them."""

    def __init__(self, corpora: dict[str, ClipTable], environment: str) -> None:
        self.corpora = corpora
        self._environment = environment
        self.shards: dict[str, dict[str, Shard]] = {name: {} for name in corpora}
        self.resources: dict[str, Resources] = {}  # by shard
        self.stores: dict[str, str] = {}  # as in Layout
        self._store_names: dict[str, str] = {}
        self._shards_of: dict[str, list[str]] = {}

    def store_names(self, settings: FeatureSettings) -> list[str]:
        return [self._store_name(part) for part in settings.parts()]

    def _store_name(self, part: FeatureSettings) -> str:
        if repr(part) not in self._store_names:
            name = store_name(part)
            if self._environment and feature_set(part.name).from_audio:  # conda has libraries of its own
                name += f"-{digest(self._environment)[:8]}"
            self._store_names[repr(part)] = name
            self.stores[name] = digest(replace(part, identity="", augment_options={}))
        return self._store_names[repr(part)]

    def add(self, corpus: str, settings: Sequence[FeatureSettings], keys: Collection[str] | None = None) -> list[str]:
        """The shards that hold these features of a corpus's clips, or of those with these keys."""
        shards = []
        for parts in zip(*(one.parts() for one in settings), strict=True):
            request = digest(corpus, list(map(self._store_name, parts)), keys and sorted(keys))
            if request not in self._shards_of:
                self._shards_of[request] = self._cut(corpus, list(parts), keys)
            shards += self._shards_of[request]
        return shards

    def _cut(self, corpus: str, parts: list[FeatureSettings], keys: Collection[str] | None) -> list[str]:
        """A shard is named after all that it holds, so any change to that makes another job."""
        described = feature_set(parts[0].name)
        seconds = {store_key(clip, not described.from_audio): clip.seconds for clip in self.corpora[corpus].clips}
        # In the table's order, which mostly keeps a recording's segments together.
        wanted = [key for key in seconds if keys is None or key in keys]
        audio = sum(seconds[key] for key in wanted)
        count = math.ceil(max(extraction_seconds(parts, audio) / JOB_SECONDS, audio / _SHARD_AUDIO_SECONDS))

        stores = list(map(self._store_name, parts))
        purpose = "" if parts[0].condition is None else "-augment" if keys is None else "-robustness"
        features = folder_name(described.short_name(parts[0].name)) + purpose
        folder = f"{folder_name(corpus)}/{features}/{digest(stores, wanted)[:12]}"
        names = []
        for number, span in enumerate(
            even_spans(len(wanted), count if described.from_audio else 1) if wanted else [], 1
        ):
            name, its_keys = f"{folder}/{number}", wanted[span.start : span.stop]
            self.shards[corpus][name] = Shard(its_keys, parts, stores)
            self.resources[name] = extraction_resources(parts, [seconds[key] for key in its_keys], parts[0].rate)
            names.append(name)
        return names
