"""From a table's rows to clips of audio: cut where the corpus asks for it, decoded once, and long enough."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from paraboost.audio.measurement import Measurement
from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest
from paraboost.core.types import Source
from paraboost.corpus.clips import Clip
from paraboost.ingest.cutting import cut_pieces, cut_turns
from paraboost.ingest.file_cache import remembered
from paraboost.ingest.table.rows import TableRows
from paraboost.ingest.table.spans import Placed, explain_misfit
from paraboost.kernels.threads import thread_map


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


class AudioClips:
    """Each step adds to the table's findings, and leaves out what it refuses."""

    def __init__(self, listed: TableRows, cache: Path | None, threads: int) -> None:
        self.listed = listed
        self.corpus = listed.corpus
        self.findings = listed.findings
        self.cache = cache
        self.threads = threads
        self.is_cut = self.corpus.turns is not None or self.corpus.segment is not None
        self.files: dict[Path, Measurement] = {}  # the whole recordings that segments or pieces lie in

    def read(self, shortest_seconds: float) -> list[Clip]:
        rows = self._inside_their_files(self.listed.once_each(self.listed.located()))
        return self._long_enough(self._measured(self._cut(rows)), shortest_seconds)

    def _memory(self, purpose: str) -> Path | None:
        corpus = self.corpus
        name = digest(str(self.listed.table.path), str(corpus.audio), str(corpus.turns), corpus.tier, corpus.segment)
        return self.cache and self.cache / purpose / f"{name}.json"

    def _inside_their_files(self, rows: list[Clip]) -> list[Clip]:
        """Whole files are measured too: only their digests show that two names are one recording."""
        segments = [row for row in rows if row.is_segment or row.channel is not None]
        paths = list(dict.fromkeys(row.audio.path for row in (rows if self.is_cut else segments)))
        measured = measure_all([Source(path) for path in paths], self._memory("files"), self.threads) if paths else []
        self.files = {
            path: found for path, found in zip(paths, measured, strict=True) if isinstance(found, Measurement)
        }
        placed = {
            row.row: Placed(row.audio, file.seconds, file.rate)
            for row in segments
            if (file := self.files.get(row.audio.path))
        }
        if misfit := explain_misfit(self.listed.table, list(placed.values())):
            raise ParaboostError(misfit.problem(self.listed.table, self.listed.phrase))
        outside = {row: each for row, each in placed.items() if not each.fits()}
        self.findings.refuse(
            f"{self.listed.table.path}: segments run past their recording's end",
            [
                f"{each.source} of only {each.file_seconds:.3f} s{self._remarks(each.source)}"
                for each in outside.values()
            ],
            "give start and end in seconds from the start of that file",
        )
        return [row for row in rows if row.row not in outside]

    def _remarks(self, source: Source) -> str:
        return "".join(f" ({remark})" for remark in self.files[source.path].remarks)

    def _cut(self, rows: list[Clip]) -> list[Clip]:
        pieces = rows
        if self.corpus.turns is not None:
            pieces = cut_turns(pieces, self.corpus.turns, self.corpus.tier, self.findings)
        if self.corpus.segment is not None:
            pieces, errors = cut_pieces(pieces, self.corpus.segment, self._memory("pieces"), self.threads)
            self._refuse(errors)
        empty = [piece.whole for piece in pieces if piece.speechless]
        if empty and len(empty) == len(rows):
            self.findings.refuse("no speech was found in", empty, "check `turns` and `tier`, or cut with `segment: 3`")
        else:
            self.findings.mention("left out, as no speech was found", empty, "recording")
        return [piece for piece in pieces if not piece.speechless]

    def _refuse(self, errors: Mapping[Source, ParaboostError]) -> None:
        by_place = {
            source if str(error).startswith(str(source)) else source.path: error for source, error in errors.items()
        }
        self.findings.refuse_alike(list(by_place.items()))

    def _measured(self, pieces: list[Clip]) -> list[Clip]:
        results = measure_all([piece.audio for piece in pieces], self._memory("audio"), self.threads)
        clips, errors, remarked = [], {}, defaultdict(list)
        for piece, found in zip(pieces, results, strict=True):
            if isinstance(found, ParaboostError):
                errors[piece.audio] = found
            elif self.listed.feature_rows[piece.row] or not self.listed.features:
                clips.append(self._with_measurement(piece, found))
                for remark in found.remarks:
                    remarked[remark].append(piece.name)
        self._refuse(errors)
        for remark, names in remarked.items():
            self.findings.mention(remark, list(dict.fromkeys(names)), "recording")
        return clips

    def _with_measurement(self, clip: Clip, found: Measurement) -> Clip:
        path = clip.audio.path
        file = found if clip.source == Source(path) else self.files.get(path)
        return clip._replace(
            digest=found.digest,
            seconds=found.seconds,
            silent=found.silent,
            recording=file.digest if file else os.path.realpath(path),  # too long to be measured whole
            rate=found.rate,
            format=found.format,
            channels=found.channels,
        )

    def _long_enough(self, clips: list[Clip], shortest: float) -> list[Clip]:
        """A piece that is too short is our own doing, and is dropped. A row that is too short is the user's."""
        rate = self.corpus.rate
        fewest_samples = max(1, round(shortest * rate))
        kept = [clip for clip in clips if round(clip.seconds * rate) >= fewest_samples]
        rows_left = {clip.row for clip in kept}
        short = [clip for clip in clips if round(clip.seconds * rate) < fewest_samples]
        refused = [f"{clip.source} ({clip.seconds:.4g} s)" for clip in short if clip.row not in rows_left]
        self.findings.refuse(f"shorter than the {shortest:g} s that the features need", refused, "leave them out")
        dropped = [clip.source for clip in short if clip.row in rows_left]
        self.findings.mention(f"pieces shorter than {shortest:g} s were left out", dropped, "piece", weakens=False)
        return kept
