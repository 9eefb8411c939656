"""Turning a file's bytes into text."""

from pathlib import Path
from typing import NamedTuple

from paraboost.core.errors import ParaboostError
from paraboost.corpus.findings import Findings

UTF8 = "UTF-8"
_ENCODINGS = {"utf_8": UTF8, "utf_16": "UTF-16", "cp1252": "Windows-1252"}


class Text(NamedTuple):
    content: str  # lines end in LF
    encoding: str


def read_text(path: Path) -> Text:
    """Text as Excel, Notepad and Praat save it."""
    from charset_normalizer import from_bytes

    try:
        saved = path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from None
    # The last three options stop it from judging which reading looks most like prose. A table is no prose, and that
    # judgement takes UTF-8 with IPA or emoji for Windows-1252.
    found = from_bytes(
        saved, cp_isolation=list(_ENCODINGS), preemptive_behaviour=False, threshold=10, steps=1, chunk_size=1
    ).best()
    if found is None or "\0" in str(found):
        raise ParaboostError(f"{path}: not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8 (in Excel: CSV UTF-8)")
    return Text(str(found).replace("\r\n", "\n").replace("\r", "\n"), _ENCODINGS[found.encoding])


def unreadable(path: Path, error: OSError) -> ParaboostError:
    return ParaboostError(f"{path}: cannot be read ({error.strerror or error}); check the path")


def mention_encoding(encoding: str, what: str, findings: Findings) -> None:
    if encoding != UTF8:
        findings.remark(f"{what} is not UTF-8, and was read as {encoding}", weakens=False)
