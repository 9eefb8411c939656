"""The corpora that a config names with `builtin`. Every job asks for them, so asking again is cheap."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraboost.corpus.derived import refresh
from paraboost.errors import ParaboostError
from paraboost.fingerprint import code_digest


@dataclass(frozen=True)
class Provided:
    corpus: dict[str, Any]  # keys of a corpus in the config, with absolute paths
    features: str | None = None  # the default feature set of its tasks
    synthetic: bool = False


def _demo(folder: Path) -> Provided:
    def write(scratch: Path) -> None:
        from paraboost.corpus.demo import write_demo

        write_demo(scratch)

    refresh(folder, code_digest("paraboost.corpus.demo"), write)
    return Provided({"table": folder / "clips.csv", "events": folder / "events.csv"}, synthetic=True)


def provide(name: str, data: Path | None, folder: Path) -> Provided | None:
    if name != "demo":
        raise ParaboostError(f"builtin: there is no corpus {name!r}")
    return _demo(folder.resolve() / name)
