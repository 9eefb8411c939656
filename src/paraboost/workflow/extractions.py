"""Which features a run needs of which clips, cut into shards."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from paraboost.audio.degrading import CONDITIONS
from paraboost.core.files import folder_name
from paraboost.core.fingerprint import digest
from paraboost.core.spans import even_spans
from paraboost.corpus.clips import Clip
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import store_key, store_name
from paraboost.ingest.checked import CheckedCorpus
from paraboost.training.system import System
from paraboost.training.task import TaskData
from paraboost.workflow.costs import JOB_SECONDS, extraction_needs, extraction_seconds
from paraboost.workflow.layout import Needs, Shard

_SHARD_AUDIO_SECONDS = 4 * 3600
# The robustness test covers as many test clips as these allow.
_ROBUSTNESS_CPU_SECONDS = 30
_ROBUSTNESS_FRAME_SECONDS = 600  # of audio, where there is a row every 10 ms
_FEWEST_DEGRADED = 60  # decisions, whatever they cost: fewer would say nothing


def degraded_clips(task: TaskData, systems: Sequence[System]) -> list[int]:
    """The test clips that the robustness test covers. A sample keeps together those that are decided together."""
    features = {repr(system.features): system.features for system in systems if system.features and not system.rival}
    if not all(feature_set(own.name).from_audio for own in features.values()):
        return []
    budget = _ROBUSTNESS_CPU_SECONDS / len(CONDITIONS) / extraction_seconds(list(features.values()), 1)
    if any(system.on_frames for system in systems):
        budget = min(budget, _ROBUSTNESS_FRAME_SECONDS)
    by_speaker = any(system.normalise == "speaker" for system in systems)
    members: dict[object, list[int]] = {}
    for clip in sorted({clip for split in task.splits for clip in split.test}):
        owner = task.speakers[clip] if by_speaker else task.decided_with[clip] if task.decided_with else clip
        members.setdefault(owner, []).append(clip)
    chosen: list[int] = []
    for own in sorted(members.values(), key=lambda own: task.audio_keys[own[0]]):  # digests are in a random order
        if budget > 0 or (len(chosen) < _FEWEST_DEGRADED and not task.kind.by_frame):
            chosen += own
            budget -= sum(task.seconds[clip] for clip in own)
    return sorted(chosen)


class Extractions:
    """Collects the shards that the systems ask for. Those that ask for the same share them."""

    def __init__(self, corpora: dict[str, CheckedCorpus], environment: str) -> None:
        self.corpora, self._environment = corpora, environment
        self.shards: dict[str, tuple[Shard, Needs]] = {}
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
            self.stores[name] = digest(replace(part, identity="", degradation_options={}))
        return self._store_names[repr(part)]

    def add(self, corpus: str, versions: Sequence[FeatureSettings], keys: Collection[str] | None = None) -> list[str]:
        """The shards that hold these versions of a corpus's clips, or of those with these keys."""
        shards = []
        for parts in zip(*(version.parts() for version in versions), strict=True):
            stores = [self._store_name(part) for part in parts]
            features = folder_name(feature_set(parts[0].name).short_name(parts[0].name))
            purpose = "" if parts[0].degradation is None else "-copies" if keys is None else "-degraded"
            name = f"{folder_name(corpus)}/{features}{purpose}/{digest(stores, keys and sorted(keys))[:12]}"
            if name not in self._shards_of:
                self._shards_of[name] = self._cut(name, list(parts), self.corpora[corpus].clips, keys)
            shards += self._shards_of[name]
        return shards

    def _cut(
        self, name: str, parts: list[FeatureSettings], clips: list[Clip], keys: Collection[str] | None
    ) -> list[str]:
        from_files = not feature_set(parts[0].name).from_audio
        seconds = {store_key(clip, from_files): clip.seconds for clip in clips}
        # In the table's order, which mostly keeps a recording's segments together.
        wanted = [key for key in seconds if keys is None or key in keys]
        audio = sum(seconds[key] for key in wanted)
        count = math.ceil(max(extraction_seconds(parts, audio) / JOB_SECONDS, audio / _SHARD_AUDIO_SECONDS))
        names = []
        for number, span in enumerate(even_spans(len(wanted), 1 if from_files else count) if wanted else [], 1):
            own = wanted[span.start : span.stop]
            names.append(f"{name}/{number}")
            needs = extraction_needs(parts, [seconds[key] for key in own], parts[0].rate)
            self.shards[names[-1]] = Shard(own, parts, list(map(self._store_name, parts))), needs
        return names
