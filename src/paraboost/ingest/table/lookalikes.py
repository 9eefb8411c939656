"""Columns that look like times, people or folds, by their headers and their cells.

Nothing is read on this evidence alone. `init` writes it into the config, and everywhere else it becomes a question.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, permutations

from paraboost.corpus.numbers import parse_times
from paraboost.corpus.spelling import Cells, header_key, header_words, text_key
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.table.partitions import PARTITIONS
from paraboost.ingest.table.roles import TIME_UNIT, headers_in_use

_SAMPLE_ROWS = 2000
_LONGEST_HEADER = 40
_MOST_UNNAMED_TIMES = 30  # columns of numbers; a table with more holds features


_TIME_FILLERS = (
    "time|timestamp|ts|t|s|secs?|seconds?|ms|msecs?|millis|milliseconds?|samples?|frames?|idx|index|pos|point|in|at|"
    "seg|segment|utt|utterance|clip|turn|audio|speech|event|zeit|temps|tiempo"
)
_START, _END = "start|begin|beginning|beginn|beg|anfang|debut|inicio|inizio", "end|stop|finish|ende|fin|fine|fim"
# These have other meanings too, such as the age of onset or a score at t1, so they count only in pairs.
_WEAK_START, _WEAK_END = "onset|offset|from|von|tmin|xmin|t0|t1", "offset|to|until|bis|tmax|xmax|t1|t2"
_DURATION = "duration|dur|length|len|dauer|duree|duracion"
_MILLISECONDS = re.compile(r"ms|msecs?|millis|milliseconds?")
_TIME = re.compile(r"(?!\d{1,4}[-/.]\d\d?[-/.]\d)[.-]?\d")  # it begins with a number that is no date

PERSON_WORDS = (
    *("speaker", "spk", "spkr", "talker", "actor", "subject", "subj", "participant", "patient", "person", "client"),
    *("user", "child", "infant", "student", "learner", "reader", "singer", "caller", "informant", "respondent"),
    *("interviewee", "volunteer", "individual", "donor", "proband", "sprecher", "teilnehmer", "versuchsperson"),
    *("locuteur", "sujet", "hablante", "locutor", "paciente", "sujeto", "participante", "parlante", "paziente"),
    *("soggetto", "spreker", "диктор", "пациент", "说话人", "患者", "被试", "話者", "被験者", "화자"),
)
_ID_WORDS = "id|uid|uuid|no|nr|num|number|nummer|numero|name|code|codigo|key|idx|index|hash|identifier|pseudonym|anon"
_PERSON = re.compile(rf"(?:{_ID_WORDS})?(?:de[l]?|du|of)?(?:{'|'.join(PERSON_WORDS)})(?:en|s)?(?:{_ID_WORDS}){{0,2}}")
_SHORT_FOR_PERSON = re.compile(rf"who|pid|mrn|rid|(?:vp|vpn|pp|ppt|sub|pat|pt)(?:{_ID_WORDS})?|voice(?:{_ID_WORDS})")
_ID_HEADER = re.compile(rf"{_ID_WORDS}")
_ID_CELL = re.compile(r"[^\W\d_]{1,10}[-_ ]?\d{1,8}[a-z]?|[0-9a-f-]{12,}", re.IGNORECASE)
_OF_A_PERSON = re.compile(r"sex|gender|geschlecht|sexe|sexo|age|alter|edad")
# What is said and who labelled it repeat from row to row just as speakers do.
_NOT_A_PERSON = re.compile(
    r"sent(ence)?|text|transcript(ion)?|utt(erance)?|statement|item|word|prompt|phrase|stimulus|vowel|task|take|trial|"
    r"rep(etition)?|annotat(or|ion)|rater|label(l?er)?|class|category|emotion|diagnosis|icd|target|n|count|per|"
    r"score|rating|lang(uage)?|date|year|native|is|has|" + _OF_A_PERSON.pattern
)
_YES_OR_NO = frozenset({"0", "1", "yes", "no", "y", "n", "true", "false", "ja", "nein"})
_FOLD = re.compile(r"k?folds?|cv|cvfold|xval|crossval(idation)?|foldid|foldno")
_FEWEST_IDS = 4


def _free(table: Table) -> list[str]:
    in_use = headers_in_use(table)
    return [header for header in table if header not in in_use and len(header) <= _LONGEST_HEADER]


def _distinct(cells: Cells) -> set[str]:
    return {cell for cell in cells if cell}


def is_within(inner: Sequence[object], outer: Sequence[object]) -> bool:
    """Whether rows that agree in `inner` always agree in `outer`. Rows with a gap in either are passed over."""
    pairs = {pair for pair in zip(inner, outer, strict=True) if None not in pair}
    return len(pairs) == len({first for first, _ in pairs})


def same_grouping(first: Sequence[object], second: Sequence[object]) -> bool:
    return is_within(first, second) and is_within(second, first)


def lists_files_again(table: Table) -> bool:
    names = [name for name in table.cells("file") if name]
    return len(set(names)) < len(names)


class _Times:
    """The evidence for start and end times in one table."""

    def __init__(self, table: Table) -> None:
        self.table, self.free = table, _free(table)
        self.words = {header: header_words(header) for header in self.free}
        self._numbers: dict[str, list[float | None] | None] = {}

    def numbers(self, header: str) -> list[float | None] | None:
        """The opening cells as times, or None if most are something else."""
        if header not in self._numbers:
            cells = self.table[header][:_SAMPLE_ROWS]
            opening = list(islice(filter(None, cells), 3))
            times = parse_times(cells) if any(cell.lstrip(".-")[:1].isdigit() for cell in opening) else []
            fits = 2 * (len(times) - times.count(None)) > len(cells) - cells.count(None)
            self._numbers[header] = times if fits else None
        return self._numbers[header]

    def named(self, words: str) -> list[str]:
        """Even times that we cannot read, such as `1m30s`, must not be passed over. Dates may."""
        keys = {header: key for header in self.free if re.search(words, key := "".join(self.words[header]))}
        fillers = f"(?:{_TIME_FILLERS}){{0,3}}"
        fitting = [header for header, key in keys.items() if re.fullmatch(f"{fillers}(?:{words}){fillers}", key)]
        openings = {header: islice(filter(None, self.table[header]), 3) for header in fitting}
        return [header for header, cells in openings.items() if any(_TIME.match(cell) for cell in cells)]

    def with_word(self, words: str) -> list[str]:
        return [header for header in self.free if any(re.fullmatch(words, word) for word in self.words[header])]

    def ordered(self, start: str, end: str) -> list[tuple[int, float, float]]:
        """The rows with both times, provided that nearly all of them start before they end."""
        starts, ends = self.numbers(start), self.numbers(end)
        both = enumerate(zip(starts, ends, strict=True)) if starts and ends and start != end else ()
        rows = [(row, first, last) for row, (first, last) in both if first is not None and last is not None]
        return rows if sum(0 <= first < last for _, first, last in rows) >= 0.9 * len(rows) else []

    def tell_rows_apart(self, start: str, end: str) -> bool:
        """Whether, whatever their headers, the two columns rise together through each file's rows."""
        names, spans = self.table.cells("file"), defaultdict(list)
        for row, first, last in self.ordered(start, end):
            spans[names[row]].append((first, last))
        steps = [(a[0] < b[0] and a[1] < b[1]) for of_file in spans.values() for a, b in pairwise(sorted(of_file))]
        return len(steps) >= 2 and sum(steps) >= 0.9 * len(steps)

    def options(self) -> list[dict[str, str]]:
        table = self.table
        start, end = table.header("start"), table.header("end") or table.header("duration")
        wants_start = start is None and not table.dismisses("start")
        wants_end = end is None and not table.dismisses("end")
        if not (wants_start or wants_end):
            return []

        def either(given: str | None, wanted: bool, candidates: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(candidates)) if wanted else [given] if given else []

        plain_starts, plain_ends = self.named(_START), self.named(_END)
        starts = either(start, wants_start, plain_starts + self.named(_WEAK_START))
        ends = either(end, wants_end, plain_ends + self.named(_WEAK_END))
        pairs = [(first, last) for first in starts for last in ends if self.ordered(first, last)]
        if not pairs:
            loose_starts = either(start, wants_start, self.with_word(f"{_START}|onset"))
            loose_ends = either(end, wants_end, self.with_word(f"{_END}|offset"))
            pairs = [(first, last) for first in loose_starts for last in loose_ends if self.ordered(first, last)]
        found = [{"start": first, "end": last} for first, last in pairs]
        if not found and wants_end and not table.dismisses("duration"):
            found = [{"start": first, "duration": length} for first in starts for length in self.named(_DURATION)]
        if not found and lists_files_again(table):
            found = self._by_cells(either(start, wants_start, self.free), either(end, wants_end, self.free))
        if not found:
            lone = {"start": plain_starts if wants_start else [], "end": plain_ends if wants_end else []}
            found = [{role: headers[0] for role, headers in lone.items() if headers}]
        unassigned = ({role: header for role, header in one.items() if header not in (start, end)} for one in found)
        return [one for one in unassigned if one]

    def _by_cells(self, starts: list[str], ends: list[str]) -> list[dict[str, str]]:
        numeric = list(islice(filter(self.numbers, dict.fromkeys(starts + ends)), _MOST_UNNAMED_TIMES + 1))
        pairs = permutations(numeric, 2) if len(numeric) <= _MOST_UNNAMED_TIMES else ()
        return [
            {"start": first, "end": last}
            for first, last in pairs
            if first in starts and last in ends and self.tell_rows_apart(first, last)
        ]


