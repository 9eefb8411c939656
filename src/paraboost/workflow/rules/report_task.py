"""Draw a task's figures and tables."""

from pathlib import Path

from paraboost.core.records import read_record
from paraboost.evaluation.blocks import Section
from paraboost.evaluation.files import USAGE_SECTION
from paraboost.report.task import draw_task
from paraboost.workflow.rules.job import Job, main


def run(job: Job, name: str, scored: Path, usage: Path) -> None:
    section = read_record(usage / USAGE_SECTION, Section) if (usage / USAGE_SECTION).exists() else None
    draw_task(scored, section, name, job.output, job.threads)


if __name__ == "__main__":
    main(run)
