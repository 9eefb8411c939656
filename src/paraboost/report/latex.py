"""Text and tables as LaTeX that fits the page.

LaTeX never narrows a table by itself, so the columns' widths are worked out here. Long text wraps, a table with too
many columns goes on below, and one with too many rows for a page is a `longtable` and not a float.
`tabularx` only shares out the width that there is, and a fifth of real tables overflowed with it.
"""

import math
import re
import unicodedata
from collections.abc import Sequence

from paraboost.core.latex import escaped, script_advice
from paraboost.core.words import one_line

# Widths are in ems of the table's 8-point font.
LINE_WIDTH = 40.0  # the 345 points of LaTeX's `article` class
COLUMN_GAP = 1.0
NARROWEST_TEXT = 9.0  # text is not wrapped to less than this
LONGEST_WORD = 14  # characters; a longer word may break anywhere
MOST_FLOAT_LINES = 45
LETTER_WIDTHS = dict.fromkeys("fijlrstI .,:;'!-()[]", 0.4) | dict.fromkeys("0123456789", 0.5)
LETTER_WIDTHS |= dict.fromkeys("mw%+<>=&#@\N{MINUS SIGN}", 0.84) | dict.fromkeys("MW\N{HORIZONTAL ELLIPSIS}", 1.05)


def latex_table(caption: str, label: str, header: list[str], rows: list[list[str]], numeric: list[bool]) -> str:
    """A whole table, to be read with `\\input`. Its label is `tab:<label>`."""
    columns = [_LatexColumn(title, [row[at] for row in rows], numeric[at]) for at, title in enumerate(header)]
    label = "tab:" + re.sub(r"[^\w.-]", "-", label)
    first, *others = _parts(columns)
    source = _table(first, escaped(caption), label)
    for number, part in enumerate(others, 2):
        source += _table(part, rf"Table~\ref{{{label}}}, continued.", f"{label}-{number}")
    return "% Needs \\usepackage{array,booktabs,graphicx,longtable}\n" + script_advice(source) + source


def _width(text: str) -> float:
    """An estimate that errs on the wide side."""
    return sum(LETTER_WIDTHS.get(letter) or _other_width(letter) for letter in text)


def _other_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.8 if letter.isupper() else 0.56


def _pieces(word: str) -> list[str]:
    """A word, cut where a line may end: names such as `mfcc_sma[1]_range` have no spaces."""
    if len(word) <= LONGEST_WORD:
        return [word]
    pieces = re.split(r"(?<=[_/+:=-])", word)
    return [cut for piece in pieces for cut in (piece if len(piece) > LONGEST_WORD else [piece])]


def _wrappable(text: str) -> str:
    return " ".join(r"\allowbreak{}".join(map(escaped, _pieces(word))) for word in one_line(text).split(" "))


def _widest_piece(text: str) -> float:
    return max(_width(piece) for word in one_line(text).split(" ") for piece in _pieces(word))


class _LatexColumn:
    def __init__(self, title: str, cells: list[str], numeric: bool) -> None:
        self.title, self.cells, self.numeric = title, cells, numeric
        distinct = set(cells) or {""}
        # A heading wraps at every space if it must, and so does not widen a column of short numbers.
        self.natural = max(_widest_piece(title), *map(_width, distinct))
        if numeric:  # an interval may go below its value, but stays whole
            unbroken = max(_width(half) for cell in distinct for half in cell.split(" ", 1))
        else:
            unbroken = max(min(self.natural, NARROWEST_TEXT), *map(_widest_piece, distinct))
        self.least = max(_widest_piece(title), unbroken)

    def source(self, row: int) -> str:
        if not self.numeric:
            return _wrappable(self.cells[row])
        value, _, interval = self.cells[row].partition(" ")
        return f"{escaped(value)} {escaped(interval).replace(' ', '~')}".strip()


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + COLUMN_GAP * (len(widths) - 1)


def _parts(columns: list[_LatexColumn]) -> list[list[_LatexColumn]]:
    """Runs of columns that fit the line. Each starts with the first column, which names the rows."""
    parts = [columns[:1]]
    for column in columns[1:]:
        if len(parts[-1]) > 1 and _total([one.least for one in (*parts[-1], column)]) > LINE_WIDTH:
            parts.append(columns[:1])
        parts[-1].append(column)
    return parts


def _fitted_widths(columns: list[_LatexColumn]) -> list[float]:
    """Text wraps first, and intervals only if they must. Each column gives up the same share of what it can spare."""
    widths = [one.natural for one in columns]
    for numeric in (False, True):
        spare = [one.natural - one.least if one.numeric == numeric else 0 for one in columns]
        share = min(1, max(0, _total(widths) - LINE_WIDTH) / (sum(spare) or 1))
        widths = [width - share * own for width, own in zip(widths, spare, strict=True)]
    return widths


def _table(columns: list[_LatexColumn], caption: str, label: str) -> str:
    widths, rows = _fitted_widths(columns), range(len(columns[0].cells))
    layout = "".join(
        rf">{{\ragged{'left' if column.numeric else 'right'}\arraybackslash}}p{{{width + 0.01:.2f}em}}"
        for column, width in zip(columns, widths, strict=True)
    )
    head = [r"\toprule", " & ".join(_wrappable(column.title) for column in columns) + r" \\", r"\midrule"]
    body = [" & ".join(column.source(row) for column in columns) + r" \\" for row in rows]
    titled = rf"\caption{{{caption}}}\label{{{label}}}"
    small = rf"\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}em}}"
    if len(rows) > MOST_FLOAT_LINES or _lines(columns, widths) > MOST_FLOAT_LINES:
        opening = ["{" + small, rf"\begin{{longtable}}{{@{{}}{layout}@{{}}}}", titled + r" \\"]
        lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}}"]
    else:
        # Where the line is shorter than LINE_WIDTH, as in a paper of two columns, the table is scaled down to it.
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        opening = [
            r"\begin{table}",
            r"\centering",
            titled + r"\smallskip",
            small,
            shrink,
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
        ]
        lines = [*opening, *head, *body, r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _lines(columns: list[_LatexColumn], widths: list[float]) -> int:
    """About how many lines the rows take once they are wrapped."""
    heights = [
        [math.ceil(_width(cell) / (width or 1)) or 1 for cell in column.cells]
        for column, width in zip(columns, widths, strict=True)
    ]
    return sum(map(max, zip(*heights, strict=True)))
