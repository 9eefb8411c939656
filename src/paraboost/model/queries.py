"""What a model is asked about: the user's recordings as clips, and which clips share a decision."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from paraboost.audio.speech import Cut, cut_recording
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Source
from paraboost.corpus.clips import NamedSource
from paraboost.corpus.spelling import text_key
from paraboost.kernels.threads import available_cores, thread_map
from paraboost.model.contents import Study
from paraboost.training.covariates import Covariate

Speakers = str | Sequence[str] | None
_RANGE_SLACK = 0.1  # of a covariate's range in training: a value that is further outside gets a warning


@dataclass
class Messages:
    """What the user must hear, besides the table."""

    problems: list[str] = field(default_factory=list)  # each cost a recording its row
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the table shows too, for one who does not open it


@dataclass(frozen=True)
class Query:
    """One clip to be heard."""

    name: str
    source: Source
    speaker: str | None
    row: int  # of the user's list; the pieces of a recording share it
    covariates: tuple[float | str | None, ...] = ()
    warnings: tuple[str, ...] = ()
    cut_until: float | None = None  # for a piece, the end of what it was cut from
    empty: bool = False  # it stands for a recording in which no piece was found


def as_queries(sources: Sequence[NamedSource], speakers: Speakers) -> list[Query]:
    """`speakers` overrides those of the sources: one name for all, or one for each."""
    if speakers is None:
        names = [item.speaker for item in sources]
    elif isinstance(speakers, Iterable) and not isinstance(speakers, str):
        names = [None if name is None or name != name else str(name) for name in speakers]
    else:
        names = [str(speakers)] * len(sources)
    if len(names) != len(sources):
        raise ParaboostError(f"speakers: {len(names)} names for {len(sources)} recordings; give one for each")
    return [Query(item.name, item.source, names[row], row) for row, item in enumerate(sources)]


def with_covariates(queries: list[Query], study: Study, column: Callable[[str], list[str | None]]) -> list[Query]:
    """`column` gives a cell for each query, from the user's table."""
    names = [covariate.name for covariate in study.covariates]
    if not names:
        return queries
    try:
        columns = [column(name) for name in names]
    except ParaboostError as error:
        raise ParaboostError(
            f"this model also needs {listing(names)} from a table of the recordings: {error}"
        ) from None
    rows = zip(*map(_covariate_values, study.covariates, columns), strict=True)
    completed = []
    for query, values in zip(queries, rows, strict=True):
        warnings = [_covariate_warning(study, name, value) for name, value in zip(names, values, strict=True)]
        completed.append(replace(query, covariates=values, warnings=(*query.warnings, *filter(None, warnings))))
    return completed


def _covariate_warning(study: Study, name: str, value: float | str | None) -> str:
    if value is None:
        return f"{name} not given"
    if isinstance(value, str) or name not in study.covariate_ranges:
        return ""
    lowest, highest = study.covariate_ranges[name]
    slack = _RANGE_SLACK * (highest - lowest)
    is_usual = lowest - slack <= value <= highest + slack
    return "" if is_usual else f"{name} is {value:g}, where training had {lowest:g} to {highest:g}"


def _covariate_values(covariate: Covariate, cells: list[str | None]) -> Sequence[float | str | None]:
    from paraboost.tasks.regression.labels import numbers_in  # it imports pydantic

    if covariate.levels is None:
        numbers, words = numbers_in(cells)
        if words:
            raise ParaboostError(
                f"{covariate.name}: it must hold numbers, but has {listing(map(repr, words))}; "
                "write numbers as 1234.5, and leave unknown ones empty"
            )
        return numbers
    levels = {text_key(level): level for level in covariate.levels}
    if strange := dict.fromkeys(cell for cell in cells if cell is not None and text_key(cell) not in levels):
        raise ParaboostError(
            f"{covariate.name}: the model never saw {listing(map(repr, strange))}; "
            f"write one of {listing(covariate.levels)}, or leave the cell empty"
        )
    return [None if cell is None else levels[text_key(cell)] for cell in cells]


def in_pieces(queries: Sequence[Query], how: str | float, messages: Messages) -> Iterator[Query]:
    """Each recording's pieces. No recording is ever held whole."""

    def attempt(query: Query) -> Cut | str:
        try:
            return cut_recording(query.source, how)
        except ParaboostError as error:
            return str(error)

    for query, cut in zip(queries, thread_map(attempt, queries, available_cores()), strict=True):
        if isinstance(cut, str):
            messages.problems.append(cut)
            continue
        query = replace(query, warnings=query.warnings + cut.remarks, cut_until=cut.end)
        if not cut.pieces:
            yield replace(query, source=query.source._replace(end=cut.end), empty=True)
        for start, end in cut.pieces:
            yield replace(query, source=query.source._replace(start=start, end=end))
