"""A recording's channels as people write them: `left`, `B`, or a number that counts from 0 or from 1."""

import re
from collections.abc import Iterable

from paraboost.core.types import channel_name
from paraboost.corpus.spelling import text_key

_MOST_CHANNELS = 128
_LETTERS = {channel_name(channel).lower(): channel for channel in range(_MOST_CHANNELS)}
_SIDES = {"left": 0, "l": 0, "links": 0, "right": 1, "r": 1, "rechts": 1}
_MIX = ("mix", "mixed", "both", "all", "mono", "stereo")
_CELL = re.compile(r"(?:(?:channel|chan|ch|kanal|track)[ _-]?)?(?:(\d{1,3})(?:[.,]0)?|([a-z]+))")


def written_number(cell: str) -> int | None:
    found = _CELL.fullmatch(text_key(cell))
    return int(found[1]) if found and found[1] else None


def channel_numbers(cells: Iterable[str | None], first: int | None = None) -> dict[str | None, int | None]:
    """The channel, counted from 0, of each cell that names one. None is the mix, as of an empty cell.

    `first` is the number that the cells give the first channel. Without it, that is 0 if some cell says 0, or else 1.
    """
    parts = {cell: found for cell in set(cells) if cell and (found := _CELL.fullmatch(text_key(cell)))}
    numbers = {cell: int(found[1]) for cell, found in parts.items() if found[1]}
    if first is None:
        first = 0 if 0 in numbers.values() else 1
    words = {cell: found[2] for cell, found in parts.items() if found[2]}
    # In A, B ... K, L, the L is no `left`.
    meanings = _SIDES | _LETTERS if "k" in words.values() else _LETTERS | _SIDES
    channels: dict[str | None, int | None] = {None: None}
    channels |= {cell: number - first for cell, number in numbers.items() if number >= first}
    channels |= {cell: meanings.get(word) for cell, word in words.items() if word in meanings or word in _MIX}
    return channels
