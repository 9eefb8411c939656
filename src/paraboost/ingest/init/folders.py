"""A table for a folder of recordings, whose subfolders are classes, speakers or partitions in any order."""

import re
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.class_words import are_class_words, are_sexes
from paraboost.corpus.spelling import Cells, text_key
from paraboost.ingest.formats.tables import TABLE_SUFFIXES, Table
from paraboost.ingest.init.name_fields import (
    FEWEST_SPEAKERS,
    MOST_CLASS_CODES,
    NOT_A_SPEAKER,
    SPEAKER_WORDS,
    known_corpus,
    name_fields,
    summary,
)
from paraboost.ingest.init.survey import Survey
from paraboost.ingest.locating import files_under
from paraboost.ingest.table.lookalikes import is_within
from paraboost.ingest.table.partitions import PARTITIONS

_SPEAKER_FOLDER = re.compile(rf"({'|'.join(SPEAKER_WORDS)})[-_ \d].*")
Levels = dict[str, Cells]  # for each depth, the folder of each recording


def _values(cells: Cells) -> set[str]:
    return {text_key(cell) for cell in cells if cell}


def _plain_meaning(cells: Cells) -> str | None:
    """What the folders' own names say that they are."""
    values = _values(cells)
    if values <= PARTITIONS.keys():
        return "partition"
    if all(re.fullmatch(r"fold[-_ ]?\d+", value) for value in values):
        return "fold"
    if all(map(_SPEAKER_FOLDER.fullmatch, values)) and not are_class_words(v.split("_")[-1] for v in values):
        return "speaker"
    return "sex" if are_sexes(values) else None


def _are_numbered(cells: Cells) -> bool:
    return all(re.search(r"\d", value) for value in _values(cells))


def _label_level(levels: Levels) -> tuple[str | None, bool]:
    """The level that holds the classes, and whether that is beyond doubt."""
    by_size = sorted(levels, key=lambda name: len(_values(levels[name])))
    if classes := [name for name in by_size if are_class_words(levels[name])]:
        return classes[-1], True
    words = [name for name in by_size if not _are_numbered(levels[name])]
    options = words or [name for name in by_size if len(_values(levels[name])) <= MOST_CLASS_CODES]
    if not options:
        return None, False
    # Each speaker's folder lies in one class's folder, as with patients. The other way round is no corpus.
    others = [name for name in (words or levels) if name != options[0]]
    return options[0], all(is_within(levels[name], levels[options[0]]) for name in others)


def _speaker_level(levels: Levels, labels: Cells) -> str | None:
    fitting = [
        name
        for name, cells in levels.items()
        if all(cells)
        and len(_values(cells)) >= FEWEST_SPEAKERS
        and not (
            are_class_words(cells) or is_within(labels, cells) or all(map(NOT_A_SPEAKER.fullmatch, _values(cells)))
        )
    ]
    # Of `speaker/chapter`, the outer one keeps more together, and so cannot leak.
    return next((name for name in fitting if all(is_within(levels[other], levels[name]) for other in fitting)), None)


def _labels_in_names(names: list[str]) -> Cells | None:
    fields = [field.speakers for field in name_fields(names) if are_class_words(field.speakers)]
    return list(fields[0]) if len(fields) == 1 else None


def survey_folder(folder: Path) -> Survey:
    recordings = [path.relative_to(folder).parts for path in files_under(folder)]
    names = ["/".join(parts) for parts in recordings]
    columns: Levels = {}
    levels: Levels = {}
    for depth in range(max((len(parts) - 1 for parts in recordings), default=0)):
        cells = [parts[depth] if depth < len(parts) - 1 else None for parts in recordings]
        if len(_values(cells)) > 1:
            meaning = _plain_meaning(cells)
            if meaning and meaning not in columns:
                columns[meaning] = cells
            else:
                levels[f"folder_{depth + 1}"] = cells
    level, is_sure = _label_level(levels)
    source = "their subfolders"
    if (level is None or _are_numbered(levels[level])) and (in_names := _labels_in_names(names)):
        columns["label"], is_sure, source = in_names, True, "a part of their names"
    elif level is not None and is_sure:
        columns["label"] = levels.pop(level)
    elif level is None and "sex" in columns:
        columns["label"], is_sure = columns.pop("sex"), True
    elif level is None:
        raise ParaboostError(_no_classes(folder, names))
    # A test folder may well have no class folders; anywhere else, a stray recording is no part of the corpus.
    kept = [row for row in range(len(names)) if any(cells[row] for cells in (columns | levels).values())]
    columns, levels = (
        {name: [cells[row] for row in kept] for name, cells in table.items()} for table in (columns, levels)
    )
    if is_sure and "speaker" not in columns and (speaker := _speaker_level(levels, columns["label"])):
        columns["speaker"] = levels.pop(speaker)
    table = Table({"file": [names[row] for row in kept], **columns, **levels}, folder, [*range(2, len(kept) + 2)])
    table.marks_gaps = True  # a folder named NA is a class
    found = Survey(table, folder, as_given=False, target="label" if is_sure else level, names_may_decide=is_sure)
    found.lines.append(f"files: {len(kept)} recordings under {folder}, labelled by {source}")
    if stray := [names[row] for row in sorted(set(range(len(names))) - set(kept))]:
        found.lines.append(f"left out, as they are in no class folder: {listing(stray)}")
    if "speaker" in columns:
        found.lines.append(f"speakers: their subfolders give {summary(columns['speaker'])}; do check them")
    if not is_sure:
        shown = "; ".join(f"{name} has {listing(sorted(_values(cells))[:3])}" for name, cells in levels.items())
        found.questions.append(f"which folders are the classes? {shown}. `target` is {level} for now")
    return found


def _no_classes(folder: Path, names: list[str]) -> str:
    reason = "its recordings are not in a subfolder for each class" if names else "no recordings in it"
    tables = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in set(TABLE_SUFFIXES) - {".txt"}]
    cure = "give a table of files and labels" + (f", such as {listing(tables)}" if tables else "")
    if (corpus := known_corpus(names)) in ("EmoDB", "RAVDESS"):
        cure += f"; or, as this is {corpus}, use `paraboost run {corpus.lower()} --data {folder}`"
    return f"{folder}: {reason}; {cure}"
