"""What the commands that take recordings share: where their reader's keys come from, and how they end."""

import argparse
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraboost.core.errors import ERROR_PREFIX, WARNING_PREFIX, ParaboostError, listing, raise_all, suggestion
from paraboost.core.types import FilePath
from paraboost.core.words import Choices
from paraboost.corpus.clips import Clip
from paraboost.corpus.findings import Findings, Messages
from paraboost.ingest.cutting import cut_pieces
from paraboost.ingest.formats.audformat import HEADER_FILE
from paraboost.ingest.formats.feature_files import SUFFIXES, open_feature_files
from paraboost.ingest.formats.frames import is_frame
from paraboost.ingest.reading import as_items
from paraboost.ingest.table.roles import parse_columns
from paraboost.kernels.threads import available_cores

_INIT_TABLE_ENDING = "-clips.csv"  # `init` names its table after its config


@dataclass(frozen=True)
class Reading:
    """How to read a command's input. These replace the keys of a config that is given as the input."""

    columns: Choices | None = None
    audio: FilePath | None = None
    turns: FilePath | None = None
    tier: str | Sequence[str] = ()
    corpus: str | None = None  # of a config with several

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> "Reading":
        return cls(
            parse_columns(arguments.columns), arguments.audio_folder, arguments.turns, arguments.tier, arguments.corpus
        )

    def resolved(self, items: Any) -> tuple[list[Any], dict[str, Any]]:
        """The files, folders and tables to read, and the corpus's keys to read them by."""
        items = as_items(items)
        keys = _configured(items, self.corpus)
        if keys:
            items = [keys["table"]] if keys.get("table") else list(keys["feature_files"])
        elif self.corpus is not None:
            raise ParaboostError(f"corpus: {self.corpus!r} names a corpus of a config; give that config, or drop it")
        given = {
            "audio": self.audio and Path(self.audio),
            "turns": self.turns and Path(self.turns),
            "tier": as_list(self.tier),
        }
        keys |= {key: value for key, value in given.items() if value}
        return items, keys | {"columns": {**keys.get("columns", {}), **(self.columns or {})}}


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _configured(items: list[Any], corpus: str | None) -> dict[str, Any]:
    """The keys of a corpus, if the input is its config, or the table that `init` wrote for it."""
    paths = [Path(item) for item in items if not is_frame(item)]
    configs = [path for path in paths if path.suffix.lower() in (".yaml", ".yml") and path.name != HEADER_FILE]
    if configs and len(items) > 1:
        raise ParaboostError(f"{configs[0]}: a config stands for all of its corpus; give it alone")
    if configs:
        return _keys_of(configs[0], corpus)
    if len(items) == len(paths) == 1 and paths[0].name.endswith(_INIT_TABLE_ENDING):
        stem = paths[0].name.removesuffix(_INIT_TABLE_ENDING)
        for config in (paths[0].with_name(stem + ending) for ending in (".yaml", ".yml")):
            corpora = _corpora(config) if config.is_file() else {}
            for keys in corpora.values():
                if keys.get("table") and keys["table"].resolve() == paths[0].resolve():
                    return keys
    return {}


def _corpora(config: Path) -> dict[str, dict[str, Any]]:
    from paraboost.config.reading import read_config  # pydantic is slow to import

    read, problems = read_config(config)
    raise_all(problems)
    return {name: corpus.model_dump(exclude_unset=True) for name, corpus in read.corpora.items()}


def _keys_of(config: Path, name: str | None) -> dict[str, Any]:
    corpora = _corpora(config)
    if name is None and len(corpora) > 1:
        raise ParaboostError(f"{config} has the corpora {listing(corpora)}; name one with --corpus")
    name = name or next(iter(corpora))
    if name not in corpora:
        raise ParaboostError(f"corpus: {config} has no corpus {name!r}; {suggestion(name, corpora)}")
    if not (corpora[name].get("table") or corpora[name].get("feature_files")):
        raise ParaboostError(f"{config}: corpora.{name} has no `table`; give the table or the recordings themselves")
    return corpora[name]


def with_speech(clips: list[Clip], segment: str | float | None, messages: Messages) -> list[Clip]:
    """Those with something to hear, once they have been cut."""
    if segment:
        clips, errors = cut_pieces(clips, segment, None, available_cores())
        messages.problems += map(str, errors.values())
    messages.warnings += [f"{clip.whole}: no speech was found" for clip in clips if clip.speechless]
    if all(clip.speechless for clip in clips):
        raise_all(messages.problems or messages.warnings)
    return [clip for clip in clips if not clip.speechless]


def input_paths(items: Iterable[Any], keys: Mapping[str, Any]) -> list[Path]:
    """What no output may replace."""
    named = [*items, *(keys.get(key) for key in ("sheet", "events", "turns"))]
    return [Path(path) for path in named if isinstance(path, str | os.PathLike)]


def tell_user(messages: Messages) -> int:
    """Returns the exit status."""
    for prefix, lines in (
        ("note: ", messages.notes),
        (WARNING_PREFIX, messages.warnings),
        (ERROR_PREFIX, messages.problems),
    ):
        for line in dict.fromkeys(lines):
            print(prefix + line, file=sys.stderr)
    return int(bool(messages.problems))


def feature_file_keys(learnt: Iterable[str], items: list[Any], keys: dict[str, Any], scratch: Path) -> dict[str, Any]:
    """For a model of `features: files`, the input is feature files. A DataFrame is written to `scratch` as one."""
    if keys.get("feature_files"):
        return keys
    paths = [_as_feature_file(item, scratch / f"table{number}.parquet") for number, item in enumerate(items)]
    # A column of numbers that the model did not learn from, such as `age`, is a label.
    columns = keys["columns"]
    named = [header or name for name, header in columns.items()]
    others: set[str] = set()
    for path in paths:  # one by one, since their labels may differ; reading the corpus reports what is wrong
        if files := open_feature_files([path], named, scratch, Findings(), columns.get("file")):
            others.update(files.features)
    labels = sorted(others.difference(learnt))
    return keys | {"feature_files": paths, "columns": dict.fromkeys(labels) | columns}


def _as_feature_file(item: Any, spare: Path) -> Path:
    if hasattr(item, "to_parquet"):
        item.reset_index(drop="file" in item.columns).to_parquet(spare, index=False)
        return spare
    if not Path(item).is_dir() and Path(item).suffix.lower() not in SUFFIXES:
        raise ParaboostError(f"{item}: this model learnt from feature files; give ARFF, CSV or Parquet")
    return Path(item).absolute()
