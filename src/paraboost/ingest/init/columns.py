"""Working out which of a table's columns hold its files, times, speakers and split."""

import os
import re
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Source
from paraboost.corpus.numbers import parse_numbers
from paraboost.corpus.spelling import header_words
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.init.name_fields import summary
from paraboost.ingest.init.survey import Survey
from paraboost.ingest.locating import Locator
from paraboost.ingest.table import lookalikes
from paraboost.ingest.table.file_names import (
    file_columns,
    finds_recordings,
    looks_like_files,
    match_loosely,
    recordings_by_person,
)
from paraboost.ingest.table.opening import require_rows
from paraboost.ingest.table.roles import TIME_UNIT
from paraboost.ingest.table.spans import explain_misfit, probe_segments, read_spans, some_of

_AUDIO_FOLDER = re.compile(r"audio|wav|clips|recordings|flac|mp3|sound|speech", re.IGNORECASE)
_FILE_WORD = re.compile(r"file|filename|path|audio|wav|clip|recording|datei|fichier|archivo")


def survey_table(table: Table) -> Survey:
    """The table with its column of files. The other roles follow once cells such as `NA` are settled."""
    require_rows(table)
    found = Survey(table, table.folder, as_given=True)
    locators = [Locator(folder) for folder in _audio_folders(table.folder)]
    ways = (_find_files, _rename_files, _give_people_their_files)
    if not any(way(found, locator) for way in ways for locator in locators):
        _settle_for_missing_files(found)
    return found


def _audio_folders(folder: Path) -> list[Path]:
    """The table's own, and then those such as `audio` beside it, as tables often lie in a `meta` folder."""
    parent = folder.absolute().parent
    beside = sorted(parent.iterdir()) if os.access(parent, os.R_OK) else []
    return [folder, *(path for path in beside if _AUDIO_FOLDER.search(path.name) and path != folder and path.is_dir())]


def _find_files(found: Survey, locator: Locator) -> bool:
    table, usual = found.table, found.table.header("file")
    fitting = [usual] if usual and finds_recordings(table[usual], locator) else file_columns(table, locator)
    if not fitting:
        return _find_from_above(found, locator)
    # Where files are called `1.wav` and so on, a row number finds them as well as an ID does, but not the same ones.
    fitting = [header for header in fitting if looks_like_files(table[header])] or fitting
    first_rows = {header: [locator.candidates(name or "?") for name in table[header][:20]] for header in fitting}
    if any(paths != first_rows[fitting[0]] for paths in first_rows.values()):
        named = [h for h in fitting if any(map(_FILE_WORD.fullmatch, header_words(h))) or lookalikes.names_a_person(h)]
        if len(named) != 1:
            raise ParaboostError(f"{table.path}: {listing(fitting)} could each be the file; name one `file`")
        fitting = named
    found.audio = locator.folder
    found.choose("file", fitting[0])
    return True


def _find_from_above(found: Survey, locator: Locator) -> bool:
    """Names such as `audio/a.wav`, in a table that lies beside `audio`."""
    above = locator.folder.absolute().parent
    for header, cells in found.table.items():
        name = next(filter(None, cells), "").replace("\\", "/")
        if name.startswith(f"{locator.folder.name}/") and os.path.isfile(above / name):  # noqa: PTH113
            found.audio = above
            found.choose("file", header)
            return True
    return False


def _rename_files(found: Survey, locator: Locator) -> bool:
    """Names that are only part of their files' names, or the other way round, need a table that has the files'."""
    table = found.table
    matches = {
        header: matched
        for header, cells in table.items()
        if (header == table.header("file") or 2 * len(set(cells)) > len(cells))
        and (matched := match_loosely(cells, locator))
    }
    telling = [
        h for h in matches if h == table.header("file") or lookalikes.names_a_person(h) or looks_like_files(table[h])
    ]
    # Any column of counting numbers matches numbered files, so it takes a header or an extension to be believed.
    telling = telling or [h for h in matches if None in parse_numbers(table[h]) or "id" in header_words(h)]
    if len(telling) != 1:
        return False
    header, matched = telling[0], matches[telling[0]]
    files = [matched.get(name or "", name) for name in table[header]]
    table[table.header("file") or "file"] = files
    name, file = next(iter(matched.items()))
    found.lines.append(f"file: the column {header!r}, whose names differ from the files', as {name} from {file}")
    found.audio, found.as_given = locator.folder, False
    return True


