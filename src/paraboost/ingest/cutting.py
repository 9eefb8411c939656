"""Cutting a corpus's rows into pieces: one talker's turns, the speech between pauses, or windows."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from paraboost.audio.speech import Cut, cut_recording
from paraboost.core.errors import ParaboostError
from paraboost.core.types import Event, Source
from paraboost.corpus.clips import Clip
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import speaker_key, text_key
from paraboost.ingest.events.writing import settle
from paraboost.ingest.file_cache import remembered
from paraboost.ingest.formats.tiers import TIER_SUFFIXES, Tier, read_rttm, read_tiers, tier_names, tiers_named
from paraboost.ingest.locating import files_under, match_names
from paraboost.kernels.threads import thread_map

_RTTM = ".rttm"
_SILENCE_LABELS = frozenset({"", "sil", "silence", "silent", "<sil>", "sp", "pause", "<p:>"})


def _tiers_by_recording(path: Path, names: Sequence[str], findings: Findings) -> dict[str, list[Tier]]:
    """An RTTM file names its own recordings, and any other file is named after one."""
    folder = path if path.is_dir() else path.parent
    offered: dict[str, Path | list[Tier]] = {}
    for file in files_under(path, TIER_SUFFIXES | {_RTTM}) if path.is_dir() else [path]:
        stem = file.relative_to(folder).with_suffix("").as_posix()
        if file.suffix.lower() != _RTTM:
            offered[stem] = file
            continue
        recordings = read_rttm(file)
        # Diarisers often write a placeholder for the name, and only the file's own name tells recordings apart.
        named_itself = len(recordings) == 1 and path.is_dir()
        offered |= {name: tiers for name, tiers in recordings.items() if name not in offered and not named_itself}
        if named_itself:
            ((name, tiers),) = recordings.items()
            offered[stem if match_names(names, [stem])[0] else name] = tiers
    matched, ambiguous = match_names(names, offered)
    findings.refuse(f"{path}: cannot tell which turns belong to", ambiguous, "give the folders too, as the table does")
    lacking = [name for name in dict.fromkeys(names) if name not in matched and name not in ambiguous]
    cure = "add a TextGrid, ELAN or RTTM file of the same name, or delete those rows"
    findings.refuse(f"{path}: no turns for", lacking, cure)
    found, errors = {}, []
    for name, (spelling, *_) in matched.items():
        try:
            found[name] = read_tiers(offer) if isinstance(offer := offered[spelling], Path) else offer
        except ParaboostError as error:
            errors.append((offer, error))
    findings.refuse_alike(errors)
    return found


def _talkers_turns(tiers: list[Tier], wanted: Sequence[str] | None, speaker: str | None) -> list[Event] | None:
    """From the tiers that `tier` names; or else the speaker's own, or the only one. None if that settles nothing."""
    names = wanted or ([speaker] if speaker else [])
    keys = {speaker_key(name) for name in names}
    # Some annotators use a single tier, and write the talker in each interval.
    labelled = [event for tier in tiers for event in tier.events if speaker_key(event.label) in keys]
    chosen = tiers_named(tiers, names)
    if not chosen and labelled:
        return labelled
    if not chosen and not wanted and len(tiers) == 1:
        chosen = tiers
    return (
        [event for tier in chosen for event in tier.checked() if text_key(event.label) not in _SILENCE_LABELS]
        if chosen
        else None
    )


def _turns_by_row(
    path: Path, tier: Sequence[str] | None, clips: Sequence[Clip], findings: Findings
) -> dict[int, list[Source]]:
    """By row, the talker's turns within it. Turns that overlap are joined."""
    talks = {clip.row: clip for clip in clips}
    try:
        recordings = _tiers_by_recording(path, [talk.name for talk in talks.values()], findings)
        turns = {
            row: _talkers_turns(recordings[talk.name], tier, talk.speaker)
            for row, talk in talks.items()
            if talk.name in recordings
        }
    except ParaboostError as error:
        findings.problems.append(str(error))
        return {}
    unclear = [talks[row].name for row, found in turns.items() if found is None]
    findings.refuse(
        f"{path}: " + (f"no tier is named {' or '.join(map(repr, tier))} in" if tier else "several people talk in"),
        [f"{name} (it has {tier_names(recordings[name])})" for name in dict.fromkeys(unclear)],
        "set `tier` to the talker whose turns are wanted, or to a list of that talker's names",
    )
    return {
        row: _within(_on_its_channel(talks[row].audio, recordings[talks[row].name], found), found)
        for row, found in turns.items()
        if found is not None
    }


