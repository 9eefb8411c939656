"""Writing intervals as a Praat TextGrid."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from paraboost.core.types import Event


def textgrid_text(intervals: Sequence[Event], end: float, tier: str) -> str:
    """A TextGrid of one tier from 0 to `end`. The intervals are in order, and do not overlap."""
    from praatio import textgrid

    end = max([end, *(interval.end for interval in intervals)])
    grid = textgrid.Textgrid(0, end)
    grid.addTier(textgrid.IntervalTier(tier, list(intervals), 0, end))
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to a path
        path = Path(folder) / "intervals.TextGrid"
        grid.save(str(path), format="long_textgrid", includeBlankSpaces=True)
        return path.read_text(encoding="utf-8")