def _give_people_their_files(found: Survey, locator: Locator) -> bool:
    """A table with a row for each person becomes one with a row for each of their recordings."""
    table = found.table
    unique = [header for header, cells in table.items() if len(set(cells)) == len(cells)]
    ids = [header for header in unique if lookalikes.names_a_person(header)]
    ids = ids or [header for header in unique if lookalikes.has_id_form(table, header)]
    matches = {header: matched for header in ids if (matched := recordings_by_person(table[header], locator))}
    if len(matches) != 1 or any(table.cells("file")):
        return False
    ((header, matched),) = matches.items()
    rows = [(row, file) for row, person in enumerate(table[header]) for file in matched.get(person or "", [])]
    if absent := [person for person in table[header] if person not in matched]:
        found.lines.append(f"left out, as no recording is named after them: {listing(absent)}")
    table.update({name: [cells[row] for row, _ in rows] for name, cells in table.items()})
    table[table.header("file") or "file"] = [file for _, file in rows]
    table.lines = [table.lines[row] for row, _ in rows]
    table.choices = {"speaker": header} if table.header("speaker") != header else {}
    found.lines.append(f"files: {len(rows)} recordings that are named after {header!r}, or lie in a folder that is")
    found.audio, found.as_given = locator.folder, False
    return True


def _settle_for_missing_files(found: Survey) -> None:
    table = found.table
    fitting = [header for header, cells in table.items() if looks_like_files(cells)]
    header = table.header("file") if any(table.cells("file")) or not fitting else fitting[0]
    if header is None or not any(table[header]):
        raise ParaboostError(
            f"{table.path}: none of {listing(map(repr, table))} names recordings under {table.folder}; "
            "add a column `file`, or move the table beside its audio"
        )
    found.choose("file", header)
    found.questions.append(f"where are the recordings? None is under {table.folder}; set `audio` to their folder")


def choose_times(found: Survey) -> None:
    """Times are taken only if they fit the recordings."""
    table = found.table
    options = lookalikes.time_columns(table)
    if len(options) > 1:
        found.questions.append("which columns are the times of the segments? Uncomment them under `columns`")
        found.offered_columns += [
            (role, header, f"choice {n}") for n, one in enumerate(options, 1) for role, header in one.items()
        ]
        return
    before = table.choices
    table.choices = {**before, **(options[0] if options else {})}
    headers = {role: header for role in ("start", "end", "duration") if (header := table.header(role))}
    if not headers:
        return
    misfit = explain_misfit(table, probe_segments(sampled_sources(found)))
    if misfit and TIME_UNIT not in misfit.cure:
        table.choices = {**before, **dict.fromkeys(headers.values())}
        found.lines.append(f"times: {listing(map(repr, headers.values()))} are left out, since {misfit.cause}")
        return
    if misfit:
        table.choices = {**table.choices, **misfit.cure}
    unit = table.choices.get(TIME_UNIT)
    words = {None: "seconds", "ms": "milliseconds"}.get(unit, f"samples at {unit} Hz")
    found.lines.append(f"segments: {' and '.join(f'{role} is {h!r}' for role, h in headers.items())}, in {words}")


def sampled_sources(found: Survey) -> list[Source]:
    """Of some of the rows, the audio that is there."""
    locator = Locator(found.audio)
    rows = list(zip(found.table.cells("file"), read_spans(found.table)[0], strict=True))
    sampled = [(locator.candidates(name), span) for name, span in some_of(rows) if name and span]
    return [Source(paths[0], *span) for paths, span in sampled if len(paths) == 1]


def choose_speaker_column(found: Survey) -> None:
    """By its header. Of several, the one that keeps the others' people together."""
    table = found.table
    usual, file = table.header("speaker"), table.header("file")
    if usual and any(table[usual]):
        found.choose("speaker", usual, f"with {summary(table[usual])}")
        return
    people = lookalikes.person_columns(table)
    widest = [header for header in people if all(lookalikes.is_within(table[other], table[header]) for other in people)]
    if widest:
        found.choose("speaker", widest[0], f"with {summary(table[widest[0]])}")
    elif people:
        found.names_may_decide = False
    elif file and lookalikes.names_a_person(file):
        found.choose("speaker", file, "as each person's recording is named after them")


def choose_partition_column(found: Survey) -> list[str]:
    """Returns the columns that hold folds."""
    table, usual = found.table, found.table.header("partition")
    if usual and any(table[usual]):
        values = list(set(filter(None, table[usual])))
        if len(values) > 1 and all(re.fullmatch(r"(fold|split)?[-_ ]?\d+", value.lower()) for value in values):
            found.choose("partition", None)
            return [usual]
        found.choose("partition", usual)
    elif len(splits := lookalikes.partition_columns(table)) == 1:
        found.choose("partition", splits[0])
    elif splits:
        found.questions.append(f"which of {listing(splits)} is the split? Uncomment one under `columns`")
        found.offered_columns += [("partition", header, "") for header in splits]
    return lookalikes.fold_columns(table)
