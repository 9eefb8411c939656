"""Numbers and lists as they stand in a sentence."""

from collections.abc import Collection
from typing import Any


def counted(number: int, noun: str) -> str:
    """`1 clip`, `1,200 clips` or `2 classes`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}es" if noun.endswith("s") else f"{number:,} {noun}s"


def in_words(items: Collection[Any], joint: str = "and") -> str:
    """`a, b and c`."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {joint} {last}" if first else last


def sentence(words: str) -> str:
    """The words with a capital and a full stop."""
    return f"{words[:1].upper()}{words[1:]}."
