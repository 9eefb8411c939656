"""Add up the batches' votes, and make the system's choices on dev."""

from pathlib import Path

from paraboost.core.files import read_record, write_record
from paraboost.steps.call import Call
from paraboost.tasks.tally import read_stops, read_tallies
from paraboost.training.vote import choose


def run(call: Call, task: str, tallies: list[str], split: int, smoothed: bool, balanced: bool) -> None:
    data, batches = read_record(task), [Path(path) for path in tallies]
    dev, stops = data.splits[split].dev, read_stops(batches[0])
    write_record(
        call.output, choose(data, dev, lambda: read_tallies(batches), stops, smoothed=smoothed, balanced=balanced)
    )
