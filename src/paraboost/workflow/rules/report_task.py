"""Score one task, and write its predictions, tables and figures."""

from dataclasses import replace
from pathlib import Path

from paraboost.core.files import read_json, read_record
from paraboost.evaluation.outcome import Variant
from paraboost.report.predictions import write_records
from paraboost.report.task import write_task
from paraboost.workflow.rules.job import Job, main


def run(job: Job, outcome: Path, usage: Path, shortcuts: Path, purposes: Path, variants: list[Path]) -> None:
    own, (audited, notes) = read_record(outcome), read_record(shortcuts)
    own = replace(own, notes=[*own.notes, *notes])
    described = zip(read_json(purposes), variants, strict=True)
    others = [Variant(purpose, label, read_record(path)) for (purpose, label), path in described]
    job.output.mkdir()
    write_records(own, job.output)
    write_task(own, job.output, usage=read_record(usage), shortcuts=audited, variants=others, threads=job.threads)


if __name__ == "__main__":
    main(run)
