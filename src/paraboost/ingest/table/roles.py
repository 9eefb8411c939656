"""The `columns` key: which header holds the files, the speakers or the times, and which are of no account."""

import re
from collections.abc import Iterable, Sequence

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.words import Choices
from paraboost.corpus.spelling import find_column, suggest_header
from paraboost.ingest.formats.tables import Table

CLIP_ROLES = ("file", "speaker", "partition", "fold", "start", "end", "duration", "channel")
EVENT_ROLES = ("file", "start", "end", "duration", "label", "channel")
TIME_UNIT, FIRST_CHANNEL = "time_unit", "first_channel"
SETTINGS = (TIME_UNIT, FIRST_CHANNEL)  # the keys that name no column
FEATURE = "feature"  # `age: feature` keeps a column of the feature files that does not look like the voice
_TICKS_A_SECOND = {"s": 1.0, "seconds": 1.0, "ms": 1000.0, "milliseconds": 1000.0}


def choose(
    table: Table,
    choices: Choices,
    roles: Sequence[str] = CLIP_ROLES,
    key: str = "columns",
    more_headers: Sequence[str] = (),
    features: Sequence[str] = (),
) -> None:
    """Give the table the user's choices, once they are known to fit it. `key` is where the user wrote them."""
    problems, headers, kept = [], [*table, *more_headers], kept_features(choices)
    for name, header in choices.items():
        if name == TIME_UNIT:
            ticks_a_second(header)
        elif name == FIRST_CHANNEL:
            first_channel(header)
        elif name in kept:
            if find_column(features, name) is None:
                advice = suggest_header(name, features) if features else "it needs `feature_files`, so remove it"
                problems.append(f"{key}: {name!r} is not among the features; {advice}")
        elif name not in roles and header is not None:
            advice = f"write `{header}: {name}`" if header in roles else f"choose from {listing([*roles, *SETTINGS])}"
            problems.append(f"{key}: {name!r} is not a role; {advice}")
        elif (wanted := header or (None if name in roles else name)) and find_column(headers, wanted) is None:
            problems.append(f"{key}: {table.path} has no column {wanted!r}; {suggest_header(wanted, headers)}")
    if choices.get("end") and choices.get("duration"):
        problems.append(f"{key}: both `end` and `duration` are given; keep one")
    raise_all(problems)
    table.choices = choices


def kept_features(choices: Choices) -> list[str]:
    """The columns of feature files that the user vouches for."""
    return [name for name, header in choices.items() if header == FEATURE and name not in (*CLIP_ROLES, *EVENT_ROLES)]


def ticks_a_second(unit: str | None) -> float:
    if unit is None or unit in _TICKS_A_SECOND:
        return _TICKS_A_SECOND[unit or "s"]
    if not re.fullmatch(r"[1-9][0-9]{0,9}", unit):
        raise ParaboostError(f"{TIME_UNIT}: {unit!r} is not known; give s, ms, or the sampling rate for sample numbers")
    return float(unit)


def first_channel(number: str | None) -> int | None:
    if number not in (None, "0", "1"):
        raise ParaboostError(f"{FIRST_CHANNEL}: {number!r} is not known; give 0 or 1, as the table calls the left one")
    return None if number is None else int(number)


def headers_in_use(table: Table) -> set[str]:
    """The headers that have a role or were dismissed."""
    with_role = {header for role in CLIP_ROLES if (header := table.header(role))}
    return with_role | {header for header in table if table.dismisses(header)}


def parse_columns(options: Iterable[str] | None) -> dict[str, str | None]:
    """The mapping that repeated `--columns ROLE=HEADER` options stand for."""
    choices: dict[str, str | None] = {}
    for option in options or ():
        for pair in re.split(rf",\s*(?=(?:{'|'.join([*CLIP_ROLES, *SETTINGS])})=)", option):
            name, equals, header = (part.strip() for part in pair.partition("="))
            if not (name and equals):
                raise ParaboostError(f"--columns: cannot read {pair!r}; write ROLE=HEADER, such as start=begin")
            choices[name] = None if header in ("", "null") else header
    return choices
