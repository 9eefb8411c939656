"""The corpora that a config names with `builtin`. Every job asks for them, so asking again is cheap."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.fingerprint import code_digest
from paraboost.corpus.builtin.challenges import challenge_corpus
from paraboost.corpus.builtin.downloads import public_corpus
from paraboost.corpus.builtin.packages import SIGNALS, SUB_CHALLENGES
from paraboost.corpus.builtin.public import PUBLIC_CORPORA
from paraboost.corpus.derived import refresh

BUILTINS = ("demo", *PUBLIC_CORPORA, *SUB_CHALLENGES)
_OWN_FEATURES = {SIGNALS: "frames141", "compare2018": "compare"}  # for a package without any; otherwise compare13


@dataclass(frozen=True)
class Provided:
    corpus: dict[str, Any]  # keys of a corpus in the config, with absolute paths
    features: str | None = None  # the default feature set of its tasks
    synthetic: bool = False


def _demo(folder: Path) -> Provided:
    def write(scratch: Path) -> None:
        from paraboost.corpus.builtin.demo import write_demo

        write_demo(scratch)

    refresh(folder, code_digest("paraboost.corpus.builtin.demo"), write)
    return Provided({"table": folder / "clips.csv", "events": folder / "events.csv"}, synthetic=True)


def _challenge(name: str, data: Path | None, folder: Path) -> Provided | None:
    corpus = challenge_corpus(name, data, folder)
    if corpus is None:
        return None
    return Provided(corpus, "files" if "feature_files" in corpus else _OWN_FEATURES.get(name, "compare13"))


def provide(name: str, data: Path | None, folder: Path) -> Provided | None:
    """The named corpus, or None for a sub-challenge that `data` does not hold. Only `folder` is written in."""
    if name not in BUILTINS:
        raise ParaboostError(f"builtin: there is no corpus {name!r}; choose from {listing(BUILTINS)}")
    data, folder = data and data.absolute(), folder.absolute() / name
    if name == "demo":
        return _demo(folder)
    if name in PUBLIC_CORPORA:
        return Provided(public_corpus(PUBLIC_CORPORA[name], data, folder))
    return _challenge(name, data, folder)
