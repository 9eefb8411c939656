"""Put one shard's features in the store, computing only those that it lacks."""

from pathlib import Path

import numpy as np

from paraboost.core.errors import ParaboostError, raise_all
from paraboost.core.files import read_record, write_json
from paraboost.core.fingerprint import digest
from paraboost.corpus.clips import Clip
from paraboost.corpus.derived import file_states
from paraboost.features.sets import FILES, FeatureSettings
from paraboost.features.store import FeatureStore, store_key
from paraboost.steps.call import Call

_CHANGED = "changed after the run had started; run again"


def _copy_from_files(corpus: str, missing: dict[str, Clip], store: FeatureStore) -> None:
    from paraboost.corpus.formats.feature_files import file_features
    from paraboost.corpus.settings import Corpus

    names, rows = file_features(Corpus.model_validate_json(corpus), Path("recordings"))
    store.put_names(names)
    for key, clip in missing.items():
        store.put(key, rows[clip])


def _compute(
    call: Call, missing: dict[str, Clip], states: dict, features: FeatureSettings, store: FeatureStore
) -> None:
    from paraboost.features.extraction import compute_all

    store.put_names(features.extractor().names(features))
    sources = {key: clip.source for key, clip in missing.items() if clip.source}
    problems = []
    for done, (key, rows) in enumerate(
        zip(sources, compute_all(list(sources.values()), features, call.threads), strict=True)
    ):
        path = sources[key].path
        if file_states([path])[0] != states[path]:  # or its features would be stored under the old audio's digest
            problems.append(f"{path} {_CHANGED}")
        elif isinstance(rows, np.ndarray):
            store.put(key, rows)
        else:
            problems.append(str(rows))
        call.progress(done / len(sources))
    raise_all(problems)


def run(call: Call, corpus: str, store: FeatureStore, features: FeatureSettings, shard: slice, planned: str) -> None:
    settings, clips, states = read_record(corpus)
    by_key = {store_key(clip, features.name == FILES): clip for clip in clips}
    keys = sorted(by_key)[shard]
    if digest(keys) != planned:
        raise ParaboostError(f"the corpus {_CHANGED}")
    missing = {key: by_key[key] for key in keys if key not in store}
    if missing and features.name == FILES:
        _copy_from_files(settings, missing, store)
    elif missing:
        _compute(call, missing, states, features, store)
    write_json(call.output, {"clips": len(keys), "computed": len(missing)})
