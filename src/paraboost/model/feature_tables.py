"""For a model of `features: files`: the feature files that take the place of recordings."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.corpus.clips import Clip, NamedSource
from paraboost.ingest.file_features import file_features
from paraboost.ingest.findings import Findings
from paraboost.ingest.formats.feature_files import SUFFIXES, open_feature_files
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus
from paraboost.ingest.sources import as_items
from paraboost.ingest.table.roles import Choices
from paraboost.kernels.threads import available_cores
from paraboost.model.contents import Contents, features_digest
from paraboost.model.hearing import Heard
from paraboost.model.queries import Query


class FeatureTable:
    """It lists its clips and columns as `corpus.sources.SourceList` does for recordings."""

    def __init__(self, model: Contents, items: Any, columns: Choices | None) -> None:
        if len(model.feature_sets) > 1:
            raise ParaboostError("this model combines features from files and from audio; train it on one of the two")
        ((self._settings, learnt),) = model.feature_sets
        with tempfile.TemporaryDirectory() as folder:
            paths = [
                _as_file(item, Path(folder, f"table{number}.parquet")) for number, item in enumerate(as_items(items))
            ]
            choices = _with_labels(columns or {}, paths, learnt, Path(folder))
            keys = {"feature_files": paths, "columns": choices, "allow_shared_speakers": True}
            settings = Corpus.model_validate(keys)
            corpus, problems = read_corpus(settings, Path(folder), None, available_cores())
            raise_all(problems)
            names, self._rows = file_features(settings, Path(folder))  # mapped, so they outlive the folder
        assert corpus is not None
        places = {name: column for column, name in enumerate(names)}
        if absent := [name for name in learnt if name not in places]:
            raise ParaboostError(f"{listing(paths)}: the model needs the features {listing(absent)}; add them")
        self._corpus, self._order = corpus, [places[name] for name in learnt]
        self.notes = corpus.notes
        self.sources = [NamedSource(clip.name, clip.source or Source(Path()), clip.speaker) for clip in corpus.clips]

    def column(self, name: str) -> list[str | None]:
        return self._corpus.column(name, "the feature files")

    def digested_clips(self) -> list[Clip]:
        """Each with the digest of its features, by which a model knows the clips that it learnt from."""
        return [replace(clip, digest=features_digest(self._features(clip))) for clip in self._corpus.clips]

    def require_clear_speakers(self) -> None:
        """Reading the files has already refused speakers that are in doubt."""

    def hear(self, queries: Sequence[Query]) -> Iterator[Heard]:
        for query in queries:
            clip = self._corpus.clips[query.row]
            yield Heard(query, clip.seconds, {repr(self._settings): self._features(clip)})

    def _features(self, clip: Clip) -> np.ndarray:
        return self._rows[clip][:, self._order]


def _with_labels(columns: Choices, paths: list[Path], learnt: list[str], cache: Path) -> dict[str, str | None]:
    """`columns`, after marking as a label each column of numbers that the model did not learn from, such as `age`."""
    named = [header or name for name, header in columns.items()]
    others: set[str] = set()
    for path in paths:  # one by one, since their labels may differ; reading the corpus reports what is wrong
        if files := open_feature_files([path], named, cache, Findings(), columns.get("file")):
            others.update(files.features)
    return dict.fromkeys(sorted(others.difference(learnt))) | dict(columns)


def _as_file(item: Any, spare: Path) -> Path:
    """A DataFrame, such as `paraboost.extract` returns, is written to `spare`."""
    if hasattr(item, "to_parquet"):
        item.reset_index(drop="file" in item.columns).to_parquet(spare, index=False)
        return spare
    if not Path(item).is_dir() and Path(item).suffix.lower() not in SUFFIXES:
        raise ParaboostError(f"{item}: this model learnt from feature files; give ARFF, CSV or Parquet")
    return Path(item).absolute()
