"""Columns of feature files that seem to describe the person or the visit, and not the voice.

A table made elsewhere often has clinical scores, age and sex among its measures. A model that learns from those would
pass for one that hears the target.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.core.words import in_config, yaml_text
from paraboost.corpus.clips import Clip, ClipTable
from paraboost.corpus.spelling import header_key, header_words
from paraboost.ingest.table.roles import FEATURE

_MOST_CLIPS, _FEWEST_CLIPS, _MOST_VALUES = 2000, 300, 2_000_000  # that are looked at
_CLIPS_A_SPEAKER = 4  # at least, if they have so many
_GIVEN_AWAY = 0.8  # of the variance of the ranks: a correlation of 0.9, or an AUC of 0.95
_FALSE_ALARMS = 0.01  # the chance that one of all the columns is asked about by luck
_FEWEST_SPARE = 8  # degrees of freedom; with fewer, ranks agree perfectly more often than the F test allows
_EMBEDDING_WIDTH = 64  # so many numbered columns of one name are no questionnaire's items
# Measures of the voice may well tell the target, as pitch tells sex.
_ACOUSTIC = re.compile(
    r"f0|(?<![a-z])f[1-5](?!\d)|pitch|jitter|shimmer|hnr|nhr|cpp|mfcc|cepstr|formant|loudness|intensity|spectral|"
    r"harmonic|voiced|voice.?break|syllable|pause|(speech|speaking|articulation).?rate|soundlevel",
    re.IGNORECASE,
)
_CLINICAL_WORD = re.compile(
    r"age|sex|gender|bmi|education|updrs|hoehn|alsfrs|mmse|moca|phq|bdi|hamd|vhi|grbas|visit|session|date|timestamp"
)
_VISIT_TIME = re.compile(r"(test|study|followup)(time|days?|weeks?|months?)|(days?|weeks?|months?)(since.*)?")

_GIVES_AWAY = "nearly giving the target away alone"
_PERSONAL = "never changing within a speaker"
_NAMED = "by name a fact of the person or the visit"


def feature_question(corpus: str, reasons: dict[str, str], several: bool) -> str:
    """`reasons` are by column. The cures name every column, so that they can be pasted."""
    columns = defaultdict(list)
    for column, reason in reasons.items():
        columns[reason].append(repr(column))
    found = "; ".join(f"{listing(names)} ({reason})" for reason, names in columns.items())
    return (
        f"the feature files of {corpus} have columns that may not measure the voice: {found}. Give "
        f"{'each corpus' if several else 'the corpus'} {in_config(dict.fromkeys(reasons))} to leave them out, and then "
        f"the task `covariates: [{', '.join(map(yaml_text, reasons))}]`, or some of these, to test what the voice adds "
        f"to them; or give {in_config(dict.fromkeys(reasons, FEATURE))} to learn from them as if they were the voice"
    )


class FeatureSample:
    """Some of a corpus's labelled clips, speaker by speaker."""

    def __init__(self, table: ClipTable, clips: Sequence[Clip]) -> None:
        self.table = table
        self.clips = clips
        self.are_values = any(clip.value is not None for clip in clips)

    def suspects(self, vouched_for: Sequence[str]) -> dict[str, str]:
        """For each column to ask about, the reason."""
        names = self.table.feature_names if self.clips else []
        places = _unexplained(names, vouched_for)
        if not places:
            return {}
        clips, people = self._chosen(min(_MOST_CLIPS, max(_FEWEST_CLIPS, _MOST_VALUES // len(places))))
        values = np.concatenate([self.table.features[clip.row] for clip in clips])[:, places]
        answers = np.array([clip.value if self.are_values else clip.label for clip in clips], float)
        answers[[clip.label == UNKNOWN for clip in clips]] = np.nan
        labelled, chance = ~np.isnan(answers), _FALSE_ALARMS / len(places)
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        tells = _gives_away(values[labelled], answers[labelled], people[labelled], self.are_values, chance)
        flags = {
            _GIVES_AWAY: tells & np.array([not _ACOUSTIC.search(names[place]) for place in places]),
            _PERSONAL: varies & _is_personal(values, people, chance),
            _NAMED: varies & np.array([_is_named_clinical(names[place]) for place in places]),
        }
        reasons: dict[str, str] = {}
        for reason, flagged in flags.items():
            for column in np.flatnonzero(flagged):
                reasons.setdefault(names[places[column]], reason)
        return reasons

    def _chosen(self, count: int) -> tuple[list[Clip], np.ndarray]:
        """Clips with each speaker's together, and a number for each one's speaker. Copies count once."""
        distinct = {(clip.digest, clip.speaker): clip for clip in self.clips}
        by_speaker = defaultdict(list)
        for clip in distinct.values():
            by_speaker[clip.speaker or (clip.row,)].append(clip)
        chance = random.Random(0)
        each = count if len(distinct) <= count else max(_CLIPS_A_SPEAKER, count // len(by_speaker))
        groups = chance.sample(list(by_speaker.values()), min(count, len(by_speaker)))
        chosen = [
            (clip, person)
            for person, theirs in enumerate(groups)
            for clip in chance.sample(theirs, min(each, len(theirs)))
        ]
        return [clip for clip, _ in chosen[:count]], np.array([person for _, person in chosen[:count]])


def _unexplained(names: list[str], vouched_for: Sequence[str]) -> list[int]:
    """The places of the columns that are neither vouched for, named as openSMILE does, nor part of an embedding."""
    stems = {place: re.sub(r"\d+", "0", name) for place, name in enumerate(names) if "_sma" not in name}
    widths, settled = Counter(stems.values()), set(map(header_key, vouched_for))
    return [
        place
        for place, stem in stems.items()
        if widths[stem] < _EMBEDDING_WIDTH and header_key(names[place]) not in settled
    ]


def _is_named_clinical(name: str) -> bool:
    """With one clip a speaker only its name tells age from a measure, and only that tells the day of the visit."""
    return any(map(_CLINICAL_WORD.fullmatch, header_words(name))) or bool(_VISIT_TIME.fullmatch(header_key(name)))


def _is_personal(values: np.ndarray, people: np.ndarray, chance: float) -> np.ndarray:
    """Whether each column keeps its value within every speaker, and that is not just for being nearly constant."""
    starts = np.flatnonzero(np.diff(people, prepend=-1))
    highest, lowest = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
    repeats = np.add.reduceat(~np.isnan(values), starts, dtype=np.int64) - 1
    flagged = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero(~(highest > lowest).any(axis=0)):
        known = repeats[:, column] >= 0
        known_repeats = repeats[known, column]
        _, level, speakers = np.unique(highest[known, column], return_inverse=True, return_counts=True)
        # If clips took their values at random, each repeat would agree as often as its value occurs.
        flagged[column] = known_repeats @ np.log(speakers[level] / known.sum()) < np.log(chance)
    return flagged


def _gives_away(
    values: np.ndarray, answers: np.ndarray, people: np.ndarray, are_values: bool, chance: float
) -> np.ndarray:
    """Whether each column's order, or which of its cells are empty, tells the answers nearly and beyond luck."""
    if len(set(answers.tolist())) < 2:
        return np.zeros(values.shape[1], bool)
    gappy = np.flatnonzero(np.isnan(values).any(axis=0))
    ranks = _ranks(np.column_stack([values, np.isnan(values[:, gappy])]))
    explain = _explained_by_line if are_values else _explained_by_classes
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant column explains nothing
        share, most, terms = explain(ranks, answers)
        flagged = share > _GIVEN_AWAY * most
    if flagged.any():
        from scipy.special import betainc  # slow to import

        # Where the answer goes with the person, a speaker's further clips are no further evidence.
        units = people if _goes_with(people, answers, are_values) else np.arange(len(people))
        for column in np.flatnonzero(flagged):
            spare = len(np.unique(units[~np.isnan(ranks[:, column])])) - terms - 1
            flagged[column] = (
                spare >= _FEWEST_SPARE and betainc(spare / 2, terms / 2, max(0, 1 - share[column])) < chance
            )
    flagged[gappy] |= flagged[values.shape[1] :]
    return flagged[: values.shape[1]]


def _ranks(values: np.ndarray) -> np.ndarray:
    """Within each column, around 0. Ties share theirs, and NaN stays. Importing SciPy's takes longer than this."""
    ranks = np.empty(values.shape[::-1])
    for ranked, column in zip(ranks, values.T, strict=True):
        known = np.sort(column[~np.isnan(column)])
        ranked[:] = (known.searchsorted(column, "left") + known.searchsorted(column, "right") - len(known)) / 2
    return np.where(np.isnan(values), np.nan, ranks.T)


def _explained_by_line(ranks: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, float, int]:
    """The share of each column's variance that the answers explain, the most that it could be, and the terms used."""
    known, filled, target = ~np.isnan(ranks), np.nan_to_num(ranks), _ranks(answers[:, None])[:, 0]
    spread = target**2 @ known - (target @ known) ** 2 / known.sum(axis=0)
    return (target @ filled) ** 2 / (spread * (filled**2).sum(axis=0)), 1.0, 1


def _explained_by_classes(ranks: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The same. Even classes that do not overlap leave the variance of the ranks within each."""
    members = (np.unique(answers)[:, None] == answers).astype(float)
    counts, filled = members @ ~np.isnan(ranks), np.nan_to_num(ranks)
    between = ((members @ filled) ** 2 / np.maximum(counts, 1)).sum(axis=0)
    apart = (counts.sum(axis=0) ** 3 - (counts**3).sum(axis=0)) / 12
    total = (filled**2).sum(axis=0)
    return between / total, apart / total, len(members) - 1


def _goes_with(people: np.ndarray, answers: np.ndarray, are_values: bool) -> bool:
    """Whether the answers differ more between speakers than within them."""
    columns = answers[:, None] if are_values else (answers[:, None] == np.unique(answers)).astype(float)
    between, _, _ = _explained_by_classes(columns - columns.mean(axis=0), people)
    return bool(between.mean() > 0.5)
