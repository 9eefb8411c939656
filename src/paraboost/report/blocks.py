"""What a section of the page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from paraboost.report.canvas import Plot
from paraboost.report.tables import ResultTable


@dataclass(frozen=True)
class Folded:
    """What the page shows on a click."""

    title: str
    blocks: Sequence[ResultTable | Plot | None]


Block = ResultTable | Plot | Folded | str | None  # text is a paragraph


@dataclass(frozen=True)
class Section:
    """A part of a task's page, which is folded behind its title and its gist."""

    title: str
    gist: str
    blocks: Sequence[Block]
    weaknesses: Sequence[str] = ()  # what it found that weakens the result
