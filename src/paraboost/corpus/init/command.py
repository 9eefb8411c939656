"""`paraboost init`: a short config for a table, or for a folder with a subfolder a class."""

import json
import os
import re
from pathlib import Path

import yaml

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.files import whole
from paraboost.corpus.formats.tables import Table, find_column, read_text
from paraboost.corpus.init.name_fields import Proposal, propose_pattern
from paraboost.corpus.init.own_table import describe_partitions, draw_partitions, grow_table, write_table
from paraboost.corpus.init.survey import Survey, Target, find_targets, group_columns, survey
from paraboost.corpus.settings import Corpus
from paraboost.experiment.config import EVENTS


def initialise(table_or_folder: Path, config_path: Path) -> list[str]:
    """Write the config, and a table where one is needed; return lines that say what was chosen.

    Run again, it leaves the config alone and only appends new recordings to its own table.
    """
    given, config_path = Path(os.path.abspath(table_or_folder)), Path(os.path.abspath(config_path))  # noqa: PTH100
    found = survey(given)
    own_table = config_path.with_name(f"{config_path.stem}-clips.csv")
    if os.path.lexists(config_path):
        return _grow(found, config_path, own_table)
    draft = _Draft(found, config_path.parent)
    draft.choose_speakers()
    draft.choose_split()
    try:
        if not found.as_given:
            write_table(own_table, found.table)
            found.lines.append(f"wrote {own_table}: edit labels there; run this command again to add new recordings")
        with whole(config_path) as partial:
            partial.write_text(draft.text(given, given if found.as_given else own_table), encoding="utf-8")
    except OSError as error:
        raise ParaboostError(f"{config_path}: cannot be written ({error.strerror}); choose another folder") from None
    return [*found.lines, f"wrote {config_path}"]


def _grow(found: Survey, config_path: Path, own_table: Path) -> list[str]:
    corpus = _corpus_reading(own_table, config_path)
    ours = corpus and corpus.audio and corpus.audio.resolve() == found.audio.resolve() and own_table.is_file()
    if corpus and ours and (lines := grow_table(corpus, found.table)):
        return lines
    raise ParaboostError(
        f"{config_path}: already exists{', its table has every recording' * bool(ours)}, and init overwrites nothing; "
        "move it, or name another config"
    )


def _corpus_reading(table: Path, config_path: Path) -> Corpus | None:
    try:
        corpora = [Corpus(**keys) for keys in yaml.safe_load(read_text(config_path))["corpora"].values()]
    except (yaml.YAMLError, ValueError, TypeError, KeyError, AttributeError):
        return None
    for corpus in corpora:
        if corpus.table and corpus.audio and config_path.parent / corpus.table == table:
            return corpus.model_copy(update={"table": table, "audio": config_path.parent / corpus.audio})
    return None


