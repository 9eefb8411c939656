"""Numbers, lists and choices of columns, as they stand in a sentence."""

import json
import re
import shlex
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import Any

Choices = Mapping[str, str | None]  # the `columns` key: a header for each role
Phrase = Callable[[Choices], str]  # `in_config` or `in_command`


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


def yaml_text(text: str | None) -> str:
    """Text as a YAML scalar that reads back as that text."""
    if text is None:
        return "null"
    plain = re.fullmatch(r"(?:[^\W\d]|\.{0,2}/)[\w./-]*", text)
    keyword = text.lower() in ("null", "true", "false", "yes", "no", "on", "off")
    return text if plain and not keyword else json.dumps(text, ensure_ascii=not text.isprintable())


def as_yaml(choices: Choices) -> str:
    return "{" + ", ".join(f"{yaml_text(name)}: {yaml_text(header)}" for name, header in choices.items()) + "}"


def in_config(choices: Choices) -> str:
    """How a message tells the user of a config to make these choices."""
    return f"`columns: {as_yaml(choices)}`"


def in_command(choices: Choices) -> str:
    """The same for a command, which has no config."""
    pairs = (f"{name}={header or 'null'}" for name, header in choices.items())
    return "`" + " ".join(f"--columns {shlex.quote(pair)}" for pair in pairs) + "`"


def one_line(text: str) -> str:
    return "".join(" " if unicodedata.category(character) in ("Cc", "Zl", "Zp") else character for character in text)


def short(text: str, most: int = 44) -> str:
    """One line, without its middle if it is long."""
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
