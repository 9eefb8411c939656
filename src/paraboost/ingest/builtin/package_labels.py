"""Telling which of a package's columns holds which label. Their names vary, so their values may decide."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from paraboost.corpus.numbers import parse_numbers

Cells = list[str | None]


def _among(words: str) -> Callable[[Cells], bool]:
    allowed = set(words.split())
    return lambda cells: {cell.lower() for cell in cells if cell} <= allowed


def _including(words: str) -> Callable[[Cells], bool]:
    telling = set(words.split())
    return lambda cells: any(cell.lower() in telling for cell in cells if cell)


def _numbers(cells: Cells) -> bool:
    return None not in parse_numbers([cell for cell in cells if cell])


def _signed_numbers(cells: Cells) -> bool:
    return _numbers(cells) and any(cell.startswith("-") for cell in cells if cell)


@dataclass(frozen=True)
class Label:
    names: tuple[str, ...]  # parts of headers that mean it
    values: Callable[[Cells], bool]  # true of a column that holds it, whatever its header
    possible: Callable[[Cells], bool] = any  # false of a column that cannot, whatever its header


_EMOTION = Label(("categor", "emotion"), _including("other anger angry joy happy sad sadness fear neutral pride"))
LABELS = {
    "compare2013_signals": {},
    "compare2013_emotion": {
        "arousal": Label(("arousal",), _among("high low undefined unknown")),
        "valence": Label(("valence",), _among("pos neg positive negative undefined unknown")),
        "category": _EMOTION,
    },
    "compare2013_autism": {
        "diagnosis": Label(("diagnosis",), _including("pdd nos dys")),
        "typicality": Label(("typicality",), _including("aty atyp atypical")),
    },
    "compare2013_conflict": {
        "conflict": Label(("conflict", "score", "rating", "level", "conflict_score"), _signed_numbers, _numbers)
    },
    "compare2018": {"emotion": _EMOTION},
}


def recognise(labels: dict[str, Label], columns: Mapping[str, Cells]) -> dict[str, str]:
    """The header of each label that just one column fits: by its name if any does, and otherwise by its values."""
    free = {header: cells for header, cells in columns.items() if any(cells)}
    found = {}
    for by_name in (True, False):
        for name, label in labels.items():
            fitting = [
                header
                for header, cells in free.items()
                if label.possible(cells)
                and (re.search("|".join(label.names), header.lower()) if by_name else label.values(cells))
            ]
            if len(fitting) == 1 and name not in found:
                found[name] = fitting[0]
                del free[fitting[0]]
    return found
