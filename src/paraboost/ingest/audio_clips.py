"""From a table's rows to clips of audio: cut where the corpus asks for it, decoded once, and long enough."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from paraboost.audio.measurement import Measurement
from paraboost.audio.speech import Cut
from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest
from paraboost.core.types import Source
from paraboost.corpus.clips import Clip
from paraboost.ingest.cutting import Talk, cut_all, cut_turns
from paraboost.ingest.file_cache import remembered
from paraboost.ingest.table.clip_table import ClipTable
from paraboost.ingest.table.roles import in_config
from paraboost.ingest.table.spans import Placed, explain_misfit
from paraboost.kernels.threads import thread_map


class RowClip(NamedTuple):
    row: int  # of the table; the pieces of a row share it
    clip: Clip


class AudioClips:
    """Each step adds to the table's findings, and leaves out what it refuses."""

    def __init__(self, listed: ClipTable, cache: Path | None, threads: int) -> None:
        self.listed, self.corpus, self.findings = listed, listed.corpus, listed.findings
        self.cache, self.threads = cache, threads
        self.is_cut = self.corpus.turns is not None or self.corpus.segment is not None
        self.files: dict[Path, Measurement] = {}  # the whole recordings that segments or pieces lie in
        talkers = Counter(name for name, _ in set(zip(listed.names, listed.speakers, strict=True)))
        self.with_several_talkers = {name for name, count in talkers.items() if count > 1}

    def read(self, shortest_seconds: float) -> list[RowClip]:
        rows = self._inside_their_files(self.listed.located())
        pieces = self._cut(rows) if self.is_cut else {row: [source] for row, source in rows.items()}
        return self._long_enough(self._measured(rows, pieces), shortest_seconds)

    def _memory(self, purpose: str) -> Path | None:
        corpus = self.corpus
        name = digest(str(self.listed.table.path), str(corpus.audio), str(corpus.turns), corpus.tier, corpus.segment)
        return self.cache and self.cache / purpose / f"{name}.json"

    def _inside_their_files(self, rows: dict[int, Source]) -> dict[int, Source]:
        """Whole files are measured too: only their digests show that two names are one recording."""
        segments = {row: source for row, source in rows.items() if source != Source(source.path)}
        paths = list(dict.fromkeys(source.path for source in (rows if self.is_cut else segments).values()))
        measured = measure_all([Source(path) for path in paths], self._memory("files"), self.threads) if paths else []
        self.files = {
            path: found for path, found in zip(paths, measured, strict=True) if isinstance(found, Measurement)
        }
        placed = {
            row: Placed(source, file.seconds, file.rate)
            for row, source in segments.items()
            if (file := self.files.get(source.path))
        }
        if misfit := explain_misfit(self.listed.table, list(placed.values())):
            raise ParaboostError(misfit.problem(self.listed.table, in_config))
        outside = {row: each for row, each in placed.items() if not each.fits()}
        self.findings.refuse(
            f"{self.listed.table.path}: segments run past their recording's end",
            [
                f"{each.source} of only {each.file_seconds:.3f} s{self._remarks(each.source)}"
                for each in outside.values()
            ],
            "give start and end in seconds from the start of that file",
        )
        return {row: source for row, source in rows.items() if row not in outside}

    def _remarks(self, source: Source) -> str:
        return "".join(f" ({remark})" for remark in self.files[source.path].remarks)

    def _cut(self, rows: dict[int, Source]) -> dict[int, list[Source]]:
        pieces = {row: [source] for row, source in rows.items()}
        if self.corpus.turns is not None:
            names, speakers = self.listed.names, self.listed.speakers
            talks = {row: Talk(str(names[row]), source, speakers[row]) for row, source in rows.items()}
            pieces = cut_turns(self.corpus.turns, self.corpus.tier, talks, self.findings)
        if self.corpus.segment is not None:
            sources = [source for own in pieces.values() for source in own]
            results = cut_all(sources, self.corpus.segment, self._memory("pieces"), self.threads)
            self._refuse_errors(sources, results)
            cut = {
                source: [source._replace(start=start, end=end) for start, end in found.pieces]
                for source, found in zip(sources, results, strict=True)
                if isinstance(found, Cut)
            }
            readable = {row: own for row, own in pieces.items() if all(source in cut for source in own)}
            pieces = {row: [piece for source in own for piece in cut[source]] for row, own in readable.items()}
        empty = [self._row_name(row, rows[row]) for row, own in pieces.items() if not own]
        if empty and len(empty) == len(rows):
            self.findings.refuse("no speech was found in", empty, "check `turns` and `tier`, or cut with `segment: 3`")
        else:
            self.findings.mention("left out, as no speech was found", empty, "recording")
        return pieces

    def _row_name(self, row: int, source: Source) -> str:
        name = str(source._replace(path=Path(str(self.listed.names[row]))))
        return f"{name} ({self.listed.speakers[row]})" if self.listed.names[row] in self.with_several_talkers else name

    def _refuse_errors(self, sources: Sequence[Source], results: Sequence[object]) -> None:
        errors = {
            source if str(found).startswith(str(source)) else source.path: found
            for source, found in zip(sources, results, strict=True)
            if isinstance(found, ParaboostError)
        }
        self.findings.refuse_alike(list(errors.items()))

    def _measured(self, rows: dict[int, Source], pieces: dict[int, list[Source]]) -> list[RowClip]:
        places = [(row, source) for row, own in pieces.items() for source in own]
        sources = [source for _, source in places]
        results = measure_all(sources, self._memory("audio"), self.threads)
        self._refuse_errors(sources, results)
        clips, remarked = [], defaultdict(list)
        for (row, source), found in zip(places, results, strict=True):
            if isinstance(found, Measurement) and (self.listed.feature_rows[row] or not self.listed.features):
                clips.append(RowClip(row, self._clip(row, rows[row], source, found)))
                for remark in found.remarks:
                    remarked[remark].append(self.listed.names[row])
        for remark, names in remarked.items():
            self.findings.mention(remark, list(dict.fromkeys(names)), "recording")
        return clips

    def _clip(self, row: int, whole: Source, source: Source, found: Measurement) -> Clip:
        listed = self.listed
        file = found if source == Source(source.path) else self.files.get(source.path)
        rows = listed.feature_rows[row]
        return Clip(
            name=str(listed.names[row]),
            source=source,
            digest=found.digest,
            seconds=found.seconds,
            speaker=listed.speakers[row],
            partition=listed.partitions[row],
            file_rows=rows.block.size if rows else 0,
            silent=found.silent,
            whole=self._row_name(row, whole) if self.is_cut else None,
            recording=file.digest if file else os.path.realpath(source.path),  # too long to be measured whole
            rate=found.rate,
            format=found.format,
            channels=found.channels,
        )

    def _long_enough(self, clips: list[RowClip], shortest: float) -> list[RowClip]:
        """A piece that is too short is our own doing, and is dropped. A row that is too short is the user's."""
        rate = self.corpus.rate
        fewest_samples = max(1, round(shortest * rate))
        kept = [each for each in clips if round(each.clip.seconds * rate) >= fewest_samples]
        rows_left = {row for row, _ in kept}
        short = [(row, clip) for row, clip in clips if round(clip.seconds * rate) < fewest_samples]
        refused = [f"{clip.source} ({clip.seconds:.4g} s)" for row, clip in short if row not in rows_left]
        self.findings.refuse(f"shorter than the {shortest:g} s that the features need", refused, "leave them out")
        dropped = [clip.source for row, clip in short if row in rows_left]
        self.findings.mention(f"pieces shorter than {shortest:g} s were left out", dropped, "piece", weakens=False)
        return kept


def measure_all(sources: Sequence[Source], memory: Path | None, threads: int) -> list[Measurement | ParaboostError]:
    """Each file is decoded once, however many segments it has."""

    def measure(unknown: list[Source]) -> list[Measurement | ParaboostError]:
        from paraboost.audio.decoding import measure_segments

        by_file: dict[Path, list[Source]] = defaultdict(list)
        for source in sorted(unknown, key=lambda source: source.start or 0.0):
            by_file[source.path].append(source)
        results = thread_map(measure_segments, by_file.values(), threads)
        by_source = dict(zip(chain(*by_file.values()), chain(*results), strict=True))
        return [by_source[source] for source in unknown]

    return remembered(sources, memory, Measurement, measure)