def time_columns(table: Table) -> list[dict[str, str]]:
    """The ways in which unused columns could give the table's segments, as choices for `columns`."""
    options = _Times(table).options()
    for option in options:
        if all(any(map(_MILLISECONDS.fullmatch, header_words(header))) for header in option.values()):
            option[TIME_UNIT] = "ms"
    return options


def names_a_person(header: str) -> bool:
    """`Patienten-ID` and `main_speaker` do; `speaker_age` and `num_speakers` do not."""
    words = header_words(header)
    if _SHORT_FOR_PERSON.fullmatch("".join(words)):
        return True
    return any(
        _PERSON.fullmatch("".join(words[first:])) and not any(map(_NOT_A_PERSON.fullmatch, words[:first]))
        for first in range(len(words))
    ) and not (words[0] in ("num", "number") and words[-1].endswith("s"))


def person_columns(table: Table) -> list[str]:
    """The unused columns whose headers say that they hold people."""

    def holds_ids(cells: Cells) -> bool:
        values = {text_key(cell) for cell in _distinct(cells)}
        return len(values) > 1 and not values <= _YES_OR_NO

    return [header for header in _free(table) if names_a_person(header) and holds_ids(table[header])]


def repeating_columns(table: Table) -> list[str]:
    """The unused columns whose cells could be people: several short values that each come up in a few rows."""
    found = []
    for header in _free(table):
        counts = Counter(filter(None, table[header]))
        repeats = _FEWEST_IDS <= len(counts) <= 0.9 * counts.total()
        if not repeats or names_folds(header) or any(map(_NOT_A_PERSON.fullmatch, header_words(header))):
            continue
        if not any(cell.count(" ") > 2 or re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in counts):
            found.append(header)
    return found


