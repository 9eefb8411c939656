"""A draft as the text of a config. Each open choice is a comment, to be uncommented."""

import re
from pathlib import Path

from paraboost.core.errors import listing
from paraboost.core.words import yaml_text
from paraboost.ingest.init.draft import Draft
from paraboost.ingest.init.name_fields import summary
from paraboost.ingest.init.targets import group_columns
from paraboost.ingest.table.gaps import as_missing


def config_text(draft: Draft, given: Path, table: Path, folder: Path) -> str:
    """`given` is what the user named, `table` what the config is to read, and `folder` where the config will lie."""
    corpus, task = _key(given.stem, "corpus"), _key(draft.target.column if draft.target else "events", "task")
    lines = [
        "# `paraboost check` lists any problems; `paraboost run` runs this. Paths are relative to this file.",
        "corpora:",
        f"  {corpus}:",
        *(f"    {line}" for line in _corpus_lines(draft, table, folder)),
        "tasks:",
        f"  {task}:",
        f"    corpus: {corpus}",
        *(f"    {line}" for line in _task_lines(draft)),
    ]
    return "\n".join(lines) + "\n"


def _corpus_lines(draft: Draft, table: Path, folder: Path) -> list[str]:
    found = draft.found

    def path(file: Path) -> str:
        return yaml_text((file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix())

    ours = "" if found.as_given else "written by `paraboost init`, which appends new recordings when run again"
    lines = [_commented(f"table: {path(table)}", ours)]
    if not found.as_given or found.audio != found.table.folder:
        lines.append(_commented(f"audio: {path(found.audio)}", "the folder that `file` is relative to"))
    if draft.table.choices or found.offered_columns:
        lines.append(_commented("columns:", "which header means what; null dismisses one"))
        lines += [f"  {yaml_text(role)}: {yaml_text(header)}" for role, header in draft.table.choices.items()]
        for role, header, comment in found.offered_columns:
            lines.append(_commented(f"  # {yaml_text(role)}: {yaml_text(header)}", comment))
    if draft.missing is not None:
        lines.append(_commented("missing: []", "cells such as NA are labels"))
    elif draft.offered_missing:
        lines.append(_commented(f"# {as_missing(draft.offered_missing)}", "if such cells mean unknown"))
        lines.append(_commented("# missing: []", "if they are values like the others"))
    lines += [f"{key}: {path(file)}" for key, file in (("sheet", draft.sheet), ("events", draft.events)) if file]
    if draft.is_long:
        lines.append(_commented("segment: pauses", "or seconds; a recording's pieces are pooled into one decision"))
    return lines + _speaker_lines(draft)


def _speaker_lines(draft: Draft) -> list[str]:
    speakers = draft.speakers
    if draft.pattern:
        return [_commented(f"speaker_pattern: '{draft.pattern.pattern}'", summary(speakers))]
    unknown = _commented("# speakers: unknown", "scores may then come from voices that the model has heard")
    if any(speakers):
        return [] if all(speakers) else [unknown]
    guesses = [(one.pattern, summary(one.speakers)) for one in draft.offered_patterns]
    example = ("^([^_]+)_", "an example: all before the first underscore")
    return [
        "# Who speaks could not be told. Name their column under `columns`, or use one of these:",
        *(_commented(f"# speaker_pattern: '{pattern}'", comment) for pattern, comment in guesses or [example]),
        unknown,
    ]


def _task_lines(draft: Draft) -> list[str]:
    target = draft.target
    lines = [_commented(f"target: {yaml_text(target.column)}", target.describe())] if target else ["target: events"]
    if draft.others:
        lines.append(f"# other possible targets: {_printable(listing(draft.others))}")
    if target and not target.classes:
        lines.append("kind: regression")
    if draft.positive:
        lines.append(_commented(f"positive: {yaml_text(draft.positive)}", "sensitivity is this class's recall"))
    elif target and len(target.classes) == 2:
        lines += [_commented(f"# positive: {yaml_text(name)}", "if it is to be detected") for name in target.classes]
    if draft.by_speaker:
        lines.append(_commented("unit: speaker", "one decision a speaker; `clip` scores each recording"))
    if draft.folds:
        lines.append(f"folds: {yaml_text(draft.folds)}")
    if groups := [column for column in group_columns(draft.joined) if not target or column != target.column]:
        lines.append(_commented(f"groups: [{', '.join(map(yaml_text, groups))}]", "scores are broken down by these"))
    if draft.features:
        offline = f"[{draft.features[0]}] alone needs no download"
        lines.append(_commented(f"features: [{', '.join(draft.features)}]", offline))
    return lines


def _key(text: str, fallback: str) -> str:
    """A name that is also safe as a folder."""
    return yaml_text(re.sub(r"[^a-z0-9]+", "_", text.lower())[:40].strip("_") or fallback)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _commented(line: str, comment: str) -> str:
    return f"{line}   # {_printable(comment)}" if comment else line
