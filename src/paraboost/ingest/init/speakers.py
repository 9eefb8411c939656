"""Who speaks, where no header says so: the evidence in the cells and in the files' names."""

import re
from typing import NamedTuple

from paraboost.corpus.spelling import Cells, header_words
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.init.name_fields import Candidate, Proposal, propose_pattern, summary
from paraboost.ingest.init.survey import Survey
from paraboost.ingest.init.targets import Target
from paraboost.ingest.locating import Locator
from paraboost.ingest.table import lookalikes

# Each of these has one speaker, but a speaker may have several of them.
_OCCASION = re.compile(r"session|visit|recording|rec|video|interview|call|chapter|dialog(ue)?|source|src|file")


class Patterns(NamedTuple):
    chosen: Candidate | None
    offered: list[Candidate]


def find_speakers(found: Survey, targets: list[Target]) -> Patterns:
    """Choose a column or a pattern if one stands alone, and otherwise offer all that might do."""
    table = found.table
    _drop_upload_prefixes(found)
    gaps: Cells = [None] * len(table.lines)
    labels = table[targets[0].column] if targets and found.names_may_decide else gaps
    rows = [row for row, name in enumerate(table.cells("file")) if name]
    named = Table({header: [cells[row] for row in rows] for header, cells in table.items()}, table.path)
    named.choices = table.choices
    proposal = propose_pattern([str(name) for name in named.cells("file")], [labels[row] for row in rows])
    columns = [
        header for header in lookalikes.repeating_columns(named) if not lookalikes.mixes_sexes(named, named[header])
    ]
    if targets and (targets[0].is_plainly_a_label or all(other.is_a_last_resort for other in targets[1:])):
        columns = [
            header for header in columns if not lookalikes.same_grouping(named[header], named[targets[0].column])
        ]
    if found.names_may_decide:
        is_beyond_doubt = proposal.chosen is not None and not proposal.candidates
        if not is_beyond_doubt and (header := _column_of_people(named, columns, proposal)):
            found.choose("speaker", header, "since sex and age never change within it; do check it")
            return Patterns(None, [])
        if proposal.chosen and (is_beyond_doubt or not _is_contested(named, columns, list(proposal.chosen.speakers))):
            pattern, speakers = proposal.chosen
            found.lines.append(f"speaker_pattern: '{pattern}' finds {summary(speakers)}: {proposal.reason}")
            return Patterns(proposal.chosen, [])
    return Patterns(None, _offer(found, named, [*lookalikes.person_columns(named), *columns], proposal))


def _column_of_people(table: Table, columns: list[str], proposal: Proposal) -> str | None:
    """The only column that fixes sex and age, unless a part of the names does so too and joins more rows."""
    personal = [header for header in columns if lookalikes.fixes_sex_or_age(table, table[header])]
    if len(personal) != 1 or any(map(_OCCASION.fullmatch, header_words(personal[0]))):
        return None
    rivals = [one.speakers for one in proposal.candidates if lookalikes.fixes_sex_or_age(table, list(one.speakers))]
    return personal[0] if all(lookalikes.is_within(rival, table[personal[0]]) for rival in rivals) else None


def _is_contested(table: Table, columns: list[str], speakers: Cells) -> bool:
    """A part of the names that was chosen only for want of another gives way to doubt from the columns."""
    ids = [header for header in columns if lookalikes.has_id_form(table, header)]
    return lookalikes.mixes_sexes(table, speakers) or not all(lookalikes.is_within(table[h], speakers) for h in ids)


def _offer(found: Survey, table: Table, columns: list[str], proposal: Proposal) -> list[Candidate]:
    """Returns the patterns that say something that no column does."""
    offered = {header: table[header] for header in columns}
    patterns = [
        one
        for one in proposal.candidates or filter(None, [proposal.chosen])
        if not any(lookalikes.same_grouping(one.speakers, cells) for cells in offered.values())
    ]
    found.offered_columns += [("speaker", header, summary(cells)) for header, cells in offered.items()]
    guesses = [f"the column {header!r} has {summary(cells)}" for header, cells in offered.items()]
    guesses += [f"'{one.pattern}' finds {summary(one.speakers)}" for one in patterns]
    details = f" ({'; '.join(guesses)})" if guesses else ""
    found.lines.append(f"speakers: cannot tell them from the columns or the file names{details}")
    return patterns


def _drop_upload_prefixes(found: Survey) -> None:
    """Give the table the files' own names, in which a pattern can find the speaker."""
    table, locator = found.table, Locator(found.audio)
    names = table.cells("file")
    locator.candidates(next(filter(None, names), "?"))
    if not locator.renamed:
        return
    paths = [locator.candidates(name) if name else [] for name in names]
    table[str(table.header("file"))] = [
        candidates[0].relative_to(locator.folder).as_posix() if len(candidates) == 1 else name
        for name, candidates in zip(names, paths, strict=True)
    ]
    found.as_given = False
    found.lines.append("file: the names match the recordings without the prefix of their upload")