def has_id_form(table: Table, header: str) -> bool:
    """Whether the header says `id` or `code`, or every cell is like `P07`."""
    return any(map(_ID_HEADER.fullmatch, header_words(header))) or are_ids(_distinct(table[header]))


def are_ids(values: Iterable[str]) -> bool:
    return all(map(_ID_CELL.fullmatch, values))


def fixes_sex_or_age(table: Table, cells: Cells) -> bool:
    """Whether each value has one sex and one age, over enough repeats to rule out chance."""
    personal = [column for header, column in table.items() if any(map(_OF_A_PERSON.fullmatch, header_words(header)))]
    varying = [column for column in personal if len(_distinct(column)) > 1]
    repeats = len(cells) - cells.count(None) - len(_distinct(cells))
    return bool(varying) and repeats >= 8 and all(is_within(cells, column) for column in varying)


def mixes_sexes(table: Table, cells: Cells) -> bool:
    """Whether many values have both sexes, which no column of people does."""
    sexes = [column for header, column in table.items() if header_key(header) in ("sex", "gender")]
    return any(len(set(zip(cells, column, strict=True))) > 1.5 * len(set(cells)) for column in sexes)


def names_folds(header: str) -> bool:
    return any(map(_FOLD.fullmatch, header_words(header)))


def fold_columns(table: Table) -> list[str]:
    return [header for header in _free(table) if names_folds(header) and len(_distinct(table[header])) > 1]


def holds_partitions(cells: Cells) -> bool:
    """Whether the cells say train, dev and test, perhaps with a word or two besides."""
    distinct = _distinct(cells)
    named = {PARTITIONS.get(text_key(cell)) for cell in distinct} if len(distinct) <= 12 else set()
    return ("train" in named and len(named) > 1) or {"dev", "test"} <= named


def partition_columns(table: Table) -> list[str]:
    return [header for header in _free(table) if holds_partitions(table[header])]


def partition_flags(table: Table) -> list[str]:
    """Columns such as `is_test`, which hold a split as yes and no."""
    named = [
        header for header in _free(table) if re.fullmatch("(is|in)?(train|training|test)(set)?", header_key(header))
    ]
    return [
        h
        for h in named
        if len(values := {text_key(cell) for cell in _distinct(table[h])}) == 2 and values <= _YES_OR_NO
    ]


def is_no_measurement(header: str) -> bool:
    """Whether a column of numbers in a file of features is an ID or a fold, which a model must not learn from."""
    if len(header) > _LONGEST_HEADER or "_sma" in header:  # spares looking at openSMILE's thousands of names
        return False
    return names_a_person(header) or bool(re.fullmatch(rf"id|index|(k|cv)?fold({_ID_WORDS})?", header_key(header)))
