"""When two headers, two labels or two speakers' IDs are the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from paraboost.core.errors import suggestion

Cells = list[str | None]  # a column; None is an unknown value


def _time_headers(word: str) -> tuple[str, ...]:
    endings = ("", "time", "s", "sec", "seconds", "seg", "segment")
    return (*(word + ending for ending in endings), f"seg{word}", f"segment{word}")


# The headers that have a role without `columns`, best first, as `header_key` writes them. docs/own-data.md lists them.
USUAL_HEADERS = {
    "file": ("file", "filename", "path", "filepath", "audiofile", "audiopath", "wavfile", "wav", "audio"),
    "speaker": ("speaker", "speakerid", "spk", "spkid"),
    "partition": ("partition", "split"),
    "start": _time_headers("start"),
    "end": _time_headers("end"),
}
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0\Z")  # what pandas makes of whole numbers in a column with a gap


def text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=2**15)
def header_key(header: str) -> str:
    return re.sub(r"[\s_.()\[\]#-]+", "", text_key(header)) or header


def header_words(header: str) -> list[str]:
    """`PatientID_2` is patient, id and 2. Accents are dropped."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+", bare.casefold())


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The header that `name` means, whatever its case and spacing: `file` also finds `File Name`."""
    headers = list(columns)
    if name in headers:
        return name
    by_key = {header_key(header): header for header in reversed(headers)}
    keys = USUAL_HEADERS.get(header_key(name), (header_key(name),))
    return next((by_key[key] for key in keys if key in by_key), None)


def speaker_key(speaker: str) -> str:
    """Equal for `3`, `03` and `3.0`, and for `P-03` and `p3`: spreadsheets and typists turn one into another."""
    unpadded = re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"^(\d+)[.,]0+\Z", r"\1", text_key(speaker)))
    return re.sub(r"(?<=[^\W\d_])[-_ ]+(?=\d)", "", unpadded)


def cased_key(label: str) -> str:
    """Equal for labels that differ only in spacing, Unicode form or a final `.0`."""
    whole = _ZERO_FRACTION.sub("", label) if label.lstrip("-")[:-2].isdecimal() else label
    return " ".join(unicodedata.normalize("NFKC", whole).split())


def _label_key(label: str) -> str:
    return cased_key(label).casefold()


class Renaming:
    """A `relabel` mapping. A label is found whatever its case, unless two spellings of it get different names."""

    def __init__(self, new_names: Mapping[str, str]) -> None:
        names_by_key = defaultdict(set)
        for old, new in new_names.items():
            names_by_key[_label_key(old)].add(new)
        self._told_apart = {key for key, names in names_by_key.items() if len(names) > 1}
        self.new_names = {self.key(old): new for old, new in new_names.items()}

    def key(self, label: str) -> str:
        """Equal for the labels that are one, before they are renamed."""
        return cased_key(label) if _label_key(label) in self._told_apart else _label_key(label)

    def __call__(self, label: str) -> str:
        return self.new_names.get(self.key(label), label)


def merge_spellings(cells: Sequence[str | None], key: Callable[[str], str] = _label_key) -> Cells:
    """Write all variants of a label in one way, which depends on neither the order nor the number of rows."""
    distinct = {cell for cell in cells if cell is not None}
    keys = {cell: key(cell) for cell in distinct}
    ranked = sorted(distinct, key=lambda cell: (not cell.endswith(".0"), cell.isascii(), cell))
    spelling = {keys[cell]: unicodedata.normalize("NFC", " ".join(cell.split())) for cell in ranked}
    return [None if cell is None else spelling[keys[cell]] for cell in cells]


def suggest_header(name: str, headers: Iterable[str]) -> str:
    return suggestion(name, dict.fromkeys(headers), header_key)
