"""Users' text as LaTeX."""

import re

from paraboost.core.words import one_line

ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}"}  # after `\\`, [ and * are commands
    | {"\N{EN DASH}": "--", "\N{MINUS SIGN}": "$-$", "\N{HORIZONTAL ELLIPSIS}": r"\dots{}"}
    | {"\N{GREATER-THAN OR EQUAL TO}": r"$\geq$", "\N{LESS-THAN OR EQUAL TO}": r"$\leq$"}
)
BEYOND_LATIN = re.compile("[^\x00-\u017f\u2010-\u2027]")


def escaped(text: str) -> str:
    return one_line(text).translate(ESCAPES)


def script_advice(source: str) -> str:
    """A comment for a file with letters that pdfLaTeX cannot set, or nothing."""
    advice = "% Some text is not in the Latin script: use XeLaTeX or LuaLaTeX, with a font that has it.\n"
    return advice if BEYOND_LATIN.search(source) else ""
