"""What `init` has found out so far."""

from dataclasses import dataclass, field
from pathlib import Path

from paraboost.ingest.formats.tables import Table


@dataclass
class Survey:
    table: Table
    audio: Path
    as_given: bool  # the user's own file can be read as it is
    lines: list[str] = field(default_factory=list)  # for the user: what was chosen, and why
    questions: list[str] = field(default_factory=list)
    # Lines for `columns`, each with a comment, of which the user is to uncomment some.
    offered_columns: list[tuple[str, str | None, str]] = field(default_factory=list)
    target: str | None = None  # the column of labels, if the layout itself says which it is
    names_may_decide: bool = True  # False once it is known that the speakers are a question

    def choose(self, role: str, header: str | None, reason: str | None = None) -> None:
        """Give a column its role. The config says so, unless the header is a usual one."""
        if self.table.header(role) != header:
            self.table.choices = {**self.table.choices, role: header}
        if header:
            self.lines.append(f"{role}: the column {header!r}" + (f", {reason}" if reason else ""))
