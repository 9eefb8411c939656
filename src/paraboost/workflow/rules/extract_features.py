"""Put one shard's features in their stores, computing only those that they lack."""

from pathlib import Path
from typing import Any

from paraboost.core.files import write_json
from paraboost.core.records import read_record
from paraboost.core.spreadsheet import read_columns
from paraboost.corpus.clips import clips_from
from paraboost.features.filling import copy_to_store, fill_stores
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import pack_paths, store_key
from paraboost.ingest.file_cache import file_state
from paraboost.workflow.layout import Extraction, Shard
from paraboost.workflow.rules.job import Job, main


def _copy_from_files(keys: dict[str, Any], shard: Shard, stores: Path, cache: Path) -> int:
    from paraboost.ingest.reading import read_feature_clips

    table = read_feature_clips(keys, cache, settled=True)
    rows = {store_key(clip, from_files=True): table.features[clip.row] for clip in table.clips}
    return copy_to_store(stores, shard.features[0], table.feature_names, shard.keys, rows.__getitem__)


def _compute(job: Job, clips: Path, shard: Shard, stores: Path) -> int:
    columns = read_columns(clips)
    sources = {clip.digest: clip.audio for clip in clips_from(columns)}
    states = dict(zip(columns["path"], columns["state"], strict=True))

    def has_changed(path: Path) -> bool:
        return states[str(path)] is not None and file_state(path) != states[str(path)]

    def store_of(settings: FeatureSettings) -> str:
        return shard.stores[shard.features.index(settings)]

    wanted = [(key, sources[key], shard.features) for key in shard.keys]
    return fill_stores(stores, wanted, job.threads, job.progress, has_changed, store_of)


def run(job: Job, clips: Path, extraction: Path, name: str, stores: Path, cache: Path) -> None:
    wanted = read_record(extraction, Extraction)
    shard = wanted.shards[name]
    if feature_set(shard.features[0].name).from_audio:
        computed = _compute(job, clips, shard, stores)
    else:
        computed = _copy_from_files(wanted.corpus, shard, stores, cache)
    packs = [path for store in shard.stores for path in pack_paths(stores / store)]
    sizes = {str(path.relative_to(stores)): path.stat().st_size for path in packs}
    write_json(job.output, {"clips": len(shard.keys), "computed": computed, "packs": sizes})


if __name__ == "__main__":
    main(run)
