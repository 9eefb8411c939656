"""Score one task, and write its tables and figures."""

from paraboost.core.files import read_record, whole
from paraboost.core.spreadsheet import write_csv
from paraboost.report.challenges import write_challenge_files
from paraboost.report.task import write_task
from paraboost.steps.call import Call
from paraboost.training.gather import gather


def run(
    call: Call,
    task: str,
    description: str,
    selection: str,
    draws: list[list[str]],
    tests: list[list[list[str]]],
    usage: str,
) -> None:
    about = read_record(description)
    drawn = [[read_record(path)[0] for path in split] for split in zip(*draws, strict=True)]
    refits = [[list(map(read_record, batches)) for batches in split] for split in zip(*tests, strict=True)]
    outcome = gather(read_record(task), about, read_record(selection), drawn, refits)
    with whole(call.output) as folder:
        folder.mkdir()
        tables = write_challenge_files(about.builtin, outcome, folder) if about.builtin else []
        write_task(outcome, read_record(usage), folder, tables, call.threads)
        members = (
            [clip.name, clip.start, clip.speaker, split.name, partition]
            for split in outcome.splits
            for partition in ("train", "dev", "test")
            for clip in map(outcome.clips.__getitem__, getattr(split, partition))
        )
        write_csv(folder / "splits.csv", ["file", "start", "speaker", "split", "partition"], members)
