"""A corpus once it has been read and checked."""

from dataclasses import dataclass, field

from paraboost.core.errors import ParaboostError
from paraboost.core.types import Event
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import find_column
from paraboost.ingest.findings import Note
from paraboost.ingest.formats.feature_files import Rows
from paraboost.ingest.table.roles import in_config, suggest_header


@dataclass(frozen=True)
class CheckedCorpus:
    clips: list[Clip]
    # Every column of the table and the sheet, as text in its own case, with a cell for each clip. None is unknown.
    columns: dict[str, list[str | None]]
    events: list[list[Event]] | None = None  # for each clip, sorted and not overlapping; background is left out
    unlabelled: frozenset[int] = frozenset()  # clips whose events are unknown, rather than none
    files_digest: str | None = None  # of the feature files' names and numbers, but not of their labels
    files_width: int = 0
    files_hold_frames: bool = False
    files_rows: list[Rows] = field(default_factory=list, compare=False, repr=False)  # each clip's, mapped from disk
    notes: list[Note] = field(default_factory=list)  # worth a mention, but no reason to stop
    # By header: a column that looks like folds or people. It is a problem unless some task uses that column.
    open_questions: dict[str, str] = field(default_factory=dict)
    # By header: what is unclear in a column's cells, such as `NA`. It is a problem if some task uses that column.
    doubts: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)  # the header that holds `file`, `speaker`, `partition` ...

    def header(self, name: str) -> str | None:
        """The key in `columns` that a name in the config means, whatever its case and spacing."""
        return name if name in self.columns else self.roles.get(name) or find_column(self.columns, name)

    def column(self, name: str, key: str) -> list[str | None]:
        """The cells of the column that the config's `key`, such as `target`, names."""
        header = self.header(name)
        if header is None and self.files_rows and (feature := find_column(self.files_rows[0].file.features, name)):
            raise ParaboostError(
                f"{key}: {feature!r} is a feature in the feature files; give the corpus {in_config({feature: None})} "
                "to make it a label"
            )
        if header is None:
            raise ParaboostError(f"{key}: the table has no column {name!r}; {suggest_header(name, self.columns)}")
        if header in self.doubts:
            raise ParaboostError(f"{key}: {self.doubts[header]}")
        return self.columns[header]
