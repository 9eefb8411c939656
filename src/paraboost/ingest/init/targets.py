"""Which column a task should most likely learn."""

import re
from dataclasses import dataclass

from paraboost.core import limits
from paraboost.core.errors import listing
from paraboost.corpus.class_words import LABEL_WORD, are_class_words
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import Cells, header_key, header_words, merge_spellings
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.init.name_fields import FEWEST_SPEAKERS, MOST_CLASS_CODES
from paraboost.ingest.table import lookalikes
from paraboost.ingest.table.file_names import looks_like_files
from paraboost.ingest.table.roles import headers_in_use

_SEX_WORD = re.compile(r"sex|gender|geschlecht|sexe|sexo")
_PERSONAL_WORD = re.compile(rf"{_SEX_WORD.pattern}|age|alter|edad|accents?|height|weight|gro(ss)e|site|locale|language")
_BOOKKEEPING_WORD = re.compile(
    r"id|index|idx|nr|column|unnamed|date|time|created|updated|duration|dur|length|session|visit|take|repetition|"
    r"sentence|statement|text|transcript(ion)?|notes?|comments?|sampling|samplerate|sr|channels?|annotator|rater|labell?er|votes|"
    r"confidence|agreement|src|source|url|licen[cs]e|author|device|utterance|version|format"
)
# From the most likely target to the least.
_NAMED, _CLASS_WORDS, _CLASSES, _MEASURED, _PERSONAL, _IDS, _BOOKKEEPING = range(7)


@dataclass(frozen=True)
class Target:
    column: str
    classes: list[str]  # empty for a measurement
    rank: int = _NAMED

    @property
    def is_plainly_a_label(self) -> bool:
        return self.rank <= _CLASS_WORDS

    @property
    def is_a_last_resort(self) -> bool:
        """Such as sex or age, which most tables give only as background."""
        return self.rank >= _PERSONAL

    def describe(self) -> str:
        return f"{len(self.classes)} classes: {listing(self.classes)}" if self.classes else "a number to predict"


def _classes(cells: Cells) -> list[str] | None:
    """Empty for a measurement, and None for what is neither, such as free text."""
    filled = [cell for cell in merge_spellings(cells) if cell]
    distinct = sorted(set(filled))
    numbers = [number for number in parse_numbers(distinct) if number is not None]
    is_numeric = len(numbers) == len(distinct) > 2
    if is_numeric and (len(distinct) > MOST_CLASS_CODES or not all(number.is_integer() for number in numbers)):
        return []
    return distinct if 2 <= len(distinct) <= min(limits.CLASSES, len(filled) / 2) else None


def _rank(header: str, classes: list[str]) -> int:
    words = header_words(header)
    if any(map(LABEL_WORD.fullmatch, words)) and not any(map(_BOOKKEEPING_WORD.fullmatch, set(words) - {"id"})):
        return _NAMED
    if any(map(_BOOKKEEPING_WORD.fullmatch, words)) or words[-1:] == ["no"] or words == ["sample", "rate"]:
        return _BOOKKEEPING
    if any(map(_PERSONAL_WORD.fullmatch, words)):
        return _PERSONAL
    if len(classes) >= FEWEST_SPEAKERS and lookalikes.are_ids(classes):
        return _IDS
    return _CLASS_WORDS if are_class_words(classes) else _CLASSES if classes else _MEASURED


def find_targets(table: Table) -> list[Target]:
    """The columns that could be learnt, the most likely first."""
    taken = headers_in_use(table).union(
        lookalikes.person_columns(table),
        lookalikes.fold_columns(table),
        lookalikes.partition_columns(table),
        lookalikes.partition_flags(table),
        *(option.values() for option in lookalikes.time_columns(table)),
    )
    targets = []
    for header, cells in table.items():
        if header not in taken and not looks_like_files(cells) and (classes := _classes(cells)) is not None:
            targets.append(Target(header, classes, _rank(header, classes)))

    def order(target: Target) -> tuple[int, bool, bool, bool]:
        cells = table[target.column]
        mostly_empty = 2 * cells.count(None) > len(cells)
        coded = None not in parse_numbers(target.classes)  # names read better than their codes
        like_ids = len(target.classes) > MOST_CLASS_CODES
        return target.rank, mostly_empty, coded, like_ids or len(header_words(target.column)) > 1

    return sorted((target for target in targets if target.rank != _BOOKKEEPING), key=order)


def group_columns(table: Table) -> list[str]:
    return [
        header for header in table if _SEX_WORD.fullmatch(header_key(header)) and len(set(table[header]) - {None}) > 1
    ]
