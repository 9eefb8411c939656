"""A table's rows before they become columns: tidying them, and finding the header among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from paraboost.core.spreadsheet import unguard
from paraboost.corpus.spelling import USUAL_HEADERS, header_key
from paraboost.ingest.locating import is_audio

OPENING_ROWS = 50  # the header is looked for in these
_OPENING_COLUMNS = 200
_INVISIBLE = "\ufeff\u200b\u200e\u200f\x1a"
_HIDDEN = re.compile(f"['{_INVISIBLE}]")

Row = tuple[int, Sequence[str]]  # a line number and its cells


def tidy(rows: Iterable[Row]) -> Iterator[Row]:
    """Strip the cells, and drop empty rows and the empty cells that end a row."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        if _HIDDEN.search("".join(cells)):
            cells = [unguard(cell.strip(_INVISIBLE).strip()) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, tuple(cells)  # unlike a million lists, these cost the garbage collector nothing


def names_files(cells: Sequence[str]) -> bool:
    """Whether this is a header with a column of files, and not a clip's row that says `wav` in some cell."""
    cells = cells[:_OPENING_COLUMNS]
    return not any(map(is_audio, cells)) and any(header_key(cell) in USUAL_HEADERS["file"] for cell in cells)


def header_position(opening: Sequence[Sequence[str]]) -> int:
    """Titles and notes above the header fill fewer cells than the table does."""
    filled = [sum(map(bool, cells)) for cells in opening]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    if named := [position for position, cells in enumerate(opening) if names_files(cells)]:
        return max(named, key=lambda position: filled[position])
    first = next(position for position, count in enumerate(filled) if count >= max(min(usual, 2), usual - 1))
    # A note of two cells, such as `Exported,2024-05-01`, is no header if a full row of words follows it.
    following = opening[first + 1] if first + 1 < len(opening) else ()
    only_words = not any(is_audio(cell) or re.search(r"\d", cell) for cell in following)
    return first + 1 if len(opening[first]) < usual == len(following) and only_words else first
