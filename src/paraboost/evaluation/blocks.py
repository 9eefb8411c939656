"""What the `score` rule hands to the report: sections of tables, plots and text, and how a score is written."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from paraboost.core.types import Event
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate
from paraboost.tasks.predictions import DECIMALS

STYLES = {
    "percent": (100, ".1f"),
    "points": (100, "+z.1f"),
    "share": (100, ".2f"),
    "tenths": (1, ",.1f"),
    "effect": (1, "+.2f"),
    "r": (1, ".3f"),
    "p": (1, ".3f"),
}
# For numbers in a target's own units, whose size is not known beforehand. Each style has its sign option.
UNIT_STYLES = {"value": "", "gap": "+z"}
NOTHING = "\N{EN DASH}"
SIGNIFICANT_DIGITS = 3
MOST_DECIMALS = 7  # smaller numbers are written with an exponent
GAP_STYLES = {"percent": "points", "r": "gap", "value": "gap"}


class Score(NamedTuple):
    """A number with its interval. CSV files hold it unscaled, and people see it in `style`."""

    value: float
    low: float = math.nan
    high: float = math.nan
    style: str = "percent"
    beside: float = 0  # for a gap: a score that it is a gap from, whose decimals it takes

    def texts(self) -> tuple[str, str]:
        """The value, and the interval if there is one."""
        interval = "" if math.isnan(self.low) else f"{self._text(self.low)} to {self._text(self.high)}"
        return self._text(self.value), interval

    def _text(self, number: float) -> str:
        if math.isnan(number):
            return NOTHING
        if self.style == "p" and number < 0.001:
            return "<0.001"
        scale, form = (1, self._unit_form()) if self.style in UNIT_STYLES else STYLES[self.style]
        return format(scale * number, form).replace("-", "\N{MINUS SIGN}")

    def _unit_form(self) -> str:
        """The value and both ends of its interval get the same decimals."""
        largest = max((abs(number) for number in (*self[:3], self.beside) if math.isfinite(number)), default=0) or 1
        decimals = max(0, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)))
        return UNIT_STYLES[self.style] + (f",.{decimals}f" if decimals <= MOST_DECIMALS else ".2e")


Cell = Score | str | bool | int | float | None
Row = list[Cell]


class ResultTable(msgspec.Struct, frozen=True, tag=True):
    name: str  # the files' stem
    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    bars: int | None = None  # a column of Scores that the page also draws
    marked: int | None = None  # a row that the page stresses
    shown_rows: int = 250  # on the page; the files hold them all
    private: Sequence[int] = ()  # columns that only the CSV file holds, such as speakers' IDs
    public_rows: Sequence[Sequence[Cell]] | None = None  # for the page and LaTeX, where `rows` tell of one person

    def public(self) -> "ResultTable":
        """The table without what only the CSV file holds."""
        rows = self.rows if self.public_rows is None else self.public_rows
        kept = [at for at in range(len(self.columns)) if at not in self.private]
        return msgspec.structs.replace(
            self,
            columns=[self.columns[at] for at in kept],
            rows=[[row[at] for at in kept] for row in rows],
            bars=kept.index(self.bars) if self.bars in kept else None,
            private=(),
            public_rows=None,
        )


class Plot(msgspec.Struct, frozen=True, tag=True):
    name: str  # the files' stem
    title: str
    note: str
    figure: str  # the function `draw_<figure>` in `report` draws it
    numbers: dict[str, Any]  # that function's arguments, which reach it as JSON


class Folded(msgspec.Struct, frozen=True, tag=True):
    """What the page shows on a click."""

    title: str
    blocks: Sequence[ResultTable | Plot | None]


Block = ResultTable | Plot | Folded | str | None  # text is a paragraph


class Weakness(msgspec.Struct, frozen=True):
    """Something that weakens a result. docs/results.md lists the kinds."""

    kind: str
    text: str


class Section(msgspec.Struct, frozen=True):
    """A part of a task's page, which is folded behind its title and its gist."""

    title: str
    gist: str
    blocks: Sequence[Block]
    weaknesses: Sequence[Weakness] = ()


def fraction(number: float) -> float | None:
    """A score as CSV files hold it. Rounding hides the last bits, which vary with the machine."""
    return None if math.isnan(number) else round(float(number), DECIMALS) + 0.0


def bar(score: Cell) -> list[float | None] | None:
    """Where the page draws a score and its interval, in percent of the bar's length."""
    if not isinstance(score, Score) or math.isnan(score.value):
        return None
    return [fraction(round(100 * end, 1)) for end in score[:3]]


def as_score(metric: str, estimate: Estimate | float) -> Score:
    numbers = estimate if isinstance(estimate, Estimate) else Estimate(estimate)
    return Score(*numbers, style=METRICS[metric].style)


def unit_sign(metric: str) -> str:
    return "%" if METRICS[metric].style == "percent" else ""


def value_text(metric: str, value: float) -> str:
    """A score as it stands in a sentence."""
    return as_score(metric, value).texts()[0] + unit_sign(metric)


def estimate_text(metric: str, estimate: Estimate) -> str:
    """A score and its interval as they stand in a sentence."""
    value, interval = as_score(metric, estimate).texts()
    return value + unit_sign(metric) + (f" ({interval})" if interval else "")


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def heading(metric: str, partition: str = "") -> str:
    return f"{partition} {METRICS[metric].title} {unit_sign(metric)}".strip()


def csv_numbers(metric: str, estimate: Estimate) -> list[float | None]:
    """The value, low and high as CSV files hold them. A target's units may be of any size, so errors keep digits."""
    if METRICS[metric].style == "value":
        return [None if np.isnan(number) else float(f"{number:.7g}") for number in estimate]
    return [fraction(number) for number in estimate]


class Strip(NamedTuple):
    """One clip in the timeline of events."""

    name: str
    seconds: float
    truth: list[Event]
    predicted: list[Event]


class Heatmap(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: np.ndarray  # a cell's mean importance over the average feature's; NaN where it holds no feature
    shares: np.ndarray  # each row's total importance
    means: np.ndarray  # as `values`, for whole rows


class Verdict(msgspec.Struct):
    """verdict.json"""

    score: str  # as a line for the terminal
    verdict: str
    tone: str
    weaknesses: list[Weakness]


class Sections(msgspec.Struct):
    """sections.json: all else that a task's page shows."""

    about: str
    answer: dict[str, Any]
    sections: list[Section]
    methods: list[str]
    references: list[str]
