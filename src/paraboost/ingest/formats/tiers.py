"""Files that hold tiers of labelled intervals: Praat's TextGrids, ELAN's files and RTTM."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Event
from paraboost.corpus.numbers import parse_number
from paraboost.corpus.spelling import speaker_key
from paraboost.ingest.formats.channels import channel_numbers
from paraboost.ingest.formats.text import read_text, unreadable

TEXTGRID, ELAN = ".textgrid", ".eaf"
TIER_SUFFIXES = frozenset({TEXTGRID, ELAN})
# Praat's long and short formats are the same stream of quoted texts and free-standing numbers; the rest is comment.
_PRAAT_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?\.?\d\S*)')


class Tier(NamedTuple):
    path: Path
    name: str
    events: list[Event]
    participant: str | None = None  # ELAN's other name for a talker's tier
    is_subdivided: bool = False  # in ELAN, symbolically, so its times are estimates
    channel: int | None = None  # where RTTM has a recording's talkers on different ones

    def checked(self) -> list[Event]:
        """The events. A fault in a tier that nobody asks for is no reason to refuse the file."""
        if any(not math.isfinite(event.start + event.end) for event in self.events):
            raise ParaboostError(f"{self.path}: some intervals of the tier {self.name!r} have no time; align them")
        return [checked_event(self.path, *event) for event in self.events]


def checked_event(place: object, start: float, end: float, label: str) -> Event:
    if end < start:
        raise ParaboostError(f"{place}: an event ends at {end:g} s, before it starts at {start:g} s; mend it")
    return Event(start, end, label.strip())


def tiers_named(tiers: Sequence[Tier], names: Iterable[str]) -> list[Tier]:
    keys = {speaker_key(name) for name in names}
    by_name = [tier for tier in tiers if speaker_key(tier.name) in keys]
    return by_name or [tier for tier in tiers if tier.participant and speaker_key(tier.participant) in keys]


def tier_names(tiers: Sequence[Tier]) -> str:
    return listing(repr(tier.name) for tier in tiers) or "none"


def read_tiers(path: Path) -> list[Tier]:
    return _read_elan(path) if path.suffix.lower() == ELAN else _read_textgrid(path)


def _read_textgrid(path: Path) -> list[Tier]:
    """praatio is not used here: it drops the end of a cut file silently, and refuses times such as 1e-05."""
    found = _PRAAT_TOKEN.finditer(read_text(path).content)
    tokens = (token[2] or token[1].replace('""', '"') for token in found if token.lastindex)

    def take(count: int) -> list[str]:
        return [next(tokens) for _ in range(count)]

    try:
        *_, kind, _, _, tier_count = take(5)
        tiers = []
        for _ in range(int(tier_count)):
            tier_kind, name, _, _, size = take(5)
            entries = [take(3 if tier_kind == "IntervalTier" else 2) for _ in range(int(size))]
            if tier_kind == "IntervalTier":
                tiers.append(Tier(path, name, [Event(float(start), float(end), text) for start, end, text in entries]))
        if kind == "TextGrid" and next(tokens, None) is None:
            return tiers
    except (ValueError, StopIteration):
        pass
    raise ParaboostError(f"{path}: not a whole TextGrid; save it again from Praat, as a text file")


def _read_elan(path: Path) -> list[Tier]:
    """An annotation with no text takes its tier's name, as in ELAN marking an interval already says something."""
    try:
        document = ElementTree.parse(path).getroot()
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"it holds {document.tag}")
        spans = _elan_spans(document)
    except OSError as error:
        raise unreadable(path, error) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ParaboostError(f"{path}: not a whole ELAN file ({error}); save it again from ELAN") from None
    tiers = []
    for tier in document.iter("TIER"):
        name = tier.get("TIER_ID", "")
        annotations = tier.findall("ANNOTATION/*")
        texts = [annotation.findtext("ANNOTATION_VALUE", "").strip() or name for annotation in annotations]
        times = [spans.get(annotation.get("ANNOTATION_ID"), (math.nan, math.nan)) for annotation in annotations]
        if annotations or name != "default":  # every new file has an empty tier of that name
            events = [Event(*span, text) for span, text in zip(times, texts, strict=True)]
            parents = [one.get("ANNOTATION_REF") for one in tier.iter("REF_ANNOTATION")]
            is_subdivided = len(set(parents)) < len(parents)
            tiers.append(Tier(path, name, events, tier.get("PARTICIPANT"), is_subdivided))
    return tiers


