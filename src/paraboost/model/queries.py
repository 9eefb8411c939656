"""What a model is asked about: the user's recordings as clips, and which clips share a decision."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from paraboost.audio.speech import Cut, cut_recording
from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Source
from paraboost.corpus.formats.tables import text_key
from paraboost.kernels.threads import available_cores, thread_map
from paraboost.training.covariates import Covariate

Speakers = str | Sequence[str] | None


@dataclass
class Messages:
    """What the user must hear, besides the table."""

    problems: list[str] = field(default_factory=list)  # each cost a recording its row
    warnings: list[str] = field(default_factory=list)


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


def with_covariates(
    queries: list[Query], covariates: Sequence[Covariate], column: Callable[[str], list[str | None]]
) -> list[Query]:
    """`column` gives a cell for each query, from the user's table."""
    if not covariates:
        return queries
    try:
        columns = [column(covariate.name) for covariate in covariates]
    except ParaboostError as error:
        needed = listing(covariate.name for covariate in covariates)
        raise ParaboostError(
            f"this model also needs {needed}, as columns of a table of the recordings: {error}"
        ) from None
    rows = zip(*map(_covariate_values, covariates, columns), strict=True)
    completed = []
    for query, values in zip(queries, rows, strict=True):
        lacking = [covariate.name for covariate, value in zip(covariates, values, strict=True) if value is None]
        warnings = (f"{listing(lacking)} not given",) if lacking else ()
        completed.append(replace(query, covariates=values, warnings=query.warnings + warnings))
    return completed


def _covariate_values(covariate: Covariate, cells: list[str | None]) -> Sequence[float | str | None]:
    from paraboost.tasks.regression.labels import numbers_in  # it imports pydantic

    values: Sequence[float | str | None]
    if covariate.levels is None:
        (values, strange), cure = numbers_in(cells), "write numbers"
    else:
        levels = {text_key(level): level for level in covariate.levels}
        values = [None if cell is None else levels.get(text_key(cell)) for cell in cells]
        strange = list(dict.fromkeys(cell for cell in cells if cell is not None and text_key(cell) not in levels))
        cure = f"write one of {listing(covariate.levels)}"
    if strange:
        raise ParaboostError(
            f"{covariate.name}: the model never saw {listing(map(repr, strange))}; {cure}, or leave the cell empty"
        )
    return values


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
            yield replace(query, source=Source(query.source.path, start, end))
