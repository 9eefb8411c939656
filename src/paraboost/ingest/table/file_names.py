"""Which column names the recordings, and how, when the table does not say so plainly."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from paraboost.ingest.formats.tables import Table
from paraboost.ingest.locating import Locator, is_audio, name_parts

_SAMPLE = 20
_MOST_EXTRA_FIELDS = 6  # a UUID has five


def _sample(cells: Sequence[str | None]) -> list[str]:
    distinct = list(dict.fromkeys(filter(None, cells)))
    return distinct[:: max(1, len(distinct) // _SAMPLE)][:_SAMPLE]


def _fields(name: str) -> tuple[str, ...]:
    """The parts of a file's own name, without the zeros that a spreadsheet drops."""
    stem = (name_parts(name) or ("",))[-1]
    return tuple(re.sub(r"^0+(?=\d)", "", field) for field in re.split(r"[-_. ]+", stem))


def _trimmed(fields: tuple[str, ...], front: int, back: int) -> tuple[str, ...]:
    return fields[front : max(len(fields) - back, 0)]


def _trimmings() -> Iterator[tuple[Callable, Callable]]:
    """Ways to shorten a table's name or a file's name, so that the two agree."""
    yield tuple, tuple
    for count in range(1, _MOST_EXTRA_FIELDS + 1):
        for trim in (partial(_trimmed, front=count, back=0), partial(_trimmed, front=0, back=count)):
            yield trim, tuple
            yield tuple, trim


def match_loosely(names: Sequence[str | None], locator: Locator) -> dict[str, str]:
    """The file for each name, where one rule matches nearly all of them one to one, as `300` to `300_AUDIO.wav`."""
    distinct = list(dict.fromkeys(filter(None, names)))
    files = {file: _fields(file) for file in locator.files}
    wanted = {name: _fields(name) for name in distinct} if len(distinct) * 0.9 <= len(files) else {}
    for trim_name, trim_file in _trimmings() if wanted else ():
        offered = defaultdict(list)
        for file, fields in files.items():
            offered[trim_file(fields)].append(file)
        offered.pop((), None)
        options = {name: offered.get(trim_name(fields), []) for name, fields in wanted.items()}
        matched = {name: candidates[0] for name, candidates in options.items() if len(candidates) == 1}
        if len(set(matched.values())) == len(matched) >= 0.9 * len(distinct):
            return matched
    return {}


def recordings_by_person(ids: Sequence[str | None], locator: Locator) -> dict[str, list[str]]:
    """Each ID's files, where nearly every ID names a folder or begins some files' names, and no file has two."""
    wanted = {_fields(name): name for name in dict.fromkeys(filter(None, ids))}
    found = defaultdict(list)
    for file in locator.files:
        fields = _fields(file)
        keys = [*map(_fields, file.split("/")[:-1]), *(fields[:count] for count in range(1, len(fields) + 1))]
        owners = {wanted[key] for key in keys if key in wanted}
        if len(owners) > 1:
            return {}
        for owner in owners:
            found[owner].append(file)
    return found if len(found) >= 0.8 * len(wanted) else {}


def finds_recordings(cells: Sequence[str | None], locator: Locator) -> bool:
    sample = _sample(cells)
    return 2 * sum(len(locator.candidates(name)) == 1 for name in sample) > len(sample)


def file_columns(table: Table, locator: Locator) -> list[str]:
    """The columns whose cells name recordings that are there, those that name the most first.

    A column of classes or folds may name a few files by chance, where they are called `1.wav` and `2.wav`.
    """
    found = [header for header, cells in table.items() if finds_recordings(cells, locator)]
    counts = {header: len(set(table[header])) for header in found}
    return [header for header in found if counts[header] == max(counts.values())]


def looks_like_files(cells: Sequence[str | None]) -> bool:
    sample = _sample(cells)
    return 2 * sum(map(is_audio, sample)) > len(sample)