def _elan_spans(document: ElementTree.Element) -> dict[str | None, tuple[float, float]]:
    """Each annotation's seconds in the recording. One that refers to another has that one's times.

    Several in one tier are a symbolic subdivision. They have an order but no times, so each gets an equal share, as
    ELAN shows them.
    """
    media = sorted(document.iter("MEDIA_DESCRIPTOR"), key=lambda one: "audio" not in one.get("MIME_TYPE", ""))
    origin = float(media[0].get("TIME_ORIGIN", 0)) if media else 0.0
    slots = document.iter("TIME_SLOT")
    seconds = {slot.get("TIME_SLOT_ID"): (float(slot.get("TIME_VALUE", "nan")) + origin) / 1000 for slot in slots}
    spans = {
        one.get("ANNOTATION_ID"): (seconds[one.get("TIME_SLOT_REF1")], seconds[one.get("TIME_SLOT_REF2")])
        for one in document.iter("ALIGNABLE_ANNOTATION")
    }
    families = defaultdict(list)  # by parent, its children in each tier
    for tier in document.iter("TIER"):
        children = defaultdict(list)
        for one in tier.iter("REF_ANNOTATION"):
            children[one.get("ANNOTATION_REF")].append(one)
        for parent, siblings in children.items():
            families[parent].append(_in_order(siblings))
    waiting = list(spans)
    while waiting:
        parent = waiting.pop()
        start, end = spans[parent]
        for family in families.pop(parent, ()):
            cuts = [round(start + (end - start) * at / len(family), 9) for at in range(1, len(family))]
            spans.update(zip(family, pairwise([start, *cuts, end]), strict=True))
            waiting += family
    return spans


def _in_order(siblings: list[ElementTree.Element]) -> list[str | None]:
    """Each names the one before it. If those names make no single chain, the file's order holds."""
    following = {one.get("PREVIOUS_ANNOTATION"): one.get("ANNOTATION_ID") for one in siblings}
    ordered: list[str | None] = [None]
    while ordered[-1] in following:
        ordered.append(following.pop(ordered[-1]))
    return ordered[1:] if len(ordered) > len(siblings) else [one.get("ANNOTATION_ID") for one in siblings]


def read_rttm(path: Path) -> dict[str, list[Tier]]:
    """By recording, a tier for each talker."""
    turns: dict[str, dict[str, list[Event]]] = defaultdict(lambda: defaultdict(list))
    channels: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for number, line in enumerate(read_text(path).content.split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":  # comments, and records of words and speakers' details
            continue
        start, length = (parse_number(time.replace(",", ".")) for time in [*fields[3:5], "", ""][:2])
        if len(fields) < 8 or start is None or length is None or min(start, length) < 0:
            raise ParaboostError(
                f"{path}, line {number}: cannot read {line[:60]!r}; "
                "write SPEAKER recording 1 start duration <NA> <NA> talker <NA> <NA>"
            )
        turns[fields[1]][fields[7]].append(Event(start, round(start + length, 9), fields[7]))
        channels[fields[1]][fields[7]].add(fields[2])
    tiers = {}
    for name, talkers in turns.items():
        own_channels = _talkers_channels(channels[name])
        tiers[name] = [Tier(path, talker, said, channel=own_channels.get(talker)) for talker, said in talkers.items()]
    return tiers


def _talkers_channels(written: dict[str, set[str]]) -> dict[str, int | None]:
    """Diarisers write one number in every line, whatever they heard. A talker on several channels gets their mix."""
    cells = set().union(*written.values())
    numbers = channel_numbers(cells) if len(cells) > 1 else {}
    return {talker: numbers.get(min(channels)) for talker, channels in written.items() if len(channels) == 1}