def _on_its_channel(source: Source, tiers: list[Tier], turns: list[Event]) -> Source:
    """An RTTM file may give each talker a channel. The table's own comes first, and a call may have been mixed down."""
    talkers = {turn.label for turn in turns}
    channels = {tier.channel for tier in tiers if tier.name in talkers}
    if source.channel is not None or len(channels) != 1 or (channel := channels.pop()) is None:
        return source
    from paraboost.audio.decoders import count_channels

    with suppress(ParaboostError):  # reading it will name the fault
        if count_channels(source.path) > 1:
            return source._replace(channel=channel)
    return source


def _within(source: Source, turns: list[Event]) -> list[Source]:
    joined = settle(turn._replace(label="") for turn in turns)
    spans = ((max(start, source.start or 0.0), min(end, source.end or end)) for start, end, _ in joined)
    return [source._replace(start=start, end=end) for start, end in spans if end > start]


def _piece_namer(rows: Sequence[Clip]) -> Callable[[Clip], str]:
    """Names a row as the table does, with its talker where several have a row for one recording."""
    talkers = Counter(name for name, _ in {(clip.name, clip.speaker) for clip in rows})

    def name_of(row: Clip) -> str:
        name = row.whole or str(row.audio._replace(path=Path(row.name)))
        return f"{name} ({row.speaker})" if talkers[row.name] > 1 and not row.whole else name

    return name_of


def cut_turns(rows: Sequence[Clip], path: Path, tier: Sequence[str] | None, findings: Findings) -> list[Clip]:
    """A piece for each of the talker's turns, or one that is `speechless` for a row that has none."""
    turns, name_of = _turns_by_row(path, tier, rows, findings), _piece_namer(rows)
    pieces = []
    for row in rows:
        if row.row in turns:
            named = row._replace(whole=name_of(row))
            pieces += [named._replace(source=turn) for turn in turns[row.row]] or [named._replace(speechless=True)]
    return pieces


def cut_pieces(
    clips: Sequence[Clip], how: str | float, memory: Path | None, threads: int
) -> tuple[list[Clip], dict[Source, ParaboostError]]:
    """The clips' pieces, and the errors of those that cannot be read. A row without any piece gets a `speechless` one.

    `memory` is as in `remembered`, and serves this one way to cut. No recording is ever held whole.
    """

    def attempt(source: Source) -> Cut | ParaboostError:
        try:
            return cut_recording(source, how)
        except ParaboostError as error:
            return ParaboostError(str(error))  # without the traceback, which holds on to the samples

    sources = [clip.audio for clip in clips if not clip.speechless]
    results = remembered(sources, memory, Cut, lambda unknown: thread_map(attempt, unknown, threads))
    cuts = {source: cut for source, cut in zip(sources, results, strict=True) if isinstance(cut, Cut)}
    errors = {
        source: error for source, error in zip(sources, results, strict=True) if isinstance(error, ParaboostError)
    }

    name_of = _piece_namer(clips)
    unreadable = {clip.row for clip in clips if clip.audio in errors}
    pieces: list[Clip] = []
    for _, parts in groupby((clip for clip in clips if clip.row not in unreadable), key=lambda clip: clip.row):
        before = len(pieces)
        for part in parts:
            cut = Cut([], part.end or 0.0, ()) if part.speechless else cuts[part.audio]
            named = part._replace(whole=name_of(part), cut_until=cut.end, warnings=part.warnings + cut.remarks)
            pieces += [named._replace(source=part.audio._replace(start=start, end=end)) for start, end in cut.pieces]
        if len(pieces) == before:
            pieces.append(named._replace(source=named.audio._replace(end=cut.end or None), speechless=True))
    return pieces, errors
