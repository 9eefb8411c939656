"""What to ask about a column that looks as if it matters, and that `columns` neither uses nor dismisses."""

from collections.abc import Sequence

from paraboost.core.errors import listing
from paraboost.core.words import Phrase, in_config, yaml_text
from paraboost.corpus.findings import Findings
from paraboost.corpus.spelling import Cells
from paraboost.ingest.formats.tables import Table
from paraboost.ingest.table import lookalikes
from paraboost.ingest.table.roles import TIME_UNIT

Questions = dict[str, str]  # by header


def time_questions(table: Table, phrase: Phrase) -> Questions:
    options = lookalikes.time_columns(table)
    if not options:
        return {}
    headers = [header for role, header in options[0].items() if role != TIME_UNIT]
    subject = f"the column {headers[0]!r} looks" if len(headers) == 1 else f"{headers[0]!r} and {headers[1]!r} look"
    question = (
        f"{table.path}: {subject} like the times of segments; give {phrase(options[0])} to cut the recordings "
        f"there, or {phrase(dict.fromkeys(headers))} not to"
    )
    return dict.fromkeys(headers, question)


def person_questions(table: Table, speakers: Cells, partitions: Cells, phrase: Phrase) -> Questions:
    """Where speakers are known, a column is no danger unless it joins rows that they would keep apart."""
    if table.dismisses("speaker"):
        return {}
    known = any(speakers)
    headers = [h for h in lookalikes.person_columns(table) if not (known and lookalikes.is_within(table[h], speakers))]
    return {header: _person_question(table, header, partitions, phrase) for header in headers}


def _person_question(table: Table, header: str, partitions: Cells, phrase: Phrase) -> str:
    homes: dict[str, set[str]] = {}
    for person, partition in zip(table[header], partitions, strict=True):
        if person and partition:
            homes.setdefault(person, set()).add(partition)
    shared = [f"{person} ({' and '.join(sorted(sides))})" for person, sides in homes.items() if len(sides) > 1]
    leak = f", and some are in several partitions: {listing(shared)}" if shared else ""
    dismissal = phrase({header: None})
    if header == "speaker":  # that key already names another column
        dismissal = f"rename it, and give {phrase({'NEW': None})}"
    return (
        f"{table.path}: the column {header!r} looks like people{leak}; give {phrase({'speaker': header})} "
        f"if they are the speakers, or {dismissal} if not"
    )


def id_questions(table: Table, partitions: Cells) -> Questions:
    """For a table with no speakers: columns whose cells behave like people's IDs, and cross the given split."""
    if table.dismisses("speaker"):
        return {}
    return {
        header: _person_question(table, header, partitions, in_config)
        for header in lookalikes.repeating_columns(table)
        if not lookalikes.is_within(table[header], partitions)
        and not lookalikes.mixes_sexes(table, table[header])
        and (lookalikes.has_id_form(table, header) or lookalikes.fixes_sex_or_age(table, table[header]))
    }


def split_questions(table: Table, partitions: Sequence[str | None], findings: Findings) -> Questions:
    """A table that has its own test set may well offer folds too, and that is only mentioned."""
    folds = [] if table.dismisses("fold") else lookalikes.fold_columns(table)
    if "test" in partitions:
        for header in folds:
            findings.remark(f"the column {header!r} counts only in a task with `folds: {header}`", weakens=False)
        folds = []
    questions = {
        header: f"{table.path}: the column {header!r} looks like folds; give the task `folds: {yaml_text(header)}` "
        f"to test on each in turn, or the corpus {in_config({header: None})} to ignore them"
        for header in folds
    }
    if any(partitions) or table.dismisses("partition"):
        return questions
    for header in lookalikes.partition_columns(table):
        questions[header] = (
            f"{table.path}: the column {header!r} looks like a split; give {in_config({'partition': header})} "
            f"to use it, or {in_config({header: None})} to ignore it"
        )
    for header in lookalikes.partition_flags(table):
        questions[header] = (
            f"{table.path}: the column {header!r} looks like a split; write it as train and test in a column named "
            f"`partition`, or give {in_config({header: None})} to ignore it"
        )
    return questions
