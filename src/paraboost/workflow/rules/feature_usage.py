"""Sum up which features mattered, beside what shuffled labels would give."""

from pathlib import Path

from paraboost.core.files import write_json
from paraboost.core.records import json_bytes, read_record
from paraboost.evaluation.files import USAGE_RANKING, USAGE_SECTION
from paraboost.evaluation.usage import explain_features, explained_system
from paraboost.evaluation.usage_section import usage_ranking, usage_section, write_usage
from paraboost.training.select import Selection
from paraboost.training.tallies import read_usage
from paraboost.workflow.rules.inputs import SELECTION, read_study, read_systems
from paraboost.workflow.rules.job import Job, main


def run(
    job: Job, task: Path, table: Path, systems: list[Path], stores: Path, selection: Path, tests: list[Path]
) -> None:
    study, checked = read_study(task, table)
    chosen = read_record(selection / SELECTION, Selection)
    job.output.mkdir()
    if name := explained_system(study.systems, chosen):
        stored = read_systems(checked, systems, stores)[name]
        usage = explain_features(stored, chosen, read_usage(tests, name), job.threads)
        write_usage(usage, job.output / "usage.csv")
        (job.output / USAGE_SECTION).write_bytes(json_bytes(usage_section(usage)))
        write_json(job.output / USAGE_RANKING, usage_ranking(usage))


if __name__ == "__main__":
    main(run)
