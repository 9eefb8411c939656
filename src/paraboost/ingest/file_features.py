"""The features that a corpus's `feature_files` hold for each of its clips."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import raise_all
from paraboost.core.types import Source
from paraboost.corpus.clips import Clip
from paraboost.ingest.findings import Findings
from paraboost.ingest.formats.feature_files import Rows
from paraboost.ingest.table.clip_table import open_corpus
from paraboost.ingest.table.spans import WHOLE, Span, read_spans

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus


class ClipRows(Mapping[str | Clip, np.ndarray]):
    """Each clip's rows, by its name. Segments and channels share a name, so look those up by the `Clip` itself."""

    def __init__(self, rows: dict[tuple[str, Span, int | None], Rows]) -> None:
        self._rows = rows

    def __getitem__(self, clip: str | Clip) -> np.ndarray:
        if isinstance(clip, str):
            return self._rows[clip, WHOLE, None].values()
        _, start, end, channel = clip.source or Source(Path())
        return self._rows[clip.name, (start, end), channel].values()

    def __iter__(self) -> Iterator[str]:
        return (name for name, span, channel in self._rows if span == WHOLE and channel is None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def file_features(corpus: "Corpus", cache: Path | None) -> tuple[list[str], ClipRows]:
    """The feature names, and each clip's rows mapped from the cache. `read_corpus` reports on the clips left out."""
    findings = Findings()
    opened = open_corpus(corpus, cache, findings)
    raise_all(findings.problems)
    table, files = opened.table, opened.features
    assert files is not None
    names, (spans, _) = table.cells("file"), read_spans(table)
    channels = opened.channels(corpus, findings)
    found = zip(names, spans, channels, files.find(names, spans, channels, findings), strict=True)
    rows = {(name, span, channel): own for name, span, channel, own in found if name and span and own}
    return files.features, ClipRows(rows)
