"""Reading a corpus and finding everything that is wrong with it. Every start of the workflow comes through here."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.types import HOP_SECONDS, Source
from paraboost.corpus.clips import Clip
from paraboost.ingest.audio_clips import AudioClips, RowClip
from paraboost.ingest.checked import CheckedCorpus
from paraboost.ingest.events.clip_events import ClipEvents, read_events, without_background
from paraboost.ingest.findings import Findings
from paraboost.ingest.table.clip_table import ClipTable, open_corpus
from paraboost.ingest.table.partitions import check_leaks
from paraboost.ingest.table.spans import WHOLE

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus


def read_corpus(
    corpus: "Corpus", cache: Path | None, shortest_seconds: float | None, threads: int = 1
) -> tuple[CheckedCorpus | None, list[str]]:
    """The corpus without its bad rows, or None if its table cannot be used; and every problem, one line each.

    `shortest_seconds` is None where no system needs audio. What is decoded or parsed is remembered under `cache`.
    """
    findings, checked = Findings(), None
    try:
        if corpus.feature_files and (corpus.turns or corpus.segment):
            raise ParaboostError("`segment` and `turns` cut audio, and cannot cut `feature_files`; remove one of them")
        listed = ClipTable(corpus, open_corpus(corpus, cache, findings), findings)
        if shortest_seconds is None and corpus.feature_files:
            clips = _clips_without_audio(listed)
        else:
            clips = AudioClips(listed, cache, threads).read(shortest_seconds or 0.0)
        checked = _checked(listed, clips)
    except ParaboostError as error:
        findings.problems += error.problems
    return checked, list(dict.fromkeys(findings.problems))


def _clips_without_audio(listed: ClipTable) -> list[RowClip]:
    clips = []
    for row, (name, span, rows) in enumerate(zip(listed.names, listed.spans, listed.feature_rows, strict=True)):
        speaker, partition = listed.speakers[row], listed.partitions[row]
        if name and span and rows and listed.features:
            channel, size = listed.channels[row], rows.block.size
            source = None if span == WHOLE and channel is None else Source(Path(name), *span, channel)
            clip = Clip(name, source, rows.block.digest, round(size * HOP_SECONDS, 6), speaker, partition, size)
            clips.append(RowClip(row, replace(clip, recording=listed.features.recording(rows))))
        elif name and listed.features is None:  # the files are unreadable, but the labels can still be checked
            clips.append(RowClip(row, Clip(name, None, str(row), HOP_SECONDS, speaker, partition)))
    repeats = listed.repeats({row: (id(rows.file), rows.block) for row, rows in enumerate(listed.feature_rows) if rows})
    return [each for each in clips if each.row not in repeats]


def _checked(listed: ClipTable, row_clips: list[RowClip]) -> CheckedCorpus:
    rows, clips = [row for row, _ in row_clips], [clip for _, clip in row_clips]
    findings, features = listed.findings, listed.features
    findings.mention("digital silence", list(dict.fromkeys(clip.name for clip in clips if clip.silent)), "recording")
    check_leaks(clips, listed.spellings, listed.corpus.allow_shared_speakers, findings)
    events = _events(listed, rows, clips)
    return CheckedCorpus(
        clips,
        listed.columns(rows),
        events=None if events is None else [found or [] for found in events],
        unlabelled=frozenset(index for index, found in enumerate(events or []) if found is None),
        files_digest=features.digest() if features else None,
        files_width=len(features.features) if features else 0,
        files_hold_frames=bool(features and features.frames),
        files_rows=[own for row in rows if (own := listed.feature_rows[row])],
        notes=findings.notes,
        open_questions=listed.questions,
        doubts=listed.doubts,
        roles=listed.roles(),
    )


def _events(listed: ClipTable, rows: list[int], clips: list[Clip]) -> ClipEvents | None:
    corpus, features = listed.corpus, listed.features
    if corpus.events is None:
        framed = features and features.frame_events([own for row in rows if (own := listed.feature_rows[row])])
        if not framed:
            return None
        kept = without_background([found or [] for found in framed])
        return [None if found is None else each for found, each in zip(framed, kept, strict=True)]
    events = read_events(corpus, clips, listed.findings)
    labels = sorted({event.label for found in events for event in found or []})
    if len(labels) >= limits.CLASSES:
        subject = f"{corpus.events}: {len(labels)} kinds of event, and the limit is {limits.CLASSES} classes"
        listed.findings.refuse(subject, labels, "merge some, or choose another `tier`")
    return events
