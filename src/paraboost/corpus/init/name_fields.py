"""Telling which part of a corpus's file names is the speaker."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from paraboost.corpus.partitions import PARTITIONS, speaker_in_name

FEWEST_SPEAKERS = 5  # two for test, two for dev and one to train on
# A corpus's names in full, and its speaker.
_KNOWN_NAMES = {
    "RAVDESS": (r"0[1-3]-0[12]-0[1-8]-0[12]-0[12]-0[12]-\d\d(?!\d)", r"(?:\d\d-){6}(\d\d)"),
    "EmoDB": (r"(?<!\d)\d\d[ab]\d\d[WLEAFTN][a-z]", r"(\d\d)[ab]\d\d[A-Z]"),
    "CREMA-D": (r"\d{4}_[A-Z]{3}_(ANG|DIS|FEA|HAP|NEU|SAD)_", r"(\d{4})_[A-Z]{3}_"),
}
SPEAKER_WORDS = ("speaker", "spk", "actor", "subject", "subj", "participant", "patient", "talker")
_NOT_A_SPEAKER = re.compile(r"(take|rep|utt|utterance|sent|sentence|trial|clip|rec|item|word|seg|part)\d+", re.I)
_FIELD = "[^-_. ]+"


class Candidate(NamedTuple):
    pattern: str
    speakers: list[str]  # of each file

    def summary(self) -> str:
        distinct = sorted(set(self.speakers))
        return f"{len(distinct)} speakers ({', '.join(distinct[:3])}{', ...' * (len(distinct) > 3)})"


class Proposal(NamedTuple):
    chosen: Candidate | None
    reason: str = ""
    candidates: Sequence[Candidate] = ()


def propose_pattern(names: Sequence[str], labels: Sequence[str | None]) -> Proposal:
    """Choose a pattern only where the names leave no doubt: a sentence's number looks just like a speaker's."""
    for corpus, (whole, pattern) in _KNOWN_NAMES.items():
        if all(re.search(whole, name) for name in names) and (known := _apply(pattern, names)):
            return Proposal(known, f"the files are named as in {corpus}")
    for word in SPEAKER_WORDS:
        for pattern in (rf"(?i)(?<![a-z]){word}[-_ ]?([a-z]?\d+)", rf"(?i)(?<![a-z]){word}[-_ ]([^-_. /]+)"):
            if (named := _apply(pattern, names)) and len(set(named.speakers)) > 1:
                return Proposal(named, f"it follows `{word}` in every name")
    candidates = _candidates(names, labels)
    if len(candidates) == 1 and _is_convincing(candidates[0], labels):
        return Proposal(candidates[0], "no other part of the names could be; do check it")
    return Proposal(None, candidates=candidates)


def _apply(pattern: str, names: Sequence[str]) -> Candidate | None:
    compiled = re.compile(pattern)
    speakers = []
    for name in names:
        if (speaker := speaker_in_name(compiled, name)) is None:
            return None
        speakers.append(speaker)
    return Candidate(pattern, speakers)


def _candidates(names: Sequence[str], labels: Sequence[str | None]) -> list[Candidate]:
    """The fields and folders that repeat, and that say something besides the label. Equivalent ones count once."""
    fields = min(len(re.findall(_FIELD, re.split(r"[\\/]", name)[-1])) for name in names)
    patterns = [f"^({_FIELD})", *(f"^(?:{_FIELD}[-_. ]+){{{skipped}}}({_FIELD})" for skipped in range(1, fields))]
    patterns += [r"^([A-Za-z]+)\d", r"([^/]+)/[^/]+$", r"([^/]+)/[^/]+/[^/]+$"]
    kept: list[Candidate] = []
    for found in filter(None, (_apply(pattern, names) for pattern in patterns)):
        distinct = set(found.speakers)
        if not 1 < len(distinct) <= len(names) / 2 or {value.lower() for value in distinct} <= PARTITIONS.keys():
            continue
        if all(map(_NOT_A_SPEAKER.fullmatch, distinct)) or same_grouping(found.speakers, labels):
            continue
        if not any(same_grouping(found.speakers, other.speakers) for other in kept):
            kept.append(found)
    return kept


def same_grouping(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def _is_convincing(candidate: Candidate, labels: Sequence[str | None]) -> bool:
    """`angry/7.wav` and `sad/7.wav` are a count within each class far more often than speaker 7."""
    numbered = all(re.search(r"\d", speaker) for speaker in candidate.speakers)
    once_a_class = max(Counter(zip(candidate.speakers, labels, strict=True)).values()) == 1
    return len(set(candidate.speakers)) >= FEWEST_SPEAKERS and not (numbered and once_a_class)
