"""Put one shard's features in their stores, computing only those that they lack."""

from pathlib import Path

from paraboost.core.files import write_json
from paraboost.core.records import read_settings
from paraboost.corpus.clips import Clip
from paraboost.features.filling import copy_to_store, fill_stores
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import pack_paths, store_key
from paraboost.ingest.file_cache import file_state
from paraboost.workflow.layout import Recordings, Shard
from paraboost.workflow.rules.job import Job, main


def _copy_from_files(corpus: str, clips: dict[str, Clip], features: FeatureSettings, stores: Path, cache: Path) -> int:
    from paraboost.ingest.file_features import file_features
    from paraboost.ingest.settings import Corpus

    names, rows = file_features(Corpus.model_validate_json(corpus), cache)
    return copy_to_store(stores, features, names, clips, lambda key: rows[clips[key]])


def run(job: Job, shard: Path, recordings: Path, stores: Path, cache: Path) -> None:
    wanted, corpus = read_settings(shard, Shard), read_settings(recordings, Recordings)
    from_files = not feature_set(wanted.versions[0].name).from_audio
    by_key = {store_key(clip, from_files): clip for clip in corpus.clips}
    clips = {key: by_key[key] for key in wanted.keys}
    states = {clip.source.path: state for clip, state in zip(corpus.clips, corpus.states, strict=True) if clip.source}

    def has_changed(path: Path) -> bool:
        return states[path] is not None and file_state(path) != states[path]

    def store_of(version: FeatureSettings) -> str:
        return wanted.stores[wanted.versions.index(version)]

    if from_files:
        computed = _copy_from_files(corpus.corpus, clips, wanted.versions[0], stores, cache)
    else:
        sources = [(key, clip.source, wanted.versions) for key, clip in clips.items() if clip.source]
        computed = fill_stores(stores, sources, job.threads, job.progress, has_changed, store_of)
    packs = [path for store in wanted.stores for path in pack_paths(stores / store)]
    sizes = {str(path.relative_to(stores)): path.stat().st_size for path in packs}
    write_json(job.output, {"clips": len(clips), "computed": computed, "packs": sizes})


if __name__ == "__main__":
    main(run)
