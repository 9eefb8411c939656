"""Giving each clip its events."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paraboost.core.errors import ParaboostError
from paraboost.core.types import Event
from paraboost.corpus.clips import Clip
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import cased_key, merge_spellings, text_key
from paraboost.ingest.events.event_table import open_event_table, rows_on_other_channels
from paraboost.ingest.events.writing import settle
from paraboost.ingest.formats.event_files import event_tiers, events_in_table, label_files, read_audacity, read_mlf
from paraboost.ingest.formats.tiers import TIER_SUFFIXES, Tier, read_tiers, tier_names, tiers_named
from paraboost.ingest.locating import match_names
from paraboost.ingest.table.channels import channel_header

if TYPE_CHECKING:
    from paraboost.ingest.settings import Corpus

_NO_EVENT_LABELS = frozenset({"", "garbage", "background"})
_LONGEST_CODE = 3
ClipEvents = list[list[Event] | None]  # None where a clip's events are unknown


def read_events(corpus: "Corpus", clips: Sequence[Clip], findings: Findings) -> ClipEvents:
    """A clip that is one channel of a recording has only that channel's events, if they are given one."""
    channels = [clip.channel for clip in clips]
    by_channel = {channel: _read_events(corpus, clips, channel, findings) for channel in dict.fromkeys(channels)}
    findings.notes[:] = dict.fromkeys(findings.notes)
    return [by_channel[channel][index] for index, channel in enumerate(channels)]


def _read_events(corpus: "Corpus", clips: Sequence[Clip], channel: int | None, findings: Findings) -> ClipEvents:
    path = corpus.events
    assert path is not None
    problems_before = len(findings.problems)
    try:
        recordings = _by_recording(path, corpus, clips, channel, findings)
    except ParaboostError as error:
        findings.problems.append(str(error))
        return [None] * len(clips)
    if clips and not recordings and len(findings.problems) == problems_before:
        findings.problems.append(
            f"{path}: no labels for any clip, such as {clips[0].name!r}; name files as the table does"
        )
    recordings = dict(zip(recordings, without_background(list(recordings.values())), strict=True))
    _check_times(path, recordings, clips, findings)
    settled = {name: settle(events) for name, events in recordings.items()}
    overlapping = [name for name, events in recordings.items() if not set(settled[name]) <= set(events)]
    findings.mention("where events overlap, the later one holds", overlapping, "recording", weakens=False)
    findings.mention(
        "no event labels were found", [*dict.fromkeys(c.name for c in clips if c.name not in settled)], "recording"
    )
    return [_cut(settled[clip.name], clip) if clip.name in settled else None for clip in clips]


def without_background(groups: list[list[Event]]) -> list[list[Event]]:
    """Also writes each label in one way. Short ones keep their case for the task to judge, as phones need it."""
    labels = sorted({event.label for events in groups for event in events})
    spelling = {
        label: merged
        for label, merged in zip(labels, merge_spellings(labels, _event_key), strict=True)
        if merged and text_key(label) not in _NO_EVENT_LABELS
    }
    return [
        [Event(start, end, spelling[label]) for start, end, label in events if label in spelling] for events in groups
    ]


def _event_key(label: str) -> str:
    key = cased_key(label)
    return key if len(key) <= _LONGEST_CODE else key.casefold()


def _by_recording(
    path: Path, corpus: "Corpus", clips: Sequence[Clip], channel: int | None, findings: Findings
) -> dict[str, list[Event]]:
    files = label_files(path)
    is_table = files is None and path.suffix.lower() != ".mlf"
    table = open_event_table(path, corpus.event_columns, corpus.missing, findings) if is_table else None
    header = channel_header(table) if table else None
    if channel is not None and header is None:
        findings.remark("the events name no channel, so each holds for every channel of its recording")
    if files is not None:
        matched = _match(path, clips, list(files), findings)
        return _read_each({name: files[spellings[0]] for name, spellings in matched.items()}, corpus, findings)
    elsewhere = rows_on_other_channels(table, header, channel) if table and header and channel is not None else ()
    listed = events_in_table(table, findings, elsewhere) if table else read_mlf(path)
    matched = _match(path, clips, list(listed), findings)
    recordings = {name: [event for one in spellings for event in listed[one]] for name, spellings in matched.items()}
    if is_table:
        # A table has no row for a clip without events. Only a partition that it never mentions is unlabelled.
        covered = {clip.partition for clip in clips if clip.name in recordings}
        recordings |= {clip.name: [] for clip in clips if clip.partition in covered and clip.name not in recordings}
    return recordings


def _match(path: Path, clips: Sequence[Clip], offered: list[str], findings: Findings) -> dict[str, list[str]]:
    matched, ambiguous = match_names((clip.name for clip in clips), offered)
    findings.refuse(f"{path}: cannot tell which labels belong to", ambiguous, "give the folders too, as the table does")
    used = {spelling for spellings in matched.values() for spelling in spellings}
    findings.mention(
        "event labels match no clip of the table", [name for name in offered if name not in used], "recording"
    )
    return matched


def _read_each(files: dict[str, Path], corpus: "Corpus", findings: Findings) -> dict[str, list[Event]]:
    recordings, errors, subdivided = {}, [], []
    seen: dict[str, Tier] = {}
    for name, file in files.items():
        try:
            if file.suffix.lower() not in TIER_SUFFIXES:
                recordings[name] = read_audacity(file)
                continue
            tiers = read_tiers(file)
            seen |= {f"{tier.name} {tier.participant}": tier for tier in tiers}
            chosen = event_tiers(file, tiers, None if corpus.turns else corpus.tier)
            recordings[name] = [event for tier in chosen for event in tier.checked()]
            if any(tier.is_subdivided for tier in chosen):
                subdivided.append(name)
        except ParaboostError as error:
            errors.append((file, error))
    findings.refuse_alike(errors)
    findings.mention("events have no times of their own, and share their parent's evenly", subdivided, "recording")
    if seen and not errors and not corpus.turns:
        # A file may lack the tier of an event that never happens in it, but a name that no file has is a slip.
        known = list(seen.values())
        absent = [repr(name) for name in corpus.tier or () if not tiers_named(known, [name])]
        findings.refuse("tier: no file has the tier", absent, f"choose from {tier_names(known)}")
    return recordings


def _check_times(path: Path, recordings: dict[str, list[Event]], clips: Sequence[Clip], findings: Findings) -> None:
    lengths = {clip.name: clip.seconds for clip in clips if not clip.is_segment}
    timed = [(name, event) for name, events in recordings.items() if name in lengths for event in events]
    outside = [f"{name} at {event.start:g} s" for name, event in timed if event.start >= lengths[name]]
    if 2 * len(outside) > len(timed):
        findings.refuse(f"{path}: most events start after their recording's end", outside, "give times in seconds")
    else:
        findings.mention("events that start after their recording's end are left out", outside, "event")
    empty = [f"{name} at {e.start:g} s" for name, events in recordings.items() for e in events if e.end == e.start]
    findings.mention("events of no length are left out", empty, "event")


def _cut(events: list[Event], clip: Clip) -> list[Event]:
    """The part of a recording's settled events that lies in the clip, counted from the clip's start."""
    offset = clip.start or 0.0
    first = bisect_right(events, offset, key=lambda event: event.end)
    last = bisect_left(events, offset + clip.seconds, key=lambda event: event.start)
    shifted = (
        Event(round(max(start - offset, 0.0), 9), min(round(end - offset, 9), clip.seconds), label)
        for start, end, label in events[first:last]
    )
    return [event for event in shifted if event.end > event.start]