class _Draft:
    """The choices that go into a config."""

    def __init__(self, found: Survey, folder: Path) -> None:
        self.found, self.table, self.folder = found, found.table, folder
        self.targets, self.others = find_targets(found.table)
        self.events = None if self.targets else _events_beside(found.table)
        self.labels = self.table[self.targets[0].column] if self.targets else [None] * len(self.table.lines)
        self.proposal = Proposal(None)
        self.folds: str | None = None
        found.lines += [f"task: {target.column!r}, {_describe(target)}" for target in self.targets]
        found.lines += [f"task: the events in {self.events}"] if self.events else []
        if self.others:
            found.lines.append(f"other possible targets, commented out: {listing(t.column for t in self.others)}")

    @property
    def knows_speakers(self) -> bool:
        return any(self.table.cells("speaker")) or self.proposal.chosen is not None

    def choose_speakers(self) -> None:
        if self.knows_speakers:
            return
        named = [(name, label) for name, label in zip(self.table.cells("file"), self.labels, strict=True) if name]
        self.proposal = propose_pattern([name for name, _ in named], [label for _, label in named])
        if chosen := self.proposal.chosen:
            line = f"speaker_pattern: {_quoted(chosen.pattern)} finds {chosen.summary()}: {self.proposal.reason}"
        else:
            guesses = "; ".join(f"{_quoted(one.pattern)} finds {one.summary()}" for one in self.proposal.candidates)
            line = "speakers: cannot tell them from the columns or the file names" + f" ({guesses})" * bool(guesses)
        self.found.lines.append(line)

    def choose_split(self) -> None:
        lines = self.found.lines
        if any(self.table.cells("partition")):
            lines.append("split: the partitions given")
        elif not self.knows_speakers:
            lines.append("before running, set `speaker_pattern` or `speakers: unknown` in the config, or add speakers")
        elif any(self.table.cells("fold")):
            self.folds = find_column(self.table, "fold")
            lines.append(f"split: the folds in the column {self.folds!r}")
        else:
            lines.append(self._draw_split())

    def _draw_split(self) -> str:
        pattern = self.proposal.chosen and self.proposal.chosen.pattern
        corpus = Corpus.model_validate({"audio": self.found.audio, "speaker_pattern": pattern})
        classes = self.labels if self.targets and self.targets[0].classes else [None] * len(self.labels)
        try:
            partitions = draw_partitions(corpus, self.table, classes)
        except ParaboostError as error:
            return f"split: none could be made, as {error}"
        self.table[find_column(self.table, "partition") or "partition"] = partitions
        self.found.as_given = False
        return f"split: {describe_partitions(partitions)} clips, with no speaker on two sides"

    def text(self, given: Path, table: Path) -> str:
        name = _key(given.stem, "corpus")
        lines = ["# `paraboost check` lists any problems; `paraboost run` runs this. Paths are relative to this file."]
        lines += ["corpora:", f"  {_scalar(name)}:", *(f"    {line}" for line in self._corpus_lines(table)), "tasks:"]
        keys: set[str] = set()
        for target in self.targets or [Target(EVENTS, [])]:
            lines += [f"  {line}" for line in self._task_lines(name, target, keys)]
        lines.append("    # learners: [stump, product, tree, svm]   # a list in `features` or `learners` makes a grid")
        for target in self.others:
            lines += [f"  # {line}" for line in self._task_lines(name, target, keys)]
        return "\n".join(lines) + "\n"

    def _corpus_lines(self, table: Path) -> list[str]:
        lines = [f"table: {self._path(table)}"]
        if not self.found.as_given:
            lines[0] += "   # written by `paraboost init`, which appends new recordings when run again"
            lines.append(f"audio: {self._path(self.found.audio)}   # the folder that `file` is relative to")
        if self.events:
            lines.append(f"events: {self._path(self.events)}")
        if chosen := self.proposal.chosen:
            lines.append(f"speaker_pattern: {_quoted(chosen.pattern)}   # {_comment(chosen.summary())}")
        elif not self.knows_speakers:
            lines.append("# Who speaks could not be told. Add a `speaker` column to the table, or use one of these:")
            guesses = [(one.pattern, one.summary()) for one in self.proposal.candidates]
            for pattern, summary in guesses or [("^([^_]+)_", "an example: all before the first underscore")]:
                lines.append(f"# speaker_pattern: {_quoted(pattern)}   # {_comment(summary)}")
            lines.append("# speakers: unknown   # scores may then come from voices that the model has heard")
        return lines

    def _task_lines(self, corpus: str, target: Target, keys: set[str]) -> list[str]:
        key = _key(target.column, "task")
        while key in keys:
            key += "_2"
        keys.add(key)
        lines = [f"{_scalar(key)}:", f"  corpus: {_scalar(corpus)}", f"  target: {_scalar(target.column)}"]
        if target.classes:
            lines[-1] += f"   # {_comment(_describe(target))}"
        if target.threshold is not None:
            lines.append(f"  threshold: {target.threshold}   # the median; clips are classed as above or below it")
        if groups := [column for column in group_columns(self.table) if column != target.column]:
            lines.append(f"  groups: [{', '.join(map(_scalar, groups))}]   # scores are broken down by these")
        return [*lines, f"  folds: {_scalar(self.folds)}"] if self.folds else lines

    def _path(self, path: Path) -> str:
        return _scalar((path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix())


def _events_beside(table: Table) -> Path:
    events = table.path.with_name("events.csv")
    if events == table.path or not events.is_file():
        raise ParaboostError(
            f"{table.path}: none of {listing(table)} holds labels, with two or more classes and two or more clips a "
            "class on average; add such a column, or put an events.csv beside the table"
        )
    return events


def _describe(target: Target) -> str:
    if target.threshold is not None:
        return f"a number, classed about its median of {target.threshold:g}"
    return f"{len(target.classes)} classes: {listing(target.classes)}"


def _key(text: str, fallback: str) -> str:
    """A name that is also safe as a folder."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:40] or fallback


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[\w./][\w./-]*", text) and isinstance(yaml.safe_load(text), str)
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _quoted(pattern: str) -> str:
    return f"'{pattern}'"


def _comment(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
