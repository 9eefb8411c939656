"""Splitting CSV and TSV text into rows.

pandas is not used: it takes longer to import than an idle rerun may last, gives no line numbers for messages, and
cannot tell R's bare NA from the quoted label "NA".
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from paraboost.core.errors import ParaboostError
from paraboost.ingest.formats.rows import OPENING_ROWS, Row, names_files

_DELIMITERS = "\t;,|"
_RARE_IN_TEXT = "\t|"  # so tables with these delimiters are often written without any quoting
_QUOTED = r'"(?:[^"]|"")*+"'
_LONGEST_SAMPLE = 2**17 - 1


class DelimitedText:
    """A table's text, and the way it was written."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.text = path, text
        lines = text[:_LONGEST_SAMPLE].split("\n")
        self.opening = list(islice((line for line in lines if line.strip(_DELIMITERS + " ")), OPENING_ROWS))
        self.delimiter = find_delimiter(self.opening)
        counts = Counter(line.count(self.delimiter) for line in self.opening)
        self.delimiters_a_row = counts.most_common(1)[0][0] if counts else 0
        self.quotes_text = self._quotes_text()

    def _quotes_text(self) -> bool:
        """As R writes tables: every header is quoted, and so is all text, which leaves a bare NA no other meaning."""
        header = re.compile(rf"{_QUOTED}(?:{re.escape(self.delimiter)}{_QUOTED})+")
        return len(self.opening) > 1 and bool(header.fullmatch(self.opening[0])) and '"' in "".join(self.opening[1:])

    def rows(self) -> Iterator[Row]:
        text = self._as_r_means_it() if self.quotes_text else self.text
        lines = io.StringIO(text).readlines()
        if self.delimiter in _RARE_IN_TEXT and '"' in text:
            self._protect_stray_quotes(lines)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        done = 0
        try:
            for cells in reader:
                if reader.line_num > done + 1 and self._are_whole_rows(lines[done : done + 2]):
                    raise csv.Error(f"it joins the rows up to line {reader.line_num}")
                yield done + 1, cells
                done = reader.line_num
        except csv.Error as error:
            raise ParaboostError(
                f'{self.path}, line {done + 1}: a quote (") is out of place ({error}); mend it'
            ) from None

    def _are_whole_rows(self, lines: list[str]) -> bool:
        counts = {line.count(self.delimiter) for line in lines if line.strip()}
        return self.delimiters_a_row > 0 and counts == {self.delimiters_a_row}

    def _protect_stray_quotes(self, lines: list[str]) -> None:
        """Where each line is a whole row, a quote that does not enclose its cell is part of the text."""
        enclosed = re.compile(rf" *{_QUOTED}")
        inside_a_cell = False
        for number, line in enumerate(lines):
            if '"' not in line:
                continue
            ends_inside = line.count('"') % 2 == 1
            if inside_a_cell or not self._are_whole_rows(lines[number : number + 2] if ends_inside else [line]):
                inside_a_cell ^= ends_inside
                continue
            cells = line.removesuffix("\n").split(self.delimiter)
            quoted = [cell if enclosed.fullmatch(cell) else '"' + cell.replace('"', '""') + '"' for cell in cells]
            lines[number] = self.delimiter.join(quoted) + "\n"

    def _as_r_means_it(self) -> str:
        """Empty each bare NA, and give the row names of `write.table` the header that they lack."""
        text, edge = self.text, re.escape(self.delimiter) + r"\n"
        if "NA" in text:
            text = re.sub(rf"({_QUOTED})|(?<![^{edge}])NA(?![^{edge}])", lambda found: found[1] or '""', text)
        header, *body = (re.sub(_QUOTED, "", line).count(self.delimiter) for line in self.opening[:-1] or self.opening)
        return f'""{self.delimiter}{text.lstrip()}' if set(body) == {header + 1} else text


def find_delimiter(opening_lines: list[str]) -> str:
    best = max(_DELIMITERS, key=lambda delimiter: _fit(opening_lines, delimiter))
    if any(best in line for line in opening_lines[:2]) or not opening_lines or names_files(opening_lines[:1]):
        return best
    # Spaces part the cells only if nothing else does, since names and titles have spaces too.
    header_width, rows_alike = _fit(opening_lines, " ")
    return " " if header_width > 1 and rows_alike > max(_fit(opening_lines, best)[1], len(opening_lines) - 2) else best


def _fit(sample: list[str], delimiter: str) -> tuple[int, int]:
    """How well a delimiter splits the opening lines: into a header that we know, then into rows of one width."""
    rows = [
        re.sub(r'"[^"]*"', lambda quoted: quoted[0][1:-1].replace(delimiter, ""), line).split(delimiter)
        for line in sample
    ]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    header_width = next((len(cells) for cells in rows if names_files(cells)), 0)
    return header_width, max(widths.values(), default=0) if header_width != 1 else delimiter == ","
