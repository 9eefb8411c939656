"""New recordings as a model needs them: with their features, a bounded batch at a time."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.audio.decoding import measure_audio
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.corpus.clips import NamedSource
from paraboost.corpus.sources import as_items, find_sources
from paraboost.features.extraction import compute_all, has_segments
from paraboost.features.normalising import FEWEST_CLIPS, refuse_too_few
from paraboost.features.sets import FILES, FeatureSettings
from paraboost.kernels.threads import available_cores

_BATCH_BYTES = 1 << 27


@dataclass(frozen=True)
class Recording:
    name: str
    start: float | None
    speaker: str | None
    seconds: float  # known only to frame models
    features: dict[str, np.ndarray]  # by `key`


def key(features: FeatureSettings) -> str:
    return repr(features)


def with_speakers(sources: list[NamedSource], speakers: str | Sequence[str] | None) -> list[NamedSource]:
    if speakers is None:
        return sources
    names = [speakers] * len(sources) if isinstance(speakers, str) else list(speakers)
    if len(names) != len(sources):
        raise ParaboostError(f"speakers: {len(names)} names for {len(sources)} recordings; give one for each")
    return [source._replace(speaker=str(name)) for source, name in zip(sources, names, strict=True)]


@dataclass(frozen=True)
class Reader:
    """Reads recordings for one model. Files that cannot be used are named in `problems`."""

    wanted: list[tuple[FeatureSettings, list[str]]]  # each feature set, and the names that the model learnt
    by_speaker: bool
    needs_seconds: bool
    problems: list[str]

    def _from_audio(self, sources: list[NamedSource]) -> Iterator[Recording]:
        sets = {key(features): features for features, _ in self.wanted}
        for features, names in self.wanted:
            if features.extractor().names(features) != names:
                raise ParaboostError(f"{features.name} no longer gives the features that the model learnt; restore it")
        computed = [compute_all(sources, features, available_cores()) for features in sets.values()]
        for (name, source, speaker), *matrices in zip(sources, *computed, strict=True):
            if failures := [str(matrix) for matrix in matrices if isinstance(matrix, ParaboostError)]:
                self.problems.append(failures[0])
            else:
                seconds = measure_audio(source)[1] if self.needs_seconds else 0
                yield Recording(name, source.start, speaker, seconds, dict(zip(sets, matrices, strict=True)))

    def _from_files(self, items: Any, speakers: str | Sequence[str] | None) -> Iterator[Recording]:
        from paraboost.corpus.formats.feature_files import SUFFIXES, file_features
        from paraboost.corpus.reading import read_corpus
        from paraboost.corpus.settings import Corpus

        paths, (features, learnt) = [Path(item).absolute() for item in as_items(items)], self.wanted[0]
        if any(other.name != FILES for other, _ in self.wanted):
            raise ParaboostError("this model fuses features from files and from audio; train it on one of the two")
        if others := [path for path in paths if not path.is_dir() and path.suffix.lower() not in SUFFIXES]:
            raise ParaboostError(f"{listing(others)}: this model learnt from feature files; give ARFF, CSV or Parquet")
        settings = Corpus.model_validate({"feature_files": paths, "allow_shared_speakers": True})
        with tempfile.TemporaryDirectory() as cache:
            corpus, problems = read_corpus(settings, Path(cache), None, available_cores())
            raise_all(problems)
            assert corpus is not None
            names, rows = file_features(settings, Path(cache))
            columns = {name: column for column, name in enumerate(names)}
            if absent := [name for name in learnt if name not in columns]:
                raise ParaboostError(f"{listing(paths)}: the model needs the features {listing(absent)}; add them")
            order = [columns[name] for name in learnt]
            sources = [NamedSource(clip.name, clip.source or Source(Path()), clip.speaker) for clip in corpus.clips]
            for clip, (name, source, speaker) in zip(corpus.clips, with_speakers(sources, speakers), strict=True):
                yield Recording(name, source.start, speaker, clip.seconds, {key(features): rows[clip][:, order]})

    def read(self, items: Any, speakers: str | Sequence[str] | None) -> tuple[bool, Iterator[list[Recording]]]:
        """Whether any recording is a segment, and the batches."""
        if any(features.name == FILES for features, _ in self.wanted):
            recordings = list(self._from_files(items, speakers))
            return any(recording.start is not None for recording in recordings), self._batches(recordings)
        sources = with_speakers(find_sources(items), speakers)
        if self.by_speaker:
            refuse_too_few(source.speaker for source in sources)
        return has_segments(sources), self._batches(self._from_audio(sources))

    def _batches(self, recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
        """Speaker normalisation needs all of a speaker's clips, so it gets a single batch."""
        batch: list[Recording] = []
        size = 0
        for recording in recordings:
            if size > _BATCH_BYTES and not self.by_speaker:
                yield batch
                batch, size = [], 0
            batch.append(recording)
            size += sum(matrix.nbytes for matrix in recording.features.values())
        if not batch:
            raise_all(self.problems)
        yield self._with_enough_clips(batch) if self.by_speaker else batch

    def _with_enough_clips(self, batch: list[Recording]) -> list[Recording]:
        """Bad files may have left a speaker too few clips, which must not cost the other speakers their results."""
        speakers = [recording.speaker for recording in batch]
        try:
            refuse_too_few(speakers)
        except ParaboostError as error:
            self.problems.append(str(error))
        counts = Counter(speakers)
        kept = [recording for recording in batch if recording.speaker and counts[recording.speaker] >= FEWEST_CLIPS]
        if not kept:
            raise_all(self.problems)
        return kept
