"""Telling which part of a corpus's file names is the speaker."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from paraboost.corpus.class_words import are_class_words, are_sexes
from paraboost.ingest.table.lookalikes import is_within, same_grouping
from paraboost.ingest.table.partitions import PARTITIONS
from paraboost.ingest.table.speakers import speakers_in_names

FEWEST_SPEAKERS = 5  # two for test, two for dev and one to train on
MOST_CLASS_CODES = 12
# A corpus's names in full, and its speaker.
_KNOWN_NAMES = {
    "RAVDESS": (r"0[1-3]-0[12]-0[1-8]-0[12]-0[12]-0[12]-\d\d(?!\d)", r"(?:\d\d-){6}(\d\d)"),
    "EmoDB": (r"(?<!\d)\d\d[ab]\d\d[WLEAFTN][a-z]", r"(\d\d)[ab]\d\d[A-Z]"),
    "CREMA-D": (r"\d{4}_[A-Z]{3}_(ANG|DIS|FEA|HAP|NEU|SAD)_", r"(\d{4})_[A-Z]{3}_"),
}
SPEAKER_WORDS = ("speaker", "spk", "actor", "subject", "subj", "participant", "patient", "talker")
NOT_A_SPEAKER = re.compile(
    r"(take|rep|utt|utterance|sent|sentence|trial|clip|rec|item|word|seg|part|fold|session|sess?|day|batch|task)"
    r"[-_ ]?\d+",
    re.IGNORECASE,
)
_FIELD = "[^-_. ]+"


class Candidate(NamedTuple):
    pattern: str
    speakers: list[str]  # of each file


class Proposal(NamedTuple):
    chosen: Candidate | None
    reason: str = ""
    candidates: Sequence[Candidate] = ()


def summary(speakers: Sequence[str | None]) -> str:
    distinct = sorted(set(filter(None, speakers)))
    shown = [*distinct[:3], "..."] if len(distinct) > 3 else distinct
    return f"{len(distinct)} speakers ({', '.join(shown)})"


def known_corpus(names: Sequence[str]) -> str | None:
    fitting = (corpus for corpus, (whole, _) in _KNOWN_NAMES.items() if all(re.search(whole, name) for name in names))
    return next(fitting, None) if names else None


def propose_pattern(names: Sequence[str], labels: Sequence[str | None]) -> Proposal:
    """Choose a pattern only where the names leave no doubt: a sentence's number looks just like a speaker's."""
    if (corpus := known_corpus(names)) and (known := _apply(_KNOWN_NAMES[corpus][1], names)):
        return Proposal(known, f"the files are named as in {corpus}")
    for word in SPEAKER_WORDS:
        for pattern in (rf"(?i)(?<![a-z]){word}[-_ ]?([a-z]?\d+)", rf"(?i)(?<![a-z]){word}[-_ ]([^-_. /]+)"):
            named = _apply(pattern, names)
            if named and len(set(named.speakers)) > 1 and not _follows(named.speakers, labels):
                return Proposal(named, f"it follows `{word}` in every name")
    candidates = _candidates(names, labels)
    if len(candidates) == 1 and _is_convincing(candidates[0], labels):
        return Proposal(candidates[0], "no other part of the names could be; do check it", candidates)
    return Proposal(None, candidates=candidates)


def _apply(pattern: str, names: Sequence[str]) -> Candidate | None:
    if not names or None in speakers_in_names(pattern, names[:1]):  # most patterns fail at once
        return None
    speakers = speakers_in_names(pattern, names)
    return None if None in speakers else Candidate(pattern, [str(speaker) for speaker in speakers])


def name_fields(names: Sequence[str]) -> list[Candidate]:
    """The parts that every name has between dashes, dots, spaces and underscores."""
    count = min((len(re.findall(_FIELD, re.split(r"[\\/]", name)[-1])) for name in names), default=0)
    patterns = [f"^({_FIELD})", *(f"^(?:{_FIELD}[-_. ]+){{{skipped}}}({_FIELD})" for skipped in range(1, count))]
    return [found for pattern in patterns if (found := _apply(pattern, names))]


def _follows(values: Sequence[str], labels: Sequence[str | None]) -> bool:
    """Whether these are the label again, in other words or in broader or finer classes."""
    if are_class_words(values):
        return True
    if len(set(filter(None, labels))) < 2:
        return False
    measured = 2 * len(set(labels)) > len(labels) or len(set(labels)) > MOST_CLASS_CODES  # such as each one's age
    too_few = len(set(values)) < FEWEST_SPEAKERS
    return (is_within(labels, values) and not measured) or (too_few and is_within(values, labels))


def _candidates(names: Sequence[str], labels: Sequence[str | None]) -> list[Candidate]:
    """The fields and folders that repeat, and that say something besides the label. Equivalent ones count once."""
    others = (_apply(pattern, names) for pattern in (r"^([A-Za-z]+)\d", r"([^/]+)/[^/]+$", r"([^/]+)/[^/]+/[^/]+$"))
    kept: list[Candidate] = []
    for found in [*name_fields(names), *filter(None, others)]:
        distinct = set(found.speakers)
        if not 1 < len(distinct) <= len(names) / 2 or {value.lower() for value in distinct} <= PARTITIONS.keys():
            continue
        if all(map(NOT_A_SPEAKER.fullmatch, distinct)) or are_sexes(distinct) or _follows(found.speakers, labels):
            continue
        if not any(same_grouping(found.speakers, other.speakers) for other in kept):
            kept.append(found)
    return kept


def _is_convincing(candidate: Candidate, labels: Sequence[str | None]) -> bool:
    distinct = set(candidate.speakers)
    numbered = all(re.search(r"\d", speaker) for speaker in distinct)
    # `angry/7.wav` and `sad/7.wav` are a count within each class far more often than speaker 7.
    once_a_class = max(Counter(zip(candidate.speakers, labels, strict=True)).values()) == 1
    # A few values that each have one label may be patients, or finer classes. Only IDs such as `P07` settle that.
    like_ids = all(re.fullmatch(r"(?i)(p|s|u|id|sp|sub|pt|pat|vp|hc|pd)\d+", speaker) for speaker in distinct)
    finer_classes = any(labels) and is_within(candidate.speakers, labels) and len(distinct) <= MOST_CLASS_CODES
    return len(distinct) >= FEWEST_SPEAKERS and not (numbered and once_a_class) and (like_ids or not finer_classes)
