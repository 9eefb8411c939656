"""`paraboost predict`: a model's answers as CSV, written while they are being made, and as TextGrids."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from paraboost.commands.segment import table_and_textgrids
from paraboost.core.errors import ParaboostError
from paraboost.core.outputs import OutputFile
from paraboost.core.spreadsheet import print_csv
from paraboost.core.types import Event
from paraboost.ingest.events.writing import settle, textgrid_text
from paraboost.ingest.sources import track_name
from paraboost.model.predicting import Options, Prediction
from paraboost.model.queries import Messages
from paraboost.model.storage import load
from paraboost.model.table import Row

_COMMAND = "predict"
_TIER = "prediction"
_TIMED = ["file", "start", "end", "prediction"]


def predict_to_file(
    model: Path,
    items: Sequence[str],
    out: Path | None,
    options: Options,
    *,
    textgrids: Path | None = None,
    force: bool = False,
) -> Messages:
    """Label every usable recording. Without `out` or `textgrids` the table is printed."""
    inputs, messages = [model, *map(Path, items)], Messages()
    if out:
        OutputFile(out, _COMMAND, force).check(inputs)  # before any work
    prediction = Prediction(load(model), items, options, messages)
    header = prediction.table.header
    names = [track_name(query.name, query.source.channel_name) for query in prediction.queries]
    table, grids = table_and_textgrids(names, out, textgrids, _COMMAND, force)
    timed = [column for column in header if column != "channel"][: len(_TIMED)]
    if grids and (timed != _TIMED or options.explain):
        raise ParaboostError("a TextGrid holds pieces or events; add --segment, and leave out --frames and --explain")
    for grid in grids.values():
        grid.check(inputs)
    intervals: dict[str, list[Event]] = defaultdict(list)
    rows = _noting_intervals(prediction.rows(), header, intervals) if grids else prediction.rows()
    if table:
        with table.text() as stream:
            print_csv(stream, header, rows)
    elif grids:
        for _ in rows:
            pass
    else:
        print_csv(sys.stdout, header, rows)
    for name in grids.keys() & prediction.ends.keys():
        with grids[name].text() as stream:
            stream.write(textgrid_text(settle(intervals[name]), prediction.ends[name], _TIER))
    return messages


def _noting_intervals(rows: Iterator[Row], header: list[str], intervals: dict[str, list[Event]]) -> Iterator[Row]:
    """A label that comes with a warning gets a question mark."""
    place = header.index("prediction")
    for row in rows:
        name, start, end, *channel = row[:place]
        prediction, warning = row[place], row[-1]
        if prediction is not None:
            intervals[track_name(name, *channel)].append(
                Event(start, end, f"{prediction}?" if warning else str(prediction))
            )
        yield row
